//! Drops the content that no record names any more.

use std::collections::HashSet;
use std::fs;

use anyhow::Result;
use cdir_protocol::undo::UndoReply;
use regex::Regex;

use super::{Hash, Snapshot, Store};

/// Those that belong to a baseline tell its work from the owner's, and stay as long as it does.
const OLD_CHECKPOINTS: &str =
    "id NOT IN (SELECT id FROM checkpoints ORDER BY id DESC LIMIT 20) AND json_extract(record, '$.baseline') IS NULL";
/// All but those that cannot be worked out again. They name no stored content.
const DROP_CACHES: &str = "DELETE FROM caches WHERE name NOT LIKE 'draft of %' AND name NOT LIKE 'commit of %' \
                           AND name != 'edits to ignored files'";

/// How many results of each kind stay cached, by the start of their names.
const RESULTS_KEPT: [(&str, u32); 4] = [("baseline ", 64), ("checks ", 32), ("duration ", 32), ("evidence ", 256)];

impl Store {
    /// Drops the oldest cached results.
    pub fn trim_caches(&self) -> Result<()> {
        let delete = "DELETE FROM caches WHERE rowid IN (SELECT rowid FROM caches WHERE name GLOB ? \
                      ORDER BY rowid DESC LIMIT -1 OFFSET ?)";
        for (start, most) in RESULTS_KEPT {
            self.db.prepare_cached(delete)?.execute((format!("{start}*"), most))?;
            self.db.prepare_cached(delete)?.execute((format!("aside: *{start}*"), most))?;
        }
        Ok(())
    }

    pub fn sweep(&self, dry_run: bool) -> Result<UndoReply> {
        let (checkpoints, small, large, pieces) = self.transaction(|| {
            let mut select = self.db.prepare("SELECT hash, length(bytes) FROM contents")?;
            let rows = select.query_map([], |row| Ok((Hash(row.get(0)?), u64::from(row.get::<_, u32>(1)?))))?;
            let mut small = rows.collect::<Result<Vec<_>, _>>()?;
            let mut large = Vec::new();
            for file in fs::read_dir(self.objects())? {
                let file = file?;
                if let Ok(hash) = Hash::try_from(file.file_name().to_string_lossy().into_owned()) {
                    large.push((hash, file.metadata()?.len()));
                }
            }
            let live = self.mark(&small.iter().chain(&large).map(|(hash, _)| *hash).collect())?;
            small.retain(|(hash, _)| !live.contains(hash));
            large.retain(|(hash, _)| !live.contains(hash));
            let pieces = self.pieces_only_of(&small.iter().map(|(hash, _)| *hash).collect())?;

            let count = format!("SELECT count(*) FROM checkpoints WHERE {OLD_CHECKPOINTS}");
            let checkpoints = self.db.query_row(&count, [], |row| row.get::<_, u32>(0))? as usize;
            if !dry_run {
                self.db.execute(&format!("DELETE FROM checkpoints WHERE {OLD_CHECKPOINTS}"), [])?;
                if !small.is_empty() || !large.is_empty() {
                    self.db.execute(DROP_CACHES, [])?;
                }
                for (hash, _) in &small {
                    self.db.prepare_cached("DELETE FROM contents WHERE hash = ?")?.execute([hash.0])?;
                }
                for (id, _) in &pieces {
                    self.db.prepare_cached("DELETE FROM pieces WHERE id = ?")?.execute([id])?;
                }
            }
            Ok((checkpoints, small, large, pieces))
        })?;
        // Only now, so that a crash leaves no cache that names a missing file.
        if !dry_run {
            large.iter().try_for_each(|(hash, _)| fs::remove_file(self.objects().join(hash.to_string())))?;
            if !small.is_empty() {
                self.db.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?;
            }
        }
        let bytes = small.iter().chain(&large).map(|(_, size)| size).chain(pieces.iter().map(|(_, size)| size)).sum();
        Ok(UndoReply::Swept { checkpoints, contents: small.len() + large.len(), bytes })
    }

    /// Every hash in a record's text is a root, so that a field which is added later cannot be forgotten here.
    fn mark(&self, stored: &HashSet<Hash>) -> Result<HashSet<Hash>> {
        let tables = ["approvals", "baselines", "holdouts", "attempts"];
        let kept = tables.map(|table| format!("SELECT record FROM {table} UNION ALL ")).concat();
        let mut select =
            self.db.prepare(&format!("{kept}SELECT record FROM checkpoints WHERE NOT ({OLD_CHECKPOINTS})"))?;
        let (pattern, mut roots) = (Regex::new("[0-9a-f]{64}")?, HashSet::new());
        for record in select.query_map([], |row| row.get::<_, String>(0))? {
            roots.extend(pattern.find_iter(&record?).flat_map(|found| Hash::try_from(found.as_str().to_string())));
        }
        let mut live = roots.clone();
        for root in roots.intersection(stored) {
            if let Some(snapshot) = Snapshot::parse(&self.bytes(*root)?) {
                live.extend(snapshot.values().map(|entry| entry.hash));
            }
        }
        Ok(live)
    }
}
