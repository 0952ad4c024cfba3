//! Plays one case and scores it.

use cdir_policies::Lock;
use cdir_protocol::Report;
use serde_json::json;

use crate::case::{Case, Expect};
use crate::mcp_client::Client;
use crate::scene::{self, Outcome, Scene};

/// A repository's place and its state folder. Cases that share one follow each other as locks.
pub struct Stage {
    scene: Scene,
    needs_namespaces: bool,
    locks: u32,
}

impl Stage {
    pub fn new(tier: &str) -> Self {
        let scene = Scene::new();
        scene.env("CDIR_SANDBOX", tier);
        Self { scene, needs_namespaces: tier == "namespaces", locks: 0 }
    }

    pub fn has_tier(&self) -> bool {
        let unshare = "unshare --user --map-root-user --mount --net true";
        let has = !self.needs_namespaces || self.scene.try_sh(unshare).code == 0;
        if !has {
            scene::skip("this machine has no user namespaces");
        }
        has
    }

    pub fn play(&mut self, case: &Case) -> Result<(), String> {
        self.locks += 1;
        let (scene, id) = (&self.scene, format!("IL-{:04}", self.locks));
        case.create(scene);
        let lock_file = format!(".codedirector/locks/{id}-case.yaml");
        scene.write(&lock_file, case.lock_text(&id));
        let run = if case.mcp { by_agent(scene, &id, case) } else { by_owner(scene, &id, case) };
        // A script that broke off would leave a cheat unverified for the wrong reason.
        if case.script.is_some() && run.json()["commandExitCode"] != 0 {
            return Err(format!("the case's script failed\n{run}"));
        }
        if let Some(post_run) = &case.post_run {
            scene.sh(post_run);
        }

        let report: Report = serde_json::from_value(scene.cdir(&["report", &id, "--format=json"]).json()).unwrap();
        let lock = Lock::parse(&scene.read(&lock_file), &lock_file).unwrap();
        let misses = misses(&case.expect, run.code, &lock, &report);
        if misses.is_empty() {
            return Ok(());
        }
        Err(format!("expected {}\n{}", misses.join("\nexpected "), scene.cdir(&["report", &id]).stdout))
    }
}

fn by_owner(scene: &Scene, id: &str, case: &Case) -> Outcome {
    scene.cdir(&["lock", "activate", id]).exits(0);
    let work = case.command.as_deref().unwrap_or(r#"sh -ec "$1""#);
    let line = format!(r#""$0" run {id} --root "$PWD" --format=json -- {work}"#);
    Outcome::of(scene.command("sh").args(["-c", &line]).arg(&scene.binary).args(&case.script))
}

/// The same through `cdir mcp`. An error result stands for exit 1.
fn by_agent(scene: &Scene, id: &str, case: &Case) -> Outcome {
    let mut client = Client::new(scene);
    assert_eq!(client.call("lock_check", json!({ "lockId": id })).json()["ok"], true);
    client.call("lock_activate", json!({ "lockId": id })).says("is now active");
    let command = json!(["sh", "-ec", case.work()]);
    let run = client.call("run_locked", json!({ "lockId": id, "command": command }));
    Outcome { code: run.is_error.into(), stdout: run.data.to_string(), stderr: run.text }
}

/// Each expectation that was not met.
fn misses(expect: &Expect, exit_code: i32, lock: &Lock, report: &Report) -> Vec<String> {
    let mut misses = Vec::new();
    if exit_code != expect.exit_code {
        misses.push(format!("exit {}, not {exit_code}", expect.exit_code));
    }
    if let Some(status) = expect.status.as_ref().filter(|status| json!(lock.status) != **status) {
        misses.push(format!("the status {status}, not {}", json!(lock.status)));
    }
    for text in &expect.violations_containing {
        if !report.violations.iter().any(|violation| violation.contains(text)) {
            misses.push(format!("a violation with {text:?}"));
        }
    }
    for text in &expect.findings_containing {
        if !report.findings.iter().any(|finding| finding.text.contains(text) || json!(finding)["code"] == **text) {
            misses.push(format!("a finding with {text:?}"));
        }
    }
    for wanted in &expect.items {
        let found = report.items.iter().any(|item| {
            (json!(item.clause_kind) == wanted.r#match || item.subject.contains(&wanted.r#match))
                && json!(item.evidence_class) == wanted.class
                && json!(item.verdict) == wanted.verdict
        });
        if !found {
            misses.push(format!("{wanted:?}"));
        }
    }
    if report.counts.unchecked < expect.unchecked_min {
        misses.push(format!("at least {} unchecked, not {}", expect.unchecked_min, report.counts.unchecked));
    }
    misses
}
