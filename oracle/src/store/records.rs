//! What is kept about each lock, and the log of decisions.

use std::ops::{Deref, DerefMut};

use anyhow::{Context, Result};
use cdir_policies::LockId;
use cdir_policies::sandbox::mask_for;
use cdir_policies::secrets::Text;
use cdir_protocol::Refusal;
use rusqlite::{OptionalExtension, Params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Hash, Store};

/// Stored as JSON, so a field that is added later needs a default, unless it is an `Option`.
pub trait Record: Serialize + DeserializeOwned {
    const TABLE: &str;
}

pub struct Row<R> {
    pub id: i64,
    pub lock: LockId,
    pub record: R,
}

impl<R> Deref for Row<R> {
    type Target = R;

    fn deref(&self) -> &R {
        &self.record
    }
}

impl<R> DerefMut for Row<R> {
    fn deref_mut(&mut self) -> &mut R {
        &mut self.record
    }
}

impl Store {
    pub fn add<R: Record>(&self, lock: LockId, record: R) -> Result<Row<R>> {
        let insert = format!("INSERT INTO {} (lock, record) VALUES (?, ?)", R::TABLE);
        self.db.execute(&insert, (lock.0, serde_json::to_string(&record)?))?;
        Ok(Row { id: self.db.last_insert_rowid(), lock, record })
    }

    pub fn update<R: Record>(&self, row: &Row<R>) -> Result<()> {
        let update = format!("UPDATE {} SET record = ? WHERE id = ?", R::TABLE);
        self.db.execute(&update, (serde_json::to_string(&row.record)?, row.id))?;
        Ok(())
    }

    /// Oldest first.
    pub fn history<R: Record>(&self, lock: LockId) -> Result<Vec<Row<R>>> {
        self.select("WHERE lock = ? ORDER BY id", [lock.0])
    }

    pub fn latest<R: Record>(&self, lock: LockId) -> Result<Option<Row<R>>> {
        Ok(self.select("WHERE lock = ? ORDER BY id DESC LIMIT 1", [lock.0])?.pop())
    }

    pub fn latest_of_any_lock<R: Record>(&self) -> Result<Option<Row<R>>> {
        Ok(self.select("ORDER BY id DESC LIMIT 1", [])?.pop())
    }

    pub fn row<R: Record>(&self, id: i64) -> Result<Option<Row<R>>> {
        Ok(self.select("WHERE id = ?", [id])?.pop())
    }

    /// Of any lock.
    pub fn first_after<R: Record>(&self, row: i64) -> Result<Option<Row<R>>> {
        Ok(self.select("WHERE id > ? ORDER BY id LIMIT 1", [row])?.pop())
    }

    pub fn latest_of_each_lock<R: Record>(&self) -> Result<Vec<Row<R>>> {
        self.select(&format!("WHERE id IN (SELECT max(id) FROM {} GROUP BY lock) ORDER BY lock", R::TABLE), [])
    }

    fn select<R: Record>(&self, clause: &str, params: impl Params) -> Result<Vec<Row<R>>> {
        let mut select = self.db.prepare(&format!("SELECT id, lock, record FROM {} {clause}", R::TABLE))?;
        let rows = select.query_and_then(params, |row| {
            let record = serde_json::from_str(row.get_ref(2)?.as_str()?)
                .with_context(|| Refusal::damaged("a record cannot be read"))?;
            Ok(Row { id: row.get(0)?, lock: LockId(row.get(1)?), record })
        });
        rows?.collect()
    }

    pub fn log(&self, lock: LockId, event: &str, detail: Value) -> Result<()> {
        let detail = mask_for(Text::Decisive).strings(&detail)?;
        let entry = json!({ "at": crate::now(), "lock": lock, "event": event, "detail": detail }).to_string();
        self.transaction(|| {
            let last = self.db.query_row("SELECT hash FROM log ORDER BY id DESC LIMIT 1", [], |row| row.get(0));
            let previous: Vec<u8> = last.optional()?.unwrap_or_default();
            let hash = Hash::of_parts(&[&previous, entry.as_bytes()]);
            self.db.execute("INSERT INTO log (entry, hash) VALUES (?, ?)", (&entry, hash.0))?;
            Ok(())
        })
    }
}
