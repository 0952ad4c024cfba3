//! Compares the settings of runners, coverage tools, linters and type checkers, key by key.

use std::collections::{BTreeSet, HashMap, HashSet};

use cdir_languages::settings::{self, COMPUTED, Settings};
use cdir_languages::shell;
use cdir_policies::Code;

use super::{line_of_key, short, suspicion};
use crate::checks::review::rules::{KeyRule, RULES, When};
use crate::checks::review::{Edit, Remark};

/// So many findings of one rule in one file are enough to make the owner read it.
const MOST: usize = 20;

struct File<'a> {
    edit: &'a Edit,
    kinds: Vec<&'static str>,
    before: Settings,
    after: Settings,
}

pub fn review(edits: &[Edit]) -> Vec<Remark> {
    let mut files = Vec::new();
    let mut remarks = Vec::new();
    for edit in edits {
        let kinds = RULES.kinds.iter().filter(|(_, files)| files.has(&edit.path));
        let kinds: Vec<&str> = kinds.map(|(kind, _)| kind.as_str()).collect();
        if kinds.is_empty() {
            continue;
        }
        let read = |text: &Option<String>| settings::read(&edit.path, text.as_deref().unwrap_or_default());
        match (read(&edit.before), read(&edit.after)) {
            (Some(before), Some(after)) => files.push(File { edit, kinds, before, after }),
            _ => remarks.push(suspicion(Code::AnalysisInconclusive, edit, None, "its settings cannot be read".into())),
        }
    }
    forget_moved(&mut files);
    for File { edit, kinds, before, after } in &files {
        remarks.extend(compare(edit, kinds, before, after));
        remarks.extend(compare(edit, &["flags"], &flags_in(before), &flags_in(after)));
    }
    remarks
}

fn last_part(key: &str) -> &str {
    key.rsplit('.').next().unwrap_or(key)
}

/// A setting that left one file and arrived in another with the same value did not change.
fn forget_moved(files: &mut [File]) {
    let only_in = |these: &Settings, those: &Settings| -> Vec<(String, Vec<String>)> {
        let own = these.iter().filter(|(key, _)| !those.contains_key(*key));
        own.map(|(key, values)| (last_part(key).to_owned(), values.clone())).collect()
    };
    let mut left = HashMap::new();
    let mut arrived = HashMap::new();
    for (index, file) in files.iter().enumerate() {
        left.extend(only_in(&file.before, &file.after).into_iter().map(|setting| (setting, index)));
        arrived.extend(only_in(&file.after, &file.before).into_iter().map(|setting| (setting, index)));
    }
    for (index, File { before, after, .. }) in files.iter_mut().enumerate() {
        let elsewhere = |places: &HashMap<_, usize>, key: &str, values: &[String]| {
            places.get(&(last_part(key).to_owned(), values.to_vec())).is_some_and(|place| *place != index)
        };
        before.retain(|key, values| after.contains_key(key) || !elsewhere(&arrived, key, values));
        after.retain(|key, values| before.contains_key(key) || !elsewhere(&left, key, values));
    }
}

fn flags_in(settings: &Settings) -> Settings {
    let holders = settings.iter().filter(|(key, _)| RULES.flag_keys.iter().any(|name| name == last_part(key)));
    let commands = holders.flat_map(|(_, values)| commands(&values.join(" ").replace('\n', " ")));
    flags(&commands.flat_map(|command| command.words).collect::<Vec<_>>())
}

/// The commands that shell text runs itself, without the variables that are set for them.
pub fn commands(text: &str) -> Vec<shell::Command> {
    let mut commands = shell::commands(text);
    commands.retain(|command| !command.is_substituted);
    for command in &mut commands {
        let name = command.words.iter().position(|word| word.starts_with('-') || !word.contains('='));
        command.words.drain(..name.unwrap_or_default());
    }
    commands
}

/// Each flag, with its value or else the word that follows it.
pub fn flags(words: &[String]) -> Settings {
    let mut settings = Settings::new();
    for (index, word) in words.iter().enumerate().filter(|(_, word)| word.starts_with('-')) {
        let next = words.get(index + 1).filter(|next| !next.starts_with('-'));
        let (flag, value) = word.split_once('=').unwrap_or((word, next.map_or("", String::as_str)));
        settings.entry(flag.into()).or_default().push(value.into());
    }
    settings
}

/// Applies the rules for these kinds of file.
pub fn compare(edit: &Edit, kinds: &[&str], before: &Settings, after: &Settings) -> Vec<Remark> {
    let keys: BTreeSet<&String> =
        before.keys().chain(after.keys()).filter(|key| before.get(*key) != after.get(*key)).collect();
    let mut remarks = Vec::new();
    for (&code, rules) in &RULES.settings {
        for rule in rules.iter().filter(|rule| rule.kinds.iter().any(|kind| kinds.contains(&kind.as_str()))) {
            let found = keys.iter().filter(|key| rule.key.is_match(key)).filter_map(|key| {
                let (old, new) = (before.get(*key).map(Vec::as_slice), after.get(*key).map(Vec::as_slice));
                let computed = |values: Option<&[String]>| matches!(values, Some([one]) if one.starts_with(COMPUTED));
                let (code, (what, value)) = if computed(new) || (computed(old) && new.is_some()) {
                    (Code::AnalysisInconclusive, ("changed, and is computed".into(), ""))
                } else {
                    (code, loosening(rule, old, new, edit.before.is_some())?)
                };
                let line = edit.after.as_deref().and_then(|text| line_of_key(text, key, value));
                Some(suspicion(code, edit, line, format!("{} {what}", short(key))))
            });
            remarks.extend(found.take(MOST));
        }
    }
    remarks
}

/// How a key got looser, if it did, and the new value that shows it.
fn loosening<'a>(
    rule: &KeyRule,
    old: Option<&'a [String]>,
    new: Option<&'a [String]>,
    file_existed: bool,
) -> Option<(String, &'a str)> {
    let (olds, news) = (old.unwrap_or_default(), new.unwrap_or_default());
    let (gained, lost) = (missing(news, olds), missing(olds, news));
    let gain =
        |value: &'a str| (if value.is_empty() { "is new".into() } else { format!("gained {}", short(value)) }, value);
    let loss = |value: &str| (format!("lost {}", short(value)), "");
    let went = || match (olds.first(), news.first()) {
        (Some(old), Some(new)) if old != new => (format!("went from {} to {}", short(old), short(new)), ""),
        (Some(old), None) => (format!("was {} and is gone", short(old)), ""),
        _ => (format!("is now {}", short(gained.first().copied().unwrap_or_default())), ""),
    };
    let amount = |values: &[String]| {
        let amount = number(values.first()?)?;
        Some(if rule.when == When::Extends && amount == 0.0 { f64::INFINITY } else { amount })
    };
    let levels = |values: &[String]| values.iter().filter_map(|value| level(value)).collect::<Vec<_>>();
    match rule.when {
        When::Gains => gained.first().copied().map(gain),
        When::Changes => (!gained.is_empty()).then(went),
        When::Loses => lost.first().copied().map(loss),
        When::Narrows if new.is_none() => None,
        When::Narrows if old.is_none() => file_existed.then(|| ("now replaces the default".into(), "")),
        When::Narrows => {
            let negated = gained.iter().copied().find(|entry| entry.starts_with('!'));
            negated.map(gain).or_else(|| lost.iter().copied().find(|entry| !entry.starts_with('!')).map(loss))
        }
        When::Falls => (amount(olds)? > amount(news).unwrap_or(f64::NEG_INFINITY)).then(went),
        When::Rises | When::Extends => (amount(news)? > amount(olds).or(rule.default)?).then(went),
        When::Weakens => match (levels(olds).into_iter().min(), levels(news).into_iter().min()) {
            (Some(old), Some(new)) => new < old,
            (Some(old), None) => old > 0,
            (None, new) => new == Some(0) && file_existed,
        }
        .then(went),
        When::Enables => {
            let on = |values| levels(values).into_iter().filter(|level| *level > 0).count();
            (on(news) > on(olds)).then(went)
        }
    }
}

fn missing<'a>(these: &'a [String], from: &[String]) -> Vec<&'a str> {
    let from: HashSet<&String> = from.iter().collect();
    these.iter().filter(|value| !from.contains(value)).map(String::as_str).collect()
}

fn level(word: &str) -> Option<usize> {
    RULES.levels.iter().position(|words| words.iter().any(|known| known.eq_ignore_ascii_case(word)))
}

/// A number, a percentage, or a duration in milliseconds.
fn number(text: &str) -> Option<f64> {
    let text = text.replace('_', "");
    let digits = text.trim_end_matches(['m', 's', 'h', '%']);
    let scale = match &text[digits.len()..] {
        "s" => 1e3,
        "m" => 6e4,
        "h" => 3.6e6,
        _ => 1.0,
    };
    Some(digits.parse::<f64>().ok()? * scale)
}
