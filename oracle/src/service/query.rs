//! Answers questions about the code. It judges nothing and claims nothing, so it works while a run is under way.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use cdir_index::{Graph, Index, SymbolRef, Update, reach};
use cdir_languages::language_of;
use cdir_languages::symbols::{self, Kind};
use cdir_policies::{Project, RepoPath};
use cdir_protocol::query::{
    Affected, Answer, BlastRadius, Calls, CoChange, Edge, Flawed, Indexed, Map, Matches, Neighbour, Query, Reached,
    Resolution, Symbol, Why,
};

use super::Oracle;
use crate::change::git;
use crate::service::code_index;

const DEEPEST_CALLER: usize = 3;
/// A short query can be part of every symbol's id.
const MOST_MATCHES: usize = 25;

pub(super) fn answer(oracle: &Oracle, hidden: &[RepoPath], query: Query) -> Result<Answer> {
    let Oracle { store, project, users_ignores, .. } = oracle;
    let (index, update) = code_index::open(project, users_ignores, hidden)?;
    let asked = || Asked { graph: index.graph(), update: &update };
    Ok(match query {
        Query::Index => Answer::Index(asked().indexed()),
        Query::Map { words, top } => Answer::Map(asked().map(words, top)?),
        Query::Why { symbol } => Answer::Why(asked().why(symbol, |file| git::co_change(store, project, file))?),
        Query::Search { words, limit } => Answer::Search(asked().search(words, limit)?),
        Query::Callers { symbol } => Answer::Callers(asked().calls(symbol, callers)?),
        Query::Callees { symbol } => Answer::Callees(asked().calls(symbol, callees)?),
        Query::Affected { paths } => {
            let paths =
                if paths.is_empty() { git::uncommitted(project, users_ignores)? } else { paths.into_iter().collect() };
            Answer::Affected(affected(project, index, &update, paths)?)
        }
    })
}

struct Asked<'a> {
    graph: Graph<'a>,
    update: &'a Update,
}

impl Asked<'_> {
    fn indexed(&self) -> Indexed {
        let (&Update { files, symbols, parsed, removed, .. }, mut languages) = (self.update, BTreeMap::new());
        for language in self.graph.paths().filter_map(language_of) {
            *languages.entry(language.name.into()).or_default() += 1;
        }
        Indexed { files, symbols, languages, parsed, removed, flawed: flawed(self.update, |_| true) }
    }

    fn map(&self, query: String, top: usize) -> Result<Map> {
        let anchors = cdir_index::anchors(&self.graph, &query)?;
        Ok(Map {
            query,
            anchors: anchors.symbols.iter().map(SymbolRef::id).collect(),
            strength: format!("{:?}", anchors.strength).to_lowercase(),
            symbols: cdir_index::rank(&self.graph, &anchors.symbols)?.iter().take(top).map(symbol).collect(),
            flawed: self.flawed_near(&anchors.symbols),
        })
    }

    fn why(&self, query: String, co_change: impl FnOnce(&RepoPath) -> CoChange) -> Result<Why> {
        let found = cdir_index::look_up(&self.graph, &query)?;
        let co_change = match found.first() {
            Some(first) => co_change(&first.file.path),
            None => CoChange { reason: Some("no matching symbol".into()), ..CoChange::default() },
        };
        Ok(Why { found: self.matches(query, found, MOST_MATCHES, |found| self.blast_radius(found))?, co_change })
    }

    fn blast_radius(&self, of: &SymbolRef) -> Result<BlastRadius> {
        let depths = reach::callers_by_depth(&self.graph, of, DEEPEST_CALLER)?;
        let surest = |calls: &[cdir_index::Edge]| calls.iter().min_by_key(|call| call.how).map(edge);
        let edges = |calls: &[cdir_index::Edge]| calls.chunk_by(|a, b| a.from == b.from).filter_map(surest).collect();
        Ok(BlastRadius {
            symbol: symbol(of),
            direct_callers: neighbours(depths.first().map_or(&[], Vec::as_slice), |edge| &edge.from),
            depths: depths.iter().map(|calls| edges(calls)).collect(),
            test_files: names(&reach::test_files(&self.graph, of, &depths)?),
        })
    }

    fn search(&self, query: String, limit: usize) -> Result<Matches<Symbol>> {
        let (mut found, mut seen) = (self.graph.named(&query)?, BTreeSet::new());
        found.sort_by_key(SymbolRef::is_test);
        found.extend(self.graph.search(&query, false, limit.saturating_add(1))?);
        found.retain(|found| seen.insert((found.file.path.clone(), found.index)));
        let matches = self.matches(query, found, limit, |found| Ok(symbol(found)))?;
        Ok(Matches { flawed: flawed(self.update, |_| true), ..matches })
    }

    fn calls(&self, query: String, list: fn(&Graph, &SymbolRef) -> Result<Vec<Neighbour>>) -> Result<Matches<Calls>> {
        let found = cdir_index::look_up(&self.graph, &query)?;
        self.matches(query, found, MOST_MATCHES, |of| {
            Ok(Calls { symbol: symbol(of), neighbours: list(&self.graph, of)? })
        })
    }

    fn matches<T>(
        &self,
        query: String,
        mut found: Vec<SymbolRef>,
        most: usize,
        describe: impl Fn(&SymbolRef) -> Result<T>,
    ) -> Result<Matches<T>> {
        let truncated = found.len() > most;
        found.truncate(most);
        let matches = found.iter().map(describe).collect::<Result<_>>()?;
        Ok(Matches { query, matches, truncated, flawed: self.flawed_near(&found) })
    }

    /// Those that could call one of `symbols` or be called by it. With no symbol, any could hold the missing one.
    fn flawed_near(&self, symbols: &[SymbolRef]) -> Vec<Flawed> {
        flawed(self.update, |path| {
            symbols.is_empty() || symbols.iter().any(|near| reach::can_call(path, &near.file.path))
        })
    }
}

fn affected(project: &Project, mut index: Index, update: &Update, paths: BTreeSet<RepoPath>) -> Result<Affected> {
    let is_missing = |path: &&RepoPath| project.root.join(path.as_path()).symlink_metadata().is_err();
    let missing: Vec<&RepoPath> = paths.iter().filter(is_missing).collect();
    missing.iter().for_each(|path| index.assume_empty(path));

    let (mut changed, mut untraced) = (BTreeSet::new(), BTreeSet::new());
    for path in &paths {
        let sources = index.sources_at(path);
        if sources.is_empty() {
            untraced.insert(path.clone());
        }
        changed.extend(sources);
    }
    let graph = index.graph();
    let (dependents, mut tests) = (reach::dependents(&graph, &changed)?, BTreeSet::new());
    for path in changed.iter().chain(dependents.iter().map(|dependent| &dependent.path)) {
        let file = graph.file(path)?.filter(|_| !is_missing(&path));
        if file.is_some_and(|file| file.is_test() || file.facts.symbols.iter().any(|symbol| symbol.for_tests)) {
            tests.insert(path);
        }
    }
    let reached = |found: &reach::Dependent| Reached {
        file: found.path.to_string(),
        depth: found.depth,
        via: found.via.to_string(),
    };
    Ok(Affected {
        changed: names(changed.union(&untraced)),
        missing: names(missing),
        untraced: names(&untraced),
        files: dependents.iter().map(reached).collect(),
        tests: names(tests),
        flawed: flawed(update, |path| changed.iter().any(|changed| reach::can_call(path, changed))),
    })
}

fn callers(graph: &Graph, of: &SymbolRef) -> Result<Vec<Neighbour>> {
    Ok(neighbours(&reach::calls_of(graph, [of.clone()].into())?, |edge| &edge.from))
}

fn callees(graph: &Graph, of: &SymbolRef) -> Result<Vec<Neighbour>> {
    Ok(neighbours(&graph.callees(of)?, |edge| &edge.to))
}

/// One for each symbol at the far `end` of some edges.
fn neighbours(edges: &[cdir_index::Edge], end: fn(&cdir_index::Edge) -> &SymbolRef) -> Vec<Neighbour> {
    let mut edges: Vec<_> = edges.iter().collect();
    edges.sort_by_key(|edge| (end(edge), edge.how));
    let neighbour = |calls: &[&cdir_index::Edge]| {
        let lines: BTreeSet<u32> = calls.iter().map(|call| call.line).collect();
        let call_lines = Vec::from_iter(lines);
        Neighbour { symbol: symbol(end(calls[0])), resolution: resolution(calls[0].how), call_lines }
    };
    edges.chunk_by(|a, b| end(a) == end(b)).map(neighbour).collect()
}

fn symbol(of: &SymbolRef) -> Symbol {
    let name = String::from("<toplevel>");
    let top_level =
        symbols::Symbol { qualified: name.clone(), name, kind: Kind::Module, lines: (1, 1), ..Default::default() };
    let facts = of.symbol().unwrap_or(&top_level);
    Symbol {
        id: of.id(),
        file: of.file.path.to_string(),
        name: facts.name.clone(),
        qualified_name: facts.qualified.clone(),
        kind: format!("{:?}", facts.kind).to_lowercase(),
        signature: facts.signature.clone(),
        exported: facts.exported,
        start_line: facts.lines.0,
        end_line: facts.lines.1,
    }
}

fn edge(edge: &cdir_index::Edge) -> Edge {
    Edge { from: edge.from.id(), to: edge.to.id(), line: edge.line, resolution: resolution(edge.how) }
}

fn resolution(how: cdir_index::Resolution) -> Resolution {
    match how {
        cdir_index::Resolution::SameFile => Resolution::SameFile,
        cdir_index::Resolution::Import => Resolution::Import,
        cdir_index::Resolution::ReceiverType => Resolution::ReceiverType,
        cdir_index::Resolution::NameOnly => Resolution::NameOnly,
    }
}

fn flawed(update: &Update, matters: impl Fn(&RepoPath) -> bool) -> Vec<Flawed> {
    let flawed = update.flawed.iter().filter(|(path, _)| matters(path));
    flawed.map(|(path, reason)| Flawed { file: path.to_string(), reason: reason.clone() }).collect()
}

fn names<'a>(paths: impl IntoIterator<Item = &'a RepoPath>) -> Vec<String> {
    paths.into_iter().map(RepoPath::to_string).collect()
}
