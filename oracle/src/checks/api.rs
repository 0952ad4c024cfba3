//! `api-unchanged`: compares declarations in the baseline's stored bytes and in the work's. Nothing is run.

use std::collections::HashSet;

use anyhow::Result;
use cdir_languages::parser::LARGEST_FILE;
use cdir_languages::symbols::{Facts, Lookup, Symbol};
use cdir_languages::{extract, language_of};
use cdir_policies::{KeepKind, RepoPath, some_of};
use cdir_protocol::{Evidence, Item};

use super::{Check, Input, Outcomes, promise};
use crate::records::settle;
use crate::store::{Entry, Snapshot, Store};
use crate::workspace::Workspace;

pub struct ApiUnchanged;

impl Check for ApiUnchanged {
    fn check(&self, input: Input, _: &mut Workspace, outcomes: &mut Outcomes) -> Result<()> {
        for id in input.case.promises(KeepKind::ApiUnchanged).flat_map(|keep| keep.symbols.iter().flatten()) {
            outcomes.add(compare(input, id)?);
        }
        Ok(())
    }
}

/// A file's facts. Those of a missing file are empty.
fn facts(store: &Store, path: &RepoPath, entry: Option<&Entry>) -> Result<Facts> {
    Ok(match entry {
        None => Facts::default(),
        Some(entry) if !entry.is_file() || entry.size > LARGEST_FILE => Facts::skipped("not a file of at most 2 MiB"),
        Some(_) if language_of(path).is_some_and(|it| it.symbols.lookup == Lookup::NamesOnly) => {
            Facts::skipped("cdir knows only the names in this language")
        }
        Some(entry) => {
            extract(path, &store.bytes(entry.hash)?).unwrap_or_else(|| Facts::skipped("not in an indexed language"))
        }
    })
}

/// `id` is `file#symbol`, or `file#*` for the file's whole public surface.
fn compare(input: Input, id: &str) -> Result<Item> {
    let claim = promise(KeepKind::ApiUnchanged, id);
    let Some(baseline) = &input.trees.baseline else { return Ok(input.no_baseline(claim)) };
    let sides @ [old_files, new_files] = [&baseline.files, &input.trees.work.files];
    let both = |path: &RepoPath| -> Result<[Facts; 2]> {
        Ok([facts(input.store, path, old_files.get(path))?, facts(input.store, path, new_files.get(path))?])
    };
    let Some((file, name)) = id.rsplit_once('#') else {
        return Ok(claim.unknown(format!("{id} is not of the form FILE#SYMBOL"), settle::approve(input.case)));
    };
    let path = input.project.prefix().resolve(file);
    let [before, after] = both(&path)?;
    if let Some(flaw) = before.flaw.as_ref().or(after.flaw.as_ref()) {
        return Ok(input.unknown(claim, format!("{file} did not parse ({flaw})")));
    }
    let [mut old, mut new] =
        [&before, &after].map(|facts| if name == "*" { public_surface(facts) } else { surface(facts, name) });
    if old.is_empty() && (name != "*" || !old_files.contains_key(&path)) {
        return Ok(claim.unknown(format!("{id} was not in the baseline"), settle::approve(input.case)));
    }

    let artifact = format!("{file}: {} at the baseline, {} now", old_files.short(&path), new_files.short(&path));
    if new.is_empty() && (name != "*" || !new_files.contains_key(&path)) {
        return Ok(claim.violated(Evidence::Proven, format!("{id} no longer exists"), artifact));
    }

    for other in may_extend(sides, &path, &before, name) {
        for (facts, lines) in both(other)?.iter().zip([&mut old, &mut new]) {
            if let Some(flaw) = &facts.flaw {
                return Ok(input.unknown(claim, format!("{other}, which may add to it, did not parse ({flaw})")));
            }
            // Where a type can be opened again, as in Ruby, that is how its members are added.
            let is_reopened = language_of(other).is_some_and(|it| it.symbols.lookup == Lookup::OneNamespace);
            if is_reopened || facts.symbols.iter().all(|symbol| symbol.qualified != name) {
                lines.extend(members(facts, name));
            }
        }
    }
    let only_in = |lines: &[String], others: &[String]| {
        let others: HashSet<&String> = others.iter().collect();
        Vec::from_iter(lines.iter().filter(|line| !others.contains(line)).cloned())
    };
    let (gone, added) = (only_in(&old, &new), only_in(&new, &old));
    if gone.is_empty() && added.is_empty() {
        return Ok(claim.held(Evidence::Proven, "signature unchanged", artifact));
    }
    // A type's surface has a line for each member, and only those that differ are of interest.
    let [gone, added] =
        [gone, added].map(|surfaces| Vec::from_iter(surfaces.iter().flat_map(|text| text.lines()).map(String::from)));
    let shown = |lines: &[String], others: &[String]| match only_in(lines, others) {
        _ if lines.is_empty() => "absent".into(),
        differing if differing.is_empty() => some_of(lines),
        differing => some_of(differing),
    };
    let detail = format!("signature changed: {id}: was `{}`, is `{}`", shown(&gone, &added), shown(&added, &gone));
    Ok(claim.violated(Evidence::Proven, detail, artifact))
}

/// The other changed files that could give the type `name` members.
fn may_extend<'a>([before, after]: [&'a Snapshot; 2], path: &RepoPath, facts: &Facts, name: &str) -> Vec<&'a RepoPath> {
    let is_type = facts.symbols.iter().any(|symbol| symbol.qualified == name && symbol.kind.is_type());
    let is_open = is_type && language_of(path).is_some_and(|language| language.symbols.open_types);
    let mut changed = if is_open { before.differences(after) } else { Vec::new() };
    // A language with a package clause keeps a package in one folder.
    let in_reach = |other: &RepoPath| facts.package.is_empty() || other.parent() == path.parent();
    let language_name = |path| language_of(path).map(|language| language.name);
    changed.retain(|other| *other != path && language_name(other) == language_name(path) && in_reach(other));
    changed
}

fn declaration(symbol: &Symbol) -> String {
    format!("{}{}", symbol.surface, if symbol.exported { "" } else { " (not exported)" })
}

/// Every overload, and the members that callers can use.
fn surface(facts: &Facts, name: &str) -> Vec<String> {
    let mut lines: Vec<String> =
        facts.symbols.iter().filter(|symbol| symbol.qualified == name).map(declaration).collect();
    if !lines.is_empty() {
        lines.extend(members(facts, name));
    }
    lines
}

fn members(facts: &Facts, owner: &str) -> Vec<String> {
    let public = facts.symbols.iter().filter(|symbol| symbol.exported && !symbol.for_tests);
    public.filter(|symbol| symbol.owner == owner).map(declaration).collect()
}

fn public_surface(facts: &Facts) -> Vec<String> {
    let symbols = facts.symbols.iter().filter(|symbol| symbol.exported && !symbol.for_tests);
    let symbols = symbols.map(|symbol| {
        if symbol.owner.is_empty() { symbol.surface.clone() } else { format!("{}: {}", symbol.owner, symbol.surface) }
    });
    let passed_on = facts.imports.iter().filter(|import| import.public);
    symbols
        .chain(passed_on.map(|import| format!("{} = {} from {}", import.local, import.path.join("."), import.module)))
        .collect()
}
