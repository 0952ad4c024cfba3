//! `cdir receipt` and `--receipt`. The oracle signs and checks; this reads and writes the files.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;

use anyhow::{Context, Result, bail, ensure};
use cdir_policies::{LockId, Project, RepoPath};
use cdir_protocol::Report;
use cdir_protocol::receipt::{Ask, Inspection, KEY_VARIABLE, Told, Which};
use cdir_runner::Tier;
use clap::Subcommand;

use crate::cli::{Judging, lock_id};
use crate::oracle::{self, unexpected};
use crate::render::{self, say};
use crate::replace::{self, Mode};

const LARGEST_FILE: u64 = 16 << 20;

/// The value of [`KEY_VARIABLE`], which goes only to the oracle that signs.
pub static KEY: OnceLock<OsString> = OnceLock::new();

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum ReceiptCommand {
    /// Sign a lock's last verdict
    #[command(after_help = "Example:\n  cdir receipt export IL-0001 --output ../receipt.json")]
    Export {
        /// The lock, such as IL-0001
        #[arg(value_parser = lock_id)]
        id: LockId,
        /// Sign the verdict that this run ended in, counting from 1
        #[arg(long, value_name = "N")]
        attempt: Option<usize>,
        /// Where to write the receipt [default: standard output]
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Check a receipt's signature, that its verdict is verified, and that the tree is the one judged
    #[command(after_help = "Example:\n  cdir receipt verify receipt.json --key ci.pub --commit HEAD")]
    Verify {
        /// The receipt
        file: PathBuf,
        /// A public key to trust (repeat the flag for more) [default: this machine's]
        #[arg(long, value_name = "FILE")]
        key: Vec<PathBuf>,
        /// Compare this commit instead of the work tree
        #[arg(long, value_name = "REF")]
        commit: Option<String>,
    },
    /// Print the public key that checks this machine's receipts, making the key if there is none
    #[command(after_help = "Example:\n  cdir receipt key > signer.pub")]
    Key,
}

/// Call it before any thread or process is started. CI gives a secret that it withholds as an empty text.
pub fn hold_key() {
    if let Some(key) = cdir_runner::take_secret(KEY_VARIABLE).filter(|key| !key.is_empty()) {
        KEY.get_or_init(|| key);
    }
}

pub fn main(project: Result<Project>, command: ReceiptCommand) -> Result<ExitCode> {
    match command {
        ReceiptCommand::Key => render::print(&public_key(project.ok().as_ref(), true)?)?,
        ReceiptCommand::Export { id, attempt, output } => {
            let project = project?;
            public_key(Some(&project), keeps_state(&project))?;
            export(&project, id, attempt.map_or(Which::Latest, Which::Attempt), output.as_deref())?;
        }
        ReceiptCommand::Verify { file, key, commit } => return verify(project?, &file, &key, commit),
    }
    Ok(ExitCode::SUCCESS)
}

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

/// Writes the receipt of `report`, if one was asked for.
pub fn write(project: &Project, report: &Report, judging: &Judging) -> Result<()> {
    let Some(file) = &judging.receipt else { return Ok(()) };
    export(project, report.lock_id, Which::At(report.generated_at.clone()), Some(file))
}

/// A key that is made for one job could be trusted by nobody.
fn keeps_state(project: &Project) -> bool {
    let in_ci = env::var("CI").is_ok_and(|value| !["", "0", "false"].contains(&&*value.to_lowercase()));
    !in_ci && project.scratch.is_none()
}

fn public_key(project: Option<&Project>, create: bool) -> Result<String> {
    ensure!(
        !project.is_some_and(Project::state_is_in_tree),
        "cdir's state folder, which holds the signing key, lies in the work tree; set CDIR_STATE_DIR to a folder outside it"
    );
    let Told::PublicKey(key) = ask(&Ask::Key { create })? else { return Err(unexpected()) };
    Ok(key)
}

fn export(project: &Project, id: LockId, which: Which, file: Option<&Path>) -> Result<()> {
    let file = file.map(|file| destination(project, file)).transpose()?;
    let place = file.as_ref().and_then(|file| project.in_tree(file));
    let Told::Envelope(envelope) = ask(&Ask::Export { project: project.clone(), id, which, place })? else {
        return Err(unexpected());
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

fn place_of(project: &Project, file: &Path) -> Option<RepoPath> {
    project.in_tree(&real(file)?)
}

fn verify(project: Project, file: &Path, keys: &[PathBuf], commit: Option<String>) -> Result<ExitCode> {
    let keys =
        keys.iter().map(|key| Ok((key.display().to_string(), String::from_utf8_lossy(&read(key)?).into_owned())));
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let inspection = Inspection {
        receipt: read(file)?,
        place: place_of(&project, file),
        keys: keys.collect::<Result<_>>()?,
        commit,
        scratch: scratch.path().canonicalize()?,
        project,
    };
    let Told::Checked(parts) = ask(&Ask::Verify(Box::new(inspection)))? else { return Err(unexpected()) };
    for part in &parts {
        say(&format!("{}: {} · {}", part.name, if part.holds { "ok" } else { "FAILED" }, part.detail))?;
    }
    Ok(if parts.iter().all(|part| part.holds) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn read(file: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = File::open(file).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
    let size = read.with_context(|| format!("cannot read {}", file.display()))?;
    ensure!(size as u64 <= LARGEST_FILE, "{} is over 16 MiB, so it is no receipt or key", file.display());
    Ok(bytes)
}

fn ask(question: &Ask) -> Result<Told> {
    match oracle::ask_for_receipt(question, KEY.get())? {
        Told::Refused(reason) => bail!(reason),
        told => Ok(told),
    }
}
