//! Reads a settings file of any format as dotted keys with lists of values.

mod manifest;

use std::collections::BTreeMap;

use cdir_policies::{RepoPath, yaml};
use serde_json::Value;

pub use manifest::{Version, changes_unknown_keys, restore};

use crate::languages::{has_test_syntax, source_of};
use crate::rules::HARNESS;
use crate::symbols::qualify;
use crate::syntax::Node;

/// A single value is a list of one. Tables in a list share their keys.
pub type Settings = BTreeMap<String, Vec<String>>;

/// Starts a value that is worked out when the file runs.
pub const COMPUTED: &str = "<computed> ";
const DEEPEST: usize = 64;

/// `None` if the file is malformed.
pub fn read(path: &RepoPath, text: &str) -> Option<Settings> {
    match path.extension() {
        _ if text.trim().is_empty() => Some(Settings::new()),
        _ if has_test_syntax(path) => script(path, text),
        Some(b"toml") => data(&toml::from_str(text).ok()?),
        Some(b"ini" | b"cfg") => Some(ini(text)),
        _ if HARNESS.ini_files.has(path) => Some(ini(text)),
        Some(b"json" | b"jsonc") => json(text),
        None if text.trim_start().starts_with(['{', '/']) => json(text),
        _ => data(&yaml::parse(text, "").ok()?),
    }
}

/// Many tools allow comments and trailing commas in their JSON.
fn json(text: &str) -> Option<Settings> {
    match serde_json::from_str(text) {
        Ok(value) => data(&value),
        Err(_) => script(&"settings.js".into(), &format!("({text}\n)")),
    }
}

fn data(root: &Value) -> Option<Settings> {
    let mut settings = Settings::new();
    let mut pending = vec![(String::new(), root)];
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::Object(members) => pending.extend(members.iter().map(|(name, value)| (qualify(&key, name), value))),
            Value::Array(items) if items.is_empty() => _ = settings.entry(key).or_default(),
            Value::Array(items) => pending.extend(items.iter().rev().map(|item| (key.clone(), item))),
            Value::String(text) => settings.entry(key).or_default().push(text.clone()),
            Value::Null => {}
            other => settings.entry(key).or_default().push(other.to_string()),
        }
    }
    Some(settings)
}

/// Takes every object literal, wherever it stands, so that `defineConfig({..})` and the like need no rule.
fn script(path: &RepoPath, text: &str) -> Option<Settings> {
    let source = source_of(path, text).filter(|source| !source.has_errors)?;
    let mut settings = Settings::new();
    walk(source.root(), "", 0, &mut settings)?;
    Some(settings)
}

fn walk(node: Node, key: &str, depth: usize, settings: &mut Settings) -> Option<()> {
    fn source(node: Node<'_>) -> &str {
        node.text().trim_matches(['"', '\'', '`'])
    }
    let value = match node.kind() {
        _ if depth > DEEPEST => return None,
        "pair" => return walk(node.field("value")?, &qualify(key, source(node.field("key")?)), depth + 1, settings),
        "shorthand_property_identifier" => {
            settings.entry(qualify(key, source(node))).or_default().push(format!("{COMPUTED}{}", source(node)));
            return Some(());
        }
        kind if key.is_empty() || matches!(kind, "object" | "array") => {
            if kind == "array" {
                settings.entry(key.into()).or_default();
            }
            return node.children().try_for_each(|child| walk(child, key, depth + 1, settings));
        }
        "string" | "template_string" | "number" | "true" | "false" | "regex" | "unary_expression" => {
            source(node).into()
        }
        _ => format!("{COMPUTED}{}", source(node).split_whitespace().collect::<String>().replace('"', "'")),
    };
    settings.entry(key.into()).or_default().push(value);
    Some(())
}

fn ini(text: &str) -> Settings {
    let mut settings = Settings::new();
    let mut section = "";
    let mut key = None;
    let mut key_indent = 0;
    for line in text.lines() {
        let trimmed = line.trim();
        let indent = line.len() - line.trim_start().len();
        let value = if trimmed.is_empty() || trimmed.starts_with(['#', ';']) {
            continue;
        } else if key.is_some() && indent > key_indent {
            trimmed
        } else if let Some(name) = trimmed.strip_prefix('[') {
            (section, key) = (name.split(']').next().unwrap_or_default(), None);
            continue;
        } else {
            let (name, value) = trimmed.split_once(['=', ':']).unwrap_or((trimmed, "true"));
            (key, key_indent) = (Some(qualify(section, name.trim())), indent);
            value
        };
        let Some(key) = &key else { continue };
        let entries = value.split([',', ' ', '\t']).filter(|entry| !entry.is_empty());
        settings.entry(key.clone()).or_default().extend(entries.map(String::from));
    }
    settings
}
