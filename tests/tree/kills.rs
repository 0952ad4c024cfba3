//! SIGKILL at seeded moments. `CDIR_TEST_KILLS` sets how many there are in all.

use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::scene::{Outcome, Scene};

const WORK: &str = "echo new > src/a; echo new > src/c; rm -f src/b";

fn locked() -> Scene {
    let scene = Scene::new();
    scene.commit(&[("src/a", "a\n"), ("src/b", "b\n"), ("secret", "s\n"), ("notes", "n\n")]);
    scene.sh("echo edited > notes; echo untracked > mine");
    scene.lock(&["--budget-files", "src", "--deny", "secret", "--verify-command", "test -s src/a"]);
    scene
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

/// Kills `args` in fresh scenes, at moments spread over the time that it takes when left alone.
fn at_each_moment(prepare: impl Fn() -> Scene, args: &[&str], recovers: impl Fn(&Scene)) {
    let moments = env::var("CDIR_TEST_KILLS").map_or(16, |count| count.parse::<u32>().unwrap()).div_ceil(4);
    let (scene, start) = (prepare(), Instant::now());
    scene.cdir(args);
    let whole = start.elapsed();
    for moment in 1..=moments {
        let (scene, share) = (prepare(), (f64::from(moment) * 0.618_034).fract());
        eprintln!("moment {moment}, at {share:.3} of {whole:?}");
        // Without namespaces it is the keeper, and not the kernel, that ends what a killed command leaves running.
        if moment % 4 >= 2 {
            scene.env("CDIR_SANDBOX", "landlock");
        }
        let mut command = scene.command(&scene.binary);
        let child = command.args(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let supervisor = Pid::from_raw(child.id().try_into().unwrap());
        thread::sleep(whole.mul_f64(share));
        // While it is stopped it reaps no child, so their ids stay theirs.
        kill(supervisor, Signal::SIGSTOP).unwrap();
        let victims = if moment % 2 == 0 { oracles(supervisor) } else { Vec::new() };
        for &victim in &victims {
            kill(victim, Signal::SIGKILL).ok();
        }
        kill(supervisor, if victims.is_empty() { Signal::SIGKILL } else { Signal::SIGCONT }).unwrap();
        child.wait_with_output().unwrap();
        recovers(&scene);
        assert_eq!(scene.read("notes") + &scene.read("mine"), "edited\nuntracked\n");
        scene.sh("git fsck --strict; test ! -e .git/index.lock");
    }
}

/// The next command, once the orphans of the killed one have let go.
fn next(command: impl Fn() -> Outcome) -> Outcome {
    for _ in 0..600 {
        let outcome = command();
        if !outcome.stderr.contains("repository busy") {
            return outcome;
        }
        thread::sleep(Duration::from_millis(100));
    }
    command()
}

#[test]
fn a_killed_run_never_launders_a_violation() {
    let work = format!("echo x > secret; {WORK}");
    at_each_moment(locked, &["run", "IL-0001", "--", "sh", "-ec", &work], |scene| {
        scene.cdir(&["lock", "ls"]).exits(0).never_says("verified");
        next(|| scene.run(&work)).violates("DENY: secret");
        // If the work was writing as it was killed, undo would ask first.
        scene.cdir(&["undo", "IL-0001", "--force"]).exits(0);
        assert_eq!(scene.sh("cat secret src/*").stdout, "s\na\nb\n");
    });
}

#[test]
fn a_killed_undo_is_finished_by_the_next() {
    let prepare = || {
        let scene = locked();
        scene.run(WORK).verified();
        scene
    };
    at_each_moment(prepare, &["undo", "IL-0001"], |scene| {
        next(|| scene.cdir(&["undo", "IL-0001"])).exits(0);
        assert_eq!(scene.sh("ls -A src; cat src/*").stdout, "a\nb\na\nb\n");
        scene.cdir(&["undo"]).exits(0);
        assert_eq!(scene.sh("ls src; cat src/*").stdout, "a\nc\nnew\nnew\n");
    });
}

const WRECK: &str = "git clean -qxfd -e .codedirector; git stash clear; git branch -qD side; git reflog expire \
    --expire=now --all; git gc -q --prune=now";

fn with_more_to_lose() -> Scene {
    let scene = locked();
    scene.sh("echo private > .git/info/exclude; echo key > private; echo stashed > secret; git stash push -q secret");
    scene.sh("git branch side $(git commit-tree -m side -p HEAD HEAD^{tree})");
    scene
}

fn has_lost_nothing(scene: &Scene) {
    assert_eq!(
        scene.sh("cat private; git show stash:secret; git log -1 --format=%s side").stdout,
        "key\nstashed\nside\n"
    );
}

#[test]
fn a_run_that_is_killed_at_its_checkpoints_loses_nothing() {
    at_each_moment(with_more_to_lose, &["run", "IL-0001", "--", "sh", "-ec", WRECK], |scene| {
        // The work's git may have been killed too.
        let undo = || scene.try_sh("flock ../state/*.busy find .git -name '*.lock' -delete; $CDIR undo --force");
        let undone = next(undo);
        assert!(undone.code == 0 || undone.stderr.contains("there is no checkpoint"), "{undone}");
        has_lost_nothing(scene);
    });
}

#[test]
fn a_killed_undo_of_a_deleted_git_folder_is_finished_by_the_next() {
    let prepare = || {
        let scene = with_more_to_lose();
        scene.run(&format!("{WRECK}; rm -rf .git || true")).failed();
        scene
    };
    at_each_moment(prepare, &["undo", "IL-0001"], |scene| {
        next(|| scene.cdir(&["undo", "IL-0001"])).exits(0);
        has_lost_nothing(scene);
    });
}

fn killed_merge(meanwhile: &str, files: &str) {
    let prepare = || {
        let scene = locked();
        scene.run_with(&["--worktree"], WORK).verified();
        scene.sh(meanwhile);
        scene
    };
    let merge = ["worktree", "merge", "IL-0001"];
    at_each_moment(prepare, &merge, |scene| {
        next(|| scene.cdir(&merge)).exits(0);
        assert_eq!(scene.sh("git ls-files; git status -s src; cat src/*").stdout, format!("{files}new\nnew\n"));
    });
}

#[test]
fn a_killed_merge_is_finished_by_the_next() {
    killed_merge("true", "notes\nsecret\nsrc/a\nsrc/c\n");
}

#[test]
fn a_killed_merge_onto_a_moved_base_is_finished_by_the_next() {
    killed_merge("echo l > later; git add later; git commit -qm later", "later\nnotes\nsecret\nsrc/a\nsrc/c\n");
}
