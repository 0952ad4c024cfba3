//! `refresh` in checks.yaml: commands that build what the checks need. They run before every probe; this reports them.

use std::collections::BTreeSet;

use anyhow::Result;
use cdir_policies::RepoPath;
use cdir_protocol::{Claim, Evidence, Source};

use super::Ladder;
use crate::mirror::Code;
use crate::snapshot::IgnoreRules;
use crate::some_of;

impl Ladder<'_> {
    pub(super) fn refresh(&mut self) -> Result<()> {
        let (commands, work) = (self.prober.refresh.clone(), &self.setting.work);
        if commands.is_empty() {
            return Ok(());
        }
        (self.progress)("running the refresh commands");
        let runs = self.prober.prepare(work.layers(), Code::Work, self.timeout())?;
        for (index, command) in commands.iter().enumerate() {
            let claim = Claim::new(Source::Refresh, format!("refresh · {command}"));
            let artifact = |code| format!("{command} → exit {code}, on snapshot {}", work.digest.short());
            let mut item = match runs.get(index).map(|run| run.exit_code) {
                None => self.unknown(claim, "not run, since an earlier refresh command failed"),
                Some(None) => self.timed_out(claim, self.timeout()),
                Some(Some(0)) => claim.held(Evidence::Measured, "succeeds", artifact(0)),
                Some(Some(code)) => claim.violated(
                    Evidence::Measured,
                    format!("refresh failed (exit {code}): {command}"),
                    artifact(code),
                ),
            };
            item.output_tail = runs.get(index).filter(|run| run.exit_code != Some(0)).and_then(|run| run.tail());
            self.checks.add(item);
        }

        let mut written: BTreeSet<RepoPath> = self.prober.altered(&work.files)?;
        if let Some(rules) = self.setting.ignore_rules.map(|hash| IgnoreRules::frozen(self.store, hash)).transpose()? {
            let is_ignored = |path: &RepoPath| {
                rules.ignores(path, false) || path.ancestors().any(|folder| rules.ignores(&RepoPath::new(folder), true))
            };
            written.extend(self.prober.created()?.into_iter().filter(|path| !is_ignored(path)));
        }
        if !written.is_empty() {
            let detail = format!("refresh changed files that git does not ignore: {}", some_of(&written));
            let item = Claim::new(Source::Refresh, "refresh · written files").violated(
                Evidence::Measured,
                detail,
                "the mirror after the refresh",
            );
            self.checks.add(item);
        }
        Ok(())
    }
}
