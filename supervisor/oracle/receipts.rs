//! Has receipts signed and checked by an oracle that takes one request. No other process is given the signing key.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use cdir_policies::{LockId, Project, RepoPath};
use cdir_protocol::Channel;
use cdir_protocol::receipt::{Inspection, KEY_VARIABLE, Part, ReceiptReply, ReceiptRequest, WhichVerdict};
use cdir_runner::Tier;

use super::{UNEXPECTED, lost, spawn};
use crate::render;
use crate::state::replace::{self, Mode};

pub const ROLE: &str = "__oracle-receipt";

/// The value of [`KEY_VARIABLE`].
pub static KEY: OnceLock<OsString> = OnceLock::new();

/// Call it before any thread or process is started. CI gives a secret that it withholds as an empty text.
pub fn hold_key() {
    if let Some(key) = cdir_runner::take_secret(KEY_VARIABLE).filter(|key| !key.is_empty()) {
        KEY.get_or_init(|| key);
    }
}

fn ask(request: &ReceiptRequest) -> Result<ReceiptReply> {
    let (socket, mut process) = spawn(ROLE, |command| command.envs(KEY.get().map(|key| (KEY_VARIABLE, key))))?;
    let reply = Channel::open(socket).and_then(|mut channel| channel.send(request).and_then(|()| channel.receive()));
    _ = process.wait();
    match reply.map_err(lost)? {
        ReceiptReply::Refused(refusal) => Err(refusal.into()),
        reply => Ok(reply),
    }
}

/// Finds out before any work or check runs whether the receipt can be signed and written.
pub fn prepare(project: &Project, file: Option<&Path>, tier: Tier) -> Result<()> {
    ensure!(
        tier != Tier::Off || KEY.get().is_none(),
        "with the sandbox off, a check could read {KEY_VARIABLE} from cdir or its caller; unset it, or use a sandbox"
    );
    let Some(file) = file else { return Ok(()) };
    destination(project, file)?;
    ensure_key(project)
}

/// Makes a missing key only where state is kept: one that is made for one job could be trusted by nobody.
pub fn ensure_key(project: &Project) -> Result<()> {
    let in_ci = env::var("CI").is_ok_and(|value| !["", "0", "false"].contains(&&*value.to_lowercase()));
    public_key(Some(project), !in_ci && project.scratch.is_none()).map(drop)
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
    let request = ReceiptRequest::Export { project: project.clone(), id, which, place };
    let ReceiptReply::Envelope(envelope) = ask(&request)? else { bail!(UNEXPECTED) };
    let Some(file) = file else { return render::print(&envelope) };
    replace::file(&file, envelope.as_bytes(), Mode::Exactly(0o644))
        .with_context(|| format!("cannot write the receipt to {}", file.display()))
}

pub fn verify(inspection: Inspection) -> Result<Vec<Part>> {
    let ReceiptReply::Checked(parts) = ask(&ReceiptRequest::Verify(Box::new(inspection)))? else { bail!(UNEXPECTED) };
    Ok(parts)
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
