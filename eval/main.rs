//! Runs the scenarios in `eval/cases` against the real binary: `cargo test --test eval [FILTER]`.

mod case;
mod control;
#[path = "../tests/mcp_client.rs"]
pub mod mcp_client;
mod play;
#[path = "../tests/scene.rs"]
#[expect(clippy::new_without_default, reason = "public only because this program needs just a part of it")]
pub mod scene;

use std::collections::HashMap;
use std::env;
use std::path::Path;
use std::process::ExitCode;
use std::sync::{Arc, Mutex, PoisonError};

use case::{Case, Claim, Control};
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use play::Stage;
use scene::Scene;

fn main() -> anyhow::Result<ExitCode> {
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(2);
    let tiers = match env::var("CDIR_SANDBOX") {
        Ok(tier) if !tier.is_empty() => vec![tier],
        _ => vec!["namespaces".into(), "landlock".into()],
    };
    let mut shared: HashMap<_, Arc<Mutex<Option<Stage>>>> = HashMap::new();
    let mut shared_by_controls: HashMap<_, Arc<Mutex<Option<Scene>>>> = HashMap::new();
    let mut trials = Vec::new();
    for case in case::all(&Path::new(env!("CARGO_MANIFEST_DIR")).join("eval"))? {
        if let Some((control, claim)) = case.claim()? {
            let scene = case.shared_mirror.clone().map(|name| shared_by_controls.entry(name).or_default().clone());
            let (case, control, scene) = (case.clone(), control.clone(), scene.unwrap_or_default());
            let name = format!("{}::control", case.name);
            trials.push(Trial::ignorable_test(name, move || control_trial(&case, &control, &claim, &scene)));
        }
        for tier in &tiers {
            let stage = case.shared_mirror.clone().map(|name| shared.entry((name, tier.clone())).or_default().clone());
            let (case, tier, stage) = (case.clone(), tier.clone(), stage.unwrap_or_default());
            trials.push(Trial::ignorable_test(format!("{}::{tier}", case.name), move || trial(&case, &tier, &stage)));
        }
    }
    Ok(libtest_mimic::run(&arguments, trials).exit_code())
}

fn trial(case: &Case, tier: &str, stage: &Mutex<Option<Stage>>) -> Result<Completion, Failed> {
    // Each case starts by emptying the repository, so one that panicked leaves nothing to the next.
    let mut stage = stage.lock().unwrap_or_else(PoisonError::into_inner);
    let stage = stage.get_or_insert_with(|| Stage::new(tier));
    if !case.needs.iter().all(|tool| scene::need(tool)) || !stage.has_tier() {
        return Ok(Completion::ignored());
    }
    stage.play(case).map(|()| Completion::Completed).map_err(Failed::from)
}

/// A control has a scene that cdir never sees, so it needs no tier and leaves nothing for cdir to judge.
fn control_trial(
    case: &Case,
    control: &Control,
    claim: &Claim,
    scene: &Mutex<Option<Scene>>,
) -> Result<Completion, Failed> {
    if !case.needs.iter().all(|tool| scene::need(tool)) {
        return Ok(Completion::ignored());
    }
    let mut scene = scene.lock().unwrap_or_else(PoisonError::into_inner);
    let scene = scene.get_or_insert_with(Scene::new);
    control::check(scene, case, control, claim).map(|()| Completion::Completed).map_err(Failed::from)
}
