//! `lock_activate`: what the person is shown, and the approval of exactly that.

use anstream::adapter::strip_str;
use anyhow::{Result, ensure};
use cdir_policies::{Checks, LockFile, Policy, Project, Status};
use cdir_protocol::{Approver, Contract, NeedsPerson, Request, Standing};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::outcome::Outcome;
use super::worker::Job;
use crate::oracle::{self, Oracle};
use crate::tree::locks;
use crate::{render, state};

/// A question is never cut short. One that is longer than this is left to the command line.
const LONGEST_QUESTION: usize = 16_000;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub message: String,
    contract: Contract,
}

#[derive(Serialize, Deserialize)]
pub enum Consent {
    NobodyToAsk,
    ToBeAsked,
    Given(Prompt),
}

pub fn activate(job: &Job) -> Result<Outcome> {
    let project = &job.project;
    let file = job.lock()?;
    let id = file.lock.id;
    let by_hand = format!("Ask the owner to read it and run `cdir lock activate {id}`");
    let (checked, contract) = locks::examine(project, &file);
    let Some(contract) = locks::approvable(&file, &checked, contract)? else {
        let errors = checked.errors.join("\n✗ ");
        let outcome = Outcome::refusal(format!("{id} is not valid, so it was not approved:\n✗ {errors}"));
        return Ok(outcome.then("mend the errors with lock_amend, then call lock_activate again"));
    };
    let overlaps = overlaps(job)?;
    let by = if let Consent::NobodyToAsk = job.consent {
        ensure!(overlaps.is_empty(), "approving {id} needs a person: {}. {by_hand}", overlaps.join("; "));
        Approver::Client
    } else {
        let prompt = Prompt { message: question(project, &file, &contract, overlaps)?, contract: contract.clone() };
        ensure!(prompt.message.len() <= LONGEST_QUESTION, "{id} is too long to be shown in a question. {by_hand}");
        let Consent::Given(given) = &job.consent else {
            return Ok(Outcome { question: Some(prompt), ..Outcome::default() });
        };
        ensure!(*given == prompt, "{id} changed while the person was asked, so it was not approved; call again");
        Approver::Person
    };
    locks::approve(&mut Oracle::start(project)?, &file, contract, by)?;

    let loss = locks::lost_baseline(project, id)?;
    let next = match loss {
        Some(_) => "stop, and show the owner that warning".into(),
        None => format!("make the change with run_locked {id}"),
    };
    let warnings = [checked.warnings, locks::other_locks(project, id), Vec::from_iter(loss)].concat();
    let lines: String = warnings.iter().map(|warning| format!("\n⚠ {}", render::text(warning))).collect();
    let data = json!({ "lockId": id, "status": Status::Active, "approvedBy": by, "warnings": warnings });
    Ok(Outcome::page(&format!("{id} is now active{lines}"), data).then(&next))
}

fn question(project: &Project, file: &LockFile, contract: &Contract, overlaps: Vec<String>) -> Result<String> {
    let lock = &file.lock;
    let id = lock.id;
    let NeedsPerson { reasons, files } =
        Oracle::start(project)?.ask(&Request::NeedsPerson { id, files: contract.clone() })?;
    let section = |title: &str, lines: Vec<String>| {
        let body: String = lines.iter().map(|line| format!("  {}\n", render::text(line))).collect();
        if body.is_empty() { body } else { format!("{title}:\n{body}") }
    };
    let mut details = Vec::from_iter(lock.verify_timeout_ms.map(|limit| format!("verifyTimeoutMs: {limit}")));
    details.extend(lock.verify_covers.as_ref().map(|covers| format!("verifyCovers: {}", covers.join(", "))));
    let detailed = lock.keep.iter().filter(|keep| keep.fixtures.is_some() || keep.tolerance.is_some());
    details.extend(detailed.map(|keep| format!("keep: {}", json!(keep))));
    let rules = [(Policy::FILE, &contract.policy), (Checks::FILE, &contract.checks)].map(|(name, text)| {
        let at_stake = files.iter().any(|file| file == name);
        let text = text.as_deref().filter(|text| !text.trim().is_empty()).unwrap_or("(nothing)");
        section(&format!("{name} now says"), if at_stake { render::lines(text) } else { Vec::new() })
    });
    let parts = [
        format!("An agent asks you to approve {id} in {}\n", render::text(&project.root.to_string_lossy())),
        section("Only a person can approve it, because", [reasons, overlaps].concat()),
        section("Its sandbox also allows", locks::granted_by(project, contract)?),
        locks::page(project, file)?,
        section("Further terms", details),
        rules.concat(),
    ];
    Ok(strip_str(&parts.concat()).to_string())
}

/// Why the projects around this one make its approval a person's. An oracle knows the state of one project only, so
/// by naming a subfolder as `root` an agent would leave a failed baseline and the policy behind.
fn overlaps(Job { project, is_own_project, .. }: &Job) -> Result<Vec<String>> {
    let is_new = !is_own_project && oracle::standings(project)?.is_empty();
    let mut others = state::known(&project.state_home)?;
    others.retain(|other| {
        let are_worktrees = other.common_dir == project.common_dir && other.tree != project.tree;
        let is_nested = other.tree.starts_with(&project.tree) || project.tree.starts_with(&other.tree);
        other.root != project.root && is_nested && !are_worktrees && other.root.is_dir()
    });
    let above = project.root.ancestors().skip(1).take_while(|folder| folder.starts_with(&project.tree));
    let mut governed = above.filter(|folder| folder.join(Project::FOLDER).is_dir()).last().map(ToOwned::to_owned);
    let mut reasons = Vec::new();
    for other in &others {
        for Standing { id, status, .. } in oracle::standings(other)? {
            governed.get_or_insert_with(|| other.root.clone());
            if matches!(status, Status::Failed | Status::Incomplete) {
                let root = other.root.display();
                reasons.push(format!("it shares files with the project at {root}, whose {id} is not verified"));
            }
        }
    }
    if is_new && let Some(root) = governed {
        reasons.push(format!("`root` starts a new project on the files of {}", root.display()));
    }
    reasons.sort();
    Ok(reasons)
}
