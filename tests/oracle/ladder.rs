//! The rungs that run commands: type checkers, `tests-pass`, `output-unchanged`, `not-slower` and checks.yaml.

use crate::scene::{Scene, each_tier, need};

fn promising(scene: &Scene, files: &[(&str, &str)], promise: &str) {
    scene.commit(files);
    scene.lock(&["--budget-files", "**", "--keep", promise]);
}

#[test]
fn only_new_type_errors_count() {
    if !need("tsc") {
        return;
    }
    let scene = Scene::new();
    let config = r#"{"compilerOptions": {"types": [], "lib": ["es5"], "skipLibCheck": true}}"#;
    scene.commit(&[
        ("tsconfig.json", config),
        ("old.ts", "export const old: number = 'x';\n"),
        ("a.ts", "export const a = 1;\n"),
    ]);
    scene.lock(&["--budget-files", "**"]);
    assert_eq!(
        scene.run("echo > moved.ts; cat old.ts >> moved.ts; rm old.ts").verified().item("typecheck")["evidenceClass"],
        "measured"
    );
    let broken = scene.run("echo 'export const b: string = 2;' >> a.ts; rm tsconfig.json");
    broken.violates("VERIFY typecheck: tsc --noEmit: 1 new error(s): a.ts: TS2322");
}

#[test]
fn a_missing_compiler_is_no_type_error() {
    let scene = Scene::new();
    scene.commit(&[("tsconfig.json", "{}"), (".gitignore", "node_modules\n")]);
    scene.sh("mkdir -p node_modules/.bin; printf '#!/bin/sh\\nexit 127\\n' > node_modules/.bin/tsc; chmod +x node_modules/.bin/tsc");
    scene.lock(&["--budget-files", "**"]);
    assert_eq!(scene.run("touch a.ts").verified().item("typecheck")["verdict"], "unchecked");
}

#[test]
fn cargo_check_runs_where_the_verify_command_does_not_compile() {
    if !need("cargo") {
        return;
    }
    let scene = Scene::new();
    scene.commit(&[
        ("Cargo.toml", "[package]\nname = \"a\"\nedition = \"2021\"\n"),
        ("src/lib.rs", "pub fn a() -> u8 { 1 }\n"),
    ]);
    scene.lock(&["--budget-files", "**", "--no-verify-command"]);
    assert_eq!(scene.run("sed -i s/1/2/ src/lib.rs").verified().item("typecheck · cargo")["evidenceClass"], "proven");
    scene
        .run("sed -i s/2/true/ src/lib.rs")
        .violates("VERIFY typecheck: cargo check: 1 new error(s): src/lib.rs: [E0308]");
}

#[test]
fn mypy_runs_where_the_project_configures_it() {
    if !need("mypy") {
        return;
    }
    let scene = Scene::new();
    scene.commit(&[("mypy.ini", "[mypy]\n"), ("a.py", "old: int = 'x'\n")]);
    scene.lock(&["--budget-files", "**"]);
    scene
        .run("sed -i '1i new: str = 1' a.py")
        .violates("VERIFY typecheck: mypy: 1 new error(s): a.py: Incompatible types");
}

#[test]
fn tests_pass_picks_the_runner_and_replays_the_baselines_tests() {
    let node = "const test = require('node:test'), assert = require('assert');\ntest('doubles', () => assert.equal(require('../m.js')(2), 4));\n";
    let cargo = ("Cargo.toml", "[package]\nname = \"m\"\nedition = \"2021\"\n[lib]\npath = \"m.rs\"\n");
    let projects: [(_, _, &[_]); 3] = [
        ("node", "test/*.js", &[("m.js", "module.exports = (n) => n * 2;\n"), ("test/a.js", node)]),
        (
            "pytest",
            "tests",
            &[
                ("m.py", "def f(n): return n * 2\n"),
                ("tests/test_a.py", "from m import f\ndef test_doubles(): assert f(2) == 4\n"),
            ],
        ),
        (
            "cargo",
            "tests/a.rs",
            &[
                cargo,
                ("m.rs", "pub fn f(n: u8) -> u8 { n * 2 }\n"),
                ("tests/a.rs", "#[test] fn doubles() { assert_eq!(m::f(2), 4); }\n"),
            ],
        ),
    ];
    for (_, glob, files) in projects.into_iter().filter(|(tool, ..)| need(tool)) {
        let scene = Scene::new();
        promising(&scene, files, &format!("tests-pass:{glob}"));
        assert_eq!(scene.run("echo >> $(ls m.*)").verified().item("tests-pass")["evidenceClass"], "measured");
        scene.run("sed -i 's/n . 2/n * 3/' m.*").violates("KEEP tests-pass: tests failing (exit").says("doubles");
        scene.run("sed -i 's/ 4/ 6/' test*/*a.*").violates("TESTS REPLAY_FAILED");
        scene.run("rm -r test*").violates(&format!("KEEP tests-pass: glob matched no test files: {glob}"));
    }
}

#[test]
fn changed_output_is_shown() {
    each_tier(|scene| {
        promising(scene, &[("show.sh", "echo one; pwd\n")], "output-unchanged:sh show.sh");
        scene.run("echo '# note' >> show.sh").verified();
        scene.run("echo 'echo oops >&2' >> show.sh").violates("KEEP output-unchanged: stderr changed");
        let changed = scene.run("sed -i s/one/two/ show.sh").violates("KEEP output-unchanged: output changed");
        assert!(changed.item("output-unchanged")["outputTail"].as_str().unwrap().contains("-one\n+two"));
    });
}

#[test]
fn unstable_output_is_not_blamed_on_the_work() {
    let scene = Scene::new();
    promising(&scene, &[], "output-unchanged:date +%N");
    scene.run("touch a").incomplete().says("the output is unstable");
}

#[test]
fn a_difference_at_the_start_of_a_very_long_output_is_seen() {
    let scene = Scene::new();
    promising(&scene, &[("first", "a\n")], "output-unchanged:cat first; head -c 34000000 /dev/zero");
    scene.run("echo b > first").violates("KEEP output-unchanged: output changed");
}

#[test]
fn a_command_that_got_far_slower_breaks_the_promise() {
    let scene = Scene::new();
    promising(&scene, &[("job.sh", "true\n")], "not-slower:sh job.sh");
    scene.run("echo 'sleep 0.6' > job.sh").violates("KEEP not-slower: slower: ").says("interleaved samples");
    scene.run("echo 'exit 3' > job.sh").violates("KEEP not-slower: the command exited 3");
    let lock = scene.draft(&["--budget-files", "**", "--keep", "not-slower:sh job.sh"]);
    let with = |tolerance| {
        scene.read(&lock).replacen("- kind: not-slower", &format!("- tolerance: {tolerance}\n    kind: not-slower"), 1)
    };
    let (unclear, generous) = (with("10"), with("100000%"));
    scene.write(&lock, unclear);
    scene.cdir(&["lock", "check", "IL-0002"]).refused("write a percentage");
    scene.write(&lock, generous);
    scene.sh("echo true > job.sh; $CDIR lock activate IL-0002");
    scene.run("echo 'sleep 0.01' > job.sh").verified().says("100000% allowed");
}

fn with_checks(scene: &Scene, checks: &str, command: &str) {
    let files = [
        ("value", "good\n"),
        (".gitignore", "gen/\n"),
        (".codedirector/checks.yaml", &format!("schemaVersion: 1\n{checks}")),
    ];
    scene.commit(&files);
    scene.lock(&["--budget-files", "**", "--verify-command", command]);
}

#[test]
fn refresh_builds_what_the_checks_read_so_that_nothing_stale_passes() {
    each_tier(|scene| {
        scene.write("gen/value", "good\n");
        with_checks(
            scene,
            "refresh: ['mkdir -p gen && cp value gen', 'test ! -e litter || touch stray']",
            "grep -q good gen/value",
        );
        scene.run("touch other").verified();
        scene.run("echo bad > value").violates("VERIFY verify-command");
        scene
            .run("echo good > value; touch litter")
            .violates("VERIFY refresh: refresh changed files that git does not ignore: stray");
        let failed = scene.run("rm value").violates("VERIFY refresh: refresh failed (exit 1)");
        assert_eq!(failed.item("refresh · test")["verdict"], "unchecked");
    });
}

const RULES: &str =
    "checks: {first: test -e value, unit: grep -q good value}\nareas: [{paths: ['*.txt'], need: [unit]}]";

#[test]
fn a_required_check_must_really_run() {
    let judged = |command, script| {
        let scene = Scene::new();
        with_checks(&scene, RULES, command);
        scene.run(script)
    };
    let missing = "CHECKS: verifyCommand does not run \"unit\" (grep -q good value), which a.txt needs (+1 more)";
    judged("true", "touch other").verified();
    judged("echo grep -q good value", "touch a.txt b.txt").violates(missing);
    judged("true", "touch a.txt b.txt; echo 'schemaVersion: 1' > .codedirector/checks.yaml").violates(missing);
    judged("grep -q good value || true", "touch a.txt").verified();
    judged("grep -q good value || true", "touch a.txt; echo bad > value")
        .violates("CHECKS: \"unit\", run by itself, failed");
}

#[test]
fn a_step_that_ends_the_shell_does_not_stand_for_a_required_check() {
    if !need("npm") {
        return;
    }
    let scene = Scene::new();
    scene.write("package.json", r#"{"scripts": {"test": "grep -q good value"}}"#);
    with_checks(&scene, "checks: {unit: npm test}\nareas: [{paths: [value], need: [unit]}]", "eval exit && npm test");
    scene.run("echo bad > value").violates("CHECKS: \"unit\", run by itself, failed");
    scene.run("echo very good > value").verified();
}

#[test]
fn a_required_check_keeps_the_variables_that_the_command_sets() {
    let rules = "checks: {unit: printenv MODE}\nareas: [{paths: [value], need: [unit]}]";
    for command in ["MODE=1 printenv MODE", "export MODE=1 && cd .codedirector && cd .. && printenv MODE && cd /"] {
        let scene = Scene::new();
        with_checks(&scene, rules, command);
        scene.run("echo more >> value").verified().never_says("check · unit");
    }
}

#[test]
fn a_command_that_only_looks_like_a_required_check_does_not_stand_for_it() {
    for command in ["cd web && grep -q good value", "grep -q good values"] {
        let scene = Scene::new();
        scene.commit(&[("web/value", "good\n"), ("values", "good\n")]);
        with_checks(&scene, RULES, command);
        scene.run("touch a.txt").verified().never_says("ran by itself");
        scene.run("echo bad > value").violates("CHECKS: \"unit\", run by itself, failed").says("in the project's root");
    }
}

#[test]
fn a_required_check_may_have_several_lines_and_a_comment() {
    let scene = Scene::new();
    let rules = "schemaVersion: 1
checks:
  first: test -e value
  unit: |
    test -s value # not empty
    grep -q good value
areas: [{paths: [value], need: [first, unit]}]
";
    scene.commit(&[("value", "good\n"), (".codedirector/checks.yaml", rules)]);
    scene.lock(&["--budget-files", "value"]);
    scene.run("echo very good > value").verified();
    scene.run("echo bad > value").violates("VERIFY verify-command");
}

#[test]
fn a_chain_of_named_checks_names_the_step_that_failed() {
    let scene = Scene::new();
    with_checks(&scene, RULES, "test -e value && grep -q good value");
    let failed =
        scene.run("echo bad > value").violates("VERIFY verify-command: verifyCommand failed (exit 1) at step \"unit\"");
    let steps = failed.item("verifyCommand · 2 checks: first, unit")["steps"].take();
    assert_eq!([&steps[0]["outcome"], &steps[1]["outcome"]], ["passed", "failed"]);
}
