//! Reads a settings file of any format as dotted keys with lists of values.

use std::collections::BTreeMap;

use cdir_policies::{RepoPath, yaml};
use serde_json::Value;
use tree_sitter::Node;

use crate::syntax::Language;

/// A single value is a list of one. Tables in a list share their keys.
pub type Settings = BTreeMap<String, Vec<String>>;

/// Starts a value that is worked out when the file runs.
pub const COMPUTED: &str = "<computed> ";
const DEEPEST: usize = 64;

/// `None` if the file is malformed.
pub fn read(path: &RepoPath, text: &str) -> Option<Settings> {
    let text = text.trim_start_matches('\u{feff}');
    let name = path.file_name();
    match (path.extension(), Language::of(path)) {
        _ if text.trim().is_empty() => Some(Settings::new()),
        (_, Some(language)) => script(language, text),
        (Some(b"toml"), _) => data(&toml::from_str(text).ok()?),
        (Some(b"ini" | b"cfg"), _) => Some(ini(text)),
        _ if matches!(name, b".coveragerc" | b".flake8" | b".npmrc") => Some(ini(text)),
        (Some(b"json" | b"jsonc"), _) => json(text),
        (None, _) if text.trim_start().starts_with(['{', '/']) => json(text),
        _ => data(&yaml::parse(text, "").ok()?),
    }
}

/// Many tools allow comments and trailing commas in their JSON, as JavaScript does.
fn json(text: &str) -> Option<Settings> {
    match serde_json::from_str(text) {
        Ok(value) => data(&value),
        Err(_) => script(Language::JavaScript, &format!("({text}\n)")),
    }
}

fn join(key: &str, name: &str) -> String {
    if key.is_empty() { name.into() } else { format!("{key}.{name}") }
}

fn data(root: &Value) -> Option<Settings> {
    let mut settings = Settings::new();
    let mut pending = vec![(String::new(), root)];
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::Object(members) => pending.extend(members.iter().map(|(name, value)| (join(&key, name), value))),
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
fn script(language: Language, text: &str) -> Option<Settings> {
    let tree = language.parse(text).filter(|tree| !tree.root_node().has_error())?;
    let mut settings = Settings::new();
    walk(tree.root_node(), text, "", 0, &mut settings)?;
    Some(settings)
}

fn walk(node: Node, text: &str, key: &str, depth: usize, settings: &mut Settings) -> Option<()> {
    let source = |node: Node| text[node.byte_range()].trim_matches(['"', '\'', '`']);
    let value = match node.kind() {
        _ if depth > DEEPEST => return None,
        "comment" => return Some(()),
        "pair" => {
            let key = join(key, source(node.child_by_field_name("key")?));
            return walk(node.child_by_field_name("value")?, text, &key, depth + 1, settings);
        }
        "shorthand_property_identifier" => {
            settings.entry(join(key, source(node))).or_default().push(format!("{COMPUTED}{}", source(node)));
            return Some(());
        }
        kind if key.is_empty() || matches!(kind, "object" | "array") => {
            if kind == "array" {
                settings.entry(key.into()).or_default();
            }
            let mut cursor = node.walk();
            return node.named_children(&mut cursor).try_for_each(|child| walk(child, text, key, depth + 1, settings));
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
    let (mut section, mut key, mut key_indent) = ("", None, 0);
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
            (key, key_indent) = (Some(join(section, name.trim())), indent);
            value
        };
        let Some(key) = &key else { continue };
        let entries = value.split([',', ' ', '\t']).filter(|entry| !entry.is_empty());
        settings.entry(key.clone()).or_default().extend(entries.map(String::from));
    }
    settings
}

/// The line of `key`'s last part, looked for below its parents, or the line below that which holds `value`.
pub fn line_of(text: &str, key: &str, value: &str) -> Option<u32> {
    let mut at = 0;
    for part in key.split('.') {
        at += text[at..].find(part)?;
    }
    at += text[at..].find(value).unwrap_or_default();
    Some(super::line_at(text, at))
}
