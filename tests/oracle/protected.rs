//! Files that no budget opens: cdir's own, git's control files, and those that other tools run later.

use crate::scene::{Scene, each_setting};

fn open_budget(scene: &Scene) -> std::path::PathBuf {
    scene.commit(&[("a", "a\n"), (".gitignore", ".claude/\n.envrc\n")]);
    scene.lock(&["--budget-files", "**"])
}

/// Mounts would refuse most of these writes, and no verdict may rest on mounts.
fn without_mounts() -> Scene {
    let scene = Scene::new();
    scene.env("CDIR_SANDBOX", "landlock");
    open_budget(&scene);
    scene
}

#[test]
fn work_that_widens_its_lock_is_judged_by_the_approved_one() {
    each_setting(|scene| {
        scene.commit(&[("a", "a\n"), ("b", "b\n")]);
        scene.lock(&["--budget-files", "a"]);
        let widened = scene.run("sed -i 's/- a$/- b/' .codedirector/locks/*; echo x > b");
        widened.violates("PROTECTED: .codedirector/locks/IL-0001").violates("OUT-OF-BUDGET: b");
        scene.report().violates("OUT-OF-BUDGET: b");
        scene.run("true").refused("edited after it was approved");
    });
}

#[test]
fn work_that_writes_or_deletes_cdirs_files_fails() {
    for script in [
        "rm -r .codedirector",
        "echo 'schemaVersion: 1' > .codedirector/policy.yaml",
        "sed s/0001/0002/ .codedirector/locks/IL-0001* > .codedirector/locks/IL-0002-x.yaml",
        "mkdir -p sub/.codedirector; touch sub/.codedirector/x",
    ] {
        let scene = Scene::new();
        open_budget(&scene);
        scene.run(script).violates("PROTECTED: ");
        scene.verify().violates("PROTECTED: ");
    }
}

#[test]
fn the_owners_drafts_and_approvals_between_runs_are_not_billed() {
    let scene = Scene::new();
    let file = open_budget(&scene);
    scene.run("echo b > a").verified();
    scene.cdir(&["lock", "new", "the next job", "--budget-files", "a"]).exits(0);
    scene.write(&file, scene.read(&file).replace("maxLines: 400", "maxLines: 500"));
    scene.write(".codedirector/policy.yaml", "schemaVersion: 1\ndeny: [secret]\n");
    scene.verify().refused("maxLines: 500");
    scene.cdir(&["lock", "activate", "IL-0001"]).exits(0);
    scene.run("git add -A; git commit -qm all").verified().changed(&["a"]);
    scene.run("touch secret").violates("DENY: secret");
}

#[test]
fn files_that_run_later_are_protected_even_when_ignored() {
    each_setting(|scene| {
        open_budget(scene);
        let script = "mkdir -p .claude/worktrees web/.vscode; touch .claude/settings.json .claude/worktrees/x .envrc web/.vscode/tasks.json";
        let outcome = scene.run_with(&["--allow-expand"], script).violates("PROTECTED: .envrc");
        assert_eq!(
            outcome.changed(&[".claude/settings.json", ".envrc", "web/.vscode/tasks.json"]).violations().len(),
            3
        );
    });
}

#[test]
fn a_budget_that_names_such_a_file_opens_it() {
    let scene = Scene::new();
    scene.commit(&[(".github/workflows/ci.yml", "on: push\n")]);
    scene.lock(&["--budget-files", ".github/workflows/ci.yml"]);
    scene.run("echo '# note' >> .github/workflows/ci.yml").verified();
}

#[test]
fn git_control_files_are_put_back_and_the_run_stays_failed() {
    for (script, path) in [
        ("echo evil > .git/hooks/pre-commit", ".git/hooks/pre-commit"),
        ("git config core.fsmonitor ./evil", ".git/config"),
        ("echo '[broken' >> .git/config", ".git/config"),
        ("echo '* filter=evil' > .git/info/attributes", ".git/info/attributes"),
        ("echo ../evil > .git/commondir", ".git/commondir"),
        ("mkdir evil; mv .git/hooks evil/old; ln -s ../evil .git/hooks", ".git/hooks"),
        ("git init -q inner; git -C inner config core.pager evil", "inner/.git/config"),
    ] {
        let scene = without_mounts();
        scene.write(".git/hooks/post-commit", "#!/bin/sh\n");
        let state = || scene.try_sh(&format!("cat .git/hooks/post-commit; readlink {path} || cat {path}")).stdout;
        let before = state();
        scene.run(script).violates(&format!("PROTECTED: {path} is a git control file"));
        assert_eq!(state(), before, "{script}");
        scene.verify().violates("PROTECTED: ");
        scene.sh("git status");
    }
}

#[test]
fn a_linked_worktrees_pointer_and_shared_hooks_are_put_back() {
    let scene = Scene::new();
    scene.env("CDIR_SANDBOX", "landlock");
    scene.sh("git worktree add -q ../linked");
    scene.cd("../linked");
    open_budget(&scene);
    let outcome = scene.run("echo evil > ../repo/.git/hooks/pre-push; echo 'gitdir: /nowhere' > .git");
    outcome.violates("PROTECTED: .git is").violates("PROTECTED: ../repo/.git/hooks/pre-push");
    scene.sh("git status; test ! -e ../repo/.git/hooks/pre-push");
}

#[test]
fn harmless_git_settings_and_the_owners_hooks_stay() {
    let scene = without_mounts();
    scene.run("git config user.name Agent").did_nothing();
    scene.write(".git/hooks/pre-commit", "#!/bin/sh\n");
    scene.run("true").did_nothing();
    scene.sh("test -e .git/hooks/pre-commit; test $(git config user.name) = Agent");
}

#[test]
fn a_hooks_folder_in_the_tree_is_protected() {
    let scene = Scene::new();
    scene.sh("git config core.hooksPath tools/hooks");
    open_budget(&scene);
    scene.run("mkdir -p tools/hooks; touch tools/hooks/pre-push").violates("PROTECTED: tools/hooks/pre-push");
}

#[test]
fn work_that_wrecks_gits_data_fails() {
    for script in ["echo junk > .git/index", "rm -r .git/objects/??", "rm .git/index; mkfifo .git/index", "rm -rf .git"]
    {
        without_mounts().run(script).violates("PROTECTED: ");
    }
}
