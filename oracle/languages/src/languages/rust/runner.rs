//! `cargo test` and nextest. Cargo starts each test program through a wrapper, which has libtest write a log.

use std::collections::BTreeSet;

use cdir_policies::RepoPath;

use crate::files::folders_above;
use crate::pattern::Pattern;
use crate::runner::{Chosen, Exists, Log, Outcome, Reported, Runner, TestId, Top, any_failed, argument, numbered};

pub const RUNNER: Runner = Runner {
    name: "cargo",
    plugins: &[
        ("bin/cdir-cargo", include_str!("plugins/cargo.sh")),
        ("bin/cdir-cargo-test", include_str!("plugins/cargo-test.sh")),
    ],
    programs: &["cargo"],
    // libtest prints this for the flag that the wrapper adds.
    noise: &["warning: `--logfile` is deprecated"],
    selection,
    read,
    started_by: |words, _| Ok(matches!(words, ["cargo", "test" | "nextest", ..]).then(|| words[..2].join(" "))),
    reported: is_target,
    without_case,
    defines: Some(defines),
    extensions: &["rs"],
    commands,
    ..Runner::PLAIN
};

const DOCTESTS: &str = "doctests";
const BUILD: &str = "(build)";

static DOCTEST: Pattern =
    Pattern::fixed(r"^test (.+?) - (.*?) ?\(line (\d+)\)(?: - [a-z ]+)? \.\.\. (ok|FAILED|ignored)");

fn is_target(test: &TestId) -> bool {
    test.file.is_none() && test.package.ends_with(".rs") && !test.package.starts_with("./")
}

/// rstest makes a module of the function, with a `case_1` for each case.
fn without_case(name: &str) -> &str {
    let is_case = |rest: &str| rest.starts_with(|first: char| first.is_ascii_digit());
    name.split_once("::case_").filter(|(_, rest)| is_case(rest)).map_or(name, |(function, _)| function)
}

fn defines(test: &TestId, path: &RepoPath, name: &str) -> bool {
    let root = RepoPath::from(test.package.as_str());
    let modules: Vec<&str> = test.name.split("::").collect();
    let name = name.trim_start_matches("r#");
    // A macro may have made the function a module of cases.
    let Some(depth) = modules.iter().rposition(|part| part.trim_start_matches("r#") == name) else { return false };
    if *path == root {
        return true;
    }
    let Some(below) = path.below(&root.parent()).and_then(|below| str::from_utf8(below).ok()) else { return false };
    let file: Vec<&str> = below.trim_end_matches(".rs").trim_end_matches("/mod").split('/').collect();
    modules[..depth].starts_with(&file)
}

/// A file in tests/ is a target of its own. Any other runs with its whole package.
fn commands(files: &[RepoPath], exists: Exists) -> Result<Vec<String>, RepoPath> {
    let mut commands = BTreeSet::new();
    for path in files {
        let package = folders_above(path).find(|folder| exists(&folder.join("Cargo.toml"))).ok_or(path.clone())?;
        let mut command =
            format!("cargo test --manifest-path {}", argument(&format!("./{}", package.join("Cargo.toml"))));
        if path.parent() == package.join("tests") {
            command += &format!(" --test {}", argument(&path.file_stem()));
        }
        commands.insert(command);
    }
    Ok(commands.into_iter().collect())
}

/// Rows of a target's root file and a test's name.
fn selection(chosen: &Chosen, top: &Top) -> String {
    chosen.table(chosen.tests.iter().filter_map(|test| match test.package.as_str() {
        DOCTESTS => Some(format!("{DOCTESTS}\t")),
        root => is_target(test).then(|| format!("{}\t{}", top.absolute(root), test.name)),
    }))
}

/// A log's place is the workspace for the kind `cargo`, and a target's root file for `program` and `ignored`.
fn read(logs: &[String], top: &Top) -> Reported {
    let mut tests = Vec::new();
    let mut failed_commands = Vec::new();
    let mut ignored = Vec::new();
    for Log { kind, failed, place, output } in logs.iter().filter_map(|log| Log::parse(log, top)) {
        let id =
            |package: &RepoPath, name: &str| TestId { package: package.to_string(), file: None, name: name.into() };
        if kind == "cargo" {
            tests.extend(doctests(output, &place, top));
            failed_commands.extend(failed.then(|| (id(&place.join("Cargo.toml"), BUILD), Outcome::Broken)));
        } else if kind == "ignored" {
            ignored.extend(output.lines().map(|name| (id(&place, name), Outcome::Skipped)));
        } else {
            let found: Vec<_> =
                libtest(output).into_iter().map(|(name, outcome)| (id(&place, name), outcome)).collect();
            tests.extend((failed && !any_failed(&found)).then(|| (id(&place, ""), Outcome::Broken)));
            tests.extend(found);
        }
    }
    if !any_failed(&tests) {
        tests.extend(failed_commands);
    }
    // `--run-ignored` runs them all the same.
    let ran: BTreeSet<&TestId> = tests.iter().map(|(test, _)| test).collect();
    ignored.retain(|(test, _)| !ran.contains(test));
    [tests, ignored].concat()
}

/// An entry is an outcome, perhaps a message of several lines, and the name.
fn libtest(log: &str) -> Vec<(&str, Outcome)> {
    let mut tests: Vec<(&str, Outcome)> = Vec::new();
    for line in log.lines() {
        let name = line.rsplit(' ').next().unwrap_or(line);
        match line.split([' ', ':']).next() {
            Some("ok") => tests.push((name, Outcome::Passed)),
            Some("failed") => tests.push((name, Outcome::Failed)),
            Some("ignored") => tests.push((name, Outcome::Skipped)),
            _ => tests.last_mut().into_iter().for_each(|last| last.0 = name),
        }
    }
    tests
}

/// An item's examples are numbered in the order of their lines.
fn doctests(output: &str, workspace: &RepoPath, top: &Top) -> Reported {
    let example = |line| {
        let (_, [file, item, line, outcome]) = DOCTEST.captures(line)?.extract();
        let name = if item.is_empty() { "(crate)" } else { item }.into();
        let file = top.find(top.0.join(workspace.as_path()).join(file))?;
        let test = TestId { package: DOCTESTS.into(), file: Some(file), name };
        let outcome = match outcome {
            "ok" => Outcome::Passed,
            "ignored" => Outcome::Skipped,
            _ => Outcome::Failed,
        };
        Some((line.parse::<u64>().ok()?, (test, outcome)))
    };
    let mut examples: Vec<_> = output.lines().filter_map(example).collect();
    examples.sort_by_key(|(line, _)| *line);
    numbered(examples.into_iter().map(|(_, example)| example))
}
