//! The state folder: one SQLite database and the large files beside it.

mod chain;
mod content;
mod hash;
mod pieces;
mod records;
mod snapshot;
mod sorted;
mod sweep;

use std::cell::RefCell;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cdir_protocol::{Cause, Refusal};
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};

pub use content::Intake;
pub use hash::Hash;
pub use records::{Record, Row};
pub use snapshot::{Entry, Fields, Kind, Snapshot, bytes_of, text_of};

/// Step N takes the schema from version N to N + 1. A released step never changes.
const MIGRATIONS: &[&str] = &[include_str!("schema-1.sql"), include_str!("schema-2.sql")];

pub struct Store {
    db: Connection,
    folder: PathBuf,
    aside: bool,
    /// The large snapshots that were last loaded. One judgement asks for the same few many times.
    loaded: RefCell<Vec<(Hash, Snapshot)>>,
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self> {
        let store = || -> Result<Self> {
            private_folder(folder)?;
            let db = Connection::open(folder.join("state.db"))?;
            db.busy_timeout(Duration::from_secs(120))?;
            // The oracle may write nowhere else, so SQLite gets no temporary files.
            db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY")?;
            let store = Self { db, folder: folder.into(), aside: false, loaded: RefCell::default() };
            store.migrate()?;
            private_folder(&folder.join("objects"))?;
            Ok(store)
        };
        store().with_context(|| format!("cannot open cdir's state in {}", folder.display()))
    }

    /// Another connection, for another thread.
    pub fn reopen(&self) -> Result<Self> {
        Ok(Self::open(&self.folder)?.aside(self.aside))
    }

    fn migrate(&self) -> Result<()> {
        let version = || self.db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0));
        if version()? as usize == MIGRATIONS.len() {
            return Ok(());
        }
        self.transaction(|| {
            let version = version()? as usize;
            ensure!(version <= MIGRATIONS.len(), "a newer cdir wrote it (schema {version}); upgrade cdir");
            // Starting afresh would take the work done so far for the baseline.
            ensure!(
                version > 0 || !self.folder.join("objects").exists(),
                Cause::DamagedStore.refusal("its database is missing or empty")
            );
            MIGRATIONS[version..].iter().try_for_each(|step| self.db.execute_batch(step))?;
            Ok(self.db.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?)
        })
    }

    /// All of `change` is stored, or none of it. Joins a transaction that is already open.
    pub fn transaction<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.db.is_autocommit() {
            return change();
        }
        let transaction = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?;
        let result = change()?;
        transaction.commit()?;
        Ok(result)
    }

    /// For a few long reads, which then cost no call for each page. Mapped pages count as memory, so this does not last.
    pub fn mapped<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        self.db.pragma_update(None, "mmap_size", i32::MAX)?;
        let result = read();
        self.db.pragma_update(None, "mmap_size", 0)?;
        result
    }

    /// What is learned while the work is alive may be the work's doing. A store that is set aside caches it under
    /// names that no other store reads.
    pub fn aside(self, aside: bool) -> Self {
        Self { aside, ..self }
    }

    pub fn is_aside(&self) -> bool {
        self.aside
    }

    pub fn cached(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.look_at_cached(name, |bytes| bytes.map(Into::into))
    }

    /// Without a copy. What is missing is empty.
    pub fn with_cached<T>(&self, name: &str, look: impl FnOnce(&[u8]) -> T) -> Result<T> {
        self.look_at_cached(name, |bytes| look(bytes.unwrap_or_default()))
    }

    /// What was cached as JSON. `None` also if it cannot be read as a `T`.
    pub fn cached_json<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.cached(name)?.and_then(|json| serde_json::from_slice(&json).ok()))
    }

    /// The name under which this store caches `name`.
    pub fn own_name(&self, name: &str) -> String {
        if self.aside { format!("aside: {name}") } else { name.into() }
    }

    fn look_at_cached<T>(&self, name: &str, look: impl FnOnce(Option<&[u8]>) -> T) -> Result<T> {
        let mut select = self.db.prepare("SELECT bytes FROM caches WHERE name = ?")?;
        for name in [self.own_name(name)].into_iter().chain(self.aside.then(|| name.into())) {
            if let Some(row) = select.query([name])?.next()? {
                return Ok(look(Some(row.get_ref(0)?.as_blob()?)));
            }
        }
        Ok(look(None))
    }

    pub fn cache(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.db.execute("INSERT OR REPLACE INTO caches VALUES (?, ?)", (self.own_name(name), bytes))?;
        Ok(())
    }
}

/// Makes `path` a folder that only its owner can enter. Landlock does not stop `chmod`, so the mode is set each time.
pub fn private_folder(path: &Path) -> Result<()> {
    cdir_policies::make_folder(path)
        .and_then(|()| fs::set_permissions(path, Permissions::from_mode(0o700)))
        .with_context(|| Cause::Unwritable.refusal(format!("cannot make the folder {}", path.display())))
}

/// `error` as it crosses to the supervisor, with the cause that SQLite names.
pub fn refusal(error: &anyhow::Error) -> Refusal {
    let code = error.chain().find_map(|source| source.downcast_ref::<rusqlite::Error>()?.sqlite_error_code());
    Refusal::of(error).or(match code {
        Some(ErrorCode::DiskFull) => Some(Cause::DiskFull),
        Some(ErrorCode::SystemIoFailure) => Some(Cause::DiskFailing),
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen) => Some(Cause::Unwritable),
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => Some(Cause::DamagedStore),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_from_a_newer_version_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        Store::open(folder.path()).unwrap().db.pragma_update(None, "user_version", 999).unwrap();
        let error = Store::open(folder.path()).err().unwrap();
        assert!(format!("{error:#}").contains("upgrade cdir"), "{error:#}");
    }
}
