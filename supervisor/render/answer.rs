//! The code index's answers as plain text, for people and agents alike.

use cdir_protocol::query::{
    Affected, Answer, BlastRadius, Calls, CoChange, Flawed, Indexed, Map, Matches, Neighbour, Symbol,
};

use super::count;

const CHARACTERS_PER_TOKEN: usize = 4;
/// How much of each list `why` shows. Its JSON has them whole.
const SHOWN: usize = 20;
/// How many names a sentence holds.
const NAMED: usize = 3;

/// Every line is escaped here, so the functions below need not.
pub fn page(answer: &Answer) -> String {
    super::page(&match answer {
        Answer::Index(indexed) => index(indexed),
        Answer::Map(found) => map(found, &found.symbols),
        Answer::Why(why) => {
            let history = why.found.matches.first().map(|first| co_change(&first.symbol.file, &why.co_change));
            let blocks = why.found.matches.iter().map(blast_radius).chain(history);
            matches(&why.found, blocks.collect::<Vec<_>>().join(&String::new()))
        }
        Answer::Search(found) => matches(found, found.matches.iter().map(one_line).collect()),
        Answer::Callers(found) => calls(found, "Callers"),
        Answer::Callees(found) => calls(found, "Callees"),
        Answer::Affected(found) => affected(found),
    })
}

/// Drops a map's least relevant symbols until the page fits. The heading and the warnings always stay.
pub fn packed(answer: Answer, max_tokens: usize) -> Answer {
    let Answer::Map(mut found) = answer else { return answer };
    let size = |lines: &[String]| super::page(lines).chars().count();
    let mut used = size(&map(&found, &[]));
    let fitting = found.symbols.iter().take_while(|symbol| {
        used += size(&[one_line(symbol)]);
        used <= max_tokens.saturating_mul(CHARACTERS_PER_TOKEN)
    });
    found.symbols.truncate(fitting.count());
    Answer::Map(found)
}

fn index(indexed: &Indexed) -> Vec<String> {
    let Indexed { files, symbols, parsed, removed, .. } = *indexed;
    let (files, symbols) = (count(files, "file"), count(symbols as _, "symbol"));
    let mut lines = vec![format!("Indexed {files}, {symbols} ({parsed} parsed, {removed} removed)")];
    lines.extend(indexed.languages.iter().map(|(language, files)| format!("  {language}: {files}")));
    if !indexed.flawed.is_empty() {
        let flawed = indexed.flawed.iter().map(|flawed| format!("{}: {}", flawed.file, flawed.reason));
        lines.extend(list("Not fully read", flawed, usize::MAX));
    }
    lines
}

fn map(map: &Map, symbols: &[Symbol]) -> Vec<String> {
    let heading = match map.anchors.len() {
        0 => no_match(&map.query),
        anchors => format!("Map around {} ({} match), the nearest first:", count(anchors, "anchor"), map.strength),
    };
    [heading].into_iter().chain(symbols.iter().map(one_line)).chain(doubt(&map.flawed)).collect()
}

fn matches<T>(found: &Matches<T>, mut lines: Vec<String>) -> Vec<String> {
    if found.matches.is_empty() {
        lines.push(no_match(&found.query));
    }
    if found.truncated {
        lines.push(format!("More than these {} match; ask for something narrower.", found.matches.len()));
    }
    lines.extend(doubt(&found.flawed));
    lines
}

fn calls(found: &Matches<Calls>, title: &str) -> Vec<String> {
    let block = |calls: &Calls| {
        [definition(&calls.symbol), list(title, calls.neighbours.iter().map(neighbour), usize::MAX)].concat()
    };
    matches(found, found.matches.iter().map(block).collect::<Vec<_>>().join(&String::new()))
}

fn blast_radius(radius: &BlastRadius) -> Vec<String> {
    let mut lines = definition(&radius.symbol);
    lines.extend(list("Direct callers", radius.direct_callers.iter().map(neighbour), SHOWN));
    for (edges, depth) in radius.depths.iter().zip(1..).skip(1) {
        let edges = edges.iter().map(|edge| format!("{} → {}  [{}]", edge.from, edge.to, edge.resolution));
        lines.extend(list(&format!("Callers at depth {depth}"), edges, SHOWN));
    }
    lines.extend(list("Test files", radius.test_files.iter().cloned(), SHOWN));
    lines
}

fn co_change(file: &str, history: &CoChange) -> Vec<String> {
    if let Some(reason) = &history.reason {
        return vec![format!("Co-change skipped: {reason}")];
    }
    let top = history.top.iter().map(|other| format!("{}  {}", other.file, count(other.shared_commits, "commit")));
    list(&format!("Changed with {file} in the last {} commits", history.commits_examined), top, SHOWN)
}

fn affected(affected: &Affected) -> Vec<String> {
    if affected.changed.is_empty() {
        return vec!["Nothing has changed since the last commit.".into()];
    }
    let changed =
        affected.changed.iter().map(|path| match (affected.missing.contains(path), affected.untraced.contains(path)) {
            (true, _) => format!("{path}  (does not exist)"),
            (_, true) => format!("{path}  (not indexed source, so what it reaches is unknown)"),
            _ => path.clone(),
        });
    let mut lines = list("Changed", changed, usize::MAX);
    let files = affected.files.iter().map(|reached| format!("{}  via {}", reached.file, reached.via));
    lines.extend(list("Reached", files, usize::MAX));
    lines.extend(list("Tests", affected.tests.iter().cloned(), usize::MAX));
    lines.extend(doubt(&affected.flawed));
    lines
}

fn list(title: &str, items: impl ExactSizeIterator<Item = String>, most: usize) -> Vec<String> {
    let total = items.len();
    let heading = if total == 0 { format!("{title}: none") } else { format!("{title} ({total}):") };
    let rest = (total > most).then(|| format!("and {} more", total - most));
    [heading].into_iter().chain(items.take(most).chain(rest).map(|item| format!("  {item}"))).collect()
}

fn definition(symbol: &Symbol) -> Vec<String> {
    let Symbol { id, kind, file, start_line, end_line, signature, .. } = symbol;
    vec![format!("{id}  {kind}, {file}:{start_line}-{end_line}"), format!("  {signature}")]
}

fn one_line(symbol: &Symbol) -> String {
    format!("{}:{}  {}  {}", symbol.file, symbol.start_line, symbol.qualified_name, symbol.signature)
}

fn neighbour(neighbour: &Neighbour) -> String {
    let lines: Vec<String> = neighbour.call_lines.iter().map(u32::to_string).collect();
    format!("{}  call at line {}  [{}]", neighbour.symbol.id, lines.join(", "), neighbour.resolution)
}

fn no_match(query: &str) -> String {
    format!("No symbol matches \"{query}\".")
}

fn doubt(flawed: &[Flawed]) -> Option<String> {
    let named: Vec<&str> = flawed.iter().take(NAMED).map(|flawed| flawed.file.as_str()).collect();
    let rest = if flawed.len() > NAMED { format!(" and {} more", flawed.len() - NAMED) } else { String::new() };
    (!named.is_empty())
        .then(|| format!("May be incomplete: could not fully read {}{rest} (see `cdir index`).", named.join(", ")))
}
