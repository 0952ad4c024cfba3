//! What the last search found in each folder, so that one which has not changed need not be listed again.

use std::collections::HashMap;
use std::fs;
use std::io;
use std::path::PathBuf;

use cdir_policies::Project;

use crate::state::replace::{self, Mode};

const FILE: &str = "folders";

/// For each folder its path, its stamp and its listing, each ended by a NUL.
#[derive(Default, PartialEq)]
pub struct Record(Vec<u8>);

impl Record {
    /// What is missing or cut short is merely unknown.
    pub fn load(project: &Project) -> Self {
        Self(place(project).and_then(|place| fs::read(place.join(FILE)).ok()).unwrap_or_default())
    }

    pub fn by_path(&self) -> HashMap<&[u8], (&[u8], &[u8])> {
        let mut fields = self.0.split_inclusive(|byte| *byte == 0).map_while(|field| field.strip_suffix(b"\0"));
        std::iter::from_fn(|| Some((fields.next()?, (fields.next()?, fields.next()?)))).collect()
    }

    pub fn add(&mut self, path: &[u8], stamp: &[u8], listing: &[u8]) {
        for field in [path, stamp, listing] {
            self.0.extend_from_slice(field);
            self.0.push(0);
        }
    }

    pub fn save(&self, project: &Project) -> io::Result<()> {
        let Some(place) = place(project) else { return Ok(()) };
        crate::state::make_folder(&place)?;
        replace::file(&place.join(FILE), &self.0, Mode::LessUmask(0o600))
    }
}

/// `None` where work could write it.
fn place(project: &Project) -> Option<PathBuf> {
    (!project.state_is_in_tree()).then(|| project.state_dir().with_extension("links"))
}
