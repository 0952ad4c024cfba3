//! Questions about the code, and their answers. Every path is relative to the project's root.

use std::collections::BTreeMap;

use cdir_policies::RepoPath;
use serde::{Deserialize, Serialize};

/// Each is answered by the [`Answer`] of the same name. `Affected` with no paths is about what is not yet committed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Query {
    Index,
    Map { words: String, top: usize },
    Why { symbol: String },
    Search { words: String, limit: usize },
    Callers { symbol: String },
    Callees { symbol: String },
    Affected { paths: Vec<RepoPath> },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Answer {
    Index(Indexed),
    Map(Map),
    Why(Why),
    Search(Matches<Symbol>),
    Callers(Matches<Calls>),
    Callees(Matches<Calls>),
    Affected(Affected),
}

impl Answer {
    /// False if the query's words matched nothing.
    pub fn is_found(&self) -> bool {
        match self {
            Self::Index(_) | Self::Affected(_) => true,
            Self::Map(map) => !map.anchors.is_empty(),
            Self::Why(why) => !why.found.matches.is_empty(),
            Self::Search(found) => !found.matches.is_empty(),
            Self::Callers(found) | Self::Callees(found) => !found.matches.is_empty(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Symbol {
    pub id: String,
    pub file: String,
    pub name: String,
    pub qualified_name: String,
    pub kind: String,
    pub signature: String,
    pub exported: bool,
    /// From 1, inclusive.
    pub start_line: u32,
    pub end_line: u32,
}

/// A file that was skipped or did not parse cleanly.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Flawed {
    pub file: String,
    pub reason: String,
}

/// What a call edge rests on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Resolution {
    #[strum(to_string = "same file")]
    SameFile,
    #[strum(to_string = "import")]
    Import,
    #[strum(to_string = "receiver type")]
    ReceiverType,
    #[strum(to_string = "name only")]
    NameOnly,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Indexed {
    pub files: usize,
    pub symbols: u64,
    /// The number of files in each language.
    pub languages: BTreeMap<String, usize>,
    pub parsed: usize,
    pub removed: usize,
    pub flawed: Vec<Flawed>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Map {
    pub query: String,
    /// The ids of the symbols that the words matched.
    pub anchors: Vec<String>,
    /// How well they matched: `exact`, `name`, `lexical` or `none`.
    pub strength: String,
    /// The most relevant first.
    pub symbols: Vec<Symbol>,
    pub flawed: Vec<Flawed>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Matches<T> {
    pub query: String,
    pub matches: Vec<T>,
    /// There were more than these.
    pub truncated: bool,
    /// The files in which something that belongs here may have been missed.
    pub flawed: Vec<Flawed>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Calls {
    pub symbol: Symbol,
    pub neighbours: Vec<Neighbour>,
}

/// A caller or a callee.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Neighbour {
    pub symbol: Symbol,
    /// That of the surest call.
    pub resolution: Resolution,
    /// The lines of the calls, in the caller's file.
    pub call_lines: Vec<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Why {
    pub found: Matches<BlastRadius>,
    /// Of the first match's file.
    pub co_change: CoChange,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BlastRadius {
    pub symbol: Symbol,
    pub direct_callers: Vec<Neighbour>,
    /// From depth 1, the surest edge of each caller that is first met at that depth.
    pub depths: Vec<Vec<Edge>>,
    pub test_files: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edge {
    pub from: String,
    pub to: String,
    pub line: u32,
    pub resolution: Resolution,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CoChange {
    pub available: bool,
    pub commits_examined: usize,
    /// Why it is not available.
    pub reason: Option<String>,
    pub top: Vec<Companion>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Companion {
    pub file: String,
    pub shared_commits: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Affected {
    pub changed: Vec<String>,
    /// The changed paths that do not exist.
    pub missing: Vec<String>,
    /// The changed paths that are not indexed source, so that what they reach is unknown.
    pub untraced: Vec<String>,
    /// The other files that the change can reach, the nearest first.
    pub files: Vec<Reached>,
    /// The changed and reached files that are tests or hold some.
    pub tests: Vec<String>,
    pub flawed: Vec<Flawed>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reached {
    pub file: String,
    /// 1 if it depends on a changed file itself.
    pub depth: usize,
    /// The file, one step nearer to the change, on which it depends.
    pub via: String,
}
