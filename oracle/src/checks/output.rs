//! `output-unchanged`: a command must print what it printed on the baseline.

use std::time::Duration;

use anyhow::Result;
use cdir_policies::KeepKind;
use cdir_protocol::{Claim, Evidence, Item};
use serde::{Deserialize, Serialize};

use super::{Check, Input, Outcomes, Sources, promise};
use crate::records::{Case, settle};
use crate::store::Hash;
use crate::workspace::probe::{masked_end, tail};
use crate::workspace::{Holding, Phase, Workspace};

/// The mirror may have to build the program first.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(120);
const SHOWN_BYTES: usize = 1 << 20;
const STDOUT: usize = 0;
const STDERR: usize = 1;

#[derive(Serialize, Deserialize)]
struct Capture {
    exit_code: Option<i32>,
    /// For each stream the hash of all of it, and its end, redacted, to show.
    streams: [(Hash, String); 2],
}

impl Capture {
    fn same(&self, other: &Capture, stream: usize) -> bool {
        self.streams[stream].0 == other.streams[stream].0
    }
}

pub struct OutputUnchanged;

impl Check for OutputUnchanged {
    fn check(&self, input: Input, workspace: &mut Workspace, outcomes: &mut Outcomes) -> Result<()> {
        for command in input.case.promises(KeepKind::OutputUnchanged).filter_map(|keep| keep.command.as_deref()) {
            workspace.progress(&format!("running {command}"));
            outcomes.add(compare_output(input, workspace, command)?);
        }
        Ok(())
    }

    fn runs_commands(&self, case: &Case, _: &Sources) -> Result<bool> {
        Ok(case.promises(KeepKind::OutputUnchanged).next().is_some())
    }
}

fn compare_output(input: Input, workspace: &mut Workspace, command: &str) -> Result<Item> {
    let (claim, work) = (promise(KeepKind::OutputUnchanged, command), &input.trees.work);
    let Some(baseline) = &input.trees.baseline else { return Ok(input.no_baseline(claim)) };
    let key = format!("output of {command} on {}", baseline.digest);
    let timeout = input.timeout().max(SHORTEST_TIMEOUT);
    let [first, second]: [Capture; 2] = workspace.holding(baseline).remembered(
        &key,
        |baseline| Ok([capture(baseline, command, timeout)?, capture(baseline, command, timeout)?]),
        |captures| captures.iter().all(|capture| capture.exit_code == Some(0)),
    )?;
    if let Some(failed) = [&first, &second].into_iter().find(|capture| capture.exit_code != Some(0)) {
        let how = failed.exit_code.map_or("timed out".into(), |code| format!("exited {code}"));
        let cause = format!("the command {how} on the baseline, so there is nothing to compare with");
        return Ok(showing(input.unknown(claim, cause), tail(&failed.streams[STDERR].1)));
    }
    if !first.same(&second, STDOUT) {
        return Ok(unstable(input, claim, &first, &second));
    }

    let mut now = capture(&mut workspace.holding(work), command, timeout)?;
    let mut watch_stderr = first.same(&second, STDERR);
    if now.exit_code == Some(0) && now.same(&first, STDOUT) && watch_stderr && !now.same(&first, STDERR) {
        // A build tool talks on stderr the first time that it sees a change.
        now = capture(&mut workspace.holding(work), command, timeout)?;
    }
    if now.exit_code == Some(0) && (!now.same(&first, STDOUT) || watch_stderr && !now.same(&first, STDERR)) {
        // Two runs in one second, or on one day, can agree on a timestamp by chance.
        let later = capture(&mut workspace.holding(baseline), command, timeout)?;
        if !later.same(&first, STDOUT) {
            return Ok(unstable(input, claim, &first, &later));
        }
        watch_stderr &= later.same(&first, STDERR);
    }
    Ok(match now.exit_code {
        None => input.timed_out(claim, timeout),
        Some(code) => compared(command, &first, (code, &now), watch_stderr),
    })
}

fn unstable(input: Input, claim: Claim, first: &Capture, second: &Capture) -> Item {
    let cause =
        "the output is unstable: it differs between two runs of the baseline. Give the promise a steady command";
    showing(claim.unknown(cause, settle::approve(input.case)), Some(difference(first, second, STDOUT)))
}

fn capture(holding: &mut Holding<impl Phase>, command: &str, timeout: Duration) -> Result<Capture> {
    let (exit_code, streams) = holding.run_apart(command, timeout)?;
    let streams = streams.map(|stream| {
        let text = String::from_utf8_lossy(&stream.end);
        (stream.hash, masked_end(&text, text.len().saturating_sub(SHOWN_BYTES)))
    });
    Ok(Capture { exit_code, streams })
}

fn showing(mut item: Item, output: Option<String>) -> Item {
    item.output_tail = output;
    item
}

/// The work's output against a baseline whose stdout is stable. `watch_stderr` says that its stderr is too.
fn compared(command: &str, before: &Capture, (exit_code, now): (i32, &Capture), watch_stderr: bool) -> Item {
    let claim = promise(KeepKind::OutputUnchanged, command);
    let [old, new] = [before, now].map(|capture| capture.streams[STDOUT].0.short());
    let artifact = format!("{command} → stdout {old} at the baseline, {new} now");
    let held = |detail: &str| claim.clone().held(Evidence::Measured, detail, &artifact);
    let violated = |what: &str, output| {
        showing(claim.clone().violated(Evidence::Measured, format!("{what}: {command}"), &artifact), output)
    };
    match exit_code {
        0 if !now.same(before, STDOUT) => violated("output changed", Some(difference(before, now, STDOUT))),
        0 if !watch_stderr => held("stdout is identical; stderr varies on the baseline too"),
        0 if !now.same(before, STDERR) => violated("stderr changed", Some(difference(before, now, STDERR))),
        0 => held("stdout and stderr are identical"),
        code => violated(&format!("output command exited {code} (0 on the baseline)"), tail(&now.streams[STDERR].1)),
    }
}

fn difference(before: &Capture, after: &Capture, stream: usize) -> String {
    let diff = similar::TextDiff::configure()
        .timeout(Duration::from_secs(2))
        .diff_lines(&before.streams[stream].1, &after.streams[stream].1);
    let diff = diff.unified_diff().context_radius(2).to_string();
    let lines: Vec<&str> = diff.lines().take(40).map(|line| &line[..line.floor_char_boundary(400)]).collect();
    if lines.is_empty() { "(the difference lies in a part that cannot be shown)".into() } else { lines.join("\n") }
}
