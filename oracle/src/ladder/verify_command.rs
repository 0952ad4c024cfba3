//! The lock's `verifyCommand`, run on the baseline and on the work.

use std::time::Duration;

use anyhow::Result;
use cdir_protocol::{Claim, Evidence, Source};

use super::{Checks, Setting, Side};
use crate::hash::Hash;
use crate::mirror::Code;
use crate::probe::{Probe, Prober};
use crate::some_of;

#[derive(Clone)]
pub struct Suite {
    pub command: String,
    pub timeout: Duration,
}

impl Suite {
    /// Names a run of this suite on `side`.
    pub fn key(&self, prober: &Prober, side: &Side) -> Hash {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let how = format!("{} {:?} {}", prober.tier, self.timeout, env!("CARGO_PKG_VERSION"));
        Hash::of_parts(&[&side.digest.0, self.command.as_bytes(), how.as_bytes(), path.as_encoded_bytes()])
    }

    /// The exit code on the baseline. Running it also warms the mirror's caches.
    pub fn on_baseline(&self, prober: &mut Prober, baseline: &Side) -> Result<Option<i32>> {
        let name = format!("baseline {}", self.key(prober, baseline));
        if let Some(json) = prober.store.cached(&name)? {
            return Ok(serde_json::from_slice(&json)?);
        }
        let exit_code = prober.run(self.probe(baseline, Code::Baseline))?.exit_code;
        prober.store.cache(&name, &serde_json::to_vec(&exit_code)?)?;
        Ok(exit_code)
    }

    pub(super) fn check(
        &self,
        prober: &mut Prober,
        setting: &Setting,
        checks: &mut Checks,
        progress: &mut dyn FnMut(&str),
    ) -> Result<()> {
        let command = &self.command;
        let before = setting.baseline.as_ref().map(|side| self.on_baseline(prober, side)).transpose()?.flatten();
        progress(&format!("running {command}"));
        let run = prober.run(self.probe(&setting.work, Code::Work))?;

        let claim = Claim::new(Source::VerifyCommand, format!("verifyCommand · {command}"));
        let artifact = |code| format!("{command} → exit {code}, on snapshot {}", setting.work.digest.short());
        let failed_before = before.is_some_and(|code| code != 0);
        let mut item = match run.exit_code {
            None => claim.unchecked(format!(
                "timed out after {} ms; raise verifyTimeoutMs or pass --test-timeout",
                self.timeout.as_millis()
            )),
            Some(0) if !setting.new_runners.is_empty() => claim.unchecked(format!(
                "the work installed or changed what runs the tests ({}); install it yourself before a lock's first run",
                some_of(&setting.new_runners)
            )),
            Some(0) => {
                let detail = if failed_before { "passes, and failed on the baseline" } else { "passes" };
                claim.held(Evidence::Measured, detail, artifact(0))
            }
            Some(code) => {
                let also = if failed_before { ", as it did on the baseline" } else { "" };
                let detail = format!("verifyCommand failed (exit {code}){also}");
                checks.violations.push(format!("VERIFY verify-command: {detail}"));
                claim.violated(Evidence::Measured, detail, artifact(code))
            }
        };
        item.duration_ms = Some(run.duration.as_millis() as u64);
        item.output_tail = run.tail().filter(|_| run.exit_code != Some(0));
        if item.reason.is_some() {
            checks.add_unanswered(item)
        } else {
            checks.items.push(item)
        }
        Ok(())
    }

    fn probe<'a>(&'a self, side: &'a Side, code: Code) -> Probe<'a> {
        Probe { command: &self.command, timeout: self.timeout, layers: side.layers(), code }
    }
}
