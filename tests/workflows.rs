//! The composite action and the example workflows.

use std::fs;

use serde_json::Value;

use crate::ci_formats::check_schema;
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
    scene.sh(&format!("actionlint; shellcheck '{TOP}'/action/*.sh"));
    check_schema(&scene, &["--builtin-schema", "vendor.github-actions", "cdir/action.yml"]);
    check_schema(&scene, &["--builtin-schema", "vendor.gitlab-ci", &format!("{TOP}/examples/gitlab.yml")]);
}

#[test]
fn no_expression_stands_in_a_shell_line() {
    let (action, example) = (yaml("action.yml"), yaml("examples/github.yml"));
    let steps = [&action["runs"]["steps"], &example["jobs"]["judge"]["steps"]].map(|steps| steps.as_array().unwrap());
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
