//! The requests around one run of the work.

use std::thread;

use anyhow::{Context, Result, ensure};
use cdir_policies::{LockId, PROTECTED, RepoPath};
use cdir_protocol::control::{Mounts, PutBacks};
use cdir_protocol::{Aftermath, PathRules, Reply, Sandbox};
use cdir_runner::Tier;
use serde_json::json;

use super::{Session, sandbox_of};
use crate::attempt::Attempt;
use crate::baseline::{Baseline, Present};
use crate::case::Case;
use crate::checkpoint::{Checkpoint, Moment, Net, Run};
use crate::integrity::Suite;
use crate::ladder::{self, Side};
use crate::store::Row;

/// The folders that hold protected files, such as `web` for `web/.vscode/tasks.json`. Outermost first.
fn tool_folders(Present { tree, .. }: &Present) -> Vec<RepoPath> {
    let paths = tree.files.keys().chain(tree.watched.keys());
    let mut folders: Vec<_> = paths.filter_map(|path| PROTECTED.home_of(path)).collect();
    folders.sort_by_cached_key(|folder| (folder.ancestors().count(), folder.clone()));
    folders.dedup();
    folders
}

impl Session {
    pub(super) fn begin_run(
        &mut self,
        id: LockId,
        command: Vec<String>,
        allow_expand: bool,
        timeout_ms: Option<u64>,
        paths: PathRules,
        progress: &mut dyn FnMut(&str),
    ) -> Result<Reply> {
        self.ensure_settled()?;
        let mut case = Case::load(&self.store, &self.project, id)?;
        let number = crate::life::next_attempt(&self.store, &self.project, &case)?;
        let settings = crate::probe_grants::of(&self.store, &self.project, &case, paths)?;
        let paths = PathRules { written: settings.allow_write.clone(), hidden: settings.hide.clone() };
        let mut prober = self.take_prober()?;
        prober.grant(&self.project, settings, case.refresh());
        let (store, project, suite) = (&self.store, &self.project, Suite::of(&case, timeout_ms));

        progress("reading the work tree");
        let (mut baseline, present, before, is_new) = match store.latest::<Baseline>(id)? {
            Some(baseline) => {
                let present = baseline.survey(store, project)?;
                let net = Net::before_run(store, project, &case, &present.tree, prober.tier)?;
                let before = Moment::of_baseline(&baseline).with(store, &present.tree, Some(net))?;
                (baseline, present, before, false)
            }
            None => {
                crate::first_baseline::ensure_allowed(project, &case, &self.users_ignores)?;
                crate::consent::ensure_nothing_is_shed(store, project, &case)?;
                let (mut baseline, present) = Baseline::take(store, project, &case, &self.users_ignores)?;
                baseline.net = Some(Net::before_run(store, project, &case, &present.tree, prober.tier)?);
                store.log(id, "baseline", json!({ "files": baseline.files, "head": baseline.refs.head }))?;
                let before = Moment::of_baseline(&baseline);
                (store.add(id, baseline)?, present, before, true)
            }
        };
        let too_large = before.net.iter().flat_map(|net| net.too_large.clone()).collect();
        let excess = before.net.as_ref().and_then(|net| net.excess(project, "so the work cannot write it"));
        baseline.learn_secrets(store, project, &present.tree)?;
        let known_notes = baseline.notes.len();
        if ladder::runs_probes(store, project, &case, &present.before)? {
            progress("copying installed dependencies");
            self.ensure_extras(&mut baseline, &present, is_new)?;
        }

        let attempt = Attempt::begin(store, project, &present.tree, command, allow_expand, sandbox_of(&prober), paths)?;
        self.attempt = Some(store.transaction(|| {
            // Until this run is judged, an earlier verdict says nothing about the tree.
            case.approval.verdict = None;
            store.update(&case.approval)?;
            store.log(
                id,
                "run",
                json!({ "attempt": number, "allowExpand": allow_expand, "tier": attempt.sandbox.tier }),
            )?;
            let attempt = store.add(id, attempt)?.id;
            let run = Some(Run { attempt, guards_config: prober.tier == Tier::Namespaces, is_doubtful: false });
            store.add(id, Checkpoint { baseline: Some(baseline.id), run, ..Checkpoint::of(before) })?;
            Ok(attempt)
        })?);

        let side = suite.as_ref().map(|_| Side::of_baseline(store, project, &baseline, &present)).transpose()?;
        self.warming = Some(thread::spawn(move || {
            // A failure leaves no cached result, so the judge runs into it again and reports it.
            let _ = suite.zip(side).map(|(suite, side)| suite.warm_up(&mut prober, &side));
            prober
        }));
        let warnings = baseline.notes[known_notes..].iter().cloned().chain(excess).collect();
        let tool_folders = tool_folders(&present);
        Ok(Reply::Begun { approved: case.approval.record.contract, warnings, tool_folders, too_large })
    }

    /// Copies the ignored content that probes need, the first time that the lock has a probe.
    pub(super) fn ensure_extras(&self, baseline: &mut Row<Baseline>, present: &Present, is_new: bool) -> Result<()> {
        if baseline.extras.is_none() {
            if !is_new {
                baseline.notes.push(
                    "installed dependencies and other ignored files were copied only after the work had begun".into(),
                );
            }
            baseline.copy_extras(&self.store, &self.project, &present.tree)?;
            self.store.update(baseline)?;
        }
        Ok(())
    }

    pub(super) fn end_run(
        &mut self,
        exit_code: i32,
        aftermath: Aftermath,
        sandbox: Sandbox,
        mounts: Option<Mounts>,
    ) -> Result<()> {
        self.project.mark_work_ended();
        let attempt = self.store.latest_of_any_lock::<Attempt>()?;
        let mut attempt =
            attempt.filter(|row| Some(row.id) == self.attempt && row.left.is_none()).context("no run is open")?;
        (attempt.exit_code, attempt.sandbox) = (Some(exit_code), sandbox);
        attempt.aftermath = aftermath;
        attempt.read_only.hear(&self.store, &self.project, mounts)?;
        self.settle(&mut attempt)
    }

    pub(super) fn control_files(&mut self) -> Result<PutBacks> {
        self.claim_tree()?;
        let Some(mut attempt) = self.store.latest_of_any_lock::<Attempt>()?.filter(|attempt| !attempt.restored) else {
            return Ok(PutBacks::default());
        };
        if attempt.left.is_none() {
            self.settle(&mut attempt)?;
        }
        attempt.to_put_back(&self.store, &self.project)
    }

    pub(super) fn control_files_restored(&mut self) -> Result<()> {
        self.claim_tree()?;
        let mut attempt = self.store.latest_of_any_lock::<Attempt>()?.context("no run has ended")?;
        let paths = attempt.left.as_ref().context("no run has ended")?.control_changed.iter();
        self.store.log(attempt.lock, "put back", json!(paths.map(ToString::to_string).collect::<Vec<_>>()))?;
        attempt.restored = true;
        self.store.update(&attempt)
    }

    fn settle(&mut self, attempt: &mut Row<Attempt>) -> Result<()> {
        let baseline =
            self.store.latest::<Baseline>(attempt.lock)?.context("cdir's state is damaged: a run has no baseline")?;
        // If the tree cannot be read, the judge runs into that again and says so.
        let present = baseline.survey(&self.store, &self.project).ok();
        attempt.settle(&self.store, &self.project, present.as_ref().map(|present| &present.tree))?;
        attempt.restored = attempt.left.as_ref().is_some_and(|left| left.control_changed.is_empty());
        if let Some(present) = &present {
            // The judge runs into an error here again too. Undo then takes the run to have lasted until now, and asks first.
            _ = Checkpoint::close(&self.store, &self.project, attempt.id, present, self.attempt != Some(attempt.id));
        }
        self.left = present.filter(|_| self.attempt == Some(attempt.id));
        self.store.update(attempt)
    }

    /// Nothing is run or judged while the last run's control files may still be in place.
    pub(super) fn ensure_settled(&mut self) -> Result<()> {
        self.claim_tree()?;
        let last = self.store.latest_of_any_lock::<Attempt>()?;
        ensure!(
            last.is_none_or(|attempt| attempt.restored),
            "git's control files were not put back after the last run"
        );
        Ok(())
    }
}
