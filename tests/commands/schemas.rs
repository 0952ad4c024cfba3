//! The JSON Schemas in schemas/.

use std::{env, fs};

use crate::scene::{Outcome, Scene, skip};

const TOP: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_committed_schemas_are_current() {
    let scene = Scene::new();
    for kind in ["lock", "policy", "checks", "report"] {
        let file = format!("schemas/{kind}.schema.json");
        let committed = fs::read_to_string(format!("{TOP}/{file}")).unwrap();
        assert!(scene.cdir(&["schema", kind]).exits(0).stdout == committed, "run `cdir schema {kind} > {file}`");
    }
}

#[test]
fn real_files_validate_and_a_misspelt_key_does_not() {
    let Some(checker) = env::var_os("CDIR_SCHEMA_CHECKER") else {
        return skip("check-jsonschema is not installed; source .ci/tools");
    };
    let scene = Scene::new();
    scene.commit(&[("a.txt", "a\n"), ("b.txt", "b\n")]);
    let lock = scene.read(scene.lock(&["--budget-files", "a.txt", "--verify-command", "true"]));
    let verified = scene.run("echo x >> a.txt").verified().stdout;
    let failed = scene.run("echo x >> b.txt").failed().stdout;
    scene.cdir(&["init"]).exits(0);
    let first = |kind| scene.read(format!(".codedirector/{kind}.yaml"));
    let full_lock = fs::read_to_string(format!("{TOP}/policies/src/lock/example.yaml")).unwrap();
    let policy = "schemaVersion: 1\ndeny:\ntests:\n  integrity: on\n  severity: {TEST_DELETED: warn}\n\
                  sandbox: {timeout: 30m, allowPorts: [5432]}\n";
    let checks = "schemaVersion: 1\nchecks:\n  a: make\n  b: {run: make b, match: b}\nturns: {run: flock x, waitMs: 5}\n\
                  areas: [{paths: [src], need: [a]}]\n";
    for (kind, real, key, typo) in [
        ("lock", [full_lock, lock], "verifyCommand", "verifyComand"),
        ("policy", [policy.into(), first("policy")], "TEST_DELETED", "TEST_DELETD"),
        ("checks", [checks.into(), first("checks")], "match", "mach"),
        ("report", [verified, failed], "evidenceClass", "evidenceClas"),
    ] {
        let schema = format!("{TOP}/schemas/{kind}.schema.json");
        let check = |files: &[&str]| Outcome::of(scene.command(&checker).args(["--schemafile", &schema]).args(files));
        scene.write("one.yaml", &real[0]);
        scene.write("two.yaml", &real[1]);
        scene.write("typo.yaml", real[0].replace(key, typo));
        check(&["one.yaml", "two.yaml"]).exits(0);
        check(&["typo.yaml"]).exits(1).says("Schema validation errors");
    }
}
