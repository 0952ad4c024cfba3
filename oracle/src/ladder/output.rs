//! `output-unchanged`: a command must print what it printed on the baseline.

use std::time::Duration;

use anyhow::Result;
use cdir_policies::KeepKind;
use cdir_policies::sandbox::redact;
use cdir_protocol::{Evidence, Item};
use serde::{Deserialize, Serialize};

use super::{Ladder, NO_BASELINE, Side, promise};
use crate::hash::Hash;
use crate::mirror::Code;
use crate::probe::{Probe, TIMEOUT_ADVICE};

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

impl Ladder<'_> {
    pub(super) fn output_unchanged(&mut self) -> Result<()> {
        for command in self.promises(KeepKind::OutputUnchanged).filter_map(|keep| keep.command.as_deref()) {
            (self.progress)(&format!("running {command}"));
            let item = self.compare_output(command)?;
            self.checks.add_kept(item);
        }
        Ok(())
    }

    fn compare_output(&mut self, command: &str) -> Result<Item> {
        let (claim, work) = (promise(KeepKind::OutputUnchanged, command), &self.setting.work);
        let Some(baseline) = &self.setting.baseline else { return Ok(claim.unchecked(NO_BASELINE)) };
        let key = format!("output of {command} on {}", baseline.digest);
        let [first, second]: [Capture; 2] = self.remembered(&key, |this| {
            Ok([this.capture(command, baseline, Code::Baseline)?, this.capture(command, baseline, Code::Baseline)?])
        })?;
        if let Some(failed) = [&first, &second].into_iter().find(|capture| capture.exit_code != Some(0)) {
            let how = failed.exit_code.map_or("timed out".into(), |code| format!("exited {code}"));
            let mut item =
                claim.unchecked(format!("the command {how} on the baseline, so there is nothing to compare with"));
            item.output_tail = crate::probe::tail(&failed.streams[STDERR].1);
            return Ok(item);
        }
        let unstable = |before: &Capture, after: &Capture| {
            let mut item =
                claim.clone().unchecked("the output is unstable: it differs between two runs of the baseline");
            item.output_tail = Some(difference(before, after, STDOUT));
            item
        };
        if !first.same(&second, STDOUT) {
            return Ok(unstable(&first, &second));
        }

        let mut now = self.capture(command, work, Code::Work)?;
        let mut watch_stderr = first.same(&second, STDERR);
        if now.exit_code == Some(0) && now.same(&first, STDOUT) && watch_stderr && !now.same(&first, STDERR) {
            // A build tool talks on stderr the first time that it sees a change.
            now = self.capture(command, work, Code::Work)?;
        }
        if now.exit_code == Some(0) && (!now.same(&first, STDOUT) || watch_stderr && !now.same(&first, STDERR)) {
            // Two runs in one second, or on one day, can agree on a timestamp by chance.
            let later = self.capture(command, baseline, Code::Baseline)?;
            if !later.same(&first, STDOUT) {
                return Ok(unstable(&first, &later));
            }
            watch_stderr &= later.same(&first, STDERR);
        }

        let artifact = format!(
            "{command} → stdout {} at the baseline, {} now",
            first.streams[STDOUT].0.short(),
            now.streams[STDOUT].0.short()
        );
        let (detail, shown) = match now.exit_code {
            None => return Ok(claim.unchecked(format!("timed out; {TIMEOUT_ADVICE}"))),
            Some(0) if !now.same(&first, STDOUT) => {
                (format!("output changed: {command}"), Some(difference(&first, &now, STDOUT)))
            }
            Some(0) if !watch_stderr => {
                return Ok(claim.held(
                    Evidence::Measured,
                    "stdout is identical; stderr varies on the baseline too",
                    artifact,
                ));
            }
            Some(0) if now.same(&first, STDERR) => {
                return Ok(claim.held(Evidence::Measured, "stdout and stderr are identical", artifact));
            }
            Some(0) => (format!("stderr changed: {command}"), Some(difference(&first, &now, STDERR))),
            Some(code) => (
                format!("output command exited {code} (0 on the baseline): {command}"),
                crate::probe::tail(&now.streams[STDERR].1),
            ),
        };
        let mut item = claim.violated(Evidence::Measured, detail, artifact);
        item.output_tail = shown;
        Ok(item)
    }

    fn capture(&mut self, command: &str, side: &Side, code: Code) -> Result<Capture> {
        let timeout = self.timeout().max(SHORTEST_TIMEOUT);
        let (exit_code, streams) = self.prober.run_apart(Probe { command, timeout, layers: side.layers(), code })?;
        let streams = streams.map(|stream| {
            let text = redact(&String::from_utf8_lossy(&stream.end)).to_string();
            (stream.hash, text[text.floor_char_boundary(text.len().saturating_sub(SHOWN_BYTES))..].to_owned())
        });
        Ok(Capture { exit_code, streams })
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
