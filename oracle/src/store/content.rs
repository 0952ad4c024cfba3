//! File contents by SHA-256: small ones in the database, large ones as files.
//!
//! A file that fails its hash gets a marker beside it, and is written anew when that content is next stored. It is not
//! deleted, since it may be the only copy of which anything can be saved.

use std::fs::{self, File};
use std::io::{self, Cursor, Read, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cdir_policies::Sparse;
use cdir_protocol::Refusal;
use rusqlite::OptionalExtension;
use sha2::{Digest, Sha256};

use super::{Hash, Store, pieces};

const SMALL: u64 = 1 << 20;
const LARGEST_VERSION: u64 = 32 << 20;
/// The marker's extension.
const DAMAGED: &str = "damaged";

/// A file that was read once, so that the bytes which were hashed are the bytes which are kept.
pub struct Intake {
    pub hash: Hash,
    pub size: u64,
    /// `None` when it is large, and so already in its place.
    bytes: Option<Vec<u8>>,
    /// It is kept in [`pieces`].
    is_version: bool,
}

impl Intake {
    pub fn small(bytes: Vec<u8>) -> Self {
        Self { hash: Hash::of(&bytes), size: bytes.len() as u64, bytes: Some(bytes), is_version: false }
    }

    /// As [`Self::read`], for a file that is much like its earlier versions.
    pub fn read_version(mut file: impl Read, expected_size: u64, objects: &Path) -> io::Result<Self> {
        let mut bytes = Vec::new();
        if file.by_ref().take(LARGEST_VERSION + 1).read_to_end(&mut bytes)? as u64 > LARGEST_VERSION {
            return Self::read(bytes.chain(file), expected_size, objects);
        }
        Ok(Self::version(Hash::of(&bytes), bytes))
    }

    /// `hash` is that of `bytes`.
    pub(super) fn version(hash: Hash, bytes: Vec<u8>) -> Self {
        Self { hash, size: bytes.len() as u64, is_version: bytes.len() >= pieces::SHORTEST, bytes: Some(bytes) }
    }

    /// Needs no database, so that many files can be read at once. `objects` is [`Store::objects`].
    pub fn read(mut file: impl Read, expected_size: u64, objects: &Path) -> io::Result<Self> {
        let mut chunk = Vec::with_capacity(expected_size.min(SMALL) as usize + 1);
        if file.by_ref().take(SMALL + 1).read_to_end(&mut chunk)? as u64 <= SMALL {
            return Ok(Self::small(chunk));
        }
        let (copy, mut hasher, mut size) = (tempfile::NamedTempFile::new_in(objects)?, Sha256::new(), 0);
        while !chunk.is_empty() {
            hasher.update(&chunk);
            Sparse(copy.as_file()).write_all(&chunk)?;
            size += chunk.len() as u64;
            chunk.clear();
            file.by_ref().take(SMALL).read_to_end(&mut chunk)?;
        }
        let hash = Hash(hasher.finalize().into());
        let place = objects.join(hash.to_string());
        if needs_writing(&place) {
            copy.persist(&place)?;
            // A marker that stays costs only another write.
            let _ = fs::remove_file(place.with_extension(DAMAGED));
        }
        Ok(Self { hash, size, bytes: None, is_version: false })
    }
}

impl Store {
    pub fn objects(&self) -> PathBuf {
        self.folder.join("objects")
    }

    pub fn keep(&self, intake: &Intake) -> Result<()> {
        match &intake.bytes {
            Some(bytes) if intake.is_version => self.keep_in_pieces(intake.hash, bytes)?,
            Some(bytes) => {
                let mut insert = self.db.prepare_cached("INSERT OR IGNORE INTO contents VALUES (?, ?, 0)")?;
                insert.execute((intake.hash.0, bytes))?;
            }
            None => {}
        }
        Ok(())
    }

    pub(super) fn has_row(&self, hash: Hash) -> Result<bool> {
        Ok(self.db.prepare_cached("SELECT 1 FROM contents WHERE hash = ?")?.exists([hash.0])?)
    }

    /// Whether large content, which was stored once, has gone or was found damaged.
    pub fn has_lost(&self, hash: Hash, size: u64) -> bool {
        size > SMALL && needs_writing(&self.objects().join(hash.to_string())) && !self.has_row(hash).unwrap_or(false)
    }

    pub fn put(&self, bytes: &[u8]) -> Result<Hash> {
        let large = (bytes.len() as u64 > SMALL).then(|| Hash::of(bytes));
        if let Some(hash) = large.filter(|hash| !self.has_lost(*hash, bytes.len() as u64)) {
            return Ok(hash);
        }
        let intake = Intake::read(bytes, bytes.len() as u64, &self.objects())?;
        self.keep(&intake)?;
        Ok(intake.hash)
    }

    pub fn bytes(&self, hash: Hash) -> Result<Vec<u8>> {
        if let Some(bytes) = self.small(hash)? {
            return Ok(bytes);
        }
        let mut bytes = Vec::new();
        self.large(hash)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub fn text(&self, hash: Hash) -> Result<String> {
        Ok(cdir_policies::text(&self.bytes(hash)?).into_owned())
    }

    pub fn reader(&self, hash: Hash) -> Result<Box<dyn Read>> {
        Ok(match self.small(hash)? {
            Some(bytes) => Box::new(Cursor::new(bytes)),
            None => Box::new(self.large(hash)?),
        })
    }

    /// File to file, the kernel shares the blocks where the file system can.
    pub fn copy_to(&self, hash: Hash, file: &mut File) -> Result<()> {
        if let Some(bytes) = self.small(hash)? {
            return Ok(file.write_all(&bytes)?);
        }
        let mut large = self.large(hash)?;
        let meta = large.metadata()?;
        if meta.blocks() * 512 < meta.len() / 2 {
            io::copy(&mut io::BufReader::with_capacity(SMALL as usize, large), &mut Sparse(file))?;
        } else {
            io::copy(&mut large, file)?;
        }
        Ok(())
    }

    fn small(&self, hash: Hash) -> Result<Option<Vec<u8>>> {
        let mut select = self.db.prepare_cached("SELECT bytes, is_list FROM contents WHERE hash = ?")?;
        let row = select.query_row([hash.0], |row| Ok((row.get::<_, Vec<u8>>(0)?, row.get(1)?))).optional()?;
        let Some((stored, is_list)) = row else { return Ok(None) };
        let bytes = if is_list { self.joined(&stored)? } else { stored };
        ensure_intact(hash, Hash::of(&bytes)).map(|()| Some(bytes))
    }

    fn large(&self, hash: Hash) -> Result<File> {
        let place = self.objects().join(hash.to_string());
        let mut file =
            File::open(&place).with_context(|| Refusal::damaged(format!("content {} is missing", hash.short())))?;
        let (mut hasher, mut chunk) = (Sha256::new(), vec![0; 1 << 16]);
        while let length @ 1.. = file.read(&mut chunk)? {
            hasher.update(&chunk[..length]);
        }
        ensure_intact(hash, Hash(hasher.finalize().into()))
            .inspect_err(|_| drop(File::create(place.with_extension(DAMAGED))))?;
        file.rewind()?;
        Ok(file)
    }
}

fn needs_writing(object: &Path) -> bool {
    !object.exists() || object.with_extension(DAMAGED).exists()
}

/// No content leaves the store unchecked: a check that ran on other bytes would say nothing about the tree.
fn ensure_intact(wanted: Hash, found: Hash) -> Result<()> {
    ensure!(found == wanted, Refusal::damaged(format!("content {} has changed", wanted.short())));
    Ok(())
}
