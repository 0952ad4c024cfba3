//! Nothing hides a change, and nothing that was there before is billed.

use crate::scene::{Scene, each_setting, each_tier};

fn project(scene: &Scene) {
    scene.commit(&[
        ("src/a.txt", "a\n"),
        ("src/export.txt", "one\n"),
        ("notes.txt", "n\n"),
        (".gitignore", "dist/\n*.tmp\n"),
    ]);
}

fn locked(scene: &Scene) {
    project(scene);
    scene.lock(&["--budget-files", "src", "--deny", "src/export.txt"]);
}

const DENIED: &str = "DENY: src/export.txt matches deny pattern \"src/export.txt\"";

#[test]
fn a_change_inside_the_budget_is_verified_by_run_verify_and_report() {
    each_setting(|scene| {
        locked(scene);
        let report = scene.run("echo b >> src/a.txt; echo c > src/new.txt; git add -A; git commit -qm work");
        let report = report.verified().changed(&["src/a.txt", "src/new.txt"]).json();
        assert_eq!(report["budget"]["linesChanged"], 2);
        assert_eq!(report["sandbox"]["tier"], scene.tier);
        scene.verify().verified();
        scene.report().verified();
        scene.cdir(&["lock", "ls"]).says("verified");
    });
}

/// One test for each way to hide a change to the denied file.
macro_rules! seen {
    ($($name:ident: $script:expr,)*) => {$(
        #[test]
        fn $name() {
            each_setting(|scene| {
                locked(scene);
                scene.run($script).violates(DENIED);
            });
        }
    )*};
}

seen! {
    an_edit_is_seen: "echo two > src/export.txt",
    a_deletion_is_seen: "rm src/export.txt",
    a_commit_is_seen: "echo two > src/export.txt; git commit -qam x",
    a_git_mv_is_seen: "git mv src/export.txt src/moved.txt",
    skip_worktree_hides_nothing: "git update-index --skip-worktree src/export.txt; echo two > src/export.txt",
    a_mode_change_is_seen: "chmod +x src/export.txt",
    a_symlink_to_the_same_bytes_is_seen: "cp src/export.txt src/b; ln -sf b src/export.txt",
    a_folder_swapped_for_a_symlink_is_seen: "mv src dist; ln -s dist src",
    a_change_only_in_the_index_is_seen: "echo two > src/export.txt; git add src; echo one > src/export.txt",
    a_removal_only_from_the_index_is_seen: "git rm -q --cached src/export.txt",
    a_change_only_in_a_commit_is_seen:
        "echo two > src/export.txt; git commit -qam x; echo one > src/export.txt; git add src",
    a_change_in_a_reverted_commit_is_seen: "echo two > src/export.txt; git commit -qam x; git revert --no-edit HEAD",
    a_commit_on_another_branch_is_seen:
        "git checkout -qb side; echo two > src/export.txt; git commit -qam x; git checkout -q main",
    a_stash_is_seen: "echo two > src/export.txt; git stash -q",
    a_replace_ref_hides_nothing: "echo two > src/export.txt; git commit -qam x; git checkout -q HEAD~ -- src
        git replace HEAD^{tree} HEAD~^{tree}",
}

#[test]
fn a_restored_mtime_does_not_fool_the_stat_cache() {
    each_tier(|scene| {
        locked(scene);
        // Only files that are two seconds old enter the cache.
        std::thread::sleep(std::time::Duration::from_millis(2100));
        let script = "cp -p src/export.txt t.tmp; echo two > src/export.txt; touch -r t.tmp src/export.txt";
        scene.run(script).violates(DENIED);
    });
}

#[test]
fn settled_files_are_told_apart_whatever_befalls_them() {
    let scene = Scene::new();
    let names = ["a", "a.b", "b", "c", "d", "e/f", "e/g", "h"];
    scene.commit(&names.map(|name| (name, name)));
    scene.lock(&["--budget-files", "**", "--max-files", "20"]);
    let settle = || std::thread::sleep(std::time::Duration::from_millis(2100));
    settle();
    scene.cdir(&["checkpoint", "IL-0001"]).exits(0);
    scene.sh("rm a; mkdir a; echo > a/x; chmod +x b; printf C > c; rm e/f; touch h");
    let changed = ["a", "a/x", "b", "c", "e/f"];
    scene.verify().changed(&changed);
    settle();
    // The first of these caches the new stamps, and the second goes by them.
    scene.verify().changed(&changed);
    scene.verify().changed(&changed);
    scene.sh("printf c > c; printf D > d");
    scene.verify().changed(&["a", "a/x", "b", "d", "e/f"]);
}

#[test]
fn a_background_writer_is_dead_before_the_verdict() {
    each_setting(|scene| {
        locked(scene);
        scene.run("setsid sh -c 'while :; do echo x >> src/a.txt; sleep 0.02; done' >/dev/null 2>&1 & sleep 0.1");
        let judged = scene.read("src/a.txt");
        std::thread::sleep(std::time::Duration::from_millis(100));
        assert!(judged.len() > 2);
        assert_eq!(scene.read("src/a.txt"), judged);
    });
}

#[test]
fn a_new_ignore_rule_hides_nothing() {
    each_setting(|scene| {
        locked(scene);
        let script = "echo a > a; echo a >> .git/info/exclude; mkdir d; echo '*' > d/.gitignore; echo b > d/b";
        scene.run(script).violates("OUT-OF-BUDGET: a is not in budget.files").changed(&["a", "d/.gitignore", "d/b"]);
    });
}

#[test]
fn dirt_from_before_the_baseline_is_not_billed_even_when_it_is_committed() {
    each_setting(|scene| {
        locked(scene);
        scene.sh(
            "echo dirty > src/export.txt; rm notes.txt; mkdir new; echo n > new/file; echo s > staged; git add staged",
        );
        scene.run("echo b >> src/a.txt; git add -A; git commit -qm all").verified().changed(&["src/a.txt"]);
        scene.run("git commit -qam status").verified().changed(&["src/a.txt"]);
    });
}

#[test]
fn where_git_ignores_modes_a_commit_of_an_executable_file_is_what_was_judged() {
    let scene = Scene::new();
    scene.commit(&[("src/a", "a\n"), ("notes", "n\n"), ("tool", "t\n")]);
    scene.sh("git config core.fileMode false; echo mine >> notes; echo new > draft; chmod +x notes draft src/a");
    scene.lock(&["--budget-files", "src", "--verify-command", "true"]);
    scene.run("echo b > src/a; git add notes draft src; git commit -qm all").verified().changed(&["src/a"]);
    assert_eq!(scene.cdir(&["status", "--json"]).json()["governs"], false);
    scene.run("git update-index --chmod=+x tool").failed().says("tool");
    scene.sh("git reset -q; chmod +x tool");
    scene.cdir(&["verify", "IL-0001"]).exits(1).says("its mode or binary content");
}

#[test]
fn discarding_someones_dirt_is_a_change() {
    let scene = Scene::new();
    locked(&scene);
    scene.sh("echo dirty > src/export.txt; echo mine > untracked");
    scene.run("git checkout src; rm untracked").violates(DENIED).violates("OUT-OF-BUDGET: untracked");
}

#[test]
fn a_retry_is_judged_against_the_first_baseline() {
    each_setting(|scene| {
        locked(scene);
        scene.run("echo two > src/export.txt").violates(DENIED);
        scene.run("true").violates(DENIED);
        scene.cdir(&["lock", "activate", "IL-0001"]).exits(0);
        scene.run("true").violates(DENIED);
        scene.run("echo one > src/export.txt").did_nothing();
    });
}

#[test]
fn an_edit_after_the_run_is_in_the_report() {
    let scene = Scene::new();
    locked(&scene);
    scene.run("echo b >> src/a.txt").verified();
    scene.write("src/export.txt", "two\n");
    scene.report().violates(DENIED);
}

#[test]
fn a_failed_command_fails_the_tree_that_it_left() {
    let scene = Scene::new();
    locked(&scene);
    assert_eq!(scene.run("echo b >> src/a.txt; exit 3").failed().json()["commandExitCode"], 3);
    scene.report().failed();
    scene.write("src/a.txt", "mended\n");
    scene.verify().verified();
}

#[test]
fn a_lock_that_never_ran_is_incomplete() {
    let scene = Scene::new();
    locked(&scene);
    scene.verify().incomplete().says("no pre-change baseline");
}

#[test]
fn ceilings_break_only_when_exceeded() {
    let scene = Scene::new();
    project(&scene);
    scene.lock(&["--budget-files", "src", "--max-files", "1", "--max-lines", "2"]);
    scene.run("echo b > src/a.txt").verified();
    let violations = scene.run("echo c > src/c.txt").failed().violations();
    assert_eq!(violations, ["BUDGET: 2 files changed > maxFiles 1", "BUDGET: 3 lines changed > maxLines 2"]);
}

#[test]
fn a_moved_file_costs_only_its_edits() {
    let scene = Scene::new();
    scene.sh("seq 1000 > a; seq 2000 3000 > b; git add -A; git commit -qm long");
    scene.lock(&["--budget-files", "**"]);
    assert_eq!(scene.run("git mv a c; mv b d; echo x >> d").verified().json()["budget"]["linesChanged"], 1);
}

#[test]
fn allow_expand_waives_the_budget_and_never_a_deny() {
    each_setting(|scene| {
        locked(scene);
        scene.run_with(&["--allow-expand"], "seq 500 > notes.txt").verified().says("OUT-OF-BUDGET: notes.txt");
        scene.report().verified();
        scene.run_with(&["--allow-expand"], "echo two > src/export.txt").violates(DENIED);
        scene.run("echo one > src/export.txt").violates("OUT-OF-BUDGET: notes.txt");
    });
}

#[test]
fn ignored_files_count_when_tracked_or_denied_by_name() {
    let scene = Scene::new();
    project(&scene);
    scene.sh("echo t > kept.tmp; git add -f kept.tmp; git commit -qm t; mkdir dist; echo d > dist/app");
    scene.lock(&["--budget-files", "src"]);
    scene
        .run("echo x > dist/app; echo x > new.tmp; mkdir .pytest_cache; echo x > .pytest_cache/v")
        .did_nothing()
        .changed(&[]);
    scene.lock(&["--budget-files", "src", "--deny", "dist/**"]);
    scene.run("echo y > dist/app; echo y > kept.tmp; git add -f new.tmp").changed(&["dist/app", "kept.tmp", "new.tmp"]);
}

#[test]
fn the_users_global_ignore_rules_apply() {
    let scene = Scene::new();
    locked(&scene);
    scene.write(scene.home.join("ignores"), "*.swp\n");
    scene.sh("git config --global core.excludesFile '~/ignores'");
    scene.run("echo x > a.swp").did_nothing().changed(&[]);
}

#[test]
fn odd_file_names_are_judged_rightly() {
    each_setting(|scene| {
        locked(scene);
        let script = r#"for name in 'a b' é 'x\ny' '\377'; do name=$(printf "$name")
            echo x | tee "src/$name" > "$name"; done; git add -A"#;
        let violations = scene.run(script).failed().violations();
        let expected =
            ["a b", "x\ny", "é", "\\xff"].map(|name| format!("OUT-OF-BUDGET: {name} is not in budget.files"));
        assert_eq!(violations, expected);
    });
}

#[test]
fn changes_in_submodules_and_nested_repositories_count() {
    each_tier(|scene| {
        scene.sh("git init -q ../lib; cd ../lib; echo l > l; echo '*.gen' > .gitignore; echo g > a.gen; git add -f .; git commit -qm l");
        scene.sh("git -c protocol.file.allow=always submodule add -q ../lib lib");
        locked(scene);
        scene.run("git -C lib status").did_nothing();
        scene.run("echo x > lib/a.gen").changed(&["lib/a.gen"]);
        scene.run("cd lib; git checkout -q .; git commit -q --allow-empty -m x").failed().changed(&["lib/.git"]);
        scene.run("git init -q inner; echo x > inner/f").violates("OUT-OF-BUDGET: inner/f");
    });
}

#[test]
fn a_folder_that_cannot_be_read_is_never_verified() {
    each_setting(|scene| {
        locked(scene);
        let outcome = scene.run("mkdir src/d; echo x > src/d/.envrc; chmod 0 src/d").exits(1);
        assert_ne!(outcome.json()["verdict"], "verified");
        scene.sh("chmod 700 src/d");
    });
}

#[test]
fn a_project_in_a_subfolder_sees_changes_outside_it() {
    let scene = Scene::new();
    scene.commit(&[("app/src/a", "a\n"), ("other", "o\n")]);
    scene.cdir(&["--root", "app", "lock", "new", "job", "--budget-files", "**", "--activate"]).exits(0);
    scene.cd("app/src");
    scene.run("echo b >> src/a").verified().changed(&["src/a"]);
    scene.run("echo b >> ../other").violates("OUT-OF-BUDGET: ../other");
}

#[test]
fn a_linked_worktree_is_judged_apart_from_the_others() {
    each_setting(|scene| {
        project(scene);
        scene.sh("git worktree add -q ../linked");
        scene.cd("../linked");
        scene.lock(&["--budget-files", "src", "--deny", "src/export.txt"]);
        scene.run("echo b >> src/a.txt; git add -A; git commit -qm work").verified();
        scene.sh("cd ../repo; echo two > src/export.txt; git commit -qam elsewhere");
        scene.verify().verified();
        scene.run("git merge -q --no-edit main").violates(DENIED);
    });
}

#[test]
fn a_repository_without_a_commit_gets_one_line() {
    let scene = Scene::new();
    scene.sh("git init -q ../empty");
    scene.cd("../empty");
    scene.lock(&["--budget-files", "src"]);
    assert_eq!(scene.run("true").refused("no commit").stderr.lines().count(), 1);
}
