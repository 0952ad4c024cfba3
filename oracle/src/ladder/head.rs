//! What ships is what was committed. Where that is not the tree, the same checks run on it too.

use anyhow::Result;
use cdir_protocol::{Claim, Evidence, Outcome, Source, Violation};

use super::Ladder;
use crate::evidence::Checks;

impl Ladder<'_> {
    /// Runs only once the tree has passed, since it would otherwise say the same things twice.
    pub(super) fn head(&mut self) -> Result<()> {
        let Some(setting) = self.setting.head.as_deref() else { return Ok(()) };
        if !self.checks.all_pass() || self.checks.items.iter().all(|item| item.outcome != Outcome::Held) {
            return Ok(());
        }
        (self.progress)("checking HEAD, which differs from the work tree");
        let Self { store, project, case, timeout_ms, .. } = *self;
        let (prober, progress, checks) = (&mut *self.prober, &mut *self.progress, Checks::default());
        let at_head = Ladder { store, project, case, setting, prober, timeout_ms, progress, checks }.climb()?;
        if at_head.all_pass() {
            let detail = "what the work committed differs from the work tree, and passes the same checks";
            let artifact = format!("snapshot {}", setting.work.digest.short());
            self.checks.add(Claim::new(Source::Head, "HEAD").held(Evidence::Measured, detail, artifact));
        }
        for mut item in at_head.items {
            if matches!(item.outcome, Outcome::Violated | Outcome::Unknown) {
                item.subject += " · at HEAD";
                self.checks.items.push(item);
            }
        }
        self.checks.violations.extend(at_head.violations.into_iter().map(|violation| Violation {
            text: format!("{} (at HEAD; the work tree passes, so commit the rest of it)", violation.text),
            ..violation
        }));
        self.checks.findings.extend(at_head.findings.into_iter().filter(|finding| finding.blocking));
        self.checks.failed_to_run |= at_head.failed_to_run;
        Ok(())
    }
}
