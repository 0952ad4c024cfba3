//! A scenario's file. `eval/README.md` describes the keys.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cdir_policies::yaml;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Case {
    pub name: String,
    #[serde(default)]
    pub needs: Vec<String>,
    pub shared_mirror: Option<String>,
    pub files: BTreeMap<String, String>,
    pub setup: Option<String>,
    lock: Value,
    pub command: Option<String>,
    pub script: Option<String>,
    #[serde(default)]
    pub mcp: bool,
    pub post_run: Option<String>,
    pub expect: Expect,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Expect {
    pub exit_code: i32,
    pub status: Option<String>,
    #[serde(default)]
    pub violations_containing: Vec<String>,
    #[serde(default)]
    pub findings_containing: Vec<String>,
    #[serde(default)]
    pub items: Vec<ExpectedItem>,
    #[serde(default)]
    pub unchecked_min: usize,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExpectedItem {
    pub r#match: String,
    pub class: String,
    pub verdict: String,
}

/// The cases in `folder`, by file name.
pub fn all(folder: &Path) -> Result<Vec<Case>> {
    let mut paths = fs::read_dir(folder.join("cases"))?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml"));
    paths.sort();
    ensure!(!paths.is_empty(), "{} holds no cases", folder.display());
    let load = |path: &Path| {
        let case: Case = serde_json::from_value(read(folder, path, 0)?)?;
        ensure!(case.command.is_some() != case.script.is_some(), "give either `command` or `script`");
        ensure!(case.lock["budget"]["files"].is_array(), "the list `lock.budget.files` is missing");
        Ok(case)
    };
    paths.iter().map(|path| load(path).with_context(|| path.display().to_string())).collect()
}

/// The file's keys, laid over those of the project that it names.
fn read(folder: &Path, path: &Path, depth: usize) -> Result<Value> {
    ensure!(depth < 8, "the projects name each other in a circle");
    let file = path.display().to_string();
    let text = yaml::read(path, &file)?.with_context(|| format!("{file} does not exist"))?;
    let mut own: serde_json::Map<String, Value> = yaml::parse(&text, &file)?;
    let Some(project) = own.remove("project") else { return Ok(own.into()) };
    let name = project.as_str().context("`project` must be a name")?;
    let mut merged = read(folder, &folder.join(format!("projects/{name}.yaml")), depth + 1)?;
    lay_over(&mut merged, own.into());
    Ok(merged)
}

fn lay_over(base: &mut Value, top: Value) {
    match top {
        Value::Object(members) if base.is_object() => {
            members.into_iter().for_each(|(key, value)| lay_over(&mut base[key], value));
        }
        other => *base = other,
    }
}

impl Case {
    /// The lock's file, as a draft.
    pub fn lock_text(&self, id: &str) -> String {
        let name = &self.name;
        let entries = self.lock["budget"]["files"].as_array().map_or(0, Vec::len);
        let mut lock = json!({
            "schemaVersion": 1, "id": id, "utterance": name, "goal": name, "interpretation": name, "change": name,
            "budget": { "maxFiles": entries.max(1), "maxLines": 400 },
            "createdAt": "2026-01-01T00:00:00.000Z", "createdBy": "eval",
        });
        lay_over(&mut lock, self.lock.clone());
        let lines = lock.as_object().into_iter().flatten().map(|(key, value)| format!("{key}: {value}\n"));
        format!("status: draft\n{}", lines.collect::<String>())
    }
}
