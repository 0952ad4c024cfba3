//! The index in SQLite, and how it is brought up to date.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use cdir_languages::language_of;
use cdir_languages::parser::LARGEST_FILE;
use cdir_languages::symbols::{Call, Facts, Layout, STACK};
use cdir_policies::RepoPath;
use rayon::prelude::*;
use rusqlite::{Connection, Transaction, TransactionBehavior};
use sha2::{Digest, Sha256};

use crate::call_lines;
use crate::words::name_words;

/// Raise it when the schema or any language's facts change. An index of another version is built afresh.
const VERSION: u32 = 3;
/// With the default cache of 2 MiB, a first index writes and reads the same pages again and again.
const SETTINGS: &str = "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
    PRAGMA temp_store = MEMORY; PRAGMA cache_size = -49152; PRAGMA mmap_size = 67108864";
const FILES_AT_ONCE: usize = 128;
pub(crate) const SYMBOL_BITS: u32 = 20;
/// In place of the row of a file that is only assumed.
pub(crate) const NO_ROW: i64 = -1;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Defines,
    Calls,
    Renames,
    Imports,
}

pub struct Index {
    pub(crate) db: Connection,
    pub(crate) layout: Layout,
    /// Each source file's path, by its row.
    pub(crate) paths: HashMap<i64, RepoPath>,
}

/// A regular file for which [`cdir_languages::is_indexed`] holds.
pub struct Candidate {
    /// Relative to the project's root.
    pub path: RepoPath,
    /// Changes whenever the file does. Without one the file is read.
    pub stamp: Option<Vec<u8>>,
}

#[derive(Debug, Default)]
pub struct Update {
    pub files: usize,
    pub symbols: u64,
    pub parsed: usize,
    pub removed: usize,
    /// Files that were skipped or did not parse cleanly, and why.
    pub flawed: Vec<(RepoPath, String)>,
}

struct Known {
    id: i64,
    stamp: Option<Vec<u8>>,
    hash: Vec<u8>,
}

/// What is to be stored for a file that was read.
struct Fresh {
    hash: Vec<u8>,
    /// `None` if the content is what it was.
    change: Option<(Facts, String)>,
}

impl Index {
    /// Opens the index in `folder`, and makes it match `candidates`, which are read from `root`.
    ///
    /// Until it is dropped, it shows that state whatever another process stores.
    pub fn open(folder: &Path, root: &Path, candidates: Vec<Candidate>) -> Result<(Self, Update)> {
        let file = folder.join(format!("index-{VERSION}.db"));
        let open = || -> Result<_> {
            let db = Connection::open(&file)?;
            db.busy_timeout(Duration::from_secs(600))?;
            db.execute_batch(SETTINGS)?;
            let mut index = Self { db, layout: Layout::default(), paths: HashMap::new() };
            let mut update = index.update(root, candidates)?;
            index.db.execute_batch("BEGIN")?;
            index.survey(&mut update)?;
            Ok((index, update))
        };
        open().with_context(|| format!("cannot update the code index (if {} is damaged, delete it)", file.display()))
    }

    /// Lets imports of a deleted source file still lead to it. Nothing is stored.
    pub fn assume_empty(&mut self, path: &RepoPath) {
        if language_of(path).is_some() {
            self.layout.sources.entry(path.clone()).or_insert(NO_ROW);
        }
    }

    /// The source file at `path`, or those in that folder.
    pub fn sources_at(&self, path: &RepoPath) -> Vec<RepoPath> {
        self.layout.has(path).then_some(path).into_iter().chain(self.layout.below(path)).cloned().collect()
    }

    fn update(&self, root: &Path, mut candidates: Vec<Candidate>) -> Result<Update> {
        let transaction = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?;
        // Asked by a query, since the connection's own idea of the schema may be older than the transaction.
        if self.db.query_row("SELECT count(*) = 0 FROM sqlite_schema", [], |row| row.get(0))? {
            self.db.execute_batch(include_str!("schema.sql"))?;
        }
        let mut known = self.known()?;
        candidates.sort_by(|a, b| a.path.cmp(&b.path));
        let paired = candidates.into_iter().map(|candidate| (known.remove(&candidate.path), candidate));
        let stale: Vec<_> = paired
            .filter(|(known, now)| now.stamp.is_none() || known.as_ref().is_none_or(|known| known.stamp != now.stamp))
            .collect();
        known.values().try_for_each(|gone| self.forget(gone.id))?;
        let parsed = if stale.is_empty() { 0 } else { self.refresh(root, &stale)? };
        transaction.commit()?;
        Ok(Update { parsed, removed: known.len(), ..Update::default() })
    }

    fn known(&self) -> Result<HashMap<RepoPath, Known>> {
        let mut select = self.db.prepare("SELECT path, id, stamp, hash FROM files")?;
        let rows = select.query_map([], |row| {
            let known = Known { id: row.get(1)?, stamp: row.get(2)?, hash: row.get(3)? };
            Ok((RepoPath::new(row.get::<_, Vec<u8>>(0)?), known))
        });
        Ok(rows?.collect::<Result<_, _>>()?)
    }

    /// Reads the files that may have changed, and stores those that did. Returns how many it parsed.
    fn refresh(&self, root: &Path, stale: &[(Option<Known>, Candidate)]) -> Result<usize> {
        let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK).build()?;
        let mut parsed = 0;
        for batch in stale.chunks(FILES_AT_ONCE) {
            let fresh: Vec<Fresh> =
                pool.install(|| batch.par_iter().map(|(known, now)| read(root, &now.path, known.as_ref())).collect());
            for ((known, now), Fresh { hash, change }) in batch.iter().zip(fresh) {
                if let Some((facts, content)) = change {
                    known.iter().try_for_each(|known| self.forget(known.id))?;
                    self.insert(now, &hash, &facts, &content)?;
                    parsed += usize::from(language_of(&now.path).is_some());
                } else if let Some(known) = known.as_ref().filter(|known| known.stamp != now.stamp) {
                    let mut restamp = self.db.prepare_cached("UPDATE files SET stamp = ? WHERE id = ?")?;
                    restamp.execute((&now.stamp, known.id))?;
                }
            }
        }
        Ok(parsed)
    }

    /// Loads the layout, and counts what is stored.
    fn survey(&mut self, update: &mut Update) -> Result<()> {
        let mut select = self.db.prepare("SELECT path, id, flaw, symbols FROM files")?;
        let mut rows = select.query([])?;
        let mut sources = Vec::new();
        while let Some(row) = rows.next()? {
            let path = RepoPath::new(row.get::<_, Vec<u8>>(0)?);
            let id = row.get(1)?;
            if language_of(&path).is_none() {
                self.layout.configs.insert(path, self.content(id)?);
                continue;
            }
            update.flawed.extend(row.get::<_, Option<String>>(2)?.map(|flaw| (path.clone(), flaw)));
            update.symbols += u64::from(row.get::<_, u32>(3)?);
            sources.push((path, id));
        }
        update.files = sources.len();
        update.flawed.sort();
        self.paths = sources.iter().map(|(path, id)| (*id, path.clone())).collect();
        self.layout.sources = sources.into_iter().collect();
        Ok(())
    }

    pub(crate) fn content(&self, file: i64) -> Result<String> {
        let mut select = self.db.prepare_cached("SELECT content FROM contents WHERE file = ?")?;
        Ok(select.query_row([file], |row| row.get(0))?)
    }

    /// The calls in `file` of the names that are `wanted`.
    pub(crate) fn calls(&self, file: i64, wanted: impl Fn(&str) -> bool) -> Result<Vec<Call>> {
        let mut select = self.db.prepare_cached("SELECT lines FROM calls WHERE file = ?")?;
        let mut rows = select.query([file])?;
        rows.next()?.map_or(Ok(Vec::new()), |row| call_lines::read(row.get_ref(0)?.as_str()?, wanted))
    }

    fn insert(&self, Candidate { path, stamp }: &Candidate, hash: &[u8], facts: &Facts, content: &str) -> Result<()> {
        let row = (path.as_bytes(), stamp, hash, &facts.flaw, facts.symbols.len() as i64);
        let id = self.db.prepare_cached("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?)")?.insert(row)?;
        self.db.prepare_cached("INSERT INTO contents VALUES (?, ?)")?.execute((id, content))?;
        self.db.prepare_cached("INSERT INTO calls VALUES (?, ?)")?.execute((id, call_lines::write(&facts.calls)?))?;
        let mut insert = self.db.prepare_cached("INSERT INTO names VALUES (?, ?, ?)")?;
        names(facts).into_iter().try_for_each(|(name, role)| insert.execute((name, role as u8, id)).map(drop))?;

        let mut insert =
            self.db.prepare_cached("INSERT INTO search (rowid, name, place, signature) VALUES (?, ?, ?, ?)")?;
        let folder = name_words(&path.to_string()).join(" ");
        for (index, symbol) in facts.symbols.iter().enumerate().take(1 << SYMBOL_BITS) {
            let name = name_words(&symbol.name).join(" ");
            let place = format!("{} {folder}", name_words(&symbol.owner).join(" "));
            let row = (id << SYMBOL_BITS) + index as i64;
            insert.execute((row, format!("{name} {}", name.replace(' ', "")), place, &symbol.signature))?;
        }
        Ok(())
    }

    fn forget(&self, id: i64) -> Result<()> {
        // A config file's text is no facts, and has no names.
        let facts = serde_json::from_str(&self.content(id)?).unwrap_or_default();
        let facts = Facts { calls: self.calls(id, |_| true)?, ..facts };
        let mut delete = self.db.prepare_cached("DELETE FROM names WHERE name = ? AND role = ? AND file = ?")?;
        names(&facts).into_iter().try_for_each(|(name, role)| delete.execute((name, role as u8, id)).map(drop))?;
        let rows = (id << SYMBOL_BITS, (id + 1) << SYMBOL_BITS);
        self.db.execute("DELETE FROM search WHERE rowid >= ? AND rowid < ?", rows)?;
        self.db.execute("DELETE FROM contents WHERE file = ?", [id])?;
        self.db.execute("DELETE FROM calls WHERE file = ?", [id])?;
        self.db.execute("DELETE FROM files WHERE id = ?", [id])?;
        Ok(())
    }
}

fn read(root: &Path, path: &RepoPath, known: Option<&Known>) -> Fresh {
    let file = cdir_policies::open_without_symlinks(root, path.as_path());
    let mut bytes = Vec::new();
    let readable = file.and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)).is_ok();
    let hash = if readable { Sha256::digest(&bytes).to_vec() } else { Vec::new() };
    let change = known.is_none_or(|known| known.hash != hash).then(|| match language_of(path) {
        Some(language) => {
            let facts = match readable {
                true => language.symbols.extract(&(language.grammar)(path), path, &bytes),
                false => Facts::skipped("cannot be read"),
            };
            let json = serde_json::to_string(&facts).expect("facts are plain data");
            (facts, json)
        }
        None => (Facts::default(), cdir_policies::text(&bytes).into_owned()),
    });
    Fresh { hash, change }
}

fn names(facts: &Facts) -> BTreeSet<(&String, Role)> {
    let defined = facts.symbols.iter().map(|symbol| (&symbol.name, Role::Defines));
    let called = facts.calls.iter().filter_map(|call| Some((call_lines::name(call)?, Role::Calls)));
    let renamed = facts.imports.iter().filter_map(|import| import.path.last().filter(|name| **name != import.local));
    let imported = facts.imports.iter().filter_map(|import| Some((import.path.last()?, Role::Imports)));
    defined.chain(called).chain(imported).chain(renamed.map(|name| (name, Role::Renames))).collect()
}
