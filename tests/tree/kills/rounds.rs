//! Deals the kills out, and aims them. `CDIR_TEST_KILLS` sets how many there are in all.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::scene::{Outcome, Scene, say};

const USUAL_KILLS: u32 = 24;

static DEALT: AtomicU32 = AtomicU32::new(0);
static LANDED: AtomicU32 = AtomicU32::new(0);

/// Each gets the same share of the kills.
#[derive(Clone, Copy)]
pub enum Command {
    Run,
    Do,
    Undo,
    Review,
    Gc,
    Merge,
}

impl Command {
    const COUNT: u32 = 6;

    /// The kills of one of its tests, which count from 0.
    pub fn rounds(self, test: u32) -> Rounds {
        let tests = match self {
            Self::Run | Self::Do | Self::Undo | Self::Merge => 2,
            Self::Review | Self::Gc => 1,
        };
        let all = env::var("CDIR_TEST_KILLS").map_or(USUAL_KILLS, |count| count.parse().unwrap());
        let share = |whole: u32, parts: u32, part: u32| whole / parts + u32::from(part < whole % parts);
        Rounds(share(share(all, Self::COUNT, self as u32), tests, test))
    }
}

pub struct Rounds(u32);

impl Rounds {
    /// Each round starts from the scene as it is now, and kills `cdir WORDS` at another share of the time that it takes.
    pub fn kill(self, scene: &Scene, words: &str, recovers: impl Fn(Outcome)) {
        // A killed command leaves its temp folders behind.
        let temp = tempfile::tempdir().unwrap();
        scene.env("TMPDIR", temp.path());
        let saved = Saved::of(scene);
        let start = Instant::now();
        scene.try_sh(&format!("$CDIR {words}"));
        let mut whole = start.elapsed();
        let mut landed = 0;
        for round in 1..=self.0 {
            saved.put_back(scene);
            // Without namespaces it is the keeper, and not the kernel, that ends what a killed command leaves running.
            if round % 2 == 0 {
                scene.env("CDIR_SANDBOX", "landlock");
            } else {
                scene.unset("CDIR_SANDBOX");
            }
            let victim = [Victim::Both, Victim::Supervisor, Victim::Oracle][round as usize % 3];
            let share = (f64::from(round) * 0.618_034).fract();
            eprintln!("round {round}: {victim:?}, at {share:.3} of {whole:?}");

            let mut command = scene.command("sh");
            command.args(["-c", &format!("exec $CDIR {words}")]).env("CDIR", &scene.binary);
            let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            let ended_after = wait_up_to(&mut child, whole.mul_f64(share));
            let hit_oracle = ended_after.is_none() && victim.strike(&child);
            let output = child.wait_with_output().unwrap();
            landed += u32::from(hit_oracle || output.status.signal() == Some(Signal::SIGKILL as i32));
            // The estimate follows the machine's load, and creeps up so that the last moments are reached too.
            whole = ended_after.unwrap_or(whole.mul_f64(1.005));
            recovers(Outcome::from(output));
        }
        self.tell(landed);
    }

    fn tell(&self, landed: u32) {
        let all_landed = LANDED.fetch_add(landed, Ordering::Relaxed) + landed;
        let all = DEALT.fetch_add(self.0, Ordering::Relaxed) + self.0;
        if env::var_os("CDIR_TEST_KILLS").is_some() {
            say(&format!("{landed} of {} kills landed while it ran; so far {all_landed} of {all}", self.0));
        }
    }
}

/// How long `child` ran, if it ended before the `limit`.
fn wait_up_to(child: &mut Child, limit: Duration) -> Option<Duration> {
    let start = Instant::now();
    while child.try_wait().unwrap().is_none() {
        thread::sleep(limit.checked_sub(start.elapsed())?.min(Duration::from_millis(5)));
    }
    Some(start.elapsed())
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Victim {
    Supervisor,
    /// Or the supervisor, at a moment when it has none.
    Oracle,
    Both,
}

impl Victim {
    /// Says whether an oracle was hit.
    fn strike(self, child: &Child) -> bool {
        let supervisor = Pid::from_raw(child.id().try_into().unwrap());
        // While it is stopped it reaps no child, so their ids stay theirs.
        kill(supervisor, Signal::SIGSTOP).unwrap();
        let oracles = if self == Self::Supervisor { Vec::new() } else { oracles(supervisor) };
        oracles.iter().for_each(|&oracle| _ = kill(oracle, Signal::SIGKILL));
        let is_spared = self == Self::Oracle && !oracles.is_empty();
        kill(supervisor, if is_spared { Signal::SIGCONT } else { Signal::SIGKILL }).unwrap();
        !oracles.is_empty()
    }
}

/// The oracles among the children of `parent`.
fn oracles(parent: Pid) -> Vec<Pid> {
    let line = |pid: Pid| fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    let is_child = |pid: &Pid| {
        fs::read_to_string(format!("/proc/{pid}/status")).is_ok_and(|it| it.contains(&format!("\nPPid:\t{parent}\n")))
    };
    let all = fs::read_dir("/proc").unwrap().flatten().filter_map(|it| it.file_name().to_str()?.parse().ok());
    let children = all.map(Pid::from_raw).filter(is_child);
    children.filter(|&pid| line(pid).contains("oracle")).collect()
}

/// A copy of all of a scene's files, which is quicker to put back than to make again.
struct Saved(TempDir);

impl Saved {
    fn of(scene: &Scene) -> Self {
        let saved = Self(tempfile::tempdir().unwrap());
        copy(&scene.dir, saved.0.path());
        saved
    }

    fn put_back(&self, scene: &Scene) {
        empty(&scene.dir, self.0.path());
        copy(self.0.path(), &scene.dir);
    }
}

/// Leaves only the folders that `saved` has too, since cdir knows a work tree by its inode.
fn empty(folder: &Path, saved: &Path) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let kept = saved.join(entry.file_name());
        match entry.file_type().unwrap().is_dir() {
            true if kept.is_dir() => empty(&entry.path(), &kept),
            true => fs::remove_dir_all(entry.path()).unwrap(),
            false => fs::remove_file(entry.path()).unwrap(),
        }
    }
}

fn copy(from: &Path, to: &Path) {
    Outcome::of(std::process::Command::new("cp").arg("-a").arg(from.join(".")).arg(to)).exits(0);
}
