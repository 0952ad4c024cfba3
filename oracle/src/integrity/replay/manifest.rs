//! The work's manifest, with the keys that control tests as the baseline had them.

use cdir_policies::RepoPath;
use serde_json::Value;

/// `None` if the work left those keys alone, or wrote a file that no tool could read either.
pub fn restore(path: &RepoPath, keys: &[String], before: &str, after: &str) -> Option<String> {
    let [before, after] = [before, after].map(|text| text.trim_start_matches('\u{feff}'));
    match path.extension()? {
        b"json" => json(keys, before, after),
        b"toml" => toml(keys, before, after),
        _ => ini(keys, before, after),
    }
}

/// Members are copied as text, because the order of `exports` and `imports` matters to Node.
fn json(keys: &[String], before: &str, after: &str) -> Option<String> {
    type Members<'a> = std::collections::BTreeMap<String, &'a serde_json::value::RawValue>;
    let old: Members = serde_json::from_str(before).unwrap_or_default();
    let mut new: Members = serde_json::from_str(after).ok()?;
    let value = |members: &Members, key| members.get(key).and_then(|raw| serde_json::from_str::<Value>(raw.get()).ok());
    if keys.iter().all(|key| value(&old, key) == value(&new, key)) {
        return None;
    }
    new.retain(|key, _| !keys.contains(key));
    new.extend(old.into_iter().filter(|(key, _)| keys.contains(key)));
    serde_json::to_string_pretty(&new).ok()
}

fn toml(keys: &[String], before: &str, after: &str) -> Option<String> {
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
            if section
                .get(name)
                .is_none_or(|now| ["path", "git", "package"].iter().any(|key| now.get(key) != source.get(key)))
            {
                section.insert(name.clone(), source.clone());
            }
        }
    }
    (new != given).then(|| new.to_string())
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

fn ini(sections: &[String], before: &str, after: &str) -> Option<String> {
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
    (lines(before, true) != lines(after, true)).then(|| lines(after, false) + &lines(before, true))
}

#[cfg(test)]
mod tests {
    use cdir_policies::HARNESS;

    fn restore(name: &str, before: &str, after: &str) -> Option<String> {
        super::restore(&name.into(), HARNESS.manifest_keys(&name.into()).unwrap(), before, after)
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
