//! `cdir checkpoint`, `undo` and `diff`.

use crate::scene::Scene;

/// A lock, over staged, unstaged and untracked changes and a deleted file.
fn dirty() -> Scene {
    let scene = Scene::new();
    scene.commit(&[("src/a", "a\n"), ("src/b", "b\n"), ("doc/c", "c\n"), ("old", "o\n"), (".gitignore", "*.log\n")]);
    scene.sh("git tag -a v1 -m v1; echo staged > src/a; git add src/a; echo more >> src/a; rm old");
    scene.sh("echo mine > notes; chmod 600 notes; ln -s src/a link; echo kept > x.log");
    scene.lock(&["--budget-files", "src"]);
    scene
}

const FILES: &str = "find . -name .git -prune -o -name .codedirector -prune -o ! -type d";

fn state(scene: &Scene) -> String {
    let files = format!("{FILES} -printf '%p %y %m %l\\n' | sort; {FILES} -type f -exec cksum {{}} + | sort");
    scene.sh(&format!("{files}; git ls-files -sv; cat .git/HEAD; git rev-parse HEAD")).stdout
}

#[test]
fn earlier_dirt_comes_back_after_reset_clean_and_deleted_refs() {
    let scene = dirty();
    let before = state(&scene);
    scene.run("git reset -q --hard; git clean -qfd; git commit -q --allow-empty -m x; rm -r .git/refs/*").exits(1);
    let plan = scene.cdir(&["undo", "IL-0001", "--dry-run"]).exits(0).stdout;
    assert!(!scene.path("notes").exists());
    let done = scene.cdir(&["undo", "IL-0001", "--force"]).exits(0).stdout;
    assert_eq!(plan.split("Dry run").next(), done.split("Done.").next());
    assert_eq!(state(&scene), before);
    scene.sh("git fsck; git rev-parse v1; $CDIR lock show IL-0001");
}

#[test]
fn an_undo_that_stopped_is_finished_by_the_next_and_taken_back_as_one() {
    // Git's locks stop it after the files, and after the branch too.
    for held in [".git/refs/heads/main.lock", ".git/index.lock"] {
        for (first, second) in [("undo", "undo"), ("undo IL-0001", "undo"), ("undo IL-0001", "undo IL-0001")] {
            let scene = dirty();
            let before = state(&scene);
            scene.run("echo new > src/a; rm notes; echo n > src/n; git add src; git commit -qm work");
            let worked = state(&scene);
            scene.try_sh(&format!("touch {held}; $CDIR {first}")).exits(1).says("`cdir undo` finishes it");
            scene.sh(&format!("rm {held}; $CDIR {second}"));
            assert_eq!(state(&scene), before);
            scene.cdir(&["undo"]).exits(0);
            assert_eq!(state(&scene), worked);
        }
    }
}

#[test]
fn random_work_is_reversed_exactly_and_so_is_the_undo() {
    let operations = [
        "rm -rf P; echo N > P",
        "rm -rf P; mkdir -p P; echo N > P/inner",
        "rm -rf P; ln -s nowhere P",
        "rm -rf P",
        "test -f P && chmod 751 P",
        "rm -rf P; head -c 1100000 /dev/zero > P",
        "git add -A",
        "git commit -qam N",
        "git reset -q --hard",
        "git clean -qfd -e .codedirector",
        "git checkout -qb bN",
        "git pack-refs --all",
        "git update-index --skip-worktree P",
    ];
    let (scene, mut seed) = (dirty(), 7u64);
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % limit
    };
    for round in 0..6 {
        let before = state(&scene);
        let steps = (0..8).map(|step| {
            let path = ["src", "src/a", "doc/c", "notes", "link", "new"][below(6)];
            let operation = operations[below(operations.len())].replace('P', path);
            format!("({}) || true\n", operation.replace('N', &format!("{round}{step}")))
        });
        let script: String = steps.collect();
        scene.sh(&format!("$CDIR checkpoint\n{script}"));
        let after = state(&scene);
        for expected in [before, after] {
            scene.cdir(&["undo"]).exits(0);
            assert_eq!(state(&scene), expected, "{script}");
        }
    }
}

#[test]
fn undo_never_writes_through_a_symlink() {
    let scene = dirty();
    scene.sh("mkdir ../decoy; echo decoy > ../decoy/c; $CDIR checkpoint");
    scene.sh("rm -r doc notes; ln -s ../decoy doc; ln -s ../decoy/c notes");
    scene.cdir(&["undo", "--keep-untracked"]).exits(0).says("moving doc aside");
    assert_eq!([scene.read("../decoy/c"), scene.read("doc/c"), scene.read("notes")], ["decoy\n", "c\n", "mine\n"]);
}

#[test]
fn only_violations_are_undone_and_later_locks_and_ignored_files_stay() {
    let scene = dirty();
    scene.run("echo new > src/b; echo x > doc/c; echo x > stray").failed();
    scene.cdir(&["report", "IL-0001"]).says("cdir undo IL-0001");
    scene.cdir(&["undo", "--violations"]).exits(0);
    scene.verify().verified().changed(&["src/b"]);
    let later = scene.lock(&["--budget-files", "doc"]);
    scene.sh("echo later > x.log; git add -f x.log; $CDIR undo IL-0001");
    assert!(later.exists());
    assert_eq!([scene.read("src/b"), scene.read("x.log")], ["b\n", "later\n"]);
}

#[test]
fn what_was_staged_comes_back_after_git_pruned_it() {
    let scene = dirty();
    scene.cdir(&["undo"]).refused("no checkpoint");
    scene.sh("$CDIR checkpoint; git reset -q --hard; git prune --expire now");
    scene.cdir(&["undo"]).exits(0);
    assert_eq!(scene.sh("git fsck; git show :src/a; cat src/a").stdout, "staged\nstaged\nmore\n");
}

#[test]
fn a_merge_that_the_work_left_under_way_is_ended() {
    let scene = dirty();
    scene.sh("git commit -qam mine; git checkout -qb side HEAD~; echo side > src/a; git commit -qam side; git checkout -q main");
    let before = state(&scene);
    scene.run("git merge side").failed();
    scene.cdir(&["undo", "IL-0001"]).exits(0);
    assert_eq!(state(&scene), before);
    scene.sh("test ! -e .git/MERGE_HEAD");
}

#[test]
fn a_branch_that_another_worktree_has_is_not_moved() {
    let scene = dirty();
    scene.sh("$CDIR checkpoint; git checkout -qb side; git worktree add -q ../other main");
    let moved = scene.sh("git -C ../other commit -q --allow-empty -m theirs; git rev-parse main").stdout;
    scene.cdir(&["undo"]).exits(1).says("another worktree");
    assert_eq!(scene.sh("git rev-parse main").stdout, moved);
}

#[test]
fn work_outside_a_run_is_verified_against_a_checkpoint() {
    let scene = dirty();
    scene.sh("$CDIR checkpoint IL-0001; echo new > src/b; $CDIR checkpoint IL-0001").says("keeps its baseline");
    scene.verify().verified().changed(&["src/b"]);
    scene.sh("echo true > .git/hooks/pre-commit");
    scene.verify().violates("PROTECTED: .git/hooks/pre-commit");
    scene.draft(&["--budget-files", "src"]);
    scene.cdir(&["checkpoint", "IL-0002"]).exits(1);
}

#[test]
fn git_applies_the_diff() {
    let scene = dirty();
    scene.sh("seq 40 > long; $CDIR checkpoint IL-0001; sed -i '1d; 20s/.*/x\\ny/; 40d' long");
    scene.sh(r"printf 'a\rb\r\n\377' > src/a; chmod +x src/b; rm doc/c link; echo file > link; ln -s x 'é b'");
    scene.sh(r#"touch empty; head -c 70001 /dev/zero > zeros; printf '\0\1' > "$(printf 'q"\nr')""#);
    let after = state(&scene);
    scene.sh("$CDIR diff IL-0001 > ../patch; $CDIR undo IL-0001; test ! -e zeros; git apply ../patch");
    assert_eq!(state(&scene), after);
}
