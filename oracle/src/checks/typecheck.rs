//! Type checkers, against the baseline: only errors that the work added count.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use cdir_languages::rules::{HARNESS, TYPE_CHECKERS, TypeChecker};
use cdir_policies::lock::Waiver;
use cdir_policies::{RepoPath, shell_quoted, some_of};
use cdir_protocol::{Claim, Evidence, Exemption, Item, Outcome, Source, WaiverKind};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{Check, Input, Outcomes, Sources, build};
use crate::checks::claims::{Observed, Subject};
use crate::checks::integrity::with_old_settings;
use crate::records::{Case, settle};
use crate::store::{Kind, Snapshot, Store, text_of};
use crate::workspace::probe::NOT_FOUND;
use crate::workspace::{Holding, Phase, Side, Workspace};

const SHORTEST_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Serialize, Deserialize)]
struct Diagnosis {
    exit_code: Option<i32>,
    /// Each error's file and text.
    errors: Vec<(String, String)>,
    tail: Option<String>,
}

impl Diagnosis {
    /// The checker got as far as judging the code.
    fn worked(&self) -> bool {
        self.exit_code == Some(0) || self.exit_code.is_some() && !self.errors.is_empty()
    }

    /// How one that did not work ended.
    fn failure(&self) -> String {
        match self.exit_code {
            None => "timed out".into(),
            Some(NOT_FOUND) => "is not installed".into(),
            Some(code) => format!("failed (exit {code})"),
        }
    }
}

/// The checkers that the project in `files` uses and the lock's command does not run, each with its config: the root's,
/// and those of its packages.
fn used(case: &Case, Sources { store, root, files }: &Sources) -> Result<Vec<(&'static TypeChecker, RepoPath)>> {
    let command = case.lock.verify_command.as_deref().unwrap_or_default();
    let package_files = Vec::from_iter(TYPE_CHECKERS.iter().filter_map(|it| it.package.as_deref()));
    let is_package = |path: &&RepoPath| {
        let name = || path.relative_to(root).to_string();
        package_files.iter().any(|name| path.is_named(name))
            && path.below(root).is_some()
            && path.parent() != *root
            && !HARNESS.is_test(name().as_bytes())
            && !HARNESS.samples.is_match(&name())
    };
    let all_packages = Vec::from_iter(files.keys().filter(is_package));
    let mut used = Vec::new();
    for checker in TYPE_CHECKERS.iter().filter(|it| it.unless.as_ref().is_none_or(|words| !words.is_match(command))) {
        let is_its = |path: &&&RepoPath| checker.package.as_ref().is_some_and(|it| path.is_named(it));
        let packages = all_packages.iter().filter(is_its).map(|path| path.parent());
        for folder in [root.clone()].into_iter().chain(packages) {
            for (name, text) in checker.configs.iter().map(|config| config.split_once(':').unwrap_or((config, ""))) {
                if let Some(entry) = files.get(&folder.join(name))
                    && text_of(store, Some(entry))?.contains(text)
                {
                    used.push((checker, folder.join(name)));
                    break;
                }
            }
        }
    }
    Ok(used)
}

/// The folders of `configs` that hold one of the `changed` files, or whose manifest names a package that does.
fn affected(
    store: &Store,
    files: &Snapshot,
    manifest: &str,
    configs: &[RepoPath],
    changed: &[&RepoPath],
) -> Result<Vec<RepoPath>> {
    let own_name = Regex::new(r#"(?m)^\s*(?:\{\s*)?(?:"?name"?\s*[:=]|module)\s*"?([^"\s]+)"#)?;
    let folders = configs.iter().map(RepoPath::parent);
    let mut rest: Vec<_> =
        folders.map(|it| Ok((text_of(store, files.get(&it.join(manifest)))?, it))).collect::<Result<_>>()?;
    let (mut affected, mut names) = (Vec::new(), Vec::<String>::new());
    while let Some(at) = rest.iter().position(|(text, folder)| {
        changed.iter().any(|path| path.below(folder).is_some()) || names.iter().any(|name| text.contains(name))
    }) {
        let (text, folder) = rest.swap_remove(at);
        names.extend(own_name.captures(&text).map(|found| found[1].to_owned()));
        affected.push(folder);
    }
    Ok(affected)
}

pub struct Typecheck;

impl Check for Typecheck {
    fn check(&self, input: Input, workspace: &mut Workspace, outcomes: &mut Outcomes) -> Result<()> {
        let (trees, root) = (input.trees, input.project.prefix());
        let before = trees.baseline.as_ref().map_or(&trees.work.files, |side| &side.files);
        let sources = Sources { store: input.store, root, files: before };
        let used = used(input.case, &sources)?;
        if used.is_empty() {
            return Ok(());
        }
        let changed = before.differences(&trees.work.files);
        for checker in TYPE_CHECKERS.iter() {
            let configs =
                Vec::from_iter(used.iter().filter(|(it, _)| it.name == checker.name).map(|(_, config)| config.clone()));
            let is_its = |path: &&RepoPath| {
                configs.contains(path)
                    || checker.settings.matches(path.as_bytes())
                    || checker.extensions.iter().any(|own| path.extension() == Some(own.as_bytes()))
                    || checker.always && HARNESS.is_source(path)
            };
            let changed = Vec::from_iter(changed.iter().copied().filter(is_its));
            let (at_root, nested): (Vec<_>, Vec<_>) =
                configs.iter().cloned().partition(|it| it.parent() == sources.root);
            for config in at_root.iter().filter(|_| checker.always || !changed.is_empty()) {
                let item = run_checker(input, workspace, outcomes, checker, config)?;
                outcomes.add(item);
            }
            let manifest = checker.package.as_deref().unwrap_or_default();
            let affected = affected(input.store, before, manifest, &nested, &changed)?;
            for config in
                nested.iter().filter(|it| affected.contains(&it.parent()) && trees.work.files.holds(&it.parent()))
            {
                let refresh = workspace.refresh.clone();
                let item = match resolves_imports(input, workspace, &sources, checker, config)? {
                    true => run_checker(input, workspace, outcomes, checker, config)?,
                    false => claim(&name_of(input, checker, config))
                        .not_applicable(Exemption::NoChecker, "it cannot find what the baseline's package imports"),
                };
                workspace.refresh = refresh;
                outcomes.add(item);
            }
        }
        Ok(())
    }

    fn runs_commands(&self, case: &Case, baseline: &Sources) -> Result<bool> {
        Ok(!used(case, baseline)?.is_empty())
    }
}

/// The checker's name, and its package's.
fn name_of(input: Input, checker: &TypeChecker, config: &RepoPath) -> String {
    let folder = config.parent().relative_to(&input.project.prefix());
    if config.parent() == input.project.prefix() {
        checker.name.clone()
    } else {
        format!("{} in {folder}", checker.name)
    }
}

fn on_baseline(
    input: Input,
    workspace: &mut Workspace,
    checker: &TypeChecker,
    config: &RepoPath,
) -> Result<Option<Diagnosis>> {
    let diagnosis = input.trees.baseline.as_ref().map(|side| {
        let what = format!("{} on {} within {:?}", name_of(input, checker, config), side.digest, timeout(input));
        workspace.holding(side).remembered(&what, |side| diagnose(input, side, checker, config), Diagnosis::worked)
    });
    diagnosis.transpose()
}

/// A package may import what its siblings build. If so, this leaves that build as the workspace's refresh command.
fn resolves_imports(
    input: Input,
    workspace: &mut Workspace,
    sources: &Sources,
    checker: &TypeChecker,
    config: &RepoPath,
) -> Result<bool> {
    let is_unresolved = |(_, text): &(String, String)| checker.unresolved.as_ref().is_some_and(|it| it.is_match(text));
    let mut builds = if workspace.refresh.is_empty() { build::candidates(sources)? } else { Vec::new() }.into_iter();
    while on_baseline(input, workspace, checker, config)?.is_some_and(|it| it.errors.iter().any(is_unresolved)) {
        let Some(command) = builds.next() else { return Ok(false) };
        workspace.refresh = vec![command.clone()];
    }
    Ok(true)
}

fn timeout(input: Input) -> Duration {
    input.timeout().max(SHORTEST_TIMEOUT)
}

fn run_checker(
    input: Input,
    workspace: &mut Workspace,
    outcomes: &mut Outcomes,
    checker: &TypeChecker,
    config: &RepoPath,
) -> Result<Item> {
    let (name, trees) = (&name_of(input, checker, config), input.trees);
    if trees.work.files.get(config).is_some_and(|entry| entry.kind() == Kind::Unreadable) {
        let config = config.relative_to(&input.project.prefix());
        return Ok(input.unknown(claim(name), format!("{config} cannot be read; make it readable")));
    }
    workspace.progress(&format!("running {name}"));
    let before = on_baseline(input, workspace, checker, config)?;

    let is_unresolved = |text: &String| checker.unresolved.as_ref().is_some_and(|it| it.is_match(text));
    let unresolved =
        Vec::from_iter(before.iter().flat_map(|it| &it.errors).map(|(_, text)| text).filter(|it| is_unresolved(it)));
    if !unresolved.is_empty() && is_foreign(input, checker) {
        let why = "it is not among the project's installed tools, and cannot find what the baseline imports";
        return Ok(claim(name).not_applicable(Exemption::NoChecker, why));
    }

    let (files, held_back) = under_old_settings(input, outcomes, checker)?;
    let now = diagnose(input, &mut workspace.holding(&trees.work).with_sources(&files), checker, config)?;
    let mut item = compare(input, name, before.as_ref(), &now, &files, &unresolved);
    // The work's own settings must pass too, unless it deleted them.
    let own = (!held_back.is_empty() && trees.work.files.contains_key(config))
        .then(|| diagnose(input, &mut workspace.holding(&trees.work), checker, config))
        .transpose()?;
    let own_item = own.as_ref().map(|own| compare(input, name, before.as_ref(), own, &trees.work.files, &unresolved));
    match own_item {
        Some(own) if matches!(own.outcome, Outcome::Violated | Outcome::Unknown) => item = own,
        _ if item.outcome == Outcome::Violated && !held_back.is_empty() => {
            item.detail += &format!(" (with the baseline's {})", some_of(&held_back));
            let allow = settle::allow(input.case, &held_back, Waiver::MayChange);
            item.remedy = Some(format!("if the new settings are intended, the owner allows them with: {allow}"));
            let asked = held_back.iter().map(|name| (input.project.prefix().resolve(name), item.detail.clone()));
            outcomes.asked.extend(asked);
            item.held_back = Some(held_back);
        }
        _ => {}
    }

    let passed = |it: &Diagnosis| it.worked().then_some(it.exit_code == Some(0));
    let claimed_as = checker.claimed_as.iter().filter(|_| *name == checker.name);
    outcomes.observed.extend(claimed_as.map(|command| Observed {
        what: Subject::command(command),
        passes: passed(own.as_ref().unwrap_or(&now)),
        passed_before: before.as_ref().and_then(passed),
        regressed: Vec::new(),
    }));
    outcomes.failed_to_run |= now.exit_code == Some(NOT_FOUND) && item.outcome == Outcome::Unknown;
    Ok(item)
}

/// The baseline has installed programs of its own, and this checker is not one of them.
fn is_foreign(input: Input, checker: &TypeChecker) -> bool {
    let installed = input.trees.baseline.iter().flat_map(|side| side.extras.dependencies.keys());
    let mut programs = installed.filter(|path| matches!(path.parent().file_name(), b"bin" | b".bin")).peekable();
    let own = checker.name.split(' ').next().unwrap_or_default();
    programs.peek().is_some() && programs.all(|path| path.file_name() != own.as_bytes())
}

/// The work's files with the checker's settings as the baseline had them, and the names of those that differ.
fn under_old_settings(input: Input, outcomes: &mut Outcomes, checker: &TypeChecker) -> Result<(Snapshot, Vec<String>)> {
    let (store, work) = (input.store, &input.trees.work.files);
    let (mut files, mut held_back) = (work.clone(), Vec::new());
    let Some(Side { files: baseline, .. }) = &input.trees.baseline else { return Ok((files, held_back)) };
    let changed = baseline.differences(work);
    let extended = match changed.iter().any(|path| path.extension() == Some(b"json")) {
        true => extended_by(store, checker, baseline)?,
        false => HashSet::new(),
    };
    for path in changed.into_iter().filter(|it| checker.settings.matches(it.as_bytes()) || extended.contains(*it)) {
        let old = with_old_settings(store, path, [baseline, work])?;
        if old == work.get(path).copied() {
            continue;
        }
        let name = path.relative_to(&input.project.prefix());
        match input.case.tests.may_change.entry_for_path(name.as_bytes()) {
            Some(entry) => {
                let effect = format!("{} used the work's {name}", checker.name);
                outcomes.waive(WaiverKind::MayChange, entry, effect);
            }
            None => {
                files.set(path, old);
                held_back.push(name.to_string());
            }
        }
    }
    Ok((files, held_back))
}

fn claim(checker: &str) -> Claim {
    Claim::new(Source::Typecheck, format!("typecheck · {checker}"))
}

/// `now` is what the checker `name` said of `files`. A module that it could not find before is no news in one more file.
fn compare(
    input: Input,
    name: &str,
    before: Option<&Diagnosis>,
    now: &Diagnosis,
    files: &Snapshot,
    unresolved: &[&String],
) -> Item {
    let claim = claim(name);
    let snapshot = input.trees.work.digest.short();
    let artifact = format!("{name} → exit {}, on snapshot {snapshot}", now.exit_code.unwrap_or_default());
    let mut item = match before {
        _ if now.exit_code == Some(0) => return claim.held(Evidence::Proven, "no errors", artifact),
        None => input.no_baseline(claim),
        Some(before) if before.exit_code.is_none() || now.exit_code.is_none() => input.timed_out(claim, timeout(input)),
        Some(before) if before.exit_code == Some(NOT_FOUND) && !now.worked() => {
            return claim.not_applicable(Exemption::NoChecker, format!("{name} is not installed"));
        }
        Some(before) if !before.worked() => {
            let reason = format!("{name} {} on the baseline, so there is nothing to compare with", before.failure());
            claim.not_applicable(Exemption::NoChecker, reason)
        }
        // It worked on the baseline, so its silence now is no pass.
        Some(_) if !now.worked() => input.unknown(claim, format!("{name} {} without naming an error", now.failure())),
        Some(before) => {
            let is_gone = |file: &str| !files.contains_key(&input.project.prefix().resolve(file));
            let errors = Vec::from_iter(now.errors.iter().filter(|(_, text)| !unresolved.contains(&text)).cloned());
            let added = added(&before.errors, &errors, is_gone);
            if added.is_empty() {
                let detail = format!("{} error(s), all there before", now.errors.len());
                return claim.held(Evidence::Measured, detail, artifact);
            }
            let detail = format!("{name}: {} new error(s): {}", added.len(), some_of(&added));
            claim.violated(Evidence::Measured, detail, artifact)
        }
    };
    item.output_tail = now.tail.clone();
    item
}

fn diagnose(
    input: Input,
    holding: &mut Holding<impl Phase>,
    checker: &TypeChecker,
    config: &RepoPath,
) -> Result<Diagnosis> {
    let folder = config.parent().below(&input.project.prefix()).map(RepoPath::new).unwrap_or_default();
    let there = format!("cd {} || exit; {}", shell_quoted(&format!("./{folder}")), HARNESS.with_programs(&checker.run));
    let probed = holding.run_cold(&HARNESS.with_programs(&there), timeout(input))?;
    let line_number = Regex::new(r"\bline \d+|:\d+:\d+")?;
    let errors = probed.output.lines().filter_map(|line| checker.error.captures(line)).map(|found| {
        let text = line_number.replace_all(found["text"].trim_start_matches([':', ' ']), "…");
        (found.name("file").map(|file| folder.join(file.as_str()).to_string()).unwrap_or_default(), text.into_owned())
    });
    Ok(Diagnosis { exit_code: probed.exit_code, errors: errors.collect(), tail: probed.tail() })
}

/// The JSON files that the checker's settings name, as after `extends`, and those that they name in turn.
fn extended_by(store: &Store, checker: &TypeChecker, baseline: &Snapshot) -> Result<HashSet<RepoPath>> {
    let is_json = |path: &RepoPath| path.extension() == Some(b"json");
    let settings = baseline.keys().filter(|path| is_json(path) && checker.settings.matches(path.as_bytes()));
    let (mut open, mut found) = (Vec::from_iter(settings.cloned()), HashSet::new());
    let extends = Regex::new(r#""extends"\s*:\s*(\[[^\]]*\]|"[^"]*")"#)?;
    while let Some(file) = open.pop() {
        let text = text_of(store, baseline.get(&file))?;
        let lists = extends.captures_iter(&text).map(|found| found.extract::<1>().1[0]);
        for name in lists.flat_map(|list| list.split('"').skip(1).step_by(2)) {
            let name = if name.ends_with(".json") { name.into() } else { format!("{name}.json") };
            // A package's name stands for a folder of the workspace, which only the file's own name can find.
            let named: Vec<RepoPath> = match name.starts_with('.') {
                true => vec![file.parent().resolve(&name)],
                false => {
                    let name = RepoPath::from(name.as_str());
                    baseline.keys().filter(|path| path.file_name() == name.file_name()).cloned().collect()
                }
            };
            open.extend(named.into_iter().filter(|path| found.insert(path.clone())));
        }
    }
    Ok(found)
}

/// The errors in `now` that have no twin in `before`. An error may move with a file that is gone.
fn added(before: &[(String, String)], now: &[(String, String)], is_gone: impl Fn(&str) -> bool) -> Vec<String> {
    let mut old = std::collections::HashMap::<_, usize>::new();
    for (file, text) in before {
        *old.entry((Some(file).filter(|file| !is_gone(file) || now.iter().any(|(still, _)| still == *file)), text))
            .or_default() += 1;
    }
    let mut take = |key| old.get_mut(&key).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
    let new = now.iter().filter(|(file, text)| !take((Some(file), text)) && !take((None, text)));
    new.map(|(file, text)| format!("{file}: {text}")).collect()
}
