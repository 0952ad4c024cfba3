//! `cdir lock new` and `cdir lock check`.

use std::collections::BTreeSet;
use std::thread;

use cdir_policies::{KeepKind, Lock};

use crate::scene::{Outcome, Scene};

fn drafted(scene: &Scene, flags: &[&str]) -> Lock {
    Lock::parse(&scene.read(scene.draft(flags)), "draft").unwrap()
}

#[test]
fn a_draft_holds_the_owners_words_and_flags() {
    let scene = Scene::new();
    let file = ".codedirector/locks/IL-0001-fix-the-rounding-don-touch.yaml";
    let script = r#""$CDIR" lock new "Fix the rounding, don't touch export" --goal cents --budget-files "a.rs, b.rs" \
        --deny export.rs --keep "custom:quick, and small" --verify-command "cargo test" --max-lines 50"#;
    scene.sh(script).says(&format!("drafted IL-0001 → {file}\n"));
    let lock = Lock::parse(&scene.read(file), file).unwrap();
    assert_eq!((&*lock.utterance, &*lock.goal), ("Fix the rounding, don't touch export", "cents"));
    assert_eq!((lock.budget.files, lock.deny), (vec!["a.rs".into(), "b.rs".into()], vec!["export.rs".into()]));
    assert_eq!((lock.budget.max_files, lock.budget.max_lines, lock.verify_timeout_ms), (2, 50, Some(900_000)));
    assert_eq!((lock.keep[0].text.as_deref(), &*lock.created_by), (Some("quick, and small"), "Tester"));
    assert!(!scene.state.exists());
}

#[test]
fn a_folder_or_pattern_makes_room_for_many_files() {
    let scene = Scene::new();
    scene.commit(&[("src/a.rs", ""), ("Makefile", "")]);
    let max_files = |flags: &[&str]| drafted(&scene, flags).budget.max_files;
    assert_eq!(max_files(&["--budget-files", "src,Makefile,docs/*.md"]), 51);
    assert_eq!(max_files(&["--budget-files", "src", "--max-files", "3"]), 3);
}

#[test]
fn a_draft_without_a_budget_says_so() {
    Scene::new().cdir(&["lock", "new", "anything"]).exits(0).says("budget.files is empty, so no file may change");
}

#[test]
fn the_apple_profile_follows_the_project() {
    let scene = Scene::new();
    assert_eq!(drafted(&scene, &["--profile", "apple"]).verify_command, None);
    scene.commit(&[("Package.swift", ""), ("project.yml", "")]);
    let lock = drafted(&scene, &["--profile", "apple", "--deny", "Keys"]);
    assert_eq!((lock.verify_command.as_deref(), lock.keep[0].kind), (Some("swift test"), KeepKind::NoNewDependency));
    assert_eq!(lock.deny[10..], ["*.xcodeproj/**", "*.xcworkspace/**", "Keys"]);
    let lock = drafted(&scene, &["--profile", "apple", "--verify-command", "xcodebuild test"]);
    assert_eq!(lock.verify_timeout_ms, Some(3_600_000));
}

#[test]
fn ids_are_unique_across_worktrees_and_never_reused() {
    let scene = Scene::new();
    std::fs::remove_file(scene.draft(&[])).unwrap();
    scene.sh("git worktree add -q ../other");
    scene.cd("../other");
    assert_eq!(drafted(&scene, &[]).id.0, 2);
    scene.write(".codedirector/locks/IL-9999-fetched.yaml", "");
    scene.cd(&scene.repo);
    assert_eq!(drafted(&scene, &[]).id.to_string(), "IL-10000");
}

#[test]
fn drafts_made_at_once_get_different_ids() {
    let scene = Scene::new();
    let commands = [(); 6].map(|()| scene.command(&scene.binary));
    let threads = commands.map(|mut command| thread::spawn(move || Outcome::of(command.args(["lock", "new", "x"]))));
    let firsts = threads.map(|thread| thread.join().unwrap().exits(0).stdout.lines().next().unwrap().to_owned());
    assert_eq!(BTreeSet::from(firsts).len(), 6);
}

#[test]
fn check_refuses_what_cannot_work() {
    let scene = Scene::new();
    for (flags, error) in [
        (&["--budget-files", "../x"][..], "leaves the project's root"),
        (&["--deny", "/etc"], "it is absolute"),
        (&["--budget-files", "a,b", "--max-files", "1"], "budget.maxFiles is 1"),
        (&["--budget-files", "A.swift", "--verify-command", "npm test"], "add Swift to verifyCovers"),
        (&["--keep", "tests-pass:Tests/**/*.swift"], "only JavaScript, TypeScript"),
    ] {
        scene.draft(flags);
        scene.cdir(&["lock", "check", &scene.id()]).exits(1).says("  ✗ ").says(error).says(": INVALID (1 error(s))");
    }
}

#[test]
fn check_warns_of_what_is_doubtful() {
    let scene = Scene::new();
    scene.commit(&[("src/export.rs", "")]);
    scene.draft(&["--budget-files", "new.rs", "--deny", "src/exprot.rs,!keep", "--verify-command", "make check"]);
    let checked = scene.cdir(&["lock", "check", "IL-0001"]).exits(0).says("IL-0001: valid\n");
    checked
        .says("  ! budget.files: \"new.rs\" does not exist")
        .says("did you mean \"src/export.rs\"?")
        .says("stand for themselves")
        .says("runs Rust");
}

#[test]
fn check_warns_of_a_pattern_pasted_into_the_policy_with_curly_quotes() {
    let scene = Scene::new();
    scene.draft(&[]);
    scene.write(".codedirector/policy.yaml", "schemaVersion: 1\ndeny:\n  - “**/*.pem”\n");
    scene.cdir(&["lock", "check", "IL-0001"]).says("! policy.yaml: deny: in \"“**/*.pem”\"");
}

#[test]
fn a_lock_with_another_id_than_its_name_or_a_shared_id_is_refused() {
    let scene = Scene::new();
    let text = scene.read(scene.draft(&[]));
    scene.write(".codedirector/locks/IL-0002-copy.yaml", &text);
    scene.cdir(&["lock", "check", "IL-0002"]).refused("its id is IL-0001");
    scene.write(".codedirector/locks/IL-0001-merged.yaml", &text);
    scene.cdir(&["lock", "check", "IL-0001"]).refused("share the id IL-0001");
}

#[test]
fn a_draft_is_not_written_through_a_symlink() {
    let scene = Scene::new();
    scene.sh("mkdir ../decoy .codedirector && ln -s ../../decoy .codedirector/locks");
    scene.cdir(&["lock", "new", "x"]).refused("locks is a symlink");
    scene.sh("rmdir ../decoy");
}

#[test]
fn an_utterance_cannot_command_the_terminal() {
    let scene = Scene::new();
    scene.cdir(&["lock", "new", "a\u{1b}[2J\u{202e}b\nIL-0002  verified"]).exits(0);
    assert_eq!(scene.cdir(&["lock", "ls"]).stdout, "IL-0001  draft      a\\u{1b}[2J\\u{202e}b\\nIL-0002  verified\n");
    scene.cdir(&["lock", "show", "IL-0001"]).says("a\\u{1b}[2J\\u{202e}b");
}
