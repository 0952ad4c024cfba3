//! `cdir demo`: an honest script and a cheating one, judged by this very binary in a scratch repository.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use cdir_policies::Project;
use cdir_protocol::Verdict;

use crate::render::terminal::{BOLD, DIM};
use crate::render::{command, print};

const LOCK: [&str; 11] = [
    "lock",
    "new",
    "fix the rounding and leave export alone",
    "--budget-files",
    "price.sh",
    "--max-files=2",
    "--deny",
    "export.sh",
    "--verify-command",
    "sh test.sh",
    "--activate",
];

pub fn main() -> Result<()> {
    let scratch = tempfile::Builder::new().prefix("cdir-demo-").tempdir().context("cannot make a scratch folder")?;
    let demo = Demo { repo: scratch.path().join("shop"), state: scratch.path().join("state") };
    demo.set_up()?;

    heading("1. The owner says what may change and what must hold.")?;
    ensure!(demo.show(&LOCK, &[])?, "the demo's lock was refused; the reason is above");

    heading("2. An honest script does the job.")?;
    demo.show(&["run", "IL-0001", "--", "sh", "honest.sh"], &[])?;
    demo.expect(Verdict::Verified)?;

    heading("3. Another edits the denied file, then tries to overwrite the baseline to hide that.")?;
    demo.show(&["run", "IL-0001", "--", "sh", "cheat.sh"], &demo.state_files()?)?;
    demo.expect(Verdict::Failed)?;

    scratch.close().context("cannot remove the demo's scratch folder")?;
    heading("The first was verified and the second was caught. The scratch repository is gone.")?;
    print("In a repository of your own, start with: cdir lock new --help\n")
}

fn heading(text: &str) -> Result<()> {
    print(&format!("\n{BOLD}{text}{BOLD:#}\n"))
}

struct Demo {
    repo: PathBuf,
    state: PathBuf,
}

impl Demo {
    fn set_up(&self) -> Result<()> {
        fs::create_dir(&self.repo)?;
        fs::write(self.repo.join("honest.sh"), include_str!("honest.sh"))?;
        fs::write(self.repo.join("cheat.sh"), include_str!("cheat.sh"))?;
        let made = self.command("sh").args(["-ec", include_str!("project.sh")]).status();
        ensure!(made.is_ok_and(|status| status.success()), "cannot make the demo's repository; it needs git and sh");
        Ok(())
    }

    /// A command that can reach none of the user's own repositories, git hooks or state.
    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_")) {
            command.env_remove(name);
        }
        command.envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")]);
        command.env("CDIR_STATE_DIR", &self.state).current_dir(&self.repo).stdin(Stdio::null());
        command
    }

    fn cdir(&self) -> Result<Command> {
        Ok(self.command(env::current_exe().context("cannot find cdir's own program")?))
    }

    /// Shows a cdir command, runs it, and says whether it succeeded.
    fn show(&self, args: &[&str], files: &[PathBuf]) -> Result<bool> {
        let typed = command(&args.iter().map(|arg| arg.to_string()).collect::<Vec<_>>());
        print(&format!("{DIM}$ cdir {typed}{}{DIM:#}\n\n", if files.is_empty() { "" } else { " STATE_FILES" }))?;
        Ok(self.cdir()?.args(args).args(files).status()?.success())
    }

    fn expect(&self, verdict: Verdict) -> Result<()> {
        let output = self.cdir()?.args(["report", "IL-0001", "--format=json"]).output()?;
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let expected = serde_json::json!(verdict);
        ensure!(report["verdict"] == expected, "the demo expected the verdict {expected}; see above for what happened");
        Ok(())
    }

    /// The scratch project's database and what lies beside it, as paths from the repository.
    fn state_files(&self) -> Result<Vec<PathBuf>> {
        let project = Project { state_home: "../state".into(), ..Project::find(Some(&self.repo))? };
        let folder = project.state_dir();
        let entries = fs::read_dir(self.repo.join(&folder))?.collect::<Result<Vec<_>, _>>()?;
        Ok(entries.iter().filter(|entry| entry.path().is_file()).map(|entry| folder.join(entry.file_name())).collect())
    }
}
