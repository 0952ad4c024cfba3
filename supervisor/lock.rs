//! `cdir lock`: drafting, checking and approving locks.

mod allow;
mod holdout;
pub mod life;
pub mod running;
mod view;

use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use cdir_policies::lock::{Checked, Draft, short_diff};
use cdir_policies::{Checks, Lock, LockFile, Policy, Project, Status, yaml};
use cdir_protocol::{Approver, Basis, Contract, Proposal, Reply, Request, Standing};

use crate::cli::{LockCommand, NewArgs};
use crate::oracle::{Oracle, unexpected};
use crate::render::{self, print};

pub fn main(project: &Project, command: LockCommand) -> Result<ExitCode> {
    match command {
        LockCommand::New(args) => new(project, *args)?,
        LockCommand::Ls => ls(project)?,
        LockCommand::Show(arg) => print(&page(project, &LockFile::find(project, arg.id)?)?)?,
        LockCommand::Check(arg) => return check(project, &LockFile::find(project, arg.id)?),
        LockCommand::Activate(arg) => activate(project, &LockFile::find(project, arg.id)?)?,
        LockCommand::Allow(args) => allow::main(project, args)?,
        LockCommand::Abandon(args) => life::abandon(project, &args)?,
        LockCommand::Rebase(args) => life::rebase(project, &args)?,
        LockCommand::Holdout(args) => holdout::main(project, &args)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn new(project: &Project, args: NewArgs) -> Result<()> {
    let utterance = args.words.join(" ");
    let basis = args
        .from_diff
        .map(Basis::Diff)
        .or_else(|| args.budget_files.is_empty().then(|| Basis::Words(utterance.clone())));
    let proposal = basis.map(|basis| propose(project, basis)).transpose()?.unwrap_or_default();
    let draft = Draft {
        utterance,
        goal: args.goal,
        keep: args.keep.concat(),
        deny: args.deny,
        budget_files: args.budget_files,
        max_files: args.max_files,
        max_lines: args.max_lines,
        max_attempts: args.max_attempts,
        verify_command: args.verify_command,
        verify_timeout_ms: args.verify_timeout,
        profile: args.profile,
        ..Draft::default()
    };
    let file = write_draft(project, draft, proposal.clone(), |_| ())?;
    let id = file.lock.id;
    print(&format!("drafted {id} → {}\n", file.name()))?;
    proposal.notes.iter().try_for_each(|note| print(&format!("  · {}\n", render::text(note))))?;
    if args.activate {
        return activate(project, &file);
    }
    print(&view::terms(&file.lock, &[]))?;
    print(&view::objections(&examine(project, &file).0))?;
    life::warn_of_other_locks(project, id);
    print(&format!("Read or edit the file, then approve it: cdir lock activate {id}\n"))
}

pub fn propose(project: &Project, basis: Basis) -> Result<Proposal> {
    match Oracle::start(project)?.ask(&Request::Propose(basis))? {
        Reply::Proposal(proposal) => Ok(proposal),
        _ => Err(unexpected()),
    }
}

/// Writes a new lock from what was `given` and what was proposed. `finish` sets what a draft has no field for.
pub fn write_draft(
    project: &Project,
    given: Draft,
    proposal: Proposal,
    finish: impl FnOnce(&mut Lock),
) -> Result<LockFile> {
    let checks = match given.verify_command {
        Some(_) => None,
        None => yaml::read(&project.root.join(Checks::FILE), Checks::FILE)?,
    };
    let draft = Draft {
        detect_command: !proposal.budget_files.is_empty(),
        notes: proposal.notes,
        lines: proposal.lines,
        checks: checks.map(|text| Checks::parse(&text, Checks::FILE)).transpose()?,
        deny: [given.deny, proposal.deny].concat(),
        budget_files: [given.budget_files, proposal.budget_files].concat(),
        ..given
    };
    // The state outlives a clone that is deleted and made again. A new lock must not inherit an old one's baseline.
    let approved = standings(project)?.into_iter().map(|standing| standing.id);
    let known = approved.chain(holdout::all(project)?.into_iter().map(|(id, _)| id));
    let id = LockFile::reserve_id(project, known.max())?;
    let mut lock = draft.into_lock(project, id, format!("{:.3}", jiff::Timestamp::now()));
    finish(&mut lock);
    let file = LockFile::create(project, lock)?;
    note_draft(project, &file).map(|()| file)
}

/// Tells the oracle that a run which is under way did not write this draft.
pub fn note_draft(project: &Project, file: &LockFile) -> Result<()> {
    let drafted = Request::Drafted { id: file.lock.id, text: file.text.clone() };
    oracle_if_any(project)?.map_or(Ok(()), |mut oracle| oracle.tell(&drafted))
}

fn ls(project: &Project) -> Result<()> {
    let (files, standings) = (LockFile::all(project)?, standings(project)?);
    let mut rows = Vec::new();
    for (id, file) in &files {
        let row = match file {
            Ok(file) => view::row(&file.lock, &Approval::of(project, file, &standings)),
            Err(error) => view::broken_row(*id, "invalid", &error.to_string()),
        };
        rows.push((*id, row));
    }
    for standing in standings.iter().filter(|standing| !files.contains_key(&standing.id)) {
        rows.push((standing.id, view::broken_row(standing.id, "missing", "approved here, but its file is gone")));
    }
    if rows.is_empty() {
        return print("No locks yet. Draft one: cdir lock new \"what you want done\" --budget-files PATH\n");
    }
    rows.sort();
    print(&rows.into_iter().map(|(_, row)| row).collect::<String>())
}

pub fn page(project: &Project, file: &LockFile) -> Result<String> {
    let held_out = holdout::of(project, file.lock.id)?;
    Ok(view::page(file, &Approval::of(project, file, &standings(project)?), &held_out))
}

fn check(project: &Project, file: &LockFile) -> Result<ExitCode> {
    print_validity(file.lock.id, &examine(project, file).0)
}

fn print_validity(id: cdir_policies::LockId, checked: &Checked) -> Result<ExitCode> {
    print(&view::objections(checked))?;
    match checked.errors.len() {
        0 => print(&format!("{id}: valid\n")).map(|()| ExitCode::SUCCESS),
        errors => print(&format!("{id}: INVALID ({errors} error(s))\n")).map(|()| ExitCode::FAILURE),
    }
}

fn activate(project: &Project, file: &LockFile) -> Result<()> {
    let id = file.lock.id;
    let (checked, contract) = examine(project, file);
    let Some(contract) = approvable(file, &checked, contract)? else {
        print(&view::objections(&checked))?;
        bail!("{id} is not valid, so it was not approved; fix the errors above and try again");
    };
    let granted = crate::grants::asked_by(project, &contract)?;
    let mut oracle = Oracle::start(project)?;
    let earlier = oracle.standings()?.into_iter().find(|standing| standing.id == id);
    let edits = earlier.map(|standing| edits(&standing.approved, &contract)).unwrap_or_default();
    approve(&mut oracle, file, contract, Approver::Owner)?;
    print(&format!("{id} is now active\n"))?;
    print(&view::terms(&file.lock, &holdout::of(project, id)?))?;
    for grant in granted {
        print(&format!("  sandbox: {}\n", render::text(&grant)))?;
    }
    print(&view::objections(&checked))?;
    print(&view::edits("Changed since the last approval", &edits))?;
    life::warn_of_other_locks(project, id);
    print(&format!("Start the work: cdir run {id} -- COMMAND\n"))
}

/// The contract, unless its examination found errors.
pub fn approvable(file: &LockFile, checked: &Checked, contract: Option<Contract>) -> Result<Option<Contract>> {
    if file.lock.status == Status::Abandoned {
        bail!("{} is abandoned and cannot be approved; draft another with `cdir lock new`", file.lock.id);
    }
    Ok(contract.filter(|_| checked.errors.is_empty()))
}

pub fn approve(oracle: &mut Oracle, file: &LockFile, contract: Contract, by: Approver) -> Result<()> {
    oracle.approve(file.lock.id, contract, by)?;
    if let Err(error) = file.set_status(Status::Active) {
        render::warn(&error.to_string());
    }
    Ok(())
}

/// What speaks against approving `file`, and the very texts that were examined, if they could be read.
pub fn examine(project: &Project, file: &LockFile) -> (Checked, Option<Contract>) {
    let mut checked = file.lock.check(project);
    let promised = file.lock.keep.iter().flat_map(|keep| keep.symbols.iter().flatten());
    let ids: Vec<String> = promised.chain(&file.lock.budget.symbols).cloned().collect();
    if !ids.is_empty() {
        match Oracle::start(project).and_then(|mut oracle| oracle.ask(&Request::CheckSymbols(ids))) {
            Ok(Reply::Problems(problems)) => checked.errors.extend(problems),
            other => checked.errors.push(format!("{:#}", other.err().unwrap_or_else(unexpected))),
        }
    }
    let contract = contract(project, file).map_err(|error| checked.errors.push(error.to_string())).ok();
    if let Some(Contract { policy, checks, .. }) = &contract {
        checked.rules(&file.lock, &project.root, policy.as_deref(), checks.as_deref());
    }
    if let Some(contract) = contract.as_ref().filter(|_| checked.errors.is_empty()) {
        checked.errors.extend(crate::grants::asked_by(project, contract).err().map(|error| error.to_string()));
    }
    (checked, contract)
}

/// The lock with the project's policy and checks, as they are on disk now.
pub fn contract(project: &Project, file: &LockFile) -> Result<Contract, yaml::FileError> {
    let read = |name| yaml::read(&project.root.join(name), name);
    Ok(Contract { lock: file.text.clone(), policy: read(Policy::FILE)?, checks: read(Checks::FILE)? })
}

pub fn standings(project: &Project) -> Result<Vec<Standing>> {
    oracle_if_any(project)?.map_or(Ok(Vec::new()), |mut oracle| oracle.standings())
}

/// Where nothing was ever approved there is no state, and a mere look should not make any.
pub fn oracle_if_any(project: &Project) -> Result<Option<Oracle>> {
    let state = project.state_dir();
    let exists = state.try_exists().with_context(|| format!("cannot read {}", state.display()))?;
    exists.then(|| Oracle::start(project)).transpose()
}

/// How one of the three approved files has changed.
struct Edit {
    file: &'static str,
    diff: String,
}

fn edits(approved: &Contract, now: &Contract) -> Vec<Edit> {
    let by_text = |old: &Option<String>, new: &Option<String>| {
        (old != new).then(|| short_diff(old.as_deref().unwrap_or_default(), new.as_deref().unwrap_or_default()))
    };
    let lock = match (Lock::parse(&approved.lock, ""), Lock::parse(&now.lock, "")) {
        (Ok(old), Ok(new)) => old.difference(&new),
        _ => Some(short_diff(&approved.lock, &now.lock)),
    };
    let meaning = |text: &Option<String>| text.as_deref().map_or(Ok(Policy::default()), |text| Policy::parse(text, ""));
    let policy = by_text(&approved.policy, &now.policy).filter(|_| meaning(&approved.policy) != meaning(&now.policy));
    let meaning = |text: &Option<String>| text.as_deref().map(|text| Checks::parse(text, ""));
    let checks = by_text(&approved.checks, &now.checks).filter(|_| meaning(&approved.checks) != meaning(&now.checks));
    [("the lock", lock), (Policy::FILE, policy), (Checks::FILE, checks)]
        .into_iter()
        .filter_map(|(file, diff)| Some(Edit { file, diff: diff? }))
        .collect()
}

/// Where a lock stands on this machine. The work can write the file's `status`, so the oracle's word comes first.
struct Approval {
    status: Status,
    /// The file claims an approval that the oracle does not know of.
    foreign: bool,
    edits: Vec<Edit>,
}

impl Approval {
    fn of(project: &Project, file: &LockFile, standings: &[Standing]) -> Self {
        let Some(standing) = standings.iter().find(|standing| standing.id == file.lock.id) else {
            let status = file.lock.status;
            return Self { status, foreign: !matches!(status, Status::Draft | Status::Abandoned), edits: Vec::new() };
        };
        let edits = match contract(project, file) {
            Ok(now) => edits(&standing.approved, &now),
            Err(error) => vec![Edit { file: "the policy or checks", diff: error.to_string() }],
        };
        // A lock that was abandoned on another machine says so only in its file.
        let status = if file.lock.status == Status::Abandoned { Status::Abandoned } else { standing.status };
        let edits = if status == Status::Abandoned { Vec::new() } else { edits };
        Self { status, foreign: false, edits }
    }
}
