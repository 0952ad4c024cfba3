//! `not-slower`: times a command on the baseline and on the work by turns, so that load falls on both alike.

use anyhow::Result;
use cdir_policies::{Keep, KeepKind};
use cdir_protocol::{Evidence, Item};

use super::{Ladder, promise};
use crate::mirror::Code;
use crate::probe::Probe;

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

impl Ladder<'_> {
    pub(super) fn not_slower(&mut self) -> Result<()> {
        for keep in self.promises(KeepKind::NotSlower) {
            let item = self.race(keep)?;
            self.checks.add(item);
        }
        Ok(())
    }

    fn race(&mut self, keep: &Keep) -> Result<Item> {
        let (command, percent) =
            (keep.command.as_deref().unwrap_or_default(), keep.tolerance.unwrap_or_default().percent());
        let (claim, setting, timeout) = (promise(keep.kind, command), self.setting, self.timeout());
        let Some(baseline) = &setting.baseline else { return Ok(self.no_baseline(claim)) };
        let mut samples = [Vec::new(), Vec::new()];
        for round in 1.. {
            (self.progress)(&format!("timing {command}, round {round}"));
            for ((side, code), samples) in
                [(baseline, Code::Baseline), (&setting.work, Code::Work)].into_iter().zip(&mut samples)
            {
                for run in 0..=SAMPLES_A_TURN {
                    let probed = self.prober.run(Probe { command, timeout, layers: side.layers(), code })?;
                    let mut item = match (probed.exit_code, code) {
                        (Some(0), _) => {
                            samples.extend((run > 0).then_some(probed.duration.as_secs_f64() * 1000.0));
                            continue;
                        }
                        (None, _) => self.timed_out(claim, timeout),
                        (Some(exit), Code::Baseline) => {
                            self.unknown(claim, format!("the command exited {exit} on the baseline"))
                        }
                        (Some(exit), Code::Work) => claim.violated(
                            Evidence::Measured,
                            format!("the command exited {exit} (0 on the baseline)"),
                            format!("{command} → exit {exit}"),
                        ),
                    };
                    item.output_tail = probed.tail();
                    return Ok(item);
                }
            }
            let [before, after] = samples.each_ref().map(|samples| Spread::of(samples));
            let figures = format!("{before} on the baseline, {after} now, with {percent}% allowed");
            let artifact =
                format!("{command} → median and quartiles of {} interleaved samples a side", samples[0].len());
            match is_slower(before, after, percent).filter(|_| round >= FEWEST_ROUNDS) {
                Some(true) => return Ok(claim.violated(Evidence::Measured, format!("slower: {figures}"), artifact)),
                Some(false) => return Ok(claim.held(Evidence::Measured, figures, artifact)),
                None if round == MOST_ROUNDS => return Ok(self.unknown(claim, format!("too noisy to tell: {figures}"))),
                None => {}
            }
        }
        unreachable!("the last round gives an answer")
    }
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
