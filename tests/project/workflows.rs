//! The composite action, the example workflows and the hook for pre-commit.

use std::{env, fs};

use serde_json::{Value, json};

use crate::registry::Registry;
use crate::render::ci_formats::check_schema;
use crate::scene::{Outcome, Scene, need};

const TOP: &str = env!("CARGO_MANIFEST_DIR");

fn source(path: &str) -> String {
    fs::read_to_string(format!("{TOP}/{path}")).unwrap()
}

fn yaml(path: &str) -> Value {
    cdir_policies::yaml::parse(&source(path), path).unwrap()
}

#[test]
fn the_action_and_the_examples_pass_their_linters() {
    if !need("actionlint") || !need("shellcheck") {
        return;
    }
    let scene = Scene::new();
    // As a local action, its inputs and outputs are checked against the example.
    scene.write("cdir/action.yml", source("action.yml"));
    scene.write(".github/workflows/local.yml", source("examples/github.yml").replace("OWNER/cdir@COMMIT", "./cdir"));
    scene.write(".github/workflows/cdir.yml", source("examples/github.yml"));
    scene.write(".github/workflows/queue.yml", source("examples/queue.yml"));
    scene.write(".github/workflows/release.yml", source(".github/workflows/release.yml"));
    scene.sh(&format!("actionlint; shellcheck '{TOP}'/action/*.sh"));
    check_schema(&scene, &["--builtin-schema", "vendor.github-actions", "cdir/action.yml"]);
    check_schema(&scene, &["--builtin-schema", "vendor.gitlab-ci", &format!("{TOP}/examples/gitlab.yml")]);
}

#[test]
fn no_expression_stands_in_a_shell_line() {
    let (action, gate, queue) = (yaml("action.yml"), yaml("examples/github.yml"), yaml("examples/queue.yml"));
    let jobs = [&action["runs"], &gate["jobs"]["judge"], &queue["jobs"]["work"]];
    let steps = jobs.map(|job| job["steps"].as_array().unwrap());
    let lines: Vec<&str> = steps.into_iter().flatten().filter_map(|step| step["run"].as_str()).collect();
    assert!(!lines.is_empty() && lines.iter().all(|line| !line.contains("${{")), "{lines:?}");
}

/// Runs one step of action.yml as the runner would, with `values` for its expressions.
fn step(scene: &Scene, index: usize, values: &[(&str, &str)]) -> Outcome {
    let action = yaml("action.yml");
    let step = &action["runs"]["steps"][index];
    let mut command = scene.command("bash");
    for (name, expression) in step["env"].as_object().unwrap() {
        let value = values.iter().find(|(key, _)| expression.as_str().unwrap().ends_with(&format!(".{key} }}}}")));
        command.env(name, value.map_or("", |(_, value)| value));
    }
    Outcome::of(command.args(["-ec", step["run"].as_str().unwrap()]))
}

fn runner() -> Scene {
    let scene = Scene::new();
    scene.env("GITHUB_ACTIONS", "true");
    scene.env("GITHUB_ACTION_PATH", TOP);
    scene.env("GITHUB_WORKSPACE", &scene.repo);
    scene.env("GITHUB_OUTPUT", scene.dir.join("output"));
    scene.env("RUNNER_TEMP", &scene.dir);
    scene
}

fn output(scene: &Scene, name: &str) -> String {
    scene.read("../output").lines().rev().find_map(|line| line.strip_prefix(&format!("{name}="))).unwrap().into()
}

#[test]
fn the_action_takes_no_cdir_from_the_checkout() {
    let scene = runner();
    let binary = scene.binary.to_str().unwrap();
    step(&scene, 0, &[("binary", binary)]).exits(0);
    assert_eq!(output(&scene, "binary"), binary);
    scene.sh(&format!("touch cdir; chmod +x cdir; cp -r '{TOP}/action' ."));
    step(&scene, 0, &[("binary", scene.path("cdir").to_str().unwrap())]).exits(1).says("would judge itself");
    scene.env("GITHUB_ACTION_PATH", &scene.repo);
    step(&scene, 0, &[]).exits(1).says("would judge itself");
}

const RELEASE: &str = "../registry/owner/cdir/releases/download/v7.8.9";

/// A runner that holds the action as GitHub delivers it, a release of that commit, and a cargo that builds nothing.
fn runner_with_release() -> Scene {
    let scene = runner();
    scene.write("../source/Cargo.toml", source("Cargo.toml").replace(env!("CARGO_PKG_VERSION"), "7.8.9"));
    scene.write("../bin/cargo", "#!/bin/sh\ninstall -D /bin/sh \"$RUNNER_TEMP/cdir-build/release/cdir\"\n");
    scene.write("../cdir", "#!/bin/sh\necho 7.8.9\n");
    scene.env("RELEASE", scene.path(RELEASE));
    scene.sh(&format!(
        r#"cd ../source; cp -r '{TOP}/action' .; git init -q; git add -A; git commit -qm action
        mkdir -p ../action "$RELEASE"; git archive HEAD | tar -x -C ../action; git rev-parse HEAD >"$RELEASE/COMMIT"
        cd ..; chmod +x bin/cargo; name=cdir-7.8.9-linux-$(uname -m); install -D cdir $name/bin/cdir
        tar -czf "$RELEASE/$name.tar.gz" $name; cd "$RELEASE"; sha256sum COMMIT *.tar.gz >SHA256SUMS"#
    ));
    scene.env("PATH", format!("{}/bin:{}", scene.dir.display(), env::var("PATH").unwrap()));
    scene.env("GITHUB_ACTION_PATH", scene.dir.join("action"));
    scene.env("GITHUB_SERVER_URL", Registry::start(&scene).url);
    scene
}

fn find_binary(scene: &Scene) -> Outcome {
    step(scene, 0, &[("action_repository", "owner/cdir")])
}

#[test]
fn the_action_takes_the_binary_that_was_released_from_its_commit() {
    if !need("curl") {
        return;
    }
    let scene = runner_with_release();
    find_binary(&scene).exits(0);
    assert_eq!(scene.read(output(&scene, "binary")), scene.read("../cdir"));
    assert!(!scene.path("../cdir-build").exists());
}

#[test]
fn the_action_builds_when_no_binary_was_released_from_its_commit() {
    if !need("curl") {
        return;
    }
    for (change, reason) in [
        ("rm ./*", "there is no release v7.8.9"),
        ("tr 0-9a-f 1-9a-f0 <COMMIT >new; mv new COMMIT; sha256sum COMMIT *.gz >SHA256SUMS", "of another commit"),
        ("rm *.gz; sha256sum COMMIT >SHA256SUMS", "no binary for this machine"),
        (r#"cd "$RUNNER_TEMP"; cp source/action/commit action/action"#, "does not know its own commit"),
    ] {
        let scene = runner_with_release();
        scene.sh(&format!("cd {RELEASE}; {change}"));
        find_binary(&scene).exits(0).says(reason);
        assert!(output(&scene, "binary").ends_with("cdir-build/release/cdir"));
    }
}

#[test]
fn a_damaged_release_stops_the_action() {
    if !need("curl") {
        return;
    }
    let other_version = "name=$(basename *.gz .tar.gz); tar -xf *.gz; sed -i s/9/0/ $name/bin/cdir
        tar -czf $name.tar.gz $name; sha256sum COMMIT *.gz >SHA256SUMS";
    let refused = |scene: &Scene, error: &str| {
        find_binary(scene).exits(1).says(error);
        assert!(!scene.path("../output").exists() && !scene.path("../cdir-build").exists());
    };
    for (change, error) in [
        ("truncate -s +1 *.gz", ".tar.gz does not match its hash"),
        ("sha256sum COMMIT >SHA256SUMS", ".tar.gz does not match its hash"),
        ("echo other >COMMIT", "COMMIT does not match its hash"),
        ("rm SHA256SUMS", "has no SHA256SUMS"),
        ("rm *.gz", "which SHA256SUMS lists"),
        (other_version, "does not hold a cdir 7.8.9"),
    ] {
        let scene = runner_with_release();
        scene.sh(&format!("cd {RELEASE}; {change}"));
        refused(&scene, error);
    }
    // A server that fails does not show that there is no release.
    for curl in ["printf 503", "exit 7"] {
        let scene = runner_with_release();
        scene.write("../bin/curl", format!("#!/bin/sh\n{curl}\n"));
        scene.sh("chmod +x ../bin/curl");
        refused(&scene, "cannot download");
    }
}

#[test]
fn the_hook_for_pre_commit_refuses_a_commit_that_breaks_the_lock() {
    if !need("pre-commit") {
        return;
    }
    let scene = Scene::new();
    scene.write("../hooks/.pre-commit-hooks.yaml", source(".pre-commit-hooks.yaml"));
    let commit = scene.sh("cd ../hooks; git init -q; git add -A; git commit -qm hooks; git rev-parse HEAD").stdout;
    let config =
        json!({ "repos": [{ "repo": scene.dir.join("hooks"), "rev": commit.trim(), "hooks": [{ "id": "cdir" }] }] });
    scene.commit(&[(".pre-commit-config.yaml", &config.to_string()), ("a.txt", "a\n"), ("other.txt", "o\n")]);
    scene.lock(&["--budget-files", "a.txt"]);
    scene.env("PATH", format!("{}:{}", scene.binary.parent().unwrap().display(), env::var("PATH").unwrap()));
    scene.sh("pre-commit install; echo b >a.txt; rm other.txt; git commit -m inside a.txt").says("Passed");
    scene.try_sh("git commit -am outside").exits(1).says("OUT-OF-BUDGET: other.txt");
}

#[test]
fn the_action_judges_a_branch_and_keeps_its_inputs_as_text() {
    let scene = runner();
    let rules = "schemaVersion: 1\nchecks:\n  unit: grep -q good a.txt\nareas:\n  - {paths: [a.txt], need: [unit]}\n";
    scene.commit(&[(".codedirector/checks.yaml", rules), ("a.txt", "good\n")]);
    let base = "$(touch${IFS}made)";
    scene.sh(&format!("git branch '{base}'; git checkout -qb work"));
    scene.commit(&[("a.txt", "very good\n")]);
    scene.write("../claims.json", r#"[{"name": "unit", "command": "grep -q good a.txt", "result": "green"}]"#);
    let inputs = [
        ("binary", scene.binary.to_str().unwrap()),
        ("base-ref", base),
        ("allow-tests", "--help\r\n\na b; touch made"),
        ("claims", "../claims.json"),
        ("format", "junit"),
    ];
    step(&scene, 2, &inputs[..4]).exits(0).says("VERIFIED").says("claimed green, and it passes");
    scene.commit(&[("a.txt", "bad\n")]);
    step(&scene, 2, &inputs).exits(1).says("::error title=cdir CLAIMED_PASS_FAILS::");
    assert!(scene.read(output(&scene, "report")).contains("<failure"));
    assert!(!scene.path("made").exists());
}

#[test]
fn only_another_maintainers_unedited_review_accepts_a_change() {
    if !need("jq") || !need("curl") {
        return;
    }
    let review = |digit: &str, login: &str, can_push: bool, state: &str, edited: Option<&str>| {
        let body = format!("Intended.\r\n/cdir accept {}\r\nnot {}", digit.repeat(40), "9".repeat(40));
        json!({ "body": body, "state": state, "lastEditedAt": edited, "authorCanPushToRepository": can_push, "author": { "login": login } })
    };
    let nodes = [
        review("1", "maintainer", true, "APPROVED", None),
        review("2", "author", true, "COMMENTED", None),
        review("3", "stranger", false, "APPROVED", None),
        review("4", "maintainer", true, "COMMENTED", Some("2026-01-01T00:00:00Z")),
        review("5", "maintainer", true, "DISMISSED", None),
    ];
    let request = json!({ "author": { "login": "author" }, "reviews": { "nodes": nodes } });
    let scene = runner();
    let forge = Registry::start(&scene);
    scene.write("../registry/graphql", json!({ "data": { "repository": { "pullRequest": request } } }).to_string());
    scene.env("GITHUB_REPOSITORY", "owner/name");
    scene.env("GITHUB_GRAPHQL_URL", format!("{}/graphql", forge.url));
    let inputs = [("github-token", "decoy"), ("number", "7")];
    step(&scene, 1, &inputs).exits(0);
    assert_eq!(output(&scene, "tokens"), "1".repeat(40));
    scene.sh(r#"rm ../output; echo '{"errors": []}' >../registry/graphql"#);
    step(&scene, 1, &inputs).says("nothing counts as accepted");
    assert!(!scene.path("../output").exists());
}

#[test]
fn the_gitlab_job_takes_its_base_from_the_target_project_and_not_from_the_fork() {
    let scene = Scene::new();
    scene.sh("git clone -q --bare . ../target.git");
    let base = scene.sh("git rev-parse HEAD").stdout;
    scene.commit(&[("planted", "")]);
    scene.sh("git clone -q --bare . ../fork.git; git remote add origin ../fork.git");
    scene.env("CI_MERGE_REQUEST_PROJECT_URL", scene.dir.join("target"));
    scene.env("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main");
    scene.sh(yaml("examples/gitlab.yml")["cdir"]["before_script"][1].as_str().unwrap());
    assert_eq!(scene.sh("git rev-parse refs/cdir/base").stdout, base);
}
