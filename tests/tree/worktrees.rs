//! `cdir run --worktree` and `cdir worktree`.

use std::thread;

use crate::scene::{Outcome, Scene, each_setting, each_tier, need};

fn start(scene: &Scene, flags: &[&str]) {
    scene.commit(&[("src/a.txt", "a\n"), ("src/b.txt", "b\n"), ("secret.txt", "s\n"), ("notes.txt", "n\n")]);
    scene.lock(&[&["--budget-files", "src", "--deny", "secret.txt"], flags].concat());
}

fn run(scene: &Scene, script: &str) -> Outcome {
    scene.run_with(&["--worktree"], script)
}

fn worktree(scene: &Scene, command: &str, flags: &[&str]) -> Outcome {
    scene.cdir(&[&["worktree", command, &scene.id()], flags].concat())
}

fn path(scene: &Scene) -> String {
    worktree(scene, "status", &["--json"]).json()["path"].as_str().unwrap().into()
}

/// The refs, the index and every file.
fn state(scene: &Scene, tree: &str) -> String {
    let files = "find . -name .git -prune -o -type f -exec cksum {} + | sort";
    scene.sh(&format!("cd '{tree}'; git for-each-ref; git ls-files -s; {files}")).stdout
}

#[test]
fn verified_work_reaches_the_checkout_only_by_merge() {
    each_setting(|scene| {
        start(scene, &["--verify-command", "test -s src/a.txt"]);
        let before = state(scene, ".");
        let work = "echo 1 >> src/a.txt; git add -A; git commit -qm own; echo c > src/c.txt; mkdir .pytest_cache; : > .pytest_cache/x";
        run(scene, work).verified().changed(&["src/a.txt", "src/c.txt"]);
        assert_eq!(state(scene, "."), before);
        assert!(scene.cdir(&["status", "--json"]).json()["governs"] == false);
        worktree(scene, "remove", &[]).refused("not merged");

        scene.write("notes.txt", "mine\n");
        worktree(scene, "merge", &[]).exits(0).says("merged IL-0001 into main");
        assert_eq!(
            scene.sh("git status -s; cat src/a.txt src/c.txt").stdout,
            " M notes.txt\n?? .codedirector/\na\n1\nc\n"
        );
        scene.sh("git fsck --strict; git log --format=%s").says("the job\nown\n");
        scene.cdir(&["lock", "ls"]).says("verified");
        worktree(scene, "merge", &[]).exits(0).says("already merged");
        worktree(scene, "remove", &[]).exits(0);
        scene.cdir(&["worktree", "ls"]).says("No lock has a worktree");
    });
}

#[test]
fn the_receipt_of_a_worktree_run_holds_for_the_merged_commit() {
    let scene = Scene::new();
    start(&scene, &[]);
    scene.commit(&[]);
    let receipt = scene.dir.join("receipt.json").display().to_string();
    scene.run_with(&["--worktree", "--receipt", &receipt], "echo 1 >> src/a.txt").verified();
    let check = || scene.cdir(&["receipt", "verify", &receipt, "--commit", "HEAD"]);
    check().exits(1).says("tree: FAILED");
    worktree(&scene, "merge", &[]).exits(0);
    check().exits(0).says("tree: ok");
}

#[test]
fn eight_runs_at_once_get_their_own_verdicts_while_the_owner_commits() {
    each_tier(|scene| {
        scene.commit(&[("src/a.txt", "a\n"), ("secret.txt", "s\n")]);
        let flags = ["--budget-files", "src", "--deny", "secret.txt", "--verify-command", "test ! -e src/bad"];
        let faults =
            ["true", "echo x >> secret.txt", "true", "touch src/bad", "true", "touch outside", "true", "false"];
        let ids = faults.map(|_| (scene.lock(&flags), scene.id()).1);
        let runs = ids.iter().zip(faults).map(|(id, fault)| {
            let script = format!("echo {id} > src/{id}; git add src; git commit -qm {id}; {fault}");
            let mut command = scene.command(&scene.binary);
            command.args(["run", id, "--worktree", "--format=json", "--", "sh", "-ec", &script]);
            thread::spawn(move || Outcome::of(&mut command))
        });
        let runs: Vec<_> = runs.collect();
        scene.commit(&[("secret.txt", "the owner's\n")]);
        for ((id, fault), outcome) in ids.iter().zip(faults).zip(runs.into_iter().map(|run| run.join().unwrap())) {
            match fault {
                "true" => outcome.verified().changed(&[&format!("src/{id}")]),
                "echo x >> secret.txt" => outcome.violates("DENY: secret.txt"),
                _ => outcome.failed(),
            };
        }
        let listed = scene.cdir(&["worktree", "ls", "--json"]).json();
        for (index, (id, fault)) in ids.iter().zip(faults).enumerate() {
            assert!(listed["worktrees"][index]["verified"] == (fault == "true"), "{listed}");
            scene.cdir(&["worktree", "merge", id]).exits((fault != "true").into());
        }
        assert_eq!(scene.sh("ls src").stdout, "IL-0001\nIL-0003\nIL-0005\nIL-0007\na.txt\n");
    });
}

#[test]
fn a_run_reaches_neither_the_checkout_nor_another_worktree() {
    each_tier(|scene| {
        start(scene, &[]);
        run(scene, "echo 1 >> src/a.txt").verified();
        let (other, repo) = (path(scene), scene.repo.display());
        scene.lock(&["--budget-files", "src"]);
        let before = state(scene, ".");
        let script = format!(
            "if cat {other}/src/a.txt || cat {repo}/notes.txt || git -C {repo} branch x || touch {repo}/.git/objects/x; \
             then exit 9; fi; git switch -q main; echo 2 >> notes.txt; git commit -qam sly; git switch -q -"
        );
        let outcome = run(scene, &script).changed(&["notes.txt"]).failed();
        assert!(outcome.json()["commandExitCode"] == 0, "{outcome}");
        assert_eq!(state(scene, "."), before);
    });
}

#[test]
fn merge_takes_only_the_tree_that_was_judged() {
    let scene = &Scene::new();
    start(scene, &[]);
    worktree(scene, "merge", &[]).refused("has no worktree");
    run(scene, "echo 1 >> src/a.txt; echo c > src/c.txt; echo c.txt >> .git/info/exclude").verified();
    let (before, tree) = (state(scene, "."), path(scene));
    worktree(scene, "merge", &[]).refused("not the tree that was judged, so it goes no further: src/c.txt");
    scene.write(format!("{tree}/src/a.txt"), "later\n");
    worktree(scene, "merge", &[]).refused("changed since the verdict: src/a.txt");
    assert_eq!(state(scene, "."), before);
    worktree(scene, "remove", &["--force"]).exits(0);
    assert!(!scene.path(tree).exists());
}

#[test]
fn a_conflict_or_the_owners_edit_changes_nothing() {
    let scene = &Scene::new();
    start(scene, &[]);
    run(scene, "echo work > src/a.txt; echo work > src/b.txt").verified();
    let tree = path(scene);
    scene.write("src/a.txt", "mine\n");
    let before = state(scene, ".");
    worktree(scene, "merge", &[]).refused("nothing was merged").says("src/a.txt");
    assert_eq!(state(scene, "."), before);

    scene.sh("git commit -qam mine");
    let before = (state(scene, "."), state(scene, &tree));
    worktree(scene, "merge", &[]).refused("conflicts with the base in src/a.txt");
    assert_eq!((state(scene, "."), state(scene, &tree)), before);

    let tip = "$(git rev-parse HEAD)";
    scene.sh(&format!("tip={tip}; cd {tree}; git merge $tip || echo both > src/a.txt; git add src"));
    worktree(scene, "sync", &["--format=json"]).verified();
    scene.sh("git switch -qc aside");
    worktree(scene, "merge", &[]).exits(0);
    assert_eq!(scene.sh("git show main:src/a.txt; cat src/a.txt").stdout, "both\nmine\n");
}

#[test]
fn work_that_the_new_base_breaks_is_not_merged() {
    let scene = &Scene::new();
    start(scene, &["--verify-command", "test ! -e src/c.txt || test ! -e rival"]);
    run(scene, "echo c > src/c.txt").verified();
    scene.commit(&[("rival", "r\n")]);
    worktree(scene, "merge", &[]).refused("not verified on the new main");
    assert!(!scene.path("src/c.txt").exists());
}

#[test]
fn sync_blames_the_work_for_its_own_faults_only() {
    let scene = &Scene::new();
    start(scene, &[]);
    run(scene, "echo x >> secret.txt; echo 1 >> src/a.txt").violates("DENY: secret.txt");
    scene.sh("git rm -q src/b.txt; ln -s notes.txt link");
    scene.commit(&[("notes.txt", "new\n"), ("docs/more.txt", "m\n")]);
    worktree(scene, "sync", &["--format=json"]).violates("DENY: secret.txt").changed(&["secret.txt", "src/a.txt"]);

    scene.lock(&["--budget-files", "src"]);
    run(scene, "echo 1 >> src/a.txt; exit 3").failed();
    scene.commit(&[("notes.txt", "newer\n")]);
    worktree(scene, "sync", &["--format=json"]).failed().changed(&["src/a.txt"]);
    run(scene, "grep -q newer notes.txt").verified();
}

#[test]
fn the_worktree_follows_what_the_owner_decides_in_the_checkout() {
    let scene = &Scene::new();
    scene.commit(&[("src/a.txt", "a\n"), ("notes.txt", "n\n")]);
    let (file, id) = (scene.draft(&["--budget-files", "src", "--verify-command", "true"]), scene.id());
    run(scene, "true").refused("no approval seal");
    scene.cdir(&["lock", "activate", &id]).exits(0);
    run(scene, "echo 1 >> notes.txt").failed();

    scene.write(&file, scene.read(&file).replacen("src", "notes.txt", 1));
    run(scene, "true").refused("seal mismatch");
    scene.cdir(&["lock", "activate", &id]).exits(0);
    worktree(scene, "sync", &["--format=json"]).verified();
    scene.cdir(&["lock", "allow", &id, "--test", "old"]).exits(0);
    worktree(scene, "merge", &[]).refused("not verified and fresh");
    worktree(scene, "sync", &["--format=json"]).verified();

    let tree = path(scene);
    scene.write(scene.home.join("held.sh"), "true\n");
    scene.cdir(&["lock", "holdout", &id, scene.home.join("held.sh").to_str().unwrap(), "--as", "held.sh"]).exits(0);
    worktree(scene, "merge", &[]).refused("not verified and fresh");
    scene.cdir(&["--root", &tree, "lock", "show", &id]).says("held.sh");
    scene.cdir(&["--root", &tree, "lock", "rebase", &id, "--accept-current"]).refused("in the checkout");
    scene.cdir(&["lock", "abandon", &id, "--reason", "no"]).exits(0);
    worktree(scene, "merge", &[]).refused("abandoned");
    scene.cdir(&["--root", &tree, "verify", &id]).refused("abandoned");
}

#[test]
fn installed_dependencies_come_along_and_lead_to_the_worktree() {
    if !need("python3") {
        return;
    }
    each_tier(|scene| {
        scene.commit(&[
            (".gitignore", "node_modules\n.venv\n"),
            ("app/src/shop.py", "N = 1\n"),
            ("app/.codedirector/.keep", ""),
        ]);
        scene.write("node_modules/tool/dist/index.js", "tool\n");
        scene.sh("python3 -m venv --without-pip .venv; cd .venv/lib/*/site-packages; echo $OLDPWD/app/src > shop.pth");
        scene.env("PATH", format!("{}/.venv/bin:{}", scene.repo.display(), std::env::var("PATH").unwrap()));
        scene.cd("app");
        let check = "test -s ../node_modules/tool/dist/index.js && python3 -c 'import shop; assert shop.N == 2'";
        scene.lock(&["--budget-files", "src", "--verify-command", check]);
        run(scene, &format!("echo 'N = 2' > src/shop.py; {check}")).verified();
        worktree(scene, "merge", &[]).exits(0);
        assert_eq!(scene.read("src/shop.py"), "N = 2\n");
    });
}

#[test]
fn a_merge_that_git_gives_up_halfway_leaves_the_checkout_as_it_was() {
    each_setting(|scene| {
        scene.commit(&[("src/z/z.txt", "z\n")]);
        start(scene, &[]);
        run(scene, "echo work > src/a.txt; rm src/b.txt; echo work | tee src/c.txt > src/z/z.txt").verified();
        scene.sh("chmod 555 src/z");
        if scene.try_sh("test -w src/z").code == 0 {
            return;
        }
        let before = state(scene, ".");
        worktree(scene, "merge", &[]).refused("nothing was merged");
        assert_eq!(state(scene, "."), before);
        scene.sh("chmod 755 src/z");
        worktree(scene, "merge", &[]).exits(0);
        worktree(scene, "remove", &[]).exits(0);
        scene.cdir(&["status"]).says("is merged").never_says("Next");
    });
}

#[test]
fn a_damaged_record_costs_no_work_and_hides_no_other_worktree() {
    for damage in ["rm worktree.json", ": > worktree.json", "echo junk > origin.json"] {
        let scene = &Scene::new();
        start(scene, &[]);
        run(scene, "echo work > src/a.txt").verified();
        let tree = path(scene);
        scene.sh(&format!("cd {tree}/..; {damage}"));
        run(scene, "true").refused("missing or damaged").says("`cdir worktree remove IL-0001 --force`");
        worktree(scene, "remove", &[]).exits(1);
        assert_eq!(scene.read(format!("{tree}/src/a.txt")), "work\n");
        scene.cdir(&["worktree", "ls"]).exits(0).says("missing or damaged");
        worktree(scene, "remove", &["--force"]).exits(0);
        run(scene, "echo again > src/a.txt").verified();
    }
}

#[test]
fn a_bare_undo_takes_back_an_undo_in_a_worktree_and_otherwise_acts_in_the_checkout() {
    let scene = Scene::new();
    start(&scene, &[]);
    scene.run("echo here > src/b.txt").verified();
    scene.sh("git commit -qam here");
    scene.lock(&["--budget-files", "src"]);
    run(&scene, "echo there > src/a.txt").verified();
    let both = || scene.sh(&format!("cat '{}/src/a.txt' src/b.txt", path(&scene))).stdout;
    scene.cdir(&["undo", "--dry-run"]).says("the last run of IL-0001");
    scene.cdir(&["undo", "IL-0002"]).exits(0);
    assert_eq!(both(), "a\nhere\n");
    scene.cdir(&["undo", "--to-baseline", "--dry-run"]).says("IL-0001");
    scene.cdir(&["undo"]).exits(0).says("in the worktree of IL-0002");
    assert_eq!(both(), "there\nhere\n");
    scene.sh("$CDIR checkpoint; echo later > src/b.txt; $CDIR undo --force");
    assert_eq!(both(), "there\nhere\n");
}

#[test]
fn ignored_files_that_the_work_wrote_outlive_the_worktree() {
    let scene = Scene::new();
    scene.commit(&[(".gitignore", "data/\ndist/\nout/\n*.log\n.env\n")]);
    scene.write(".env", "PORT=1\n");
    start(&scene, &["--budget-files", "out"]);
    let work = "echo 1 >> src/a.txt; mkdir data dist out; echo 1 | tee data/result.csv dist/a.js test.log";
    run(&scene, &format!("{work}; truncate -s 70M out/model")).verified();
    scene.sh("$CDIR undo IL-0001; $CDIR undo; $CDIR verify").says("This judges the worktree of IL-0001");
    worktree(&scene, "merge", &[]).exits(0);
    worktree(&scene, "remove", &[]).exits(0).says("IL-0001-ignored-");
    let kept = scene.sh("cd ../state-worktrees/*/IL-0001-ignored-*; find . -type f | sort").stdout;
    assert_eq!(kept, "./data/result.csv\n./out/model\n");
}

#[test]
fn work_in_a_folder_that_cannot_be_read_is_not_removed() {
    each_setting(|scene| {
        start(scene, &[]);
        run(scene, "mkdir src/new; echo work > src/new/a; chmod 0 src/new");
        worktree(scene, "remove", &[]).exits(1).says("--force");
    });
}

#[test]
fn an_installer_may_set_the_hooks_path_that_the_checkout_has() {
    let scene = &Scene::new();
    scene.sh("git config core.hooksPath .husky/_");
    start(scene, &[]);
    scene.env("CDIR_SANDBOX", "landlock");
    run(scene, "git config core.hooksPath .husky/_; echo work > src/a.txt").verified();
}

#[test]
fn a_closed_stderr_does_not_stop_a_run() {
    let scene = &Scene::new();
    start(scene, &[]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = scene.command(&scene.binary);
    Outcome::of(command.args(["run", "IL-0001", "--worktree", "--", "touch", "src/new"]).stderr(writer)).exits(0);
}

#[test]
fn the_next_command_clears_up_after_a_merge_that_was_killed() {
    let scene = &Scene::new();
    start(scene, &[]);
    run(scene, "echo work | tee src/a.txt src/b.txt src/c.txt; git add src; git commit -qm work").verified();
    // What git leaves when it dies part of the way, and then an edit by the owner.
    scene.sh(&format!(
        "git fetch -q {} HEAD; echo cdir-merge $(git rev-parse HEAD FETCH_HEAD) > .git/index.lock
         echo work > src/a.txt; printf wo > src/c.txt; echo mine > src/b.txt",
        path(scene)
    ));
    scene.cdir(&["worktree", "ls"]).exits(0).says("cleared up");
    assert_eq!(scene.sh("git status -s src; cat src/b.txt; git checkout -q src").stdout, " M src/b.txt\nmine\n");
    worktree(scene, "merge", &[]).exits(0);
    assert_eq!(scene.read("src/c.txt"), "work\n");
}
