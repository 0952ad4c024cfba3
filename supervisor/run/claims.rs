//! `--claims`: reads the file in which an agent says what it ran. The work may have put anything in its place.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use cdir_policies::sandbox::redact;
use cdir_policies::{Project, open_without_symlinks, yaml};
use cdir_protocol::{Claimed, ClaimsFile, Request};

use crate::oracle::Oracle;

const MOST_CLAIMS: usize = 1000;
const SHAPE: &str = r#"[{"name": "unit", "command": "npm test", "result": "green"}]"#;

/// Where the file lies. It is fixed before the work starts, and no symlink below `top` is followed.
pub struct Place {
    given: PathBuf,
    top: PathBuf,
    below: PathBuf,
    from_root: Option<String>,
}

impl Place {
    pub fn of(project: &Project, given: &Path) -> Result<Self> {
        let path = project.root.join(given);
        let is_tree = |folder: &&Path| folder.canonicalize().is_ok_and(|real| real == project.tree);
        let tree = path.ancestors().filter(is_tree).last();
        let folder = tree.or(path.parent()).unwrap_or(&path);
        let top = folder.canonicalize().with_context(|| format!("--claims {}: no such folder", given.display()))?;
        let below = path.strip_prefix(folder)?.to_owned();
        let from_root = project.in_tree(&top.join(&below)).map(|it| it.relative_to(&project.prefix()).to_string());
        Ok(Self { given: given.into(), top, below, from_root })
    }

    /// Refuses a bad file at once, before any check runs.
    pub fn hand_over(&self, oracle: &mut Oracle) -> Result<()> {
        self.send(oracle, Ok(self.read().map_err(|why| anyhow!(why))?))
    }

    /// The work has been done and must be judged, so a bad file goes into the verdict.
    pub fn hand_over_after_work(&self, oracle: &mut Oracle) -> Result<()> {
        self.send(oracle, self.read())
    }

    fn send(&self, oracle: &mut Oracle, claims: Result<Vec<Claimed>, String>) -> Result<()> {
        oracle.tell(&Request::Claims(ClaimsFile { path: self.from_root.clone(), claims }))
    }

    fn read(&self) -> Result<Vec<Claimed>, String> {
        self.text().and_then(|text| parse(&text)).map_err(|error| {
            let cause: String = redact(&format!("{error:#}")).chars().take(400).collect();
            format!("the claims file {} cannot be used: {cause}", self.given.display())
        })
    }

    fn text(&self) -> Result<String> {
        ensure!(self.top.canonicalize()? == self.top, "its folder has become a symlink");
        match open_without_symlinks(&self.top, &self.below) {
            Err(error) if error.kind() == ErrorKind::NotFound => bail!(
                "it is missing, is no regular file, or lies behind a symlink; \
                 the work can always write .cdir-claims.json in the project's root"
            ),
            opened => Ok(yaml::read_opened(&opened?)?),
        }
    }
}

fn parse(text: &str) -> Result<Vec<Claimed>> {
    let claims: Vec<Claimed> = serde_json::from_str(&cdir_policies::text(text.as_bytes()))
        .map_err(|error| anyhow!("{error}; write a JSON list such as {SHAPE}"))?;
    ensure!(claims.len() <= MOST_CLAIMS, "it has {} claims, and the limit is {MOST_CLAIMS}", claims.len());
    Ok(claims)
}
