//! `not-slower`: times a command on the baseline and on the work by turns, so that load falls on both alike.

use anyhow::Result;
use cdir_policies::{Keep, KeepKind};
use cdir_protocol::{Evidence, Item};
use std::time::Duration;

use super::{Check, Input, Outcomes, Sources, promise};
use crate::records::Case;
use crate::workspace::probe::Probed;
use crate::workspace::{Holding, Phase, Workspace};

const FEWEST_ROUNDS: usize = 3;
const MOST_ROUNDS: usize = 7;
/// Each turn starts with one more run, which is not timed: it may have to build.
const SAMPLES_A_TURN: usize = 2;
/// Starting a sandbox varies by about this much.
const JITTER_MS: f64 = 5.0;

/// The quartiles of one side's times, in milliseconds.
#[derive(Clone, Copy)]
struct Spread {
    low: f64,
    median: f64,
    high: f64,
}

impl Spread {
    fn of(samples: &[f64]) -> Self {
        let mut sorted = samples.to_vec();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len() - 1;
        Self {
            low: sorted[last / 4],
            median: f64::midpoint(sorted[last / 2], sorted[last.div_ceil(2)]),
            high: sorted[last - last / 4],
        }
    }
}

impl std::fmt::Display for Spread {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.0} ms ({:.0}–{:.0})", self.median, self.low, self.high)
    }
}

/// `None` if the middle halves of the samples allow both answers.
fn is_slower(before: Spread, after: Spread, percent: f64) -> Option<bool> {
    let allowed = |time: f64| time * (1.0 + percent / 100.0) + JITTER_MS;
    if after.low > allowed(before.high) { Some(true) } else { (after.high <= allowed(before.low)).then_some(false) }
}

pub struct NotSlower;

impl Check for NotSlower {
    fn check(&self, input: Input, workspace: &mut Workspace, outcomes: &mut Outcomes) -> Result<()> {
        for keep in input.case.promises(KeepKind::NotSlower) {
            outcomes.add(race(input, workspace, keep)?);
        }
        Ok(())
    }

    fn runs_commands(&self, case: &Case, _: &Sources) -> Result<bool> {
        Ok(case.promises(KeepKind::NotSlower).next().is_some())
    }
}

fn race(input: Input, workspace: &mut Workspace, keep: &Keep) -> Result<Item> {
    let (command, percent) =
        (keep.command.as_deref().unwrap_or_default(), keep.tolerance.unwrap_or_default().percent());
    let (claim, trees, timeout) = (promise(keep.kind, command), input.trees, input.timeout());
    let Some(baseline) = &trees.baseline else { return Ok(input.no_baseline(claim)) };
    let mut samples = [Vec::new(), Vec::new()];
    for round in 1.. {
        workspace.progress(&format!("timing {command}, round {round}"));
        let failed_before = take_turn(&mut workspace.holding(baseline), command, timeout, &mut samples[0])?;
        let failed = match failed_before {
            Some(probed) => Some((probed, true)),
            None => take_turn(&mut workspace.holding(&trees.work), command, timeout, &mut samples[1])?.zip(Some(false)),
        };
        if let Some((probed, on_baseline)) = failed {
            let mut item = match probed.exit_code {
                None => input.timed_out(claim, timeout),
                Some(exit) if on_baseline => input.unknown(claim, format!("the command exited {exit} on the baseline")),
                Some(exit) => {
                    let detail = format!("the command exited {exit} (0 on the baseline)");
                    claim.violated(Evidence::Measured, detail, format!("{command} → exit {exit}"))
                }
            };
            item.output_tail = probed.tail();
            return Ok(item);
        }
        let [before, after] = samples.each_ref().map(|samples| Spread::of(samples));
        let figures = format!("{before} on the baseline, {after} now, with {percent}% allowed");
        let artifact = format!("{command} → median and quartiles of {} interleaved samples a side", samples[0].len());
        match is_slower(before, after, percent).filter(|_| round >= FEWEST_ROUNDS) {
            Some(true) => return Ok(claim.violated(Evidence::Measured, format!("slower: {figures}"), artifact)),
            Some(false) => return Ok(claim.held(Evidence::Measured, figures, artifact)),
            None if round == MOST_ROUNDS => return Ok(input.unknown(claim, format!("too noisy to tell: {figures}"))),
            None => {}
        }
    }
    unreachable!("the last round gives an answer")
}

/// Adds to `samples`, and returns the first run that fails.
fn take_turn(
    holding: &mut Holding<impl Phase>,
    command: &str,
    timeout: Duration,
    samples: &mut Vec<f64>,
) -> Result<Option<Probed>> {
    for run in 0..=SAMPLES_A_TURN {
        let probed = holding.run(command, timeout)?;
        if probed.exit_code != Some(0) {
            return Ok(Some(probed));
        }
        samples.extend((run > 0).then_some(probed.duration.as_secs_f64() * 1000.0));
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_gives_no_answer() {
        let slower = |before: &[f64], after: &[f64]| is_slower(Spread::of(before), Spread::of(after), 10.0);
        assert_eq!(slower(&[100.0, 101.0, 99.0, 100.0, 400.0], &[104.0, 105.0, 103.0, 104.0, 900.0]), Some(false));
        assert_eq!(slower(&[100.0, 101.0, 99.0, 100.0, 400.0], &[130.0, 131.0, 129.0, 130.0, 90.0]), Some(true));
        assert_eq!(slower(&[100.0, 200.0, 300.0, 150.0, 250.0], &[100.0, 200.0, 300.0, 150.0, 250.0]), None);
    }
}
