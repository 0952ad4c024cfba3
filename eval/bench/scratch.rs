//! What the benchmarks share: a scratch repository with its own state, timing by turns, and the table.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use tempfile::TempDir;

pub const CDIR: &str = env!("CARGO_BIN_EXE_cdir");
/// cdir reads a file again and again until it is two seconds old.
pub const SETTLING: Duration = Duration::from_millis(2200);

pub struct Scratch {
    pub repo: PathBuf,
    pub state: PathBuf,
    _folder: TempDir,
}

impl Scratch {
    pub fn empty() -> Result<Self> {
        // The default name starts with a dot, and a web server's tests refuse to serve files below such a folder.
        let folder = tempfile::Builder::new().prefix("cdir-bench-").tempdir()?;
        let scratch = Self { repo: folder.path().join("repo"), state: folder.path().join("state"), _folder: folder };
        fs::create_dir(&scratch.repo)?;
        scratch.run("git", &["init", "-q"]).map(|_| scratch)
    }

    /// A new repository with the files of `source`, none of them added yet.
    pub fn copy_of(source: &Path) -> Result<Self> {
        let scratch = Self::empty()?;
        for entry in fs::read_dir(source)? {
            let entry = entry?;
            if entry.file_name() != ".git" {
                let copied = Command::new("cp").arg("-RP").arg(entry.path()).arg(&scratch.repo).status()?;
                ensure!(copied.success(), "cannot copy {}", entry.path().display());
            }
        }
        Ok(scratch)
    }

    pub fn commit(&self) -> Result<()> {
        self.run("git", &["add", "-A"])?;
        let settings =
            ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "maintenance.auto=false"];
        self.run("git", &[&settings[..], &["commit", "-q", "--no-verify", "--allow-empty", "-m", "files"]].concat())
            .map(drop)
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(&self.repo).env("CDIR_STATE_DIR", &self.state).stdin(Stdio::null());
        command.envs([
            ("CDIR_EVIDENCE_SECONDS", "0"),
            ("GIT_CONFIG_GLOBAL", "/dev/null"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
        ]);
        command
    }

    /// The program must succeed, so that a refusal never counts as speed. Gives its output.
    pub fn run(&self, program: &str, args: &[&str]) -> Result<Vec<u8>> {
        let output = self.command(program, args).output()?;
        let said = || String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
        ensure!(output.status.success(), "{program} {} failed:\n{}", args.join(" "), said());
        Ok(output.stdout)
    }

    /// In milliseconds.
    pub fn time(&self, program: &str, args: &[&str]) -> Result<f64> {
        timed(|| self.run(program, args))
    }
}

/// In milliseconds.
pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    work().map(|_| start.elapsed().as_secs_f64() * 1000.0)
}

pub fn cpu_seconds(who: UsageWho) -> Result<f64> {
    let usage = getrusage(who)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

/// The medians of two measures that take turns, so that a slow minute hits both.
pub fn race(rounds: usize, mut both: impl FnMut() -> Result<(f64, f64)>) -> Result<(f64, f64)> {
    let (ours, theirs): (Vec<_>, Vec<_>) = (0..rounds).map(|_| both()).collect::<Result<_>>()?;
    let median = |mut samples: Vec<f64>| *samples.select_nth_unstable_by(rounds / 2, f64::total_cmp).1;
    Ok((median(ours), median(theirs)))
}

pub fn heading(title: &str) {
    println!("\n{title:<52}{:>10}{:>10}{:>8}{:>8}", "cdir", "against", "ratio", "bound");
}

/// A row with no bound is there for comparison.
pub fn row(name: &str, (ours, against): (f64, f64), bound: Option<f64>) {
    let ratio = ours / against;
    let verdict = bound.map(|bound| format!("{bound:>8}  {}", if ratio <= bound { "met" } else { "MISSED" }));
    println!("  {name:<50}{ours:>10.1}{against:>10.1}{ratio:>8.2}{}", verdict.unwrap_or_default());
}
