//! Type checkers, against the baseline: only errors that the work added count.

use std::time::Duration;

use anyhow::Result;
use cdir_policies::{LADDER, RepoPath, Typechecker};
use cdir_protocol::{Claim, Evidence, ItemVerdict, Source};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{Ladder, Side};
use crate::case::Case;
use crate::claims::{Observed, Subject};
use crate::mirror::{Code, Layers};
use crate::probe::Probe;
use crate::snapshot::{Kind, Snapshot, text_of};
use crate::some_of;
use crate::store::Store;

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
}

/// The checkers that the project in `files` uses and the lock's command does not run, each with its config.
pub fn used(
    store: &Store,
    case: &Case,
    root: &RepoPath,
    files: &Snapshot,
) -> Result<Vec<(&'static Typechecker, RepoPath)>> {
    let mut used = Vec::new();
    for checker in &LADDER.typecheckers {
        let command = case.lock.verify_command.as_deref().unwrap_or_default();
        for (name, text) in checker.configs.iter().map(|config| config.split_once(':').unwrap_or((config, ""))) {
            if let Some(entry) = files.get(&root.join(name))
                && text_of(store, Some(entry))?.contains(text)
            {
                let is_run =
                    checker.unless.as_deref().map(Regex::new).transpose()?.is_some_and(|words| words.is_match(command));
                used.extend((!is_run).then(|| (checker, root.join(name))));
                break;
            }
        }
    }
    Ok(used)
}

impl Ladder<'_> {
    pub(super) fn typecheck(&mut self) -> Result<()> {
        let (setting, root) = (self.setting, self.project.prefix());
        let before = setting.baseline.as_ref().unwrap_or(&setting.work);
        let used = used(self.store, self.case, &root, &before.files)?;
        let changed = before.files.differences(&setting.work.files);
        for checker in &LADDER.typecheckers {
            let claim = Claim::new(Source::Typecheck, format!("typecheck · {}", checker.name));
            let is_its =
                |path: &&RepoPath| checker.extensions.iter().any(|own| path.extension() == Some(own.as_bytes()));
            match used.iter().find(|(used, _)| used.name == checker.name) {
                Some((_, config)) if checker.always || changed.contains(&config) || changed.iter().any(is_its) => {
                    self.run_checker(checker, config, claim)?;
                }
                None if checker.always => {
                    self.checks.items.push(claim.unchecked(format!("no {}", checker.configs.join(" or "))))
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn run_checker(&mut self, checker: &Typechecker, config: &RepoPath, claim: Claim) -> Result<()> {
        let (name, setting) = (&checker.name, self.setting);
        if setting.work.files.get(config).is_some_and(|entry| entry.kind() == Kind::Unreadable) {
            let config = config.relative_to(&self.project.prefix());
            self.checks.add_unanswered(claim.unchecked(format!("{config} cannot be read; make it readable")));
            return Ok(());
        }
        (self.progress)(&format!("running {name}"));
        let key = |side: &Side| format!("{name} on {}", side.digest);
        let before = setting
            .baseline
            .as_ref()
            .map(|side| self.remembered(&key(side), |this| this.diagnose(checker, side.layers(), Code::Baseline)));
        let before = before.transpose()?;
        // Deleting the config does not end the check.
        let mut files = setting.work.files.clone();
        if let Some(side) = setting.baseline.as_ref().filter(|_| !files.contains_key(config)) {
            files.set(config, side.files.get(config).copied());
        }
        let now = self.diagnose(checker, Layers { sources: &files, ..setting.work.layers() }, Code::Work)?;

        let passed = |it: &Diagnosis| it.worked().then_some(it.exit_code == Some(0));
        self.checks.observed.extend(checker.claimed_as.iter().map(|command| Observed {
            what: Subject::command(command),
            passes: passed(&now),
            passed_before: before.as_ref().and_then(passed),
            regressed: Vec::new(),
        }));

        let artifact =
            format!("{name} → exit {}, on snapshot {}", now.exit_code.unwrap_or_default(), setting.work.digest.short());
        let why = now.exit_code.map_or("timed out".into(), |code| {
            if code == 127 { "is not installed".into() } else { format!("failed (exit {code})") }
        });
        let mut item = match before.filter(Diagnosis::worked) {
            _ if now.exit_code == Some(0) => claim.held(Evidence::Proven, "no errors", artifact),
            Some(before) if now.worked() => {
                let is_gone = |file: &str| !files.contains_key(&self.project.prefix().resolve(file));
                match added(before.errors, &now.errors, is_gone) {
                    added if added.is_empty() => claim.held(
                        Evidence::Measured,
                        format!("{} error(s), all there before", now.errors.len()),
                        artifact,
                    ),
                    added => claim.violated(
                        Evidence::Measured,
                        format!("{name}: {} new error(s): {}", added.len(), some_of(&added)),
                        artifact,
                    ),
                }
            }
            Some(_) => {
                // It worked on the baseline, so its silence now is no pass.
                let mut item = claim.unchecked(format!("{name} {why} without naming an error"));
                item.output_tail = now.tail;
                self.checks.add_unanswered(item);
                return Ok(());
            }
            None if now.worked() => {
                claim.unchecked(format!("{} error(s), and no baseline run to compare them with", now.errors.len()))
            }
            None => claim.unchecked(format!("{name} {why}")),
        };
        if item.verdict == ItemVerdict::Violated {
            self.checks.violations.push(format!("VERIFY typecheck: {}", item.detail));
            item.output_tail = now.tail;
        }
        self.checks.items.push(item);
        Ok(())
    }

    fn diagnose(&mut self, checker: &Typechecker, layers: Layers, code: Code) -> Result<Diagnosis> {
        let (command, timeout) = (&LADDER.with_programs(&checker.run), self.timeout().max(SHORTEST_TIMEOUT));
        let probed = self.prober.run(Probe { command, timeout, layers, code })?;
        let (pattern, line_number) = (Regex::new(&checker.error)?, Regex::new(r"\bline \d+|:\d+:\d+")?);
        let errors = probed.output.lines().filter_map(|line| pattern.captures(line)).map(|found| {
            let text = line_number.replace_all(found["text"].trim_start_matches([':', ' ']), "…");
            (
                found.name("file").map_or("", |file| file.as_str()).to_owned(),
                cdir_policies::sandbox::redact(&text).to_string(),
            )
        });
        Ok(Diagnosis { exit_code: probed.exit_code, errors: errors.collect(), tail: probed.tail() })
    }
}

/// The errors in `now` that have no twin in `before`. An error may move with a file that is gone.
fn added(before: Vec<(String, String)>, now: &[(String, String)], is_gone: impl Fn(&str) -> bool) -> Vec<String> {
    let mut old = std::collections::HashMap::<_, usize>::new();
    for (file, text) in &before {
        *old.entry((Some(file).filter(|file| !is_gone(file) || now.iter().any(|(still, _)| still == *file)), text))
            .or_default() += 1;
    }
    let mut take = |key| old.get_mut(&key).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
    now.iter()
        .filter(|(file, text)| !take((Some(file), text)) && !take((None, text)))
        .map(|(file, text)| format!("{file}: {text}"))
        .collect()
}
