//! Reads the log, and checks its hash chain on the way.

use anyhow::Result;
use cdir_policies::LockId;
use cdir_protocol::{Log, LogEntry};
use rusqlite::OptionalExtension;
use serde_json::{Value, json};

use super::{Hash, Store};

impl Store {
    pub fn read_log(&self, only: Option<LockId>) -> Result<Log> {
        // One transaction, so that an entry which is added meanwhile does not look like one that was removed.
        self.transaction(|| {
            let mut select = self.db.prepare("SELECT id, entry, hash FROM log ORDER BY id")?;
            let (mut log, mut previous, mut last) = (Log::default(), Vec::new(), 0);
            for row in select.query_map([], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))? {
                let (number, text, stored): (i64, String, Vec<u8>) = row?;
                let hash = Hash::of_parts(&[&previous, text.as_bytes()]);
                if number != last + 1 {
                    log.flaw.get_or_insert(format!("entry {} was removed", last + 1));
                } else if hash.0[..] != stored[..] {
                    log.flaw.get_or_insert(format!("entry {number} was changed"));
                }
                let is_of = |id| serde_json::from_str(&text).is_ok_and(|entry: Value| entry["lock"] == json!(id));
                if only.is_none_or(is_of) {
                    log.entries.push(LogEntry { number, text, hash: hash.to_string() });
                }
                (log.length, log.head) = (log.length + 1, Some(hash.to_string()));
                (previous, last) = (stored, number);
            }
            let written = self.db.query_row("SELECT seq FROM sqlite_sequence WHERE name = 'log'", [], |row| row.get(0));
            if written.optional()?.is_some_and(|written: i64| written > last) {
                log.flaw.get_or_insert(format!("the entries from {} on were removed", last + 1));
            }
            Ok(log)
        })
    }
}
