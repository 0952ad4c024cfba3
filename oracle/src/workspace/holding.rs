//! The workspace with one snapshot in it. Only what a probe of the baseline builds or finds out is kept, and nothing
//! of the held-out tests outlasts their run.

use std::ffi::OsString;
use std::marker::PhantomData;
use std::ops::Deref;
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::{Context, Result};
use cdir_languages::files::words;
use cdir_languages::results::{Places, Recorded, Recording, Selection};
use cdir_policies::RepoPath;
use cdir_policies::sandbox::{Environment, Grants, Taker};
use cdir_runner::{Job, Rules};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::mirror::{Code, Layers};
use super::probe::{Probed, Stream, exit_code};
use super::{Side, Trees, Workspace, tools};
use crate::change::extras::Extras;
use crate::records::Holdout;
use crate::store::{Entry, Hash, Snapshot};

/// Whose files a snapshot has.
pub trait Phase {
    const IS_BASELINE: bool = false;
}

pub enum OfBaseline {}
#[derive(Clone, Default)]
pub struct OfWork;
/// The work's, with the held-out tests laid over them.
pub enum OfHeldOut {}

impl Phase for OfBaseline {
    const IS_BASELINE: bool = true;
}
impl Phase for OfWork {}
impl Phase for OfHeldOut {}

pub struct Holding<'w, P> {
    pub(super) workspace: &'w mut Workspace,
    sources: Snapshot,
    pub(super) extras: Extras,
    git_data: Snapshot,
    phase: PhantomData<P>,
}

impl Workspace {
    /// Where marked code leaves its notes.
    pub fn notes_file(&self) -> String {
        cdir_languages::results::notes_file(&self.mirror.temp()).to_string_lossy().into()
    }

    /// The mirror is brought to `side` before each probe.
    pub fn holding<P: Phase>(&mut self, side: &Side<P>) -> Holding<'_, P> {
        let (sources, mut extras, git_data) = (side.files.clone(), side.extras.clone(), side.git_data.clone());
        self.installed.add_to(&mut extras.dependencies, P::IS_BASELINE);
        Holding { workspace: self, sources, extras, git_data, phase: PhantomData }
    }
}

impl<P> Deref for Holding<'_, P> {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        self.workspace
    }
}

impl Holding<'_, OfBaseline> {
    /// A result that is worked out once if the probe `ran`. `what` names the probe and the baseline.
    pub fn remembered<T: Serialize + DeserializeOwned>(
        &mut self,
        what: &str,
        find: impl FnOnce(&mut Self) -> Result<T>,
        ran: impl Fn(&T) -> bool,
    ) -> Result<T> {
        if let Some(known) = self.recall(what)? {
            return Ok(known);
        }
        let found = find(self)?;
        self.remember(what, &found, ran(&found))?;
        Ok(found)
    }

    pub fn recall<T: DeserializeOwned>(&self, what: &str) -> Result<Option<T>> {
        let name = self.cache_name(what);
        match self.passing_results.get(&name) {
            Some(json) => Ok(serde_json::from_slice(json).ok()),
            None => self.store.cached_json(&name),
        }
    }

    /// Only a probe that `ran` is remembered beyond this command: what kept it from running may be mended next.
    pub fn remember(&mut self, what: &str, result: &impl Serialize, ran: bool) -> Result<()> {
        let (name, json) = (self.cache_name(what), serde_json::to_vec(result)?);
        if ran {
            self.workspace.passing_results.remove(&name);
            return self.store.cache(&name, &json);
        }
        self.workspace.passing_results.insert(name, json);
        Ok(())
    }

    /// It covers all else that could change the result.
    fn cache_name(&self, what: &str) -> String {
        let version = env!("CARGO_PKG_VERSION");
        let variables = Environment::passing(&self.settings.share_env, &self.mirror.temp(), &self.mirror.cache()).vars;
        let tools = tools::fingerprint(&variables, self.mirror.work_tree());
        let how = format!("{version} {} {:?} {:?}", self.tier, self.settings.describe(), self.refresh);
        let installed = self.installed.of_baseline();
        let hash = Hash::of_parts(&[what.as_bytes(), how.as_bytes(), self.services.as_bytes(), &tools.0, &installed.0]);
        // Each mirror runs the baseline for itself, since that run is also what warms its build caches.
        self.store.own_name(&format!("baseline {hash}"))
    }

    pub fn without_ignored(mut self, paths: &[&RepoPath]) -> Self {
        paths.iter().for_each(|path| self.extras.rest.set(path, None));
        self
    }
}

impl Holding<'_, OfWork> {
    /// `sources` hold some of the work's code.
    pub fn with_sources(self, sources: &Snapshot) -> Self {
        Self { sources: sources.clone(), ..self }
    }

    /// The next probe finds nothing that the work's code has written.
    pub fn afresh(self) -> Self {
        self.workspace.mirror.afresh = true;
        self
    }

    /// All that the work's code wrote in the mirror is discarded, before `run` and after it.
    pub fn with_held_out<T>(
        self,
        trees: &Trees,
        holdouts: &[Holdout],
        run: impl FnOnce(&mut Holding<OfHeldOut>) -> Result<T>,
    ) -> Result<T> {
        let Self { workspace, mut sources, extras, git_data, .. } = self;
        let clean = trees.baseline.as_ref().map_or(trees.work.layers(), Side::layers);
        holdouts.iter().for_each(|holdout| sources.set(&holdout.path, Some(holdout.entry)));
        workspace.mirror.bring_to(&workspace.store, clean, Code::Baseline)?;
        let result = run(&mut Holding { workspace, sources, extras, git_data, phase: PhantomData })?;
        workspace.mirror.bring_to(&workspace.store, clean, Code::Baseline)?;
        Ok(result)
    }
}

impl<P: Phase> Holding<'_, P> {
    /// Gives one file other content, as a flip does.
    pub fn with_content(mut self, path: &RepoPath, content: Entry) -> Self {
        self.sources.set_content(path, content);
        self
    }

    pub fn sources(&self) -> &Snapshot {
        &self.sources
    }

    /// Reads the results test by test; there are none if the command reached no known runner.
    /// `result_files` are JUnit XML or TAP files that it writes, from the project's root, with `*` in the last part.
    pub fn run_tests(
        &mut self,
        command: &str,
        timeout: Duration,
        selection: Selection,
        result_files: &[String],
    ) -> Result<(Probed, Recorded)> {
        self.probe(|holding| holding.record(command, timeout, selection, result_files), |(probed, _)| probed.exit_code)
    }

    pub fn run(&mut self, command: &str, timeout: Duration) -> Result<Probed> {
        let run = |holding: &mut Self| match holding.failed_refresh(timeout)? {
            Some(failed) => Ok(failed),
            None => holding.execute(&holding.job(command, timeout)),
        };
        self.probe(run, |probed| probed.exit_code)
    }

    /// The same for a command that is known to make no build.
    pub fn run_cold(&mut self, command: &str, timeout: Duration) -> Result<Probed> {
        self.workspace.mirror.cold = true;
        self.run(command, timeout)
    }

    /// The exit code, and stdout and stderr each by itself.
    pub fn run_apart(&mut self, command: &str, timeout: Duration) -> Result<(Option<i32>, [Stream; 2])> {
        self.probe(|holding| holding.execute_apart(command, timeout), |(exit_code, _)| *exit_code)
    }

    /// Warm build output has a control: if the command did not bring it up to date, it runs again without.
    fn probe<T>(&mut self, run: impl Fn(&mut Self) -> Result<T>, exit_code: impl Fn(&T) -> Option<i32>) -> Result<T> {
        let mut result = run(self)?;
        if exit_code(&result).is_some_and(|code| self.mirror.has_skipped_the_build(code == 0)) {
            (self.workspace.mirror.cold, self.workspace.mirror.afresh) = (true, true);
            result = run(self)?;
        }
        if P::IS_BASELINE {
            let layers = Layers { sources: &self.sources, extras: &self.extras, git_data: &self.git_data };
            self.workspace.mirror.keep_build_products(&self.workspace.store, layers)?;
        }
        Ok(result)
    }

    fn record(
        &mut self,
        command: &str,
        timeout: Duration,
        selection: Selection,
        result_files: &[String],
    ) -> Result<(Probed, Recorded)> {
        if let Some(failed) = self.failed_refresh(timeout)? {
            return Ok((Probed { is_unprepared: true, ..failed }, Recorded::default()));
        }
        let mut job = self.job(&format!("{}{command}", self.services), timeout);
        let folders = self.extras.dependencies.keys().flat_map(|path| path.as_path().ancestors().skip(1));
        let places = Places {
            top: self.mirror.top(),
            root: self.mirror.root(),
            copy: self.mirror.on_disk(),
            temp: self.mirror.temp(),
            plugins: self.mirror.temp().with_file_name("plugins"),
            installed: folders.filter(|folder| Places::takes_hook(folder)).map(Into::into).collect(),
            modules: Places::modules(self.sources.keys()),
        };
        job.rules.read.push(places.plugins.clone());
        let recording = Recording::start(places, &mut job.env, selection, result_files)
            .context("cannot prepare the mirror for reading test results")?;
        let mut probed = self.execute(&job)?;
        let recorded = recording.finish(&mut probed.output).context("cannot read the test results")?;
        Ok((probed, recorded))
    }

    fn execute_apart(&mut self, command: &str, timeout: Duration) -> Result<(Option<i32>, [Stream; 2])> {
        if let Some(failed) = self.failed_refresh(timeout)? {
            return Ok((failed.exit_code, [Stream::read(io::empty())?, Stream::read(failed.output.as_bytes())?]));
        }
        let ((stdout, to_stdout), (stderr, to_stderr)) = (io::pipe()?, io::pipe()?);
        let running = self.launcher.spawn(
            &self.job(&format!("{}{command}", self.services), timeout),
            to_stdout.into(),
            to_stderr.into(),
        )?;
        let readers = [stdout, stderr].map(|pipe| thread::spawn(|| Stream::read(pipe)));
        let exit_code = exit_code(running)?;
        let [stdout, stderr] = readers.map(|reader| reader.join().expect("reading a pipe does not panic"));
        Ok((exit_code, [stdout?, stderr?]))
    }

    /// Fills the mirror and runs the refresh commands there, up to the first that fails.
    pub fn prepare(&mut self, timeout: Duration) -> Result<Vec<Probed>> {
        self.fill()?;
        let mut runs: Vec<Probed> = Vec::new();
        for command in &self.refresh {
            if runs.last().is_none_or(|run| run.exit_code == Some(0)) {
                runs.push(self.execute(&self.job(command, timeout))?);
            }
        }
        Ok(runs)
    }

    pub(super) fn fill(&mut self) -> Result<()> {
        let layers = Layers { sources: &self.sources, extras: &self.extras, git_data: &self.git_data };
        let code = if P::IS_BASELINE { Code::Baseline } else { Code::Work };
        self.workspace.mirror.bring_to(&self.workspace.store, layers, code)
    }

    fn failed_refresh(&mut self, timeout: Duration) -> Result<Option<Probed>> {
        Ok(self.prepare(timeout)?.pop().filter(|run| run.exit_code != Some(0)))
    }

    pub(super) fn execute(&self, job: &Job) -> Result<Probed> {
        let (reader, writer) = io::pipe()?;
        let running = self.launcher.spawn(job, writer.try_clone()?.into(), writer.into())?;
        let started = Instant::now();
        let output = thread::spawn(|| Stream::read(reader));
        let (exit_code, duration) = (exit_code(running)?, started.elapsed());
        let output = output.join().expect("reading a pipe does not panic")?;
        Ok(Probed {
            exit_code,
            output: String::from_utf8_lossy(&output.end).into_owned(),
            duration,
            is_unprepared: false,
        })
    }

    fn job(&self, command: &str, timeout: Duration) -> Job {
        let (cache, temp) = (self.mirror.cache(), self.mirror.temp());
        let mut env = Environment::passing(&self.settings.share_env, &temp, &cache).vars;
        let installs = words(command).any(|word| matches!(word, "install" | "ci" | "sync"));
        self.grants.caches.furnish(Taker::Check { top: &self.mirror.top(), installs }, &cache, &temp, &mut env);
        self.installed.point_at(self, &self.extras.dependencies, &mut env);
        let mut job = self.job_with(env, command, timeout);
        job.rules.read.extend(self.installed.has_downloads.then(|| self.mirror.fetched()));
        job
    }

    pub(super) fn job_with(&self, mut env: Vec<(OsString, OsString)>, command: &str, timeout: Duration) -> Job {
        let mut command = OsString::from(command);
        self.mirror.redirect(&mut command, &mut env);
        let Grants { read, write, hide, read_only, .. } = self.grants.clone();
        let mut rules = Rules { read, write, hide, read_only, ..Rules::default() };
        rules.network.host_ports = self.settings.allow_ports.clone();
        rules.network.host_sockets = self.settings.allow_sockets.iter().map(Into::into).collect();
        self.mirror.grant(&mut rules);
        let argv = vec!["/bin/sh".into(), "-c".into(), command];
        Job { argv, env, cwd: self.mirror.root(), tier: self.tier, rules, timeout: Some(timeout) }
    }
}
