//! Why a command fails under cdir alone: what the sandbox refused, or the mirror left out.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cdir_languages::HARNESS;
use cdir_languages::files::words;
use cdir_policies::checks::services::NOT_READY;
use cdir_policies::lock::Waiver;
use cdir_policies::sandbox::{find_program, local_port, real, redact};
use cdir_policies::{RepoPath, ignored, some_of};
use cdir_protocol::{Claim, Source};
use cdir_runner::{Access, Tier};
use nix::unistd::{AccessFlags, access};
use regex::Regex;

use super::integrity::Run;
use super::{Outcomes, Sources};
use crate::records::{Case, settle};
use crate::workspace::Workspace;

const MOST_CLUES: usize = 30;
const LONGEST_CLUE: usize = 500;
const MOST_CAUSES: usize = 5;

const DENIED: &str = "permission denied|eacces|read-only file system|erofs|operation not permitted";
const ABSENT: &str = "no such file|enoent|does ?n.t exist|directory nonexistent|cannot find module";
const REFUSED: &str = "connection refused|econnrefused|(could not|couldn.t|failed to) connect|connect eacces";
const OFFLINE: &str =
    r"could not resolve host|eai_again|\benotfound|failure in name resolution|network is unreachable|unknownhost";
const UNSET: &str = "keyerror|not set|unset|undefined|missing|required|must be";
const NO_PROGRAM: &str = r"([\w.+-]+): (?:command )?not found|no module named ([\w.]+)$";

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?i){text}")).expect("a fixed pattern")
}

/// The lines of an output that may tell of a refusal.
pub fn clues(output: &str) -> Vec<String> {
    static ANY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!("(?m){}", [DENIED, ABSENT, REFUSED, OFFLINE, UNSET, NO_PROGRAM, NOT_READY].join("|")))
    });
    let lines = output.lines().filter(|line| line.len() <= LONGEST_CLUE && ANY.is_match(line));
    let distinct: BTreeSet<&str> = lines.take(100 * MOST_CLUES).map(str::trim).collect();
    distinct.into_iter().take(MOST_CLUES).map(redact).collect()
}

#[derive(PartialEq)]
pub struct Cause {
    text: String,
    /// The command that mends it, or that goes on once it is mended.
    mend: String,
}

impl std::fmt::Display for Cause {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}: {}", self.text, self.mend)
    }
}

impl Cause {
    fn granting(case: &Case, what: String, waiver: Waiver, names: &[String]) -> Self {
        Self { text: format!("{what}; sandbox.{waiver} grants that"), mend: settle::allow(case, names, waiver) }
    }

    pub fn variables(case: &Case, names: &[String]) -> Self {
        let what = format!("the checks do not get {}, which looks like a secret", some_of(names));
        Self::granting(case, what, Waiver::ShareEnv, names)
    }

    pub fn outputs(case: &Case, root: &RepoPath, folders: &[RepoPath]) -> Self {
        let names = Vec::from_iter(folders.iter().map(|folder| folder.relative_to(root).to_string()));
        let text = format!(
            "the tests need {}, which git ignores and the checks' copy leaves out as build output. cdir found no command \
             that builds it: name one under `refresh` in checks.yaml, or have it copied as it is",
            some_of(&names)
        );
        Self { text, mend: settle::allow(case, &names, Waiver::AllowRead) }
    }
}

/// Nothing failed but tests that may.
pub fn is_excused(case: &Case, run: &Run) -> bool {
    run.exit_code == Some(0)
        || run.loaded() && run.failures().all(|test| case.tests.may_fail.covers_test(&test.to_string()))
}

pub fn report(outcomes: &mut Outcomes, causes: Vec<Cause>, mut tail: Option<String>) {
    for Cause { text, mend } in causes {
        let mut item = Claim::new(Source::Setup, "set-up").unknown(text, mend);
        item.output_tail = tail.take();
        outcomes.add(item);
    }
    outcomes.failed_to_run = true;
}

/// Those that the output of a failed `run` shows. `ports_of_work` are those that the work may reach.
pub fn causes(case: &Case, baseline: &Sources, workspace: &Workspace, run: &Run, ports_of_work: &[u16]) -> Vec<Cause> {
    if run.exit_code.is_none() || is_excused(case, run) {
        return Vec::new();
    }
    let saying = |text: &str| {
        let pattern = pattern(text);
        Vec::from_iter(run.clues.iter().filter(|line| pattern.is_match(line)))
    };
    let again = |text: String| Cause { text, mend: settle::start_or_again(case) };
    let mut found = Vec::new();
    for name in run.clues.iter().filter_map(|line| line.strip_prefix(NOT_READY)) {
        found.push(again(format!("the service {name} did not get ready; mend its `start` or `ready` in checks.yaml")));
    }
    if !found.is_empty() {
        return found;
    }
    if !run.ran_tests() && !may_bring_tools(case, baseline) {
        found.extend(run.clues.iter().filter_map(|line| missing_program(case, workspace, line)));
    }
    for line in saying(&format!("{DENIED}|{ABSENT}")) {
        found.extend(paths_in(line).iter().find_map(|path| refused_path(case, workspace, line, path)));
    }

    let withheld = workspace.withheld();
    let of_unset = saying(UNSET);
    let is_named = |name: &String| of_unset.iter().any(|line| words(line).any(|word| word == name));
    let unset = Vec::from_iter(withheld.iter().filter(|name| is_named(name)).cloned());
    found.extend((!unset.is_empty()).then(|| Cause::variables(case, &unset)));

    let by_socket = run.tail.as_ref().is_some_and(|tail| tail.contains("connect")) && !saying(DENIED).is_empty();
    if by_socket || !saying(REFUSED).is_empty() {
        let said: BTreeSet<&str> = run.clues.iter().chain(&run.tail).flat_map(|text| words(text)).collect();
        let in_variables = Vec::from_iter(std::env::vars_os().filter_map(|(_, value)| local_port(value.to_str()?)));
        let is_meant = |port: &&u16| said.contains(&*port.to_string()) || in_variables.contains(port);
        let listening = workspace.host.listening();
        let ports: BTreeSet<&u16> = listening.iter().filter(is_meant).chain(ports_of_work).collect();
        let ports = Vec::from_iter(
            ports.into_iter().filter(|it| !workspace.settings.allow_ports.contains(it)).map(u16::to_string),
        );
        let what = format!("the checks cannot reach the server at port {} of this machine", some_of(&ports));
        found.extend((!ports.is_empty()).then(|| Cause::granting(case, what, Waiver::AllowPorts, &ports)));
    }
    if found.is_empty() && !saying(OFFLINE).is_empty() {
        found.push(again("the command needs the network, and checks have none; download beforehand, or serve it from `services` in checks.yaml".into()));
    }
    let mut distinct = Vec::new();
    for cause in found {
        if distinct.len() < MOST_CAUSES && !distinct.contains(&cause) {
            distinct.push(cause);
        }
    }
    distinct
}

/// The job may be to add the very runner that is missing.
fn may_bring_tools(case: &Case, Sources { files, .. }: &Sources) -> bool {
    let budget = case.budget().unwrap_or_default();
    let names_a_manifest =
        budget.iter().filter_map(|entry| entry.literal()).any(|it| ignored::MANIFESTS.matches(it.as_bytes()));
    let covers_one =
        ["package.json", "pyproject.toml"].iter().any(|name| budget.iter().any(|it| it.matches(name.as_bytes())));
    names_a_manifest || covers_one && !files.keys().any(|path| HARNESS.is_test(path.as_bytes()))
}

fn missing_program(case: &Case, workspace: &Workspace, line: &str) -> Option<Cause> {
    static MISSING: LazyLock<Regex> = LazyLock::new(|| pattern(NO_PROGRAM));
    let found = MISSING.captures(line)?;
    let module = found.get(2).filter(|name| HARNESS.test_runners.contains(name.as_str()));
    // A script of the project's may be the work's to write.
    let name = found.get(1).filter(|name| !line[..name.start()].ends_with('/')).or(module)?.as_str();
    let installed = find_program(name.as_ref()).map(real).filter(|it| workspace.access(it) == Some(Access::Hidden));
    Some(match installed.as_deref().and_then(Path::parent) {
        Some(folder) => {
            let folder = folder.parent().filter(|_| folder.ends_with("bin")).unwrap_or(folder);
            let what = format!("{name} lies in {}, which the checks cannot read", folder.display());
            Cause::granting(case, what, Waiver::AllowRead, &[folder.to_string_lossy().into()])
        }
        None => Cause { text: format!("{name} is not installed; install it"), mend: settle::start_or_again(case) },
    })
}

/// The last first, since a line often opens with the program's own.
fn paths_in(line: &str) -> Vec<PathBuf> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r#"'(/[^']+)'|"(/[^"]+)"|(?:^|[\s=(‘])(/[^\s'"’:,()]+)"#));
    let paths = Vec::from_iter(
        PATH.captures_iter(line).filter_map(|found| Some(real(found.iter().skip(1).flatten().next()?.as_str()))),
    );
    paths.into_iter().rev().collect()
}

fn refused_path(case: &Case, workspace: &Workspace, line: &str, path: &Path) -> Option<Cause> {
    static REFUSAL: LazyLock<Regex> = LazyLock::new(|| pattern(DENIED));
    let granted = workspace.access(path)?;
    let shown = path.display();
    if granted == Access::Hidden
        && path.exists()
        && access(path, AccessFlags::R_OK).is_ok()
        && path != Path::new("/tmp")
    {
        let what = format!("the checks cannot read {shown}");
        return Some(Cause::granting(case, what, Waiver::AllowRead, &[shown.to_string()]));
    }
    let place = path.ancestors().find(|it| it.exists())?;
    let is_write = REFUSAL.is_match(line) && (place != path || granted == Access::Hidden || line.contains("ead-only"));
    if !is_write
        || granted == Access::Write
        || access(place, AccessFlags::W_OK).is_err()
        || line.starts_with(&shown.to_string()) && place == path
    {
        return None;
    }
    let mend = settle::start_or_again(case);
    Some(match path.starts_with("/tmp") && workspace.tier == Tier::Landlock {
        true => Cause {
            text: format!(
                "the command writes {shown}, and only the namespaces sandbox has a /tmp of its own; use that, or have it write in $TMPDIR"
            ),
            mend: settle::in_namespaces(case),
        },
        false => Cause {
            text: format!(
                "the command writes {shown}, outside the project; have it write in the project or in $TMPDIR"
            ),
            mend,
        },
    })
}
