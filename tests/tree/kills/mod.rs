//! SIGKILL at seeded moments. No work is lost, nothing is falsely verified, and the next command finishes the job.

mod rounds;

use std::thread;
use std::time::Duration;

use self::rounds::{Command, Rounds};
use crate::scene::{Outcome, Scene};

const WORK: &str = "echo new > src/a; echo new > src/c; rm -f src/b";
const TERMS: &str = "--budget-files src --deny secret --verify-command 'test -s src/a'";

fn project() -> Scene {
    let scene = Scene::new();
    scene.commit(&[("src/a", "a\n"), ("src/b", "b\n"), ("secret", "s\n"), ("notes", "n\n")]);
    scene.sh("echo edited > notes; echo untracked > mine");
    scene
}

fn locked() -> Scene {
    let scene = project();
    scene.sh(&format!("$CDIR lock new 'the job' --activate {TERMS}"));
    scene
}

/// Kills `cdir WORDS` in each round. Whatever `recovers` checks, the owner's files, git and the log must be sound.
fn in_each(rounds: Rounds, scene: &Scene, words: &str, recovers: impl Fn(Outcome)) {
    rounds.kill(scene, words, |killed| {
        recovers(killed.never_says("panicked"));
        assert_eq!(scene.read("notes") + &scene.read("mine"), "edited\nuntracked\n");
        scene.sh("git fsck --strict; test ! -e .git/index.lock; $CDIR log --verify");
    });
}

/// The next command, once the orphans of the killed one have let go.
fn next(command: impl Fn() -> Outcome) -> Outcome {
    for _ in 0..3000 {
        let outcome = command();
        if !outcome.stderr.contains("repository busy") {
            return outcome;
        }
        thread::sleep(Duration::from_millis(20));
    }
    command()
}

fn again(scene: &Scene, words: &str) -> Outcome {
    next(|| scene.try_sh(&format!("$CDIR {words}")))
}

#[test]
fn a_killed_run_never_launders_a_violation() {
    let scene = locked();
    let run = format!("run IL-0001 --format=json -- sh -ec 'echo x > secret; {WORK}'");
    in_each(Command::Run.rounds(0), &scene, &run, |killed| {
        assert_ne!(killed.code, 0, "{killed}");
        scene.cdir(&["lock", "ls"]).exits(0).never_says("verified");
        again(&scene, &run).violates("DENY: secret");
        // If the work was writing as it was killed, undo would ask first.
        scene.cdir(&["undo", "IL-0001", "--force"]).exits(0);
        assert_eq!(scene.sh("cat secret src/*").stdout, "s\na\nb\n");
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
    let scene = with_more_to_lose();
    in_each(Command::Run.rounds(1), &scene, &format!("run IL-0001 -- sh -ec '{WRECK}'"), |killed| {
        assert_ne!(killed.code, 0, "{killed}");
        // The work's git may have been killed too.
        let undo = || scene.try_sh("flock ../state/*.busy find .git -name '*.lock' -delete; $CDIR undo --force");
        let undone = next(undo);
        assert!(undone.code == 0 || undone.stderr.contains("there is no checkpoint"), "{undone}");
        has_lost_nothing(&scene);
    });
}

#[test]
fn a_killed_task_goes_on_to_its_branch() {
    let scene = project();
    let agent = format!("--format=json -- sh -ec '{WORK}'");
    let task = format!("do 'the job' --yes {TERMS} {agent}");
    in_each(Command::Do.rounds(0), &scene, &task, |_| {
        let mut done = again(&scene, &format!("do IL-0001 {agent}"));
        // Without an approval there is no lock to go on with.
        if !done.stdout.starts_with('{') && !scene.sh("$CDIR log").stdout.contains("IL-0001") {
            done = again(&scene, &task);
        }
        let branch = format!("cdir/{}", done.verified().json()["lockId"].as_str().unwrap());
        let delivered = scene.sh(&format!("git log --format=%s --name-status main..{branch}; git show {branch}:src/c"));
        assert_eq!(delivered.stdout, "the job\n\nM\tsrc/a\nD\tsrc/b\nA\tsrc/c\nnew\n");
        assert_eq!(scene.sh("cat src/*; find .git -name '*.lock'").stdout, "a\nb\n");
    });
}

/// Git holds these locks too briefly for a seeded kill to be sure of them.
#[test]
fn a_task_clears_what_a_killed_one_left_but_not_a_folder_in_use() {
    let scene = locked();
    scene.write(".git/refs/heads/cdir/IL-0001.lock", "");
    scene.write("../home/.claude/projects/aside-left/conversation", "the held-out tests");
    scene.sh("home=../state-worktrees/$(basename $(dirname ../state/*/state.db))
        mkdir -p $home; cd $home; mkdir aside-left aside-used");
    let work = format!("{WORK}; mkdir .git/refs/prefetch; touch .git/refs/prefetch/delivery.lock");
    scene.sh(&format!("flock ../state-worktrees/*/aside-used $CDIR do IL-0001 -- sh -ec '{work}'"));
    assert_eq!(scene.sh("git show cdir/IL-0001:src/a").stdout, "new\n");
    scene.sh("find .. -name 'aside-*'").says("aside-used").never_says("aside-left");
}

#[test]
fn a_killed_task_never_gets_past_its_reviewer() {
    let scene = locked();
    scene.write("../reviewer", "#!/bin/sh\necho '{\"approve\": false, \"objections\": [\"too new\"]}'\n");
    scene.sh("chmod +x ../reviewer");
    let task = format!("do IL-0001 --here --max-attempts=1 --reviewer=../reviewer --format=json -- sh -ec '{WORK}'");
    in_each(Command::Do.rounds(1), &scene, &task, |killed| {
        assert_ne!(killed.code, 0, "{killed}");
        assert_ne!(again(&scene, "report IL-0001").code, 0);
        again(&scene, &task).incomplete().says("too new");
        assert_eq!(scene.sh("cat src/*; find .. -name 'aside-*'").stdout, "new\nnew\n");
        scene.cdir(&["undo", "IL-0001", "--force"]).exits(0);
        assert_eq!(scene.sh("cat src/*").stdout, "a\nb\n");
    });
}

#[test]
fn a_killed_undo_is_finished_by_the_next() {
    let scene = locked();
    scene.run(WORK).verified();
    in_each(Command::Undo.rounds(0), &scene, "undo IL-0001", |_| {
        again(&scene, "undo IL-0001").exits(0);
        assert_eq!(scene.sh("ls -A src; cat src/*").stdout, "a\nb\na\nb\n");
        scene.cdir(&["status", "IL-0001"]).says("the verdict is stale");
        scene.cdir(&["undo"]).exits(0);
        assert_eq!(scene.sh("ls src; cat src/*").stdout, "a\nc\nnew\nnew\n");
    });
}

#[test]
fn a_killed_undo_of_a_deleted_git_folder_is_finished_by_the_next() {
    let scene = with_more_to_lose();
    scene.run(&format!("{WRECK}; rm -rf .git || true")).failed();
    in_each(Command::Undo.rounds(1), &scene, "undo IL-0001", |_| {
        again(&scene, "undo IL-0001").exits(0);
        has_lost_nothing(&scene);
    });
}

#[test]
fn a_killed_review_accepts_only_what_the_owner_did() {
    let scene = locked();
    scene.run(&format!("{WORK}; echo 1 > accepted; echo 2 > rejected")).failed();
    scene.write("../answers", "y\nn\n");
    in_each(Command::Review.rounds(0), &scene, "review IL-0001 < ../answers", |killed| {
        assert_ne!(killed.code, 0, "{killed}");
        let open = next(|| scene.verify()).failed().json()["decisions"].take();
        assert!(open.as_array().unwrap().iter().any(|decision| decision["path"] == "rejected"), "{open}");
        scene.cdir(&["review", "IL-0001", "--accept-all", "--format=json"]).verified();
        assert_eq!(scene.sh("cat accepted rejected src/*").stdout, "1\n2\nnew\nnew\n");
    });
}

#[test]
fn a_killed_gc_drops_nothing_that_is_needed_and_is_finished_by_the_next() {
    // Files over 1 MiB are stored beside the database, and smaller ones in it.
    let write_old = "seq -s, 170000 > old-large; seq 1000 > old-small";
    let scene = locked();
    scene.sh(&format!("{write_old}; $CDIR checkpoint; rm old-*; seq -s, 170001 > src/large"));
    scene.run(&format!("{WORK}; : > src/large")).verified();
    scene.sh("for n in $(seq 20); do $CDIR checkpoint; done");
    in_each(Command::Gc.rounds(0), &scene, "gc", |_| {
        again(&scene, "undo IL-0001").exits(0);
        assert_eq!(scene.sh("seq -s, 170001 | cmp - src/large; cat src/a src/b").stdout, "a\nb\n");
        // What was half dropped is stored whole when it comes again.
        scene.sh(&format!("{write_old}; $CDIR checkpoint; $CDIR gc; rm old-*; $CDIR undo --force"));
        scene.sh("seq -s, 170000 | cmp - old-large; seq 1000 | cmp - old-small");
    });
}

fn killed_merge(rounds: Rounds, meanwhile: &str, files: &str) {
    let scene = locked();
    scene.run_with(&["--worktree"], WORK).verified();
    scene.sh(meanwhile);
    in_each(rounds, &scene, "worktree merge IL-0001", |_| {
        again(&scene, "worktree merge IL-0001").exits(0);
        assert_eq!(scene.sh("git ls-files; git status -s src; cat src/*").stdout, format!("{files}new\nnew\n"));
    });
}

#[test]
fn a_killed_merge_is_finished_by_the_next() {
    killed_merge(Command::Merge.rounds(0), "true", "notes\nsecret\nsrc/a\nsrc/c\n");
}

#[test]
fn a_killed_merge_onto_a_moved_base_is_finished_by_the_next() {
    let meanwhile = "echo l > later; git add later; git commit -qm later";
    killed_merge(Command::Merge.rounds(1), meanwhile, "later\nnotes\nsecret\nsrc/a\nsrc/c\n");
}
