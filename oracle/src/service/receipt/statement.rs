//! The in-toto Statement of a verdict. docs/ci.md defines it: fields may be added, and never changed.

use anyhow::{Context, Result};
use cdir_policies::{Project, RepoPath};
use cdir_protocol::{Refusal, Report, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::listing::{Line, Listing, gitlinks};
use super::scrub::{Scrubber, without_secrets};
use crate::records::{Baseline, Case, ReceiptFacts};
use crate::store::{Hash, Snapshot, Store};

pub const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
pub const PREDICATE_TYPE: &str = "urn:cdir:receipt:v1";

/// How a verifier is to list the tree.
#[derive(Serialize, Deserialize)]
pub struct TreeRules {
    pub autocrlf: bool,
    pub receipt: Option<OwnPlace>,
}

/// Where in the tree the receipt was written, and what was judged there.
#[derive(Serialize, Deserialize)]
pub struct OwnPlace {
    pub path: String,
    pub replaces: Option<Line>,
}

/// `files` is the stored snapshot that was judged, and `index` is git's.
pub fn facts(
    index: &Snapshot,
    case: &Case,
    baseline: Option<&Baseline>,
    files: Hash,
    report: &Report,
) -> Result<ReceiptFacts> {
    anyhow::ensure!(report.verdict != Verdict::Passing, "a check of the work so far gets no receipt");
    let contract = &case.approval.contract;
    let named = |text: &Option<String>| text.as_ref().map(|text| json!({ "sha256": Hash::of(text) }));
    let results = report.items.iter().map(|item| {
        json!({
            "source": item.source,
            "subject": without_secrets(&item.subject),
            "result": item.verdict,
            "outcome": item.outcome,
            "evidence": item.evidence_class,
            "steps": item.steps,
        })
    });
    let waivers = report.waivers.iter().map(|waiver| {
            json!({ "kind": waiver.kind, "entry": without_secrets(&waiver.entry), "effects": waiver.effects.len() })
        });
    let network = report.sandbox.network.as_ref();
    let ci = case.approval.ci.as_ref().map(|terms| {
        json!({
            "baseTip": terms.branch.base_tip,
            "mergeBase": terms.branch.merge_base,
            "head": terms.branch.head,
            "lockSource": terms.branch.lock_source,
            "allowedTests": terms.ask.may_change.len() + terms.ask.may_fail.len(),
            "allowedConfigChange": terms.ask.allow_config_change,
        })
    });
    let predicate = json!({
        "ci": ci,
        "verdict": report.verdict,
        "judgedAt": report.generated_at,
        "cdirVersion": env!("CARGO_PKG_VERSION"),
        "lock": { "id": case.id, "seal": case.lock.seal(), "approvedBy": report.approved_by },
        "policy": named(&contract.policy),
        "checks": named(&contract.checks),
        "baseline": baseline.map(|it| json!({ "commit": it.refs.head, "capturedAt": it.captured_at })),
        "work": report.command.as_ref().map(|it| json!({ "command": it, "exitCode": report.command_exit_code })),
        "verifyCommand": case.lock.verify_command.as_deref().map(without_secrets),
        "results": Vec::from_iter(results),
        "violations": report.violations.len(),
        "waived": report.waived.len(),
        "waivers": Vec::from_iter(waivers),
        "sandbox": { "tier": report.sandbox.tier, "network": network.map_or("none", |network| &network.mode) },
    });

    let grants = report.sandbox.grants.iter().filter_map(|grant| grant.split_once("allow-host"));
    let mut hosts: Vec<String> = grants.map(|(_, host)| host.trim_matches([' ', '=']).into()).collect();
    if let Some(network) = network {
        let refused = network.refused.iter().map(|refused| &refused.host);
        hosts.extend(network.reached.iter().chain(&network.failed).chain(refused).cloned());
    }
    let baseline_files = baseline.map(|baseline| baseline.files);
    Ok(ReceiptFacts { files, baseline_files, gitlinks: gitlinks(index), hosts, predicate })
}

pub(super) fn statement(
    facts: ReceiptFacts,
    store: &Store,
    project: &Project,
    autocrlf: bool,
    place: Option<RepoPath>,
    machine: String,
) -> Result<Value> {
    let ReceiptFacts { files, baseline_files, gitlinks, mut hosts, mut predicate } = facts;
    let list = |files| Listing::of_disk(store, &project.tree, &Snapshot::load(store, files)?, &gitlinks, autocrlf);
    let judged = list(files)?;

    hosts.push(machine);
    let folders = [project.tree.clone(), project.state_home.clone(), std::env::home_dir().unwrap_or_default()];
    let scrubber = Scrubber::new(folders.iter().map(|it| it.display().to_string()).collect(), &hosts)?;
    scrub(predicate.pointer_mut("/verifyCommand"), &|text| scrubber.text(text));
    scrub(predicate.pointer_mut("/work/command"), &|word| scrubber.word(word));
    for result in predicate["results"].as_array_mut().context(Refusal::damaged("a verdict is cut short"))? {
        scrub(result.get_mut("subject"), &|text| scrubber.text(text));
        for step in result["steps"].as_array_mut().into_iter().flatten() {
            scrub(step.get_mut("name"), &|text| scrubber.text(text));
        }
    }

    for waiver in predicate.get_mut("waivers").and_then(Value::as_array_mut).into_iter().flatten() {
        scrub(waiver.get_mut("entry"), &|text| scrubber.text(text));
    }

    if let Some(files) = baseline_files {
        predicate["baseline"]["tree"] = json!({ "sha256": list(files)?.digest() });
    }
    let receipt = place.map(|path| OwnPlace { replaces: judged.0.get(&path).cloned(), path: path.to_string() });
    predicate["tree"] = json!(TreeRules { autocrlf, receipt });
    Ok(json!({
        "_type": STATEMENT_TYPE,
        "subject": [{ "name": "tree", "digest": { "sha256": judged.digest() } }],
        "predicateType": PREDICATE_TYPE,
        "predicate": predicate,
    }))
}

fn scrub(value: Option<&mut Value>, clean: &dyn Fn(&str) -> String) {
    match value {
        Some(Value::String(text)) => *text = clean(text),
        Some(Value::Array(words)) => words.iter_mut().for_each(|word| scrub(Some(word), clean)),
        _ => {}
    }
}
