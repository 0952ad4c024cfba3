//! Writes the receipt of a verdict. The oracle signs it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use cdir_policies::{LockId, Project, RepoPath};
use cdir_protocol::receipt::{KEY_VARIABLE, ReceiptReply, ReceiptRequest, WhichVerdict};
use cdir_runner::Tier;

use super::Judging;
use crate::oracle::UNEXPECTED;
use crate::oracle::receipts::{KEY, ask};
use crate::render;
use crate::state::replace::{self, Mode};

/// Finds out before any work or check runs whether the receipt can be signed and written.
pub fn prepare(project: &Project, judging: &Judging, tier: Tier) -> Result<()> {
    ensure!(
        tier != Tier::Off || KEY.get().is_none(),
        "with the sandbox off, a check could read {KEY_VARIABLE} from cdir or its caller; unset it, or use a sandbox"
    );
    let Some(file) = &judging.receipt else { return Ok(()) };
    destination(project, file)?;
    public_key(Some(project), keeps_state(project)).map(drop)
}

/// A key that is made for one job could be trusted by nobody.
pub fn keeps_state(project: &Project) -> bool {
    let in_ci = env::var("CI").is_ok_and(|value| !["", "0", "false"].contains(&&*value.to_lowercase()));
    !in_ci && project.scratch.is_none()
}

pub fn public_key(project: Option<&Project>, create: bool) -> Result<String> {
    ensure!(
        !project.is_some_and(Project::state_is_in_tree),
        "cdir's state folder, which holds the signing key, lies in the work tree; set CDIR_STATE_DIR to a folder outside it"
    );
    let ReceiptReply::PublicKey(key) = ask(&ReceiptRequest::Key { create })? else { bail!(UNEXPECTED) };
    Ok(key)
}

pub fn export(project: &Project, id: LockId, which: WhichVerdict, file: Option<&Path>) -> Result<()> {
    let file = file.map(|file| destination(project, file)).transpose()?;
    let place = file.as_ref().and_then(|file| project.in_tree(file));
    let ReceiptReply::Envelope(envelope) = ask(&ReceiptRequest::Export { project: project.clone(), id, which, place })?
    else {
        bail!(UNEXPECTED);
    };
    let Some(file) = file else { return render::print(&envelope) };
    replace::file(&file, envelope.as_bytes(), Mode::Exactly(0o644))
        .with_context(|| format!("cannot write the receipt to {}", file.display()))
}

/// `file` by its real path. The work may have planted a symlink on the way to it.
fn destination(project: &Project, file: &Path) -> Result<PathBuf> {
    let find = || {
        let file = std::path::absolute(file)?;
        let is_planted = |path: &Path| path.is_symlink() && place_of(project, path).is_some();
        ensure!(!file.ancestors().any(is_planted), "a symlink in the work tree is on the way; name another place");
        ensure!(!file.symlink_metadata().is_ok_and(|meta| !meta.is_file()), "it is not an ordinary file");
        real(&file).context("its folder does not exist")
    };
    find().with_context(|| format!("cannot write the receipt to {}", file.display()))
}

/// With the symlinks among its folders resolved.
fn real(file: &Path) -> Option<PathBuf> {
    let file = std::path::absolute(file).ok()?;
    Some(fs::canonicalize(file.parent()?).ok()?.join(file.file_name()?))
}

pub fn place_of(project: &Project, file: &Path) -> Option<RepoPath> {
    project.in_tree(&real(file)?)
}
