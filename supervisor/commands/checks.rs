//! `cdir checks`: the rules of checks.yaml, or the checks that some paths need.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use cdir_policies::{Check, Checks, Project, yaml};
use serde_json::{Value, json};

use crate::render::{self, page};

#[derive(Debug, clap::Args)]
pub struct ChecksArgs {
    /// Files, from the project's root; they need not exist [default: show the rules]
    paths: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn main(project: &Project, args: &ChecksArgs) -> Result<ExitCode> {
    let read = match crate::scratch::is_inside_run() {
        true => Ok(crate::oracle::running(project)?.approved.checks),
        false => yaml::read_settings(&project.root.join(Checks::FILE), Checks::FILE),
    };
    let (data, page) = match read.and_then(|file| file.map(|file| Checks::parse(&file, Checks::FILE)).transpose()) {
        Ok(None) => (json!({ "status": "absent" }), format!("There is no {}; `cdir init` writes one.\n", Checks::FILE)),
        Ok(Some(checks)) if args.paths.is_empty() => rules(&checks),
        Ok(Some(checks)) => {
            needed(&checks, &Vec::from_iter(args.paths.iter().map(|path| from_root(&project.root, path))))
        }
        Err(error) => {
            let error = format!("{} is invalid: {error}", Checks::FILE);
            anyhow::ensure!(args.json, error);
            render::print(&render::json(json!({ "status": "invalid", "error": error })))?;
            return Ok(ExitCode::FAILURE);
        }
    };
    render::print(&if args.json { render::json(data) } else { page }).map(|()| ExitCode::SUCCESS)
}

fn rules(Checks { checks, areas, turns, refresh, .. }: &Checks) -> (Value, String) {
    let entry = |check: &Check| json!({ "name": check.name, "run": check.run, "match": check.matching, "results": check.results });
    let data = json!({
        "status": "rules",
        "checks": Vec::from_iter(checks.iter().map(entry)),
        "areas": Vec::from_iter(areas.iter().map(|area| json!({ "paths": area.paths, "need": area.need }))),
        "turns": turns.as_ref().map(|turns| json!({ "run": turns.run, "waitMs": turns.wait_ms })),
        "refresh": (!refresh.is_empty()).then_some(refresh),
    });
    let mut lines = Vec::from_iter(checks.iter().map(|check| format!("check    {}: {}", check.name, check.run)));
    lines.extend(areas.iter().map(|area| format!("area     {} → {}", area.paths.join(", "), area.need.join(", "))));
    lines.extend(turns.iter().map(|turns| format!("turns    {} (waits up to {} ms)", turns.run, turns.wait_ms)));
    lines.extend(refresh.iter().map(|command| format!("refresh  {command}")));
    if lines.is_empty() {
        lines.push(format!("{} has no rules.", Checks::FILE));
    }
    (data, page(&lines))
}

fn needed(checks: &Checks, paths: &[String]) -> (Value, String) {
    let needed = checks.needed_by(paths);
    let command = Checks::chain(needed.iter().map(|(check, _)| *check));
    let mut entries = Vec::new();
    let mut lines = Vec::new();
    for (check, files) in &needed {
        entries.push(json!({ "name": check.name, "run": check.run, "match": check.matching, "files": files }));
        lines.push(format!("{}: needed by {}", check.name, files.join(", ")));
    }
    lines.push(command.as_ref().map_or("No check is needed.".into(), |command| format!("verifyCommand: {command}")));
    (json!({ "status": "rules", "needed": entries, "command": command.unwrap_or_default() }), page(&lines))
}

/// By text alone, since the path need not exist.
fn from_root(root: &Path, path: &Path) -> String {
    let whole = cdir_policies::without_dots(&root.join(path));
    // An absolute path may reach the root through a symlink.
    let above = whole.ancestors().filter(|folder| folder.canonicalize().is_ok_and(|real| real == root)).last();
    above.and_then(|root| whole.strip_prefix(root).ok()).unwrap_or(path).to_string_lossy().into_owned()
}
