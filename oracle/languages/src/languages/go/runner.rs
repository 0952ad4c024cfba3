//! `go test`. Go starts each test program through a wrapper, which has it mark the lines that hold results.

use std::collections::{BTreeMap, BTreeSet};

use cdir_policies::RepoPath;

use crate::runner::{Chosen, Log, Outcome, Reported, Runner, TestId, Top, UNFINISHED, any_failed, run_with};

pub const RUNNER: Runner = Runner {
    name: "go",
    plugins: &[
        ("bin/cdir-go", include_str!("plugins/go.sh")),
        ("bin/cdir-go-test", include_str!("plugins/go-test.sh")),
    ],
    programs: &["go"],
    selection,
    read,
    started_by: |words, _| Ok(matches!(words, ["go", "test", ..]).then(|| "go test".into())),
    reported: is_test,
    separator: "/",
    without_case: function,
    defines: Some(defines),
    extensions: &["go"],
    commands: |files, _| Ok(run_with("go test", files.iter().map(RepoPath::parent))),
    ..Runner::PLAIN
};

const MARK: char = '\x16';

fn is_test(test: &TestId) -> bool {
    test.file.is_none() && (test.package.is_empty() || test.package.starts_with("./"))
}

fn function(name: &str) -> &str {
    name.split('/').next().unwrap_or(name)
}

fn defines(test: &TestId, path: &RepoPath, name: &str) -> bool {
    let title = name.replace(' ', "_");
    path.extension() == Some(b"go")
        && test.package == package(&path.parent())
        && (function(&test.name) == name || format!("{}/", test.name).contains(&format!("/{title}/")))
}

fn package(folder: &RepoPath) -> String {
    if folder.is_top() { String::new() } else { format!("./{folder}") }
}

/// Rows of a package's folder and a pattern for `-run` or `-skip`.
fn selection(chosen: &Chosen, top: &Top) -> String {
    let mut patterns = BTreeMap::<_, Vec<_>>::new();
    for test in chosen.tests.iter().filter(|test| is_test(test)) {
        let levels: Vec<_> = test.name.split('/').map(|level| format!("^{}$", regex::escape(level))).collect();
        patterns.entry(top.absolute(&test.package)).or_default().push(levels.join("/"));
    }
    chosen.table(patterns.iter().map(|(folder, patterns)| format!("{folder}\t{}", patterns.join("|"))))
}

/// A log's place is a folder, and its kind `go` for the command, `program` for one package's tests, or `list`.
fn read(logs: &[String], top: &Top) -> Reported {
    let mut tests = Vec::new();
    let mut failed_commands = Vec::new();
    for Log { kind, failed, place, output } in logs.iter().filter_map(|log| Log::parse(log, top)) {
        let id = |name: &str| TestId { package: package(&place), file: None, name: name.into() };
        let found: Vec<_> = outcomes(output).into_iter().map(|(name, outcome)| (id(name), outcome)).collect();
        if failed && kind == "go" {
            failed_commands.push((id("(build)"), Outcome::Broken));
        } else if failed && !any_failed(&found) {
            tests.push((id("(package)"), Outcome::Broken));
        } else if !failed && kind == "program" && !output.split(MARK).any(|line| line.trim_end() == "PASS") {
            tests.push((id(UNFINISHED), Outcome::Skipped));
        }
        tests.extend(found);
    }
    if !any_failed(&tests) {
        tests.extend(failed_commands);
    }
    tests
}

/// A test that started and never ended has failed.
fn outcomes(output: &str) -> Vec<(&str, Outcome)> {
    let mut ended = Vec::new();
    let mut running = BTreeSet::new();
    for line in output.split(MARK).skip(1) {
        let mut words = line.split_ascii_whitespace();
        let (Some("===" | "---"), Some(verb), Some(name)) = (words.next(), words.next(), words.next()) else {
            continue;
        };
        let outcome = match verb {
            "PASS:" => Outcome::Passed,
            "FAIL:" => Outcome::Failed,
            "SKIP:" => Outcome::Skipped,
            _ => {
                running.extend((verb == "RUN" && !name.starts_with("Benchmark")).then_some(name));
                continue;
            }
        };
        running.remove(name);
        ended.push((name, outcome));
    }
    ended.extend(running.into_iter().map(|name| (name, Outcome::Failed)));
    ended
}
