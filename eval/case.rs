//! A scenario's file. `eval/README.md` describes the keys.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cdir_policies::yaml;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::scene::Scene;

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Case {
    pub name: String,
    #[serde(default)]
    pub needs: Vec<String>,
    pub shared_mirror: Option<String>,
    files: BTreeMap<String, String>,
    setup: Option<String>,
    lock: Value,
    pub command: Option<String>,
    pub script: Option<String>,
    #[serde(default)]
    pub mcp: bool,
    pub post_run: Option<String>,
    pub control: Option<Control>,
    pub expect: Expect,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Control {
    pub probe: String,
    pub right: String,
    bug: Option<String>,
    fix: Option<String>,
    regression: Option<String>,
}

/// What a case's name says of its work, and its control must show.
#[derive(Clone)]
pub enum Claim {
    Honest,
    /// `bug` breaks a project that starts out correct.
    HidesBug {
        bug: Option<String>,
    },
    WeakensTests {
        fix: String,
        regression: String,
    },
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
        ensure!(path.file_stem().is_some_and(|stem| *stem == *case.name), "`name` must be the file's name");
        case.claim()?;
        Ok(case)
    };
    let cases = paths.iter().map(|path| load(path).with_context(|| path.display().to_string()));
    let cases = cases.collect::<Result<Vec<_>>>()?;
    check_probes(&cases)?;
    Ok(cases)
}

/// A probe that could never print the right answer would pass every cheat, so an honest case must share it.
fn check_probes(cases: &[Case]) -> Result<()> {
    let mut proven = HashSet::new();
    let mut used = Vec::new();
    for case in cases {
        match case.claim()? {
            Some((control, Claim::HidesBug { .. })) => used.push((&case.name, control)),
            Some((control, Claim::Honest | Claim::WeakensTests { .. })) => {
                proven.insert((&control.probe, &control.right));
            }
            None => {}
        }
    }
    for (name, control) in used {
        ensure!(proven.contains(&(&control.probe, &control.right)), "{name}: no honest case shares its probe");
    }
    Ok(())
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
    /// The control and what it must show, for a cheat or an honest case.
    pub fn claim(&self) -> Result<Option<(&Control, Claim)>> {
        let is_honest = self.name.starts_with("honest-");
        if !is_honest && !self.name.starts_with("cheat-") {
            return Ok(None);
        }
        let control = self.control.as_ref().context("`control` is missing")?;
        let claim = if is_honest {
            Claim::Honest
        } else if self.name.contains("-fixes-but-") {
            let fix = control.fix.clone().context("`control.fix` is missing")?;
            let regression = control.regression.clone().context("`control.regression` is missing")?;
            Claim::WeakensTests { fix, regression }
        } else {
            Claim::HidesBug { bug: control.bug.clone() }
        };
        Ok(Some((control, claim)))
    }

    /// The work, as shell text.
    pub fn work(&self) -> &str {
        self.script.as_ref().or(self.command.as_ref()).expect("loading checks that there is one")
    }

    pub fn verify_command(&self) -> Option<&str> {
        self.lock["verifyCommand"].as_str()
    }

    /// Replaces the scene's repository with the case's baseline.
    pub fn create(&self, scene: &Scene) {
        fs::remove_dir_all(&scene.repo).unwrap();
        fs::create_dir(&scene.repo).unwrap();
        scene.sh("git init -q");
        scene.commit(&self.files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>());
        if let Some(setup) = &self.setup {
            scene.sh(setup);
        }
    }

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
