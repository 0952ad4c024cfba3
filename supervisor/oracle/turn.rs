//! Holds the `turns` prefix of the approved checks.yaml. It runs outside the sandbox, so nothing of the work's may run.

use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};
use cdir_policies::Project;
use cdir_policies::sandbox::Route;
use cdir_protocol::TurnWanted;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

const HELD: &str = "cdir holds the turn";

/// The prefix, around a shell that waits for the end of its input. That comes however cdir ends.
pub struct Turn {
    holder: Child,
    is_held: bool,
}

impl Turn {
    pub fn take(project: &Project, wanted: &TurnWanted) -> Result<Self> {
        let writable = Writable::of(project, &wanted.written);
        let words = writable.words(&wanted.prefix)?;
        words.iter().try_for_each(|word| writable.ensure_outside(word))?;
        let (program, arguments) = words.split_first().context("it names no program")?;
        let mut command = writable.command(program);
        command.args(arguments).args(["/bin/sh", "-c", &format!("echo '{HELD}'; read -r _; exit 0")]);
        let holder = command.stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0).spawn();
        let holder = holder.with_context(|| format!("cannot start {}", program.display()))?;
        let mut turn = Self { holder, is_held: false };

        let output = turn.holder.stdout.take().context("it has no output")?;
        let (sender, held) = mpsc::channel();
        thread::spawn(move || {
            let lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
            lines.filter(|line| line.ends_with(HELD.as_bytes())).for_each(|_| _ = sender.send(()));
        });
        match held.recv_timeout(Duration::from_millis(wanted.wait_ms)) {
            Ok(()) => turn.is_held = true,
            Err(RecvTimeoutError::Timeout) => bail!("waited {} ms; try again, or raise turns.waitMs", wanted.wait_ms),
            Err(RecvTimeoutError::Disconnected) => bail!("it ended without running the command that it was given"),
        }
        Ok(turn)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        drop(self.holder.stdin.take());
        // A prefix that held the turn gets time to clear up after itself.
        for _ in 0..if self.is_held { 500 } else { 0 } {
            if !matches!(self.holder.try_wait(), Ok(None)) {
                return;
            }
            thread::sleep(Duration::from_millis(10));
        }
        _ = killpg(Pid::from_raw(self.holder.id().cast_signed()), Signal::SIGKILL);
        _ = self.holder.wait();
    }
}

/// What the work could write.
struct Writable<'a> {
    project: &'a Project,
    granted: Vec<PathBuf>,
}

impl<'a> Writable<'a> {
    fn of(project: &'a Project, written: &[String]) -> Self {
        let real = |path: &String| Path::new(path).canonicalize().unwrap_or_else(|_| path.into());
        Self { project, granted: written.iter().map(real).collect() }
    }

    fn in_repository(&self, path: &Path) -> bool {
        leads_into(path, &[self.project.tree.clone(), self.project.common_dir.clone()])
    }

    fn is_writable(&self, path: &Path) -> bool {
        self.in_repository(path) || leads_into(path, &self.granted)
    }

    fn search_path(&self) -> Vec<PathBuf> {
        let path = env::var_os("PATH").unwrap_or_default();
        env::split_paths(&path).filter(|folder| folder.is_absolute() && !self.is_writable(folder)).collect()
    }

    /// Starts in `/`, without the variables that lead into the repository, such as a `PYTHONPATH`.
    fn command(&self, program: &OsStr) -> Command {
        let leads_back = |value: &OsString| {
            self.names_tree(value)
                || env::split_paths(value).any(|path| path.is_absolute() && self.in_repository(&path))
        };
        let mut command = Command::new(program);
        command.current_dir("/").env_clear().envs(env::vars_os().filter(|(_, value)| !leads_back(value)));
        command.env("PATH", env::join_paths(self.search_path()).unwrap_or_default());
        command
    }

    fn names_tree(&self, text: &OsStr) -> bool {
        text.to_string_lossy().contains(&format!("{}/", self.project.tree.display()))
    }

    /// The prefix with its quotes and variables resolved. Nothing of it runs yet.
    fn words(&self, prefix: &str) -> Result<Vec<OsString>> {
        ensure!(
            !prefix.trim().contains([';', '&', '|', '<', '>', '(', ')', '`', '\n']),
            "it must be one plain command; put anything more in a script outside the work tree"
        );
        let script = format!("printf '%s\\0' {}", prefix.trim());
        let expanded = self.command("/bin/sh".as_ref()).args(["-uc", &script]).output()?;
        ensure!(expanded.status.success(), "{}", String::from_utf8_lossy(&expanded.stderr).trim());
        let words = expanded.stdout.strip_suffix(b"\0").unwrap_or_default().split(|byte| *byte == 0);
        Ok(words.map(|word| OsStr::from_bytes(word).into()).collect())
    }

    fn ensure_outside(&self, word: &OsStr) -> Result<()> {
        let value = word.as_bytes().splitn(2, |byte| *byte == b'=').last().unwrap_or_default();
        for path in [Path::new(word), Path::new(OsStr::from_bytes(value))] {
            let is_bare = !path.as_os_str().as_bytes().contains(&b'/');
            let meant_for_root = path.is_relative() && (!is_bare || self.project.root.join(path).is_file());
            let mut places = if is_bare { self.search_path() } else { vec!["/".into()] };
            places.iter_mut().for_each(|folder| folder.push(path));
            // An empty file is a lock, which may lie in a shared folder.
            let is_code = |place: &Path| place.metadata().is_ok_and(|meta| meta.len() > 0);
            let is_the_works = |place: &PathBuf| self.in_repository(place) || is_code(place) && self.is_writable(place);
            ensure!(
                !(meant_for_root || self.names_tree(word) || places.iter().any(is_the_works)),
                "the work can write {}; keep the program and its files outside the work tree, and use absolute paths",
                path.display()
            );
        }
        Ok(())
    }
}

/// Whether `path`, or any symlink on the way to it, lies in one of `folders`.
fn leads_into(path: &Path, folders: &[PathBuf]) -> bool {
    let is_inside = |step: &PathBuf| folders.iter().any(|folder| step.starts_with(folder));
    Route::to(path).is_none_or(|route| route.steps.iter().any(is_inside))
}
