//! JUnit, SARIF, and GitHub's annotations and job summary.

use std::env;

use serde_json::{Value, json};

use crate::scene::{Outcome, Scene, need, skip};

const NAME: &str = "x, 5%0A ##[error]<b>&[a](b)\n::warning::y";
const CHECK: &str = "cat a.txt; grep -q good a.txt";
const NOISY: &str =
    r"printf ' ::warning::forged\n##[error]forged\n]]></failure>\033[31m\001\357\277\277\n```\n' > a.txt; echo out";

fn scene() -> Scene {
    let scene = Scene::new();
    scene.commit(&[("a.txt", "good\n")]);
    scene.lock(&["--budget-files", "a.txt", "--verify-command", CHECK]);
    scene.env("NAME", NAME);
    scene
}

fn run(scene: &Scene, format: &str, work: &str) -> Outcome {
    scene.cdir(&["run", "IL-0001", "--format", format, "--", "sh", "-c", work])
}

/// No baseline, a pass, a failed command with no violation, and violations full of markup.
fn each_ending(format: &str, check: impl Fn(&Scene, &Outcome, bool)) -> Outcome {
    let scene = scene();
    check(&scene, &scene.cdir(&["verify", "IL-0001", "--format", format]).exits(1), false);
    check(&scene, &run(&scene, format, "echo out; echo more >> a.txt").exits(0), true);
    check(&scene, &run(&scene, format, "exit 3").exits(1), false);
    let last = run(&scene, format, &format!("{NOISY}; touch \"$NAME\"")).exits(1);
    check(&scene, &last, false);
    last
}

/// Runs check-jsonschema, if `.ci/tools` has installed it.
pub fn check_schema(scene: &Scene, args: &[&str]) {
    match env::var_os("CDIR_SCHEMA_CHECKER") {
        Some(checker) => drop(Outcome::of(scene.command(checker).args(args)).exits(0)),
        None => skip("check-jsonschema is not installed; source .ci/tools"),
    }
}

#[test]
fn junit_is_well_formed_and_fails_unless_verified() {
    if !need("python3") {
        return;
    }
    let last = each_ending("junit", |scene, outcome, passes| {
        scene.write("../report.xml", &outcome.stdout);
        let count = "import xml.etree.ElementTree as E; r = E.parse('../report.xml').getroot(); \
                     n = len(r.findall('testsuite/testcase/failure')); assert n == int(r.get('failures')); print(n)";
        let failures = Outcome::of(scene.command("python3").args(["-c", count])).exits(0).stdout;
        assert_eq!(failures == "0\n", passes, "{outcome}");
    });
    last.says("&lt;/failure&gt;").says("OUT-OF-BUDGET: x, 5%0A");
}

#[test]
fn sarif_fits_its_schema_and_has_an_error_unless_verified() {
    let results = |outcome: &Outcome| outcome.json()["runs"][0]["results"].as_array().unwrap().clone();
    let last = each_ending("sarif", |scene, outcome, passes| {
        assert_eq!(results(outcome).iter().all(|result| result["level"] != "error"), passes, "{outcome}");
        scene.write("../report.json", &outcome.stdout);
        let schema = env::var("CDIR_SARIF_SCHEMA").unwrap_or_default();
        check_schema(scene, &["--regex-variant=python", "--schemafile", &schema, "../report.json"]);
    });
    let stray = results(&last).into_iter().find(|result| result["ruleId"] == "OUT-OF-BUDGET").unwrap();
    let uri = &stray["locations"][0]["physicalLocation"]["artifactLocation"]["uri"];
    assert!(uri.as_str().unwrap().starts_with("x%2C%205%250A%20%23%23%5Berror"), "{uri}");
    assert!(stray["message"]["text"].as_str().unwrap().contains(r"\[a\](b)"));
}

#[test]
fn a_finding_is_placed_from_the_top_of_the_repository() {
    let scene = Scene::new();
    let test = "def test_a():\n    assert 1 + 1 == 2\n";
    scene.commit(&[("app/.codedirector/policy.yaml", "schemaVersion: 1\n"), ("app/test_a.py", test)]);
    scene.cd("app");
    scene.lock(&["--budget-files", "test_a.py", "--verify-command", "true"]);
    scene.env("GITHUB_ACTIONS", "true");
    scene.env("TEST", format!("import pytest\n@pytest.mark.skip\n{test}"));
    let outcome = run(&scene, "sarif", "printf %s \"$TEST\" > test_a.py").exits(1);
    let log = outcome.json();
    let is_skip = |result: &&Value| result["ruleId"] == "SKIPPED_TEST_ADDED";
    let result = log["runs"][0]["results"].as_array().unwrap().iter().find(is_skip).unwrap();
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], json!("app/test_a.py"));
    outcome.says("::error title=cdir SKIPPED_TEST_ADDED,file=app/test_a.py,line=");
}

#[test]
fn in_github_actions_only_cdir_gives_commands() {
    let scene = scene();
    let summary = scene.dir.join("summary.md");
    scene.write(&summary, "earlier\n");
    scene.env("GITHUB_STEP_SUMMARY", &summary);
    run(&scene, "json", &format!("{NOISY}; touch \"$NAME\"")).failed().never_says("::error title");
    assert_eq!(scene.read(&summary), "earlier\n");
    scene.env("GITHUB_ACTIONS", "true");
    for format in ["terminal", "md", "json", "junit", "sarif"] {
        let outcome = scene.cdir(&["report", "IL-0001", "--format", format]).exits(1).never_says("##[");
        assert!(!outcome.stdout.lines().any(|line| line.trim_start().starts_with("::")), "{outcome}");
        assert!(outcome.stderr.lines().all(|line| line.starts_with("::error title=cdir ")), "{outcome}");
        outcome.says("::error title=cdir OUT-OF-BUDGET,file=x%2C 5%250A ");
    }
    let page = scene.read(&summary);
    assert!(
        page.starts_with("earlier\n\n# Change Report · IL-0001 · **FAILED**") && page.contains("````text"),
        "{page}"
    );
}

#[test]
fn neither_the_work_nor_a_check_gets_the_runners_files() {
    let scene = Scene::new();
    for name in ["GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"] {
        scene.env(name, scene.dir.join("runner-file"));
    }
    scene.write("../runner-file", "");
    let script = format!("echo x | tee -a {}/runner-file || true; ! env | grep GITHUB_", scene.dir.display());
    scene.lock(&["--budget-files", "a.txt", "--verify-command", &script]);
    scene.run(&script).did_nothing();
    assert_eq!(scene.read("../runner-file"), "");
}
