//! Annotations and the job summary, when cdir runs in GitHub Actions.

use std::env;
use std::fs::OpenOptions;
use std::io::{self, Write};

use cdir_policies::RepoPath;
use cdir_protocol::{Report, View};

use super::problems::{self, Problem};
use super::{escape, markdown, outline};

/// GitHub shows ten of each level for a step.
const MOST_OF_A_LEVEL: usize = 10;
/// GitHub drops a step's summary that is larger than 1 MiB.
const LARGEST_SUMMARY: usize = 1_000_000;

/// The runner reads commands from both streams, so stdout is left to the report.
pub fn publish(report: &Report, root: &RepoPath) {
    if report.view == View::SoFar || env::var_os("GITHUB_ACTIONS").is_none_or(|value| value != "true") {
        return;
    }
    let problems = problems::of(report, root);
    let errors = problems.iter().filter(|it| it.blocking).take(MOST_OF_A_LEVEL);
    let warnings = problems.iter().filter(|it| it.is_warning()).take(MOST_OF_A_LEVEL);
    _ = io::stderr().write_all(errors.chain(warnings).map(annotation).collect::<String>().as_bytes());

    if let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) {
        let file = OpenOptions::new().append(true).create(true).open(&path);
        if let Err(error) = file.and_then(|mut file| writeln!(file, "\n{}", summary(report))) {
            super::warn(&format!("the job summary was not written to {}: {error}", path.display()));
        }
    }
}

fn summary(report: &Report) -> String {
    let page = markdown::page(&outline::of(report));
    if page.len() <= LARGEST_SUMMARY {
        return page;
    }
    format!("{}\n\nThe report is too large for a job summary.", page.lines().next().unwrap_or_default())
}

fn annotation(problem: &Problem) -> String {
    let data = |raw: &str| escape::text(raw).replace('%', "%25");
    let property = |raw: &str| data(raw).replace(':', "%3A").replace(',', "%2C");
    let level = if problem.blocking { "error" } else { "warning" };
    let file = problem.path.as_ref().map(|path| format!(",file={}", property(path))).unwrap_or_default();
    let line = problem.line.map(|line| format!(",line={line}")).unwrap_or_default();
    format!("::{level} title=cdir {}{file}{line}::{}\n", property(&problem.rule), data(&problem.text))
}
