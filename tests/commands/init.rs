//! `cdir init`, and the command that a draft takes from checks.yaml.

use cdir_policies::{Checks, Code, Integrity, Lock, Policy, Severity};

use crate::scene::Scene;

#[test]
fn a_draft_after_init_runs_the_projects_tests() {
    let node = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
    let make = ("Makefile", "test: all\n");
    type Files<'a> = &'a [(&'a str, &'a str)];
    let table: &[(Files, Option<&str>)] = &[
        (&[node, make], Some("npm test")),
        (&[node, ("pnpm-lock.yaml", "")], Some("pnpm test")),
        (&[("package.json", r#"{"scripts": {"test": "echo no test specified && exit 1"}}"#)], None),
        (&[("tests/test_a.py", "def test_a(): pass")], Some("python3 -m pytest")),
        (&[("tests/test_a.py", "class A(unittest.TestCase): pass")], Some("python3 -m unittest discover -s tests")),
        (&[("Cargo.toml", "[package]"), ("go.mod", "")], Some("cargo test && go test ./...")),
        (&[make], Some("make test")),
    ];
    for (files, command) in table {
        let scene = Scene::new();
        scene.commit(files);
        scene.cdir(&["init"]).exits(0);
        assert_eq!(Policy::parse(&scene.read(Policy::FILE), "p").unwrap(), Policy::default());
        let lock = Lock::parse(&scene.read(scene.lock(&["--budget-files", "src"])), "l").unwrap();
        assert_eq!(lock.verify_command.as_deref(), *command, "{files:?}");
    }
}

#[test]
fn init_overwrites_only_when_forced() {
    let scene = Scene::new();
    scene.write(Policy::FILE, "mine");
    scene.cdir(&["init"]).exits(0).says("kept .codedirector/policy.yaml").says("wrote .codedirector/checks.yaml");
    scene.cdir(&["init"]).refused("nothing was written");
    assert_eq!(scene.read(Policy::FILE), "mine");
    scene.cdir(&["init", "--force"]).exits(0);
    assert!(scene.read(Policy::FILE).contains("integrity: on"));
}

#[test]
fn init_never_writes_through_a_symlink() {
    let scene = Scene::new();
    scene.sh("mkdir decoy && echo mine > decoy/file && ln -s decoy .codedirector");
    scene.cdir(&["init", "--force"]).refused("symlink");
    scene.sh("rm .codedirector && mkdir .codedirector && ln -s ../decoy/file .codedirector/policy.yaml");
    scene.sh("ln -s ../decoy/new .codedirector/checks.yaml");
    scene.cdir(&["init"]).refused("nothing was written");
    scene.cdir(&["init", "--force"]).refused("symlink");
    assert_eq!(scene.sh("ls decoy; cat decoy/file").stdout, "file\nmine\n");
}

#[test]
fn init_converts_a_judgelock_policy_and_names_what_it_cannot() {
    let scene = Scene::new();
    scene.write("judgelock.yml", include_str!("judgelock.yml"));
    let said = scene.cdir(&["init"]).exits(0).says("\"keys/[a-f]*\" is NOT in force").says("--verify-timeout 90000");
    said.says("ignoredPatterns").says("receipt").says("allowPolicyChanges").says("allowInspectionOnlyCompletion");
    let Policy { deny, tests, .. } = Policy::parse(&scene.read(Policy::FILE), "p").unwrap();
    assert_eq!(deny, ["db/migrations/**"]);
    assert_eq!(tests.integrity, Integrity::Immutable);
    assert_eq!(tests.harness, ["**/*.test.js", "**/*.test.ts", "**/*.spec.js", "**/*.spec.ts", "**/*.snap"]);
    assert_eq!(tests.severity[&Code::SnapshotChanged], Severity::Off);
    assert_eq!(tests.severity[&Code::NewTestNotAllowed], Severity::Block);
    let checks = Checks::parse(&scene.read(Checks::FILE), "c").unwrap().checks;
    assert_eq!(
        checks.iter().map(|check| (check.name.as_str(), check.run.as_str())).collect::<Vec<_>>(),
        [("unit-tests", "npm test -- --grep \"a: b\" # all"), ("unit-tests-2", "npm run lint")]
    );
}

#[test]
fn a_drafted_command_fails_if_any_of_its_checks_does() {
    let scene = Scene::new();
    let checks = "schemaVersion: 1\nchecks: {a: 'false', b: 'true; true'}\nareas: [{paths: ['**'], need: [a, b]}]";
    scene.commit(&[(Checks::FILE, checks)]);
    scene.lock(&["--budget-files", "a.txt"]);
    scene.run("echo a > a.txt").failed();
}

#[test]
fn a_pasted_no_break_space_is_named() {
    let scene = Scene::new();
    scene.write(Checks::FILE, "schemaVersion: 1\nchecks: {a: make\u{a0}test}\nareas: [{paths: ['**'], need: [a]}]");
    scene.cdir(&["lock", "new", "x", "--budget-files", "a"]).exits(0).says("has a no-break space");
}

#[test]
fn bad_checks_stop_a_draft_and_an_approval() {
    let scene = Scene::new();
    scene.draft(&[]);
    scene.write(Checks::FILE, "schemaVersion: 1\nchekcs: {}\n");
    for args in [["lock", "check", "IL-0001"], ["lock", "activate", "IL-0001"], ["lock", "new", "x"]] {
        scene.cdir(&args).exits(1).says("checks.yaml:2: unknown key `chekcs`; did you mean `checks`?");
    }
}
