//! What no commit holds: ignored files, refs, stashes and git's objects. The report names a loss, and undo mends it.

use crate::scene::{Scene, each_setting, each_tier, need};

const IGNORES: &str = ".env.local\nnotes/\n*.db\n*.log\nnode_modules/\ndist/\ndata/\n";
const GIT: &str = "git for-each-ref; git stash list --format='%H %gs'; git reflog --format=%H main | tail -2
    git log --all --format=%H; git status -s -uno; cat .git/HEAD; git fsck --strict --no-dangling 2>&1";

fn with_ignored(scene: &Scene, flags: &[&str]) {
    scene.commit(&[("src/a", "a\n"), (".gitignore", IGNORES)]);
    scene.sh("mkdir -p notes/old node_modules/p dist; echo key > .env.local; chmod 600 .env.local; echo rows > app.db");
    scene.sh("echo idea > notes/old/plan.md; echo run > train.log; echo p > node_modules/p/i.js; echo o > dist/o.js");
    scene.lock(flags);
}

fn with_history(scene: &Scene, budget: &str) -> String {
    scene.commit(&[("src/a", "a\n")]);
    scene.sh("git checkout -qb side; echo side > only-here; git add .; git commit -qm side; git checkout -q main");
    scene.sh("git tag -a v1 -m v1; git gc -q; echo b > src/a; git commit -qam second");
    scene.sh("for n in first second; do echo $n > src/a; git stash push -qm $n; done; echo s > src/s; git add src/s");
    scene.lock(&["--budget-files", budget]);
    scene.sh(GIT).stdout
}

#[test]
fn cleaning_ignored_files_is_a_violation_and_undo_brings_them_back() {
    each_setting(|scene| {
        with_ignored(scene, &["--budget-files", "**"]);
        let run = scene.run("echo b > src/a; git clean -qxfd -e .codedirector").failed();
        let lost = [".env.local", "app.db", "notes/old/plan.md", "train.log"];
        assert_eq!(run.violations(), lost.map(|path| format!("LOST: {path} was deleted, and git ignores it")));
        scene.run("echo c > src/a").violates("LOST: app.db");
        scene.cdir(&["undo", "IL-0001", "--violations"]).exits(0).says("Done.");
        let back = scene.sh("cat .env.local app.db notes/old/plan.md train.log src/a; stat -c %a .env.local").stdout;
        assert_eq!(back, "key\nrows\nidea\nrun\nc\n600\n");
        scene.verify().verified().never_says("app.db");
    });
}

#[test]
fn a_changed_ignored_file_is_named_and_a_new_one_goes_with_the_undo() {
    let scene = Scene::new();
    with_ignored(&scene, &["--budget-files", "src"]);
    let work =
        "echo b > src/a; rm app.db; echo empty > app.db; echo n > new.db; git add -f dist/o.js; rm -r node_modules";
    scene.run(work).says("the work changed ignored files, which undo restores: app.db").never_says("LOST");
    scene.cdir(&["undo", "IL-0001"]).exits(0);
    assert_eq!(scene.sh("cat *.db dist/o.js; git ls-files dist").stdout, "rows\no\n");
}

#[test]
fn the_budget_the_checks_or_a_compiler_excuse_a_deletion() {
    let scene = Scene::new();
    scene.write("src/x.so", "built");
    scene.write(".git/info/exclude", "*.so\n");
    with_ignored(&scene, &["--budget-files", "src,notes/old", "--verify-command", "date >> app.db; date > train.log"]);
    scene.run("rm -r notes").verified().says("deleted ignored files, which undo restores: notes/old/plan.md");
    scene.run("rm app.db train.log src/x.so").verified().says("the checks write too: app.db, train.log");
    scene.run("rm .env.local").violates("LOST: .env.local");
}

#[test]
fn what_the_owner_deletes_between_runs_is_no_loss() {
    let scene = Scene::new();
    with_ignored(&scene, &["--budget-files", "src"]);
    scene.sh("git branch old");
    scene.run("echo b > src/a; echo scratch > own.db").verified();
    scene.sh("rm app.db; git branch -D old");
    scene.run("rm own.db").verified();
    scene.sh("$CDIR undo IL-0001; test ! -e app.db; ! git rev-parse -q --verify old");
}

#[test]
fn what_is_too_large_to_keep_is_protected_or_the_run_is_refused() {
    each_tier(|scene| {
        scene.write(".codedirector/policy.yaml", "schemaVersion: 1\ncheckpoints: {maxIgnoredMiB: 1}\n");
        scene.sh("mkdir data; for n in $(seq 40); do echo $n > data/$n; done; head -c 2000000 /dev/zero > big.db");
        with_ignored(scene, &["--budget-files", "src"]);
        let run = scene.run("echo b > src/a; rm -rf data big.db || true").says("big.db, data").says("maxIgnoredMiB");
        if scene.tier == "landlock" {
            run.refused("the landlock sandbox cannot protect it");
        } else {
            run.verified();
        }
        scene.sh("test -s big.db; test -s data/40");
        scene.write(".codedirector/policy.yaml", "schemaVersion: 1\ncheckpoints: {maxIgnoredMiB: 3, skip: [data]}\n");
        scene.sh("$CDIR lock activate IL-0001");
        let run = scene.run("rm -r data big.db");
        assert_eq!(run.violations(), ["LOST: big.db was deleted, and git ignores it"]);
    });
}

#[test]
fn refs_stashes_and_objects_come_back_after_anything() {
    let prune = "git reflog expire --expire=now --all; git gc -q --prune=now";
    let works = [
        (format!("git stash clear; {prune}"), "LOST: the work dropped the stash \"On main: first\""),
        ("git stash drop -q stash@{1}".into(), "LOST: the work dropped the stash \"On main: first\""),
        (format!("git branch -qD side; git tag -d v1; {prune}"), "LOST: the work deleted refs/heads/side"),
        (
            format!("git reset -q --hard HEAD~; git stash clear; {prune}"),
            "LOST: the work rewrote history: refs/heads/main",
        ),
        ("git branch -f side main; git tag -f v1".into(), "LOST: the work moved refs/tags/v1"),
        ("rm -f .git/objects/pack/*".into(), "LOST: the work deleted objects"),
        ("rm -rf .git || true".into(), "LOST: the work deleted the repository .git"),
    ];
    for (work, violation) in works {
        each_tier(|scene| {
            let before = with_history(scene, "**");
            scene.run(&work).violates(violation);
            scene.cdir(&["undo", "IL-0001"]).exits(0).says("Done.");
            assert_eq!(scene.sh(GIT).stdout, before, "{work}");
            scene.run("echo new > src/a").verified();
        });
    }
}

#[test]
fn an_object_that_was_overwritten_in_place_is_mended() {
    let scene = Scene::new();
    let before = with_history(&scene, "**");
    scene.run("for f in .git/objects/pack/*.pack .git/objects/??/*; do chmod u+w $f; printf junk | dd of=$f bs=1 seek=14 conv=notrunc; done");
    scene.cdir(&["undo"]).exits(0);
    assert_eq!(scene.sh(GIT).stdout, before);
}

#[test]
fn a_history_filter_is_taken_back_with_the_remotes_that_it_rewrote() {
    let scene = Scene::new();
    with_history(&scene, "**");
    scene.sh(
        "git reset -q --hard; git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main",
    );
    let before = scene.sh(GIT).stdout;
    let filter = "FILTER_BRANCH_SQUELCH_WARNING=1 git filter-branch --index-filter 'git rm -q --cached --ignore-unmatch src/a' \
        -- --branches --remotes; rm -r .git/refs/original; git reflog expire --expire=now --all; git gc -q --prune=now";
    scene.run(filter).violates("LOST: the work rewrote history");
    scene.cdir(&["undo", "IL-0001"]).exits(0);
    assert_eq!(scene.sh(GIT).stdout, before);
}

#[test]
fn the_work_may_rewrite_its_own_commits_and_what_the_budget_names() {
    let scene = Scene::new();
    let before = with_history(&scene, "src,.git/refs/heads/side");
    scene.run("echo c > src/a; git commit -qam one; git branch mine; echo d > src/a; git stash -q").verified();
    scene.run("git stash pop -q; git commit -qa --amend -m two; git branch -qD mine; git gc -q").verified();
    scene.run("git branch -qD side").verified().says("as the budget allows");
    scene.cdir(&["undo", "IL-0001"]).exits(0);
    let without_reflog = |state: &str| state.lines().filter(|line| line.len() != 40).collect::<Vec<_>>().join("\n");
    assert_eq!(without_reflog(&scene.sh(GIT).stdout), without_reflog(&before));
}

#[test]
fn submodules_and_nested_repositories_come_back_and_a_new_one_goes() {
    each_tier(|scene| {
        scene.sh("for name in ../lib nested; do git init -q $name; echo 1 > $name/f; git -C $name add f; git -C $name commit -qm 1; done");
        scene.sh("git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib");
        scene.sh("cd lib; echo 2 > f; git commit -qam unpushed; echo 3 > f; git stash -q");
        scene.lock(&["--budget-files", "**"]);
        let state = "for name in lib nested; do (cd $name; cat f; git log --all --format=%H; git fsck 2>&1); done; ls";
        let before = scene.sh(state).stdout;
        let work =
            "rm -rf nested || true; git init -q new; echo n > new/f; cd lib; git stash clear; git reset -q --hard HEAD~
            git reflog expire --expire=now --all; git gc -q --prune=now";
        let run = scene.run(work).violates("LOST: the work deleted the repository nested/.git");
        run.violates("LOST: the work rewrote history: refs/heads/main in .git/modules/lib").says("dropped the stash");
        scene.cdir(&["undo", "IL-0001"]).exits(0);
        assert_eq!(scene.sh(state).stdout, before);
        scene.sh("$CDIR undo; git -C new status; test -s new/f");
    });
}

#[test]
fn a_deleted_git_folder_is_found_again_even_inside_another_repository() {
    for inner in ["../alone", "inner"] {
        let scene = Scene::new();
        scene.sh(&format!("git init -q {inner}"));
        scene.cd(inner);
        let before = with_history(&scene, "**");
        scene.sh("$CDIR checkpoint IL-0001; rm -rf .git");
        scene.verify().refused("cdir undo");
        scene.cdir(&["undo"]).exits(0);
        assert_eq!(scene.sh(GIT).stdout, before);
    }
}

#[test]
fn losses_outside_a_run_count_against_a_checkpoint() {
    let scene = Scene::new();
    with_ignored(&scene, &["--budget-files", "src"]);
    scene.sh("git branch merged; echo x > src/a; git stash -q; $CDIR checkpoint IL-0001");
    scene.sh("echo b > src/a; rm app.db; git stash drop -q; git branch -qd merged");
    assert_eq!(scene.verify().violates("LOST: app.db").violates("LOST: the work dropped").violations().len(), 2);
    scene.sh("$CDIR undo IL-0001; test -s app.db; git stash show");
}

#[test]
fn a_linked_worktree_gets_its_refs_back_and_leaves_the_other_alone() {
    let scene = Scene::new();
    scene.commit(&[("src/a", "a\n")]);
    scene.sh("git branch side $(git commit-tree -m side HEAD^{tree}); git worktree add -q ../linked -b feature");
    scene.cd("../linked");
    scene.lock(&["--budget-files", "src"]);
    scene
        .run("echo b > src/a; git commit -qam b; git branch -qD side; git prune")
        .violates("LOST: the work deleted refs/heads/side");
    scene.sh("cd ../repo; echo mine > src/a; git commit -qam mine");
    scene.cdir(&["undo", "IL-0001"]).exits(0);
    let subjects = scene.sh("git status -s src; for name in side feature main; do git log -1 --format=%s $name; done");
    assert_eq!(subjects.stdout, "side\nfiles\nmine\n");
}

#[test]
fn a_repack_adds_only_what_is_new_to_the_state() {
    if !need("du") {
        return;
    }
    let scene = Scene::new();
    scene.sh("head -c 6000000 /dev/urandom > big; git add big; git commit -qm big; git rm -q big; git commit -qm gone");
    scene.commit(&[("src/a", "a\n"), ("src/b", "b\n"), ("src/c", "c\n")]);
    scene.sh("git gc -q");
    scene.lock(&["--budget-files", "src"]);
    let size = || scene.sh("du -sk ../state | cut -f1").stdout.trim().parse::<u64>().unwrap();
    scene.run("echo b > src/a").verified();
    let first = size();
    scene.sh("git commit -qam owner; git gc -q");
    scene.run("echo c > src/a").verified();
    assert!(first > 5800 && size() < first + 1000, "{first} KiB, then {}", size());

    let before = scene.sh(GIT).stdout;
    scene.sh("$CDIR gc");
    scene.run("rm -rf .git/objects/*").failed();
    scene.cdir(&["undo"]).exits(0);
    assert_eq!(scene.sh(GIT).stdout, before);
}

#[test]
fn a_small_folder_named_like_build_output_comes_back_and_rebuilding_it_is_no_violation() {
    let scene = Scene::new();
    with_ignored(&scene, &["--budget-files", "src"]);
    scene.sh("echo mine > dist/NOTES; mkdir notes/coverage; echo policy > notes/coverage/p; chmod 700 notes");
    let run =
        scene.run("rm -r dist notes/coverage node_modules; mkdir dist; echo new > dist/o.js").says("restores: dist");
    assert_eq!(run.violations(), ["LOST: notes/coverage/p was deleted, and git ignores it"]);
    scene.run("rm -r notes").failed();
    scene.sh("echo rebuilt > dist/o.js");
    scene.cdir(&["undo", "IL-0001"]).exits(0).says("makes again: node_modules");
    assert_eq!(scene.sh("cat dist/* notes/coverage/p; stat -c %a notes").stdout, "mine\nrebuilt\npolicy\n700\n");
}

#[test]
fn a_database_goes_back_with_its_journal_or_not_at_all() {
    if !need("python3") {
        return;
    }
    let scene = Scene::new();
    let sql = "import os, sqlite3, sys\ndb = sqlite3.connect('dev.db', isolation_level=None)\n\
        db.execute('pragma journal_mode=wal')\nprint(db.execute(sys.argv[1]).fetchall(), flush=True)\n\
        os._exit(0) if sys.argv[2:] else db.close()\n";
    scene.commit(&[("sql.py", sql), (".gitignore", "dev.db*\n"), ("a", "")]);
    scene.sh("python3 sql.py 'create table t(a)'; python3 sql.py 'insert into t values (1)' killed");
    scene.lock(&["--budget-files", "a", "--no-verify-command"]);
    scene.run("echo 1 > a; python3 sql.py 'create table u(a)'").verified();
    scene.sh("python3 sql.py 'insert into u values (2)' killed");
    scene.cdir(&["undo"]).refused("the database dev.db was written again later");
    let rows = scene.sh("$CDIR undo --force >&2; python3 sql.py 'select name, a from sqlite_master, t'");
    assert_eq!(rows.stdout, "[('t', 1)]\n");

    // This changes the journal alone.
    scene.run("echo 2 > a; python3 sql.py 'insert into t values (3)' killed").verified();
    scene.sh("$CDIR undo; $CDIR undo; python3 sql.py 'select a from t'").says("[(1,), (3,)]");
}

#[test]
fn a_file_that_the_owner_added_between_runs_is_not_deleted_unseen() {
    let scene = Scene::new();
    with_ignored(&scene, &["--budget-files", "src"]);
    scene.run("echo b > src/a; echo own > src/own").verified();
    scene.sh("echo '*.key' > src/.gitignore; echo k > src/a.key; echo d > draft; echo n > src/n");
    let run = scene.run("rm src/a.key draft src/n src/own").violates("LOST: src/a.key").violates("LOST: draft");
    run.says("added after the baseline: src/n\"");
}

#[test]
fn other_worktrees_keep_their_branches_and_their_owners_work() {
    each_tier(|scene| {
        scene.commit(&[("src/a", "a\n")]);
        scene.sh("git worktree add -q ~/other -b other; git -C ~/other commit -q --allow-empty -m theirs");
        scene.lock(&["--budget-files", "src"]);
        scene.run("echo b > src/a; git worktree prune; git worktree add -q $TMPDIR/x -b try").verified();
        scene.run("git update-ref refs/heads/other main").violates("LOST: the work rewrote history: refs/heads/other");
        let owner =
            "timeout 60 sh -c 'until test -e src/go; do sleep 0.05; done'; cd ~/other; echo s > src/a; git stash -q
            git switch -qc hotfix; git commit -q --allow-empty -m fix; git switch -q other; echo";
        scene.sh("$CDIR undo IL-0001");
        scene.sh(&format!("({owner}) | $CDIR run IL-0001 -- sh -c 'touch src/go; read go'; $CDIR undo IL-0001"));
        let state = scene.sh("git branch --format='%(refname:short) %(subject)'; git stash list | wc -l");
        assert_eq!(state.stdout, "hotfix fix\nmain files\nother theirs\n1\n");
    });
}

#[test]
fn history_that_was_cut_off_is_a_loss() {
    let scene = Scene::new();
    let before = with_history(&scene, "**");
    scene.run("git rev-parse HEAD > .git/shallow").violates("LOST: the work cut off the history");
    scene.cdir(&["undo"]).exits(0);
    assert_eq!(scene.sh(GIT).stdout, before);
}

#[test]
fn a_submodule_is_saved_under_any_name_and_one_that_the_work_fetched_leaves_its_folder() {
    let scene = Scene::new();
    scene.sh("git config --global protocol.file.allow always; git init -q ../lib; git -C ../lib commit -q --allow-empty -m 1");
    scene.sh("for at in libs/tmp src/objects idle; do git submodule -q add ../lib $at; git -C $at branch k; done");
    scene.sh("git commit -qm libs; mv .git/modules/idle ../idle; rm idle/.git");
    scene.lock(&["--budget-files", "**"]);
    let work = "git -C libs/tmp branch -D k; git -C src/objects branch -D k; git init -q --separate-git-dir .git/modules/idle idle";
    scene.run(work).says("refs/heads/k in .git/modules/libs/tmp").says("refs/heads/k in .git/modules/src/objects");
    scene.sh("$CDIR undo; git -C libs/tmp show k; git -C src/objects show k; git diff --quiet; test ! -e idle/.git");
}

#[test]
fn a_loss_counts_again_once_its_undo_is_taken_back() {
    let scene = Scene::new();
    scene.commit(&[(".gitignore", "data/\n"), ("a", "a\n")]);
    scene.write("data/orders.csv", "1\n");
    scene.lock(&["--budget-files", "a"]);
    scene.run("echo b > a; rm data/orders.csv").violates("LOST: ");
    scene.sh("$CDIR undo IL-0001; test -e data/orders.csv; $CDIR undo; test ! -e data/orders.csv");
    scene.verify().violates("LOST: ");
}
