//! What an agent sends to a hook, and the files that a tool call is about to change.

use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use cdir_policies::agents::scopes;
use cdir_policies::yaml;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

const LARGEST: u64 = 64 << 20;

static TABLE: LazyLock<Table> = LazyLock::new(|| yaml::builtin(include_str!("payloads.yaml")));

/// The data file explains each list.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Table {
    edit_words: Vec<String>,
    not_edits: Vec<String>,
    remove_words: Vec<String>,
    path_keys: Vec<String>,
    patch_keys: Vec<String>,
    patch_commands: Vec<String>,
    mcp_prefixes: Vec<String>,
    own_tools: Vec<String>,
}

/// Which answers the sender understands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// That of the TypeScript Code Director's hook.
    Plain,
    /// Claude Code, Codex and Gemini CLI. The first two reject the plain dialect's JSON.
    Strict,
    Cursor,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Target<'a> {
    pub path: &'a str,
    pub is_removed: bool,
}

/// A tool's name, in lower case.
pub struct Tool(String);

impl Tool {
    pub fn only_reads(&self) -> bool {
        scopes().any(|agent| agent.readers.contains(&&*self.0))
    }

    pub fn is_mcp(&self) -> bool {
        TABLE.mcp_prefixes.iter().any(|prefix| self.0.starts_with(prefix))
    }

    pub fn is_cdirs(&self) -> bool {
        let mut starts = TABLE.own_tools.iter().filter_map(|name| self.0.strip_suffix(name));
        starts.any(|start| start == "mcp:" || start.trim_end_matches('_').ends_with("cdir"))
    }
}

/// What is not JSON reads as a payload that says nothing.
#[derive(Default)]
pub struct Payload(Value);

impl Payload {
    pub fn read() -> Result<Self> {
        let mut bytes = Vec::new();
        if !io::stdin().is_terminal() {
            io::stdin().take(LARGEST + 1).read_to_end(&mut bytes).context("cannot read the hook's input")?;
        }
        ensure!(bytes.len() as u64 <= LARGEST, "the hook's input is larger than the limit of 64 MiB");
        Self::parse(&bytes)
    }

    /// JSON that is beyond the parser's limits is an error, since it may be an edit.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let json = cdir_policies::text(bytes);
        match serde_json::from_str(&json) {
            Ok(value) => Ok(Self(value)),
            Err(_) if serde_json::from_str::<IgnoredAny>(&json).is_err() => Ok(Self::default()),
            Err(_) => {
                serde_json::from_str(&without_lone_surrogates(&json)).map(Self).context("cannot read the hook's input")
            }
        }
    }

    pub fn dialect(&self) -> Dialect {
        match (self.0.get("cursor_version"), self.0.get("transcript_path")) {
            (Some(_), _) => Dialect::Cursor,
            (None, Some(_)) => Dialect::Strict,
            (None, None) => Dialect::Plain,
        }
    }

    /// Where the agent works, the most exact first.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        let roots = self.0["workspace_roots"].as_array().into_iter().flatten();
        [&self.0["cwd"]].into_iter().chain(roots).filter_map(text).map(Path::new)
    }

    pub fn session(&self) -> &str {
        text(&self.0["session_id"]).or(text(&self.0["conversation_id"])).unwrap_or_default()
    }

    /// How often the agent says that it was kept from stopping in this turn, at least.
    pub fn blocks_so_far(&self) -> Option<u64> {
        self.0["loop_count"].as_u64().or(self.0["stop_hook_active"].as_bool().map(u64::from))
    }

    /// The user or an error ended the turn, and not the agent.
    pub fn was_interrupted(&self) -> bool {
        matches!(self.0["status"].as_str(), Some("aborted" | "error"))
    }

    pub fn tool(&self) -> Option<Tool> {
        text(&self.0["tool_name"]).map(|name| Tool(name.to_lowercase()))
    }

    /// `None` if the tool is no edit.
    pub fn targets(&self) -> Option<Vec<Target<'_>>> {
        let Tool(tool) = self.tool()?;
        let input = &self.0["tool_input"];
        let is_named = |words: &[String]| words.iter().any(|word| tool.contains(word));
        if !is_named(&TABLE.edit_words) || TABLE.not_edits.contains(&tool) {
            let command = text(&input["command"])?;
            let program = command.trim_start().split([' ', '\t', '\n', '<']).next()?;
            return TABLE.patch_commands.iter().any(|known| known == program).then(|| in_patch(command));
        }
        let path = TABLE.path_keys.iter().find_map(|key| text(&input[key]));
        let named = path.map(|path| Target { path, is_removed: is_named(&TABLE.remove_words) });
        let patches = TABLE.patch_keys.iter().map(|key| &input[key]).chain([input]);
        let patches = patches.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        Some(named.into_iter().chain(patches.filter_map(text).flat_map(in_patch)).collect())
    }
}

/// JavaScript's strings can hold half of a surrogate pair, which it writes to a file or a path as U+FFFD.
/// `json` must be well formed.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |escape: &str| u16::from_str_radix(escape.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::new();
    let mut rest = json;
    while let Some(at) = rest.find('\\') {
        let (before, escape) = rest.split_at(at);
        let (kept, after) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => escape.split_at(12),
            (Some(0xd800..=0xdfff), _) => ("\u{fffd}", &escape[6..]),
            _ => escape.split_at(2),
        };
        mended.extend([before, kept]);
        rest = after;
    }
    mended + rest
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.trim().is_empty())
}

/// The files that an `apply_patch` text names.
fn in_patch(patch: &str) -> Vec<Target<'_>> {
    let mut targets = Vec::new();
    let mut in_update = false;
    for line in patch.lines() {
        // A header may be indented, except where that makes it a line of context.
        let line = if in_update { line } else { line.trim_start() };
        if let Some((action @ ("Add File" | "Update File" | "Delete File" | "Move to"), path)) =
            line.strip_prefix("*** ").and_then(|header| header.split_once(':'))
        {
            in_update = matches!(action, "Update File" | "Move to");
            targets.push(Target { path: path.trim(), is_removed: action == "Delete File" });
        }
    }
    targets
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(tool: &str, input: &str) -> Result<Vec<String>> {
        let payload = Payload::parse(format!(r#"{{"tool_name":"{tool}","tool_input":{input}}}"#).as_bytes())?;
        Ok(payload.targets().into_iter().flatten().map(|target| target.path.into()).collect())
    }

    #[test]
    fn half_a_surrogate_pair_hides_no_edit() {
        let input = r#"{"content":"\ude00","file_path":"\ud83d\ud83d\ude00\\ud83d\u00e9\ud83d"}"#;
        assert_eq!(paths("Write", input).unwrap(), ["\u{fffd}\u{1f600}\\ud83dé\u{fffd}"]);
    }

    #[test]
    fn json_beyond_the_parsers_limits_is_refused_and_other_text_says_nothing() {
        for content in ["1e999".into(), "[".repeat(200) + &"]".repeat(200)] {
            assert!(paths("Write", &format!(r#"{{"content":{content},"file_path":"a"}}"#)).is_err(), "{content}");
        }
        assert!(Payload::parse(b"{not json").unwrap().tool().is_none());
    }

    #[test]
    fn any_blank_ends_the_name_of_a_patch_command() {
        for blank in [" ", r"\t", r"\n", ""] {
            let input = format!(r#"{{"command":"apply_patch{blank}<<E\n*** Add File: a\nE"}}"#);
            assert_eq!(paths("Bash", &input).unwrap(), ["a"], "{blank}");
        }
    }
}
