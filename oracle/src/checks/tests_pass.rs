//! `tests-pass`: runs the files that a glob matches, with the runner that they call for.

use std::collections::BTreeSet;

use anyhow::Result;
use cdir_policies::{Glob, HARNESS, KeepKind, LADDER, RepoPath, shell_quoted};
use cdir_protocol::Evidence;

use super::{Check, Input, Outcomes, Sources, promise};
use crate::checks::integrity::{Purpose, Suite};
use crate::records::{Case, settle};
use crate::store::Snapshot;
use crate::workspace::Workspace;

pub struct TestsPass;

impl Check for TestsPass {
    fn check(&self, input: Input, workspace: &mut Workspace, outcomes: &mut Outcomes) -> Result<()> {
        let (trees, root) = (input.trees, input.project.prefix());
        for text in input.case.promises(KeepKind::TestsPass).filter_map(|keep| keep.glob.as_deref()) {
            let (claim, glob) = (promise(KeepKind::TestsPass, text), Glob::new(text)?);
            let own_command = match command(&glob, &root, &trees.work.files) {
                Ok(Some(command)) => command,
                Ok(None) => {
                    let artifact = format!("snapshot {}", trees.work.digest.short());
                    outcomes.add(claim.violated(
                        Evidence::Proven,
                        format!("glob matched no test files: {text}"),
                        artifact,
                    ));
                    continue;
                }
                Err(file) => {
                    outcomes.add(claim.unknown(
                        format!("cdir knows no runner for {file}; run it from verifyCommand"),
                        settle::approve(input.case),
                    ));
                    continue;
                }
            };
            let replayed = trees.baseline.as_ref().and_then(|side| command(&glob, &root, &side.files).ok().flatten());
            let purpose =
                Purpose::Promise { claim, glob, own_command: own_command.clone(), has_baseline: replayed.is_some() };
            Suite::new(input.case, replayed.unwrap_or(own_command), input.timeout_ms, purpose)
                .examine(input, workspace, outcomes)?;
        }
        Ok(())
    }

    fn runs_commands(&self, case: &Case, _: &Sources) -> Result<bool> {
        Ok(case.promises(KeepKind::TestsPass).next().is_some())
    }
}

/// `None` if nothing matches. The error is a matching source file that no runner takes.
pub fn command(glob: &Glob, root: &RepoPath, files: &Snapshot) -> Result<Option<String>, RepoPath> {
    let is_skipped = |folder: &[u8]| {
        let name = folder.rsplit(|byte| *byte == b'/').next().unwrap_or(folder);
        name.starts_with(b".") || name == b"dist" || name == b"node_modules"
    };
    let matching = files.below(root).map(|(path, _)| path.relative_to(root));
    let matching = matching
        .filter(|path| glob.matches(path.as_bytes()) && HARNESS.is_source(path) && !path.ancestors().any(is_skipped));
    let (mut node, mut python, mut go, mut cargo) =
        (BTreeSet::new(), BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let mut strips_types = false;
    for path in matching {
        let word = |path: &RepoPath| quoted(&format!("./{path}"));
        match path.extension().unwrap_or_default() {
            extension @ (b"js" | b"cjs" | b"mjs" | b"ts" | b"cts" | b"mts") => {
                strips_types |= extension.ends_with(b"ts");
                node.insert(word(&path))
            }
            b"py" => !matches!(path.file_name(), b"conftest.py" | b"__init__.py") && python.insert(word(&path)),
            b"go" => go.insert(word(&path.parent())),
            b"rs" => {
                let mut folders = path.ancestors().map(RepoPath::new).chain([RepoPath::default()]);
                let package = folders
                    .find(|folder| files.contains_key(&root.join(folder.join("Cargo.toml").as_bytes())))
                    .ok_or(path.clone())?;
                let stem = path.file_stem();
                let target = if path.parent() == package.join("tests") {
                    format!(" --test {}", quoted(&stem))
                } else {
                    String::new()
                };
                cargo.insert(format!("cargo test --manifest-path {}{target}", word(&package.join("Cargo.toml"))))
            }
            _ => return Err(path),
        };
    }
    // Node knows this flag from version 22, and cannot run TypeScript before.
    let node_test = if strips_types { "node --experimental-strip-types --test" } else { "node --test" };
    let listed = [(node_test, node), ("python3 -m pytest", python), ("go test", go)]
        .into_iter()
        .filter(|(_, words)| !words.is_empty());
    let steps: Vec<String> =
        listed.map(|(runner, words)| format!("{runner} {}", Vec::from_iter(words).join(" "))).chain(cargo).collect();
    let uses_python = steps.iter().any(|step| step.starts_with("python3"));
    Ok((!steps.is_empty())
        .then(|| steps.join(" && "))
        .map(|command| if uses_python { LADDER.with_programs(&command) } else { command }))
}

fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|character| character.is_ascii_alphanumeric() || "./_-".contains(character));
    if is_plain { word.into() } else { shell_quoted(word) }
}
