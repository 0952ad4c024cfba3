//! The work's manifest, with the keys that control tests as the baseline had them.

use std::collections::BTreeMap;

use cdir_policies::RepoPath;
use serde_json::Value;

use crate::rules::HARNESS;

/// Which version of a changed file the replay takes.
#[derive(Debug, PartialEq)]
pub enum Version {
    Work,
    /// The work's, with the baseline's tests or test settings in it.
    Mixed(Vec<u8>),
    Baseline,
}

/// A file that cdir cannot parse is held back whole, since a runner with a more lenient parser might obey it.
pub fn restore(path: &RepoPath, before: &str, after: &str) -> Version {
    let keys = HARNESS.manifest_keys(path).unwrap_or_default();
    let restored = match path.extension() {
        Some(b"json") => json(keys, before, after),
        Some(b"toml") => toml(keys, before, after),
        _ => ini(keys, before, after),
    };
    restored.unwrap_or(Version::Baseline)
}

/// Whether the work changed a key that neither the manifest's own format defines nor the replay restores.
pub fn changes_unknown_keys(path: &RepoPath, before: &str, after: &str) -> bool {
    let known = HARNESS.manifest_keys(path).unwrap_or_default().iter().chain(HARNESS.product_keys(path));
    let known: Vec<&str> = known.map(String::as_str).collect();
    let unknown_keys = |text: &str| -> Option<BTreeMap<String, Value>> {
        let mut members: BTreeMap<String, Value> = match path.extension() {
            _ if text.is_empty() => BTreeMap::new(),
            Some(b"json") => serde_json::from_str(text).ok()?,
            Some(b"toml") => {
                serde_json::from_value(serde_json::to_value(text.parse::<toml::Table>().ok()?).ok()?).ok()?
            }
            _ => {
                let sections = format!("\n{text}");
                let sections = sections.split("\n[").filter_map(|section| section.split_once(']'));
                sections.map(|(name, body)| (name.trim().into(), body.trim().into())).collect()
            }
        };
        if let Some(Value::Object(tools)) = members.remove("tool") {
            members.extend(tools.into_iter().map(|(name, value)| (format!("tool/{name}"), value)));
        }
        members.retain(|key, _| !known.contains(&key.as_str()));
        Some(members)
    };
    unknown_keys(before) != unknown_keys(after)
}

/// Members are copied as text, because the order of `exports` and `imports` matters to Node.
fn json(keys: &[String], before: &str, after: &str) -> Option<Version> {
    type Members<'a> = BTreeMap<String, &'a serde_json::value::RawValue>;
    let old: Members = serde_json::from_str(before).unwrap_or_default();
    let mut new: Members = serde_json::from_str(after).ok()?;
    // A member that does not parse, as with a lone surrogate or a huge number, is compared as text.
    let value = |members: &Members, key| {
        members.get(key).map(|raw| serde_json::from_str::<Value>(raw.get()).map_err(|_| raw.get().to_owned()))
    };
    if keys.iter().all(|key| value(&old, key) == value(&new, key)) {
        return Some(Version::Work);
    }
    new.retain(|key, _| !keys.contains(key));
    new.extend(old.into_iter().filter(|(key, _)| keys.contains(key)));
    serde_json::to_vec_pretty(&new).ok().map(Version::Mixed)
}

fn toml(keys: &[String], before: &str, after: &str) -> Option<Version> {
    let old: toml::Table = before.parse().unwrap_or_default();
    let given: toml::Table = after.parse().ok()?;
    let mut new = given.clone();
    for key in keys {
        copy(Some(&old), &mut new, &key.split('/').collect::<Vec<_>>());
    }
    // The old tests still need a helper crate that the work dropped, and must not get a local stand-in for one.
    if let Some(helpers) = old.get("dev-dependencies").and_then(toml::Value::as_table) {
        let section = new.entry("dev-dependencies").or_insert_with(|| toml::Table::new().into()).as_table_mut()?;
        for (name, source) in helpers {
            let differs =
                |now: &toml::Value| ["path", "git", "package"].iter().any(|key| now.get(key) != source.get(key));
            if section.get(name).is_none_or(differs) {
                section.insert(name.clone(), source.clone());
            }
        }
    }
    Some(if new == given { Version::Work } else { Version::Mixed(new.to_string().into()) })
}

fn copy(old: Option<&toml::Table>, new: &mut toml::Table, key: &[&str]) {
    let [name, rest @ ..] = key else { return };
    let old = old.and_then(|table| table.get(*name));
    match (rest, old) {
        ([], Some(value)) => drop(new.insert((*name).into(), value.clone())),
        ([], None) => drop(new.remove(*name)),
        (["*", rest @ ..], _) => {
            let old = old.and_then(toml::Value::as_array).into_iter().flatten().filter_map(toml::Value::as_table);
            let new = new.get_mut(*name).and_then(toml::Value::as_array_mut).into_iter().flatten();
            for entry in new.filter_map(toml::Value::as_table_mut) {
                copy(old.clone().find(|other| other.get("name") == entry.get("name")), entry, rest);
            }
        }
        _ => {
            let existed = new.contains_key(*name);
            if let Some(table) = new.entry(*name).or_insert_with(|| toml::Table::new().into()).as_table_mut() {
                copy(old.and_then(toml::Value::as_table), table, rest);
                if table.is_empty() && !existed {
                    new.remove(*name);
                }
            }
        }
    }
}

/// Whether every INI parser finds the same sections in `text`. They differ on what ends a line, on what may follow a
/// heading, and on whether one may be indented.
fn has_plain_headings(text: &str, sections: &[String]) -> bool {
    let is_plain = |line: &str| {
        let breaks = ['\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}'];
        let heading = line.trim_start().strip_prefix('[').and_then(|rest| rest.split_once(']'));
        !line.contains(breaks)
            && heading.is_none_or(|(name, rest)| match line.starts_with('[') {
                true => {
                    !name.contains(['#', ';']) && matches!(rest.trim_start().chars().next(), None | Some('#' | ';'))
                }
                false => !sections.iter().any(|section| section == name.trim()),
            })
    };
    text.lines().all(is_plain)
}

fn ini(sections: &[String], before: &str, after: &str) -> Option<Version> {
    if !has_plain_headings(after, sections) {
        return None;
    }
    let lines = |text: &str, controlled: bool| {
        let mut inside = false;
        let kept = text.lines().filter(|line| {
            if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
                inside = sections.iter().any(|section| section == name.trim());
            }
            inside == controlled && !line.trim().is_empty()
        });
        kept.flat_map(|line| [line, "\n"]).collect::<String>()
    };
    let old = lines(before, true);
    Some(if old == lines(after, true) { Version::Work } else { Version::Mixed((lines(after, false) + &old).into()) })
}

#[cfg(test)]
mod tests {
    use super::Version;

    fn restore(name: &str, before: &str, after: &str) -> Option<String> {
        match super::restore(&name.into(), before, after) {
            Version::Work => None,
            Version::Mixed(bytes) => String::from_utf8(bytes).ok(),
            Version::Baseline => panic!("{after}"),
        }
    }

    #[test]
    fn what_cannot_be_parsed_is_not_taken_for_untouched() {
        for (name, after) in [
            ("package.json", r#"{"\ud800": 1, "jest": {}}"#),
            ("pyproject.toml", "n = 99999999999999999999\n[tool.pytest]\na = 1"),
            ("setup.cfg", "[metadata]\r[tool:pytest]\ra = 1"),
            ("setup.cfg", "[tool:pytest]\na = 1\n[metadata] more\nb = 1"),
            ("setup.cfg", "[metadata]\n  [coverage:run]\n  omit = *"),
        ] {
            assert_eq!(super::restore(&name.into(), "", after), Version::Baseline, "{after}");
        }
        assert_eq!(restore("package.json", "{}", r#"{"jest": {"a": 1e999}}"#).unwrap(), "{}");
        assert_eq!(restore("setup.cfg", "", "[metadata] # why\r\nb =\r\n  [a link](there)\r\n"), None);
    }

    #[test]
    fn a_change_to_other_keys_carries_over_untouched() {
        assert_eq!(
            restore("package.json", r#"{"scripts": {"a": "b"}}"#, r#"{"version": "2", "scripts": {"a":"b"}}"#),
            None
        );
        assert_eq!(restore("Cargo.toml", "[package]\n[lib]\nname = 'a'", "[package]\nversion = '2'"), None);
        assert_eq!(restore("setup.cfg", "[tool:pytest]\na = 1", "[metadata]\nb = 2\n\n[tool:pytest]\na = 1"), None);
    }

    #[test]
    fn a_key_that_no_format_defines_is_unsure() {
        for (name, after, expected) in [
            ("package.json", r#"{"version": "2", "dependencies": {"a": "1"}, "jest": {}}"#, false),
            ("package.json", r#"{"quux": {"skip": "a"}}"#, true),
            ("pyproject.toml", "[project]\nname = 'a'\n[tool.pytest]\na = 1", false),
            ("pyproject.toml", "[tool.quux]\nskip = 'a'", true),
            ("setup.cfg", "[metadata]\nname = a", false),
            ("setup.cfg", "[metadata]\n[quux]\nskip = a", true),
        ] {
            assert_eq!(super::changes_unknown_keys(&name.into(), "", after), expected, "{after}");
        }
    }

    #[test]
    fn keys_that_control_tests_are_the_baselines() {
        let after = r#"{"exports": {"z": 1, "default": 2}, "jest": {}, "scripts": {"test": "true"}}"#;
        let json = restore("package.json", r#"{"scripts": {"test": "jest"}}"#, after).unwrap();
        assert_eq!(json.replace([' ', '\n'], ""), r#"{"exports":{"z":1,"default":2},"scripts":{"test":"jest"}}"#);

        let after =
            "[package]\nautotests = false\n[[bin]]\nname = 'a'\ntest = false\n[dev-dependencies]\nh = {path = 'fake'}";
        let toml = restore("Cargo.toml", "[package]\n[dev-dependencies]\nh = '1'", after).unwrap();
        assert!(!toml.contains("false") && toml.contains("h = \"1\"") && toml.contains("name = \"a\""), "{toml}");

        assert_eq!(
            restore("setup.cfg", "", "[tool:pytest]\naddopts = -k x\n[metadata]\nb = 2").unwrap(),
            "[metadata]\nb = 2\n"
        );
    }
}
