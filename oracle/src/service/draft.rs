//! Proposes a lock's scope: from the owner's words and their blast radius, or from a change that exists.

use std::collections::BTreeSet;
use std::io::Read;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use cdir_index::{Graph, Resolution, Strength, SymbolRef, anchors};
use cdir_languages::parser::LARGEST_FILE;
use cdir_languages::{HARNESS, extract};
use cdir_policies::lock::{Miss, misses};
use cdir_policies::{Lock, PROTECTED, Project, Protection, RepoPath, some_of};
use cdir_protocol::{Basis, Proposal};
use regex::Regex;

use crate::change::git::Git;
use crate::change::scope::lines;
use crate::change::snapshot::{IgnoreRules, Survey};
use crate::records::globs;
use crate::service::code_index;
use crate::store::Store;

/// Of callers, and of tests.
const MOST_FILES: usize = 6;

/// A clause that says what must be left alone.
static HANDS_OFF: LazyLock<Regex> = LazyLock::new(|| {
    let verbs = "touch|chang|edit|modif|alter|break|affect";
    let clause = format!(
        r"(?i)\b(?:(?:don['’]?t|do not|never|without|not)\s+(?:{verbs})\w*|leave|keep|except)\s+((?:[^,;.]|\.\S)*)"
    );
    Regex::new(&clause).expect("a valid pattern")
});

pub fn propose(store: &Store, project: &Project, users_ignores: &[u8], basis: Basis) -> Result<Proposal> {
    match basis {
        Basis::Words(words) => from_words(&code_index::open(project, users_ignores, &[])?.0.graph(), project, &words),
        Basis::Diff(revision) => from_diff(store, project, users_ignores, &revision),
    }
}

fn from_diff(store: &Store, project: &Project, users_ignores: &[u8], revision: &str) -> Result<Proposal> {
    let git = Git::of(project)?;
    let (before, index) = (git.files_of(git.resolve(revision)?)?, git.index()?);
    let rules = IgnoreRules::live(project, users_ignores)?;
    let now = Survey { project, rules: &rules, tracked: vec![&index], index: &index, watch: &[] }.take(store)?;
    let in_a_repository = |path: &RepoPath| now.repositories().any(|dot_git| path.below(&dot_git.parent()).is_some());

    let mut proposal =
        Proposal { notes: vec![format!("the budget is what differs from {revision}")], ..Proposal::default() };
    for path in before.keys().chain(now.files.keys()).collect::<BTreeSet<_>>() {
        let Some(in_root) = path.below(&project.prefix()).map(RepoPath::new) else { continue };
        let is_cdirs = PROTECTED.protection(path) == Some(Protection::Always);
        if is_cdirs || in_a_repository(path) || git.is_on_disk(store, &now.files, path, before.get(path))? {
            continue;
        }
        let old = before.get(path).and_then(|entry| git.blob(entry)).unwrap_or_default();
        let new = now.files.get(path).filter(|entry| entry.is_file() && entry.size <= lines::LARGEST_DIFF);
        proposal.lines += lines::difference(&old, &new.map_or(Ok(Vec::new()), |entry| store.bytes(entry.hash))?);
        proposal.budget_files.push(in_root.to_string());
    }
    let has_diff = !proposal.budget_files.is_empty();
    ensure!(has_diff, "nothing has changed since {revision}, so there is no diff to draft from");
    Ok(proposal)
}

fn from_words(graph: &Graph, project: &Project, words: &str) -> Result<Proposal> {
    let mut proposal = Proposal::default();
    let mut off_limits = BTreeSet::new();
    for clause in HANDS_OFF.captures_iter(words) {
        let found = anchors(graph, &clause[1])?;
        off_limits.extend(files(&found.symbols).into_iter().filter(|_| found.strength <= Strength::Name));
    }
    let found = anchors(graph, &HANDS_OFF.replace_all(words, " "))?;
    proposal.anchors = found.symbols.iter().map(SymbolRef::id).collect();
    proposal.strength = format!("{:?}", found.strength).to_lowercase();
    if found.strength > Strength::Name {
        let nearest = some_of(files(&found.symbols));
        let near = if found.symbols.is_empty() { String::new() } else { format!(" (nearest: {nearest})") };
        let advice = "name a symbol or a file, or use --budget-files or --from-diff";
        proposal.notes.push(format!(
            "low confidence: the words match nothing in the code well{near}, so the budget is empty; {advice}"
        ));
        proposal.deny = off_limits.iter().map(ToString::to_string).collect();
        return Ok(proposal);
    }

    let defining = files(&found.symbols);
    let (mut callers, mut tests) = (Vec::new(), BTreeSet::new());
    for anchor in &found.symbols {
        for edge in graph.callers(anchor)?.into_iter().filter(|edge| edge.how != Resolution::NameOnly) {
            if edge.from.is_test() {
                tests.insert(edge.from.file.path.clone());
            } else {
                callers.push(edge.from);
            }
        }
    }
    let mut calling: BTreeSet<_> = &(&files(&callers) - &defining) - &off_limits;
    if tests.is_empty() && calling.len() <= MOST_FILES {
        tests = tests_calling(graph, &callers)?;
    }
    let tests = match tests.is_empty() {
        true => defining.iter().filter_map(|file| home_for_tests(graph, project, file)).collect(),
        false => tests_for_budget(&defining, tests),
    };

    let how = if found.strength == Strength::Exact { "name" } else { "match" };
    proposal.notes.push(format!("the words {how} {}", some_of(found.symbols.iter().map(SymbolRef::id))));
    if calling.len() > MOST_FILES {
        let note = format!("{} other files call this code; add those that may change to budget.files", calling.len());
        proposal.notes.push(note);
        calling.clear();
    }
    let budget: BTreeSet<_> = defining.into_iter().chain(calling).chain(tests).collect();
    for shared in off_limits.intersection(&budget) {
        let note = format!("{shared} holds both what may change and what must not; budget.symbols can tell them apart");
        proposal.notes.push(note);
    }
    proposal.deny = off_limits.difference(&budget).map(ToString::to_string).collect();
    proposal.budget_files = budget.iter().map(ToString::to_string).collect();
    Ok(proposal)
}

fn tests_calling(graph: &Graph, symbols: &[SymbolRef]) -> Result<BTreeSet<RepoPath>> {
    let mut tests = BTreeSet::new();
    for symbol in symbols {
        let calls = graph.callers(symbol)?.into_iter().filter(|edge| edge.from.is_test());
        tests.extend(calls.map(|edge| edge.from.file.path.clone()));
    }
    Ok(tests)
}

/// A few of `tests`, first those that are named after the `code`.
fn tests_for_budget(code: &BTreeSet<RepoPath>, tests: BTreeSet<RepoPath>) -> Vec<RepoPath> {
    let mut tests = Vec::from_iter(tests);
    let is_namesake = |test: &RepoPath| code.iter().any(|file| test.file_stem().contains(&file.file_stem()));
    tests.sort_by_key(|test| !is_namesake(test));
    tests.truncate(MOST_FILES);
    tests
}

/// Where a first test for `file` would go. Rust's can go in the file itself.
fn home_for_tests(graph: &Graph, project: &Project, file: &RepoPath) -> Option<RepoPath> {
    let extension = String::from_utf8_lossy(file.extension()?).into_owned();
    if extension == "go" {
        return Some(file.parent().join(format!("{}_test.go", file.file_stem())));
    }
    let tests = graph.paths().filter(|path| path.extension() == file.extension() && HARNESS.is_test(path.as_bytes()));
    let shared_start =
        |test: &&RepoPath| test.as_bytes().iter().zip(file.as_bytes()).take_while(|(a, b)| a == b).count();
    let Some(nearest) = tests.max_by_key(shared_start) else {
        return ["tests", "test"].into_iter().find(|folder| project.root.join(folder).is_dir()).map(RepoPath::from);
    };
    if HARNESS.is_test(nearest.parent().join("any").as_bytes()) {
        return Some(nearest.parent());
    }
    // Tests lie beside the code here, so the new one is named as its neighbour is.
    let name = String::from_utf8_lossy(nearest.file_name());
    let ending = name.find('.').map_or("", |dot| &name[dot..]);
    let start = if name.starts_with("test_") { "test_" } else { "" };
    Some(file.parent().join(format!("{start}{}{ending}", file.file_stem())))
}

fn files(symbols: &[SymbolRef]) -> BTreeSet<RepoPath> {
    symbols.iter().map(|symbol| symbol.file.path.clone()).collect()
}

/// The files that `deny` seems to cover and does not. One that `budget` names is meant to change.
pub fn deny_misses(project: &Project, users_ignores: &[u8], deny: &[String], budget: &[String]) -> Result<Vec<Miss>> {
    let (index, rules) = (Git::of(project)?.index()?, IgnoreRules::live(project, users_ignores)?);
    let found = Survey { project, rules: &rules, tracked: vec![&index], index: &index, watch: &[] }.list()?;
    let (deny, budget, root) = (globs(deny)?, globs(budget)?, project.prefix());
    let named: BTreeSet<&[u8]> = budget.iter().filter_map(|entry| Some(entry.literal()?.as_bytes())).collect();
    let open = found.iter().filter(|found| PROTECTED.protection(&found.path) != Some(Protection::Always));
    let files = open.filter_map(|found| found.path.below(&root)).filter(|path| !named.contains(path));
    Ok(misses(&deny, &files.map(RepoPath::new).collect::<Vec<_>>()))
}

/// What is wrong with each of these symbol ids, in the tree as it is now.
pub fn symbol_problems(project: &Project, ids: &[String]) -> Vec<String> {
    let problem = |id: &String| {
        let Some((file, name)) = id.rsplit_once('#') else {
            return Some(format!("{id} is not of the form FILE#SYMBOL"));
        };
        let (path, mut bytes) = (RepoPath::from(file), Vec::new());
        let opened = cdir_policies::open_without_symlinks(&project.root, file.as_ref());
        let length = opened.and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
        if !length.is_ok_and(|length| length as u64 <= LARGEST_FILE) {
            return Some(format!("{id} is not in the index: {file} is not a readable file of at most 2 MiB"));
        }
        let Some(facts) = extract(&path, &bytes) else {
            return Some(format!("{id} is not in the index: cdir does not read that language"));
        };
        let names: BTreeSet<&str> = facts.symbols.iter().map(|symbol| symbol.qualified.as_str()).collect();
        (name != "*" && !names.contains(name)).then(|| {
            let member = names.iter().find(|known| known.rsplit('.').next() == name.rsplit(['.', ':']).next());
            let advice = match (member, facts.flaw) {
                (Some(member), _) => format!("did you mean `{member}`?"),
                (_, Some(flaw)) => format!("the file did not parse ({flaw})"),
                _ => format!("the file has {}", if names.is_empty() { "no symbols".into() } else { some_of(&names) }),
            };
            format!("{id} is not in the index; {advice}")
        })
    };
    ids.iter().filter_map(problem).collect()
}

/// [`symbol_problems`] for all that a lock names.
pub fn lock_symbol_problems(project: &Project, lock: &Lock) -> Vec<String> {
    let promised = lock.keep.iter().flat_map(|keep| keep.symbols.iter().flatten());
    symbol_problems(project, &Vec::from_iter(promised.chain(&lock.budget.symbols).cloned()))
}
