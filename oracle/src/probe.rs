//! Runs one command in the mirror, in a sandbox, and collects what it printed.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::ffi::OsString;
use std::io::{self, Read};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result};
use cdir_policies::sandbox::{self, Grants, Settings};
use cdir_policies::secrets::{Mask, Text};
use cdir_policies::{Project, RepoPath};
use cdir_runner::{Exit, Job, Launcher, Rules, Running, Tier};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::hash::Hash;
use crate::mirror::{Code, Layers, Mirror};
use crate::results::{Places, Recorded, Recording, Selection};
use crate::snapshot::{self, Found, Snapshot};
use crate::store::Store;

/// What to do about a check that ran out of time.
pub const TIMEOUT_ADVICE: &str = "raise verifyTimeoutMs or pass --test-timeout";

/// The shell's exit code for a program that is not there.
pub const NOT_FOUND: i32 = 127;

/// Only the end of a longer output is kept.
const LONGEST_OUTPUT: usize = 32 << 20;
const TAIL_LINES: usize = 40;

pub struct Prober {
    launcher: Launcher,
    pub tier: Tier,
    pub gaps: Vec<String>,
    defaults: Grants,
    /// What the lock changes about `defaults`.
    pub settings: Settings,
    /// `defaults` with `settings` applied.
    grants: Grants,
    /// Commands that run before every probe.
    pub refresh: Vec<String>,
    pub turn_line: Option<crate::turn::TurnLine>,
    mirror: Mirror,
    /// Its own connection, since the baseline's probes run in a thread of their own.
    pub store: Store,
    /// Results that hold for this command only, by their cache names.
    passing_results: HashMap<String, Vec<u8>>,
}

pub struct Probe<'a> {
    pub command: &'a str,
    pub timeout: Duration,
    pub layers: Layers<'a>,
    pub code: Code,
}

pub struct Probed {
    /// `None` if it ran out of time. A signal is 128 plus its number.
    pub exit_code: Option<i32>,
    /// Both streams, in the order in which they were written.
    pub output: String,
    pub duration: Duration,
}

impl Prober {
    pub fn new(
        launcher: Launcher,
        tier: Tier,
        gaps: Vec<String>,
        grants: Grants,
        mirror: Mirror,
        store: Store,
    ) -> Self {
        Self {
            launcher,
            tier,
            gaps,
            defaults: grants.clone(),
            settings: Settings::default(),
            refresh: Vec::new(),
            turn_line: None,
            grants,
            mirror,
            store,
            passing_results: HashMap::new(),
        }
    }

    /// Holds for every later probe. `settings` are those of [`crate::probe_grants::of`].
    pub fn grant(&mut self, project: &Project, settings: Settings, refresh: &[String]) {
        self.refresh = refresh.into();
        self.grants = Grants { notes: Vec::new(), ..self.defaults.clone() };
        self.grants.apply_to_probes(project, &settings);
        self.mirror.hidden = settings.hide.iter().filter_map(|path| sandbox::in_tree(project, path)).collect();
        self.settings = settings;
    }

    /// What the probes lost by the work's grants.
    pub fn notes(&self) -> &[String] {
        &self.grants.notes
    }

    /// Reads the results test by test; there are none if the command reached no known runner.
    /// `result_files` are JUnit XML or TAP files that it writes, from the project's root, with `*` in the last part.
    pub fn run_tests(
        &mut self,
        probe: Probe,
        selection: Selection,
        result_files: &[String],
    ) -> Result<(Probed, Recorded)> {
        if let Some(failed) = self.failed_refresh(&probe)? {
            return Ok((failed, Recorded::default()));
        }
        let mut job = self.job(&probe);
        let places = Places::of(&self.mirror, probe.layers);
        job.rules.read.push(places.plugins.clone());
        let recording = Recording::start(places, &mut job.env, selection, result_files)
            .context("cannot prepare the mirror for reading test results")?;
        let mut probed = self.execute(&job)?;
        let recorded = recording.finish(&mut probed.output).context("cannot read the test results")?;
        self.finish(probe.code)?;
        Ok((probed, recorded))
    }

    pub fn run(&mut self, probe: Probe) -> Result<Probed> {
        if let Some(failed) = self.failed_refresh(&probe)? {
            return Ok(failed);
        }
        let probed = self.execute(&self.job(&probe))?;
        self.finish(probe.code)?;
        Ok(probed)
    }

    /// The exit code, and stdout and stderr each by itself.
    pub fn run_apart(&mut self, probe: Probe) -> Result<(Option<i32>, [Stream; 2])> {
        if let Some(failed) = self.failed_refresh(&probe)? {
            return Ok((failed.exit_code, [Stream::read(io::empty())?, Stream::read(failed.output.as_bytes())?]));
        }
        let ((stdout, to_stdout), (stderr, to_stderr)) = (io::pipe()?, io::pipe()?);
        let running = self.launcher.spawn(&self.job(&probe), to_stdout.into(), to_stderr.into())?;
        let readers = [stdout, stderr].map(|pipe| thread::spawn(|| Stream::read(pipe)));
        let exit_code = exit_code(running)?;
        let [stdout, stderr] = readers.map(|reader| reader.join().expect("reading a pipe does not panic"));
        self.finish(probe.code)?;
        Ok((exit_code, [stdout?, stderr?]))
    }

    /// Brings the mirror to `layers` and runs the refresh commands there, up to the first that fails.
    pub fn prepare(&mut self, layers: Layers, code: Code, timeout: Duration) -> Result<Vec<Probed>> {
        self.mirror.bring_to(&self.store, layers, code)?;
        let mut runs: Vec<Probed> = Vec::new();
        for command in &self.refresh {
            if runs.last().is_none_or(|run| run.exit_code == Some(0)) {
                runs.push(self.execute(&self.job(&Probe { command, timeout, layers, code }))?);
            }
        }
        Ok(runs)
    }

    fn failed_refresh(&mut self, probe: &Probe) -> Result<Option<Probed>> {
        Ok(self.prepare(probe.layers, probe.code, probe.timeout)?.pop().filter(|run| run.exit_code != Some(0)))
    }

    fn execute(&self, job: &Job) -> Result<Probed> {
        let (reader, writer) = io::pipe()?;
        let running = self.launcher.spawn(job, writer.try_clone()?.into(), writer.into())?;
        let started = Instant::now();
        let output = thread::spawn(|| Stream::read(reader));
        let (exit_code, duration) = (exit_code(running)?, started.elapsed());
        let output = output.join().expect("reading a pipe does not panic")?;
        Ok(Probed { exit_code, output: String::from_utf8_lossy(&output.end).into_owned(), duration })
    }

    /// The name under which a result on a baseline is cached. It covers all else that could change that result.
    pub fn cache_name(&self, what: &str) -> String {
        let version = env!("CARGO_PKG_VERSION");
        let variables = sandbox::environment(env::vars_os(), &self.mirror.temp(), &self.mirror.cache()).vars;
        let tools = crate::tools::fingerprint(&variables, self.mirror.work_tree());
        let how = format!("{version} {} {:?} {:?}", self.tier, self.settings.describe(), self.refresh);
        let hash = Hash::of_parts(&[what.as_bytes(), how.as_bytes(), &tools.0]);
        // Each mirror runs the baseline for itself, since that run is also what warms its build caches.
        self.store.own_name(&format!("baseline {hash}"))
    }

    pub fn recall<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let json = match self.passing_results.get(name) {
            Some(json) => Some(json.clone()),
            None => self.store.cached(name)?,
        };
        Ok(json.and_then(|json| serde_json::from_slice(&json).ok()))
    }

    /// Only a probe that `ran` is remembered beyond this command: what kept it from running may be mended next.
    pub fn remember(&mut self, name: String, result: &impl Serialize, ran: bool) -> Result<()> {
        let json = serde_json::to_vec(result)?;
        if ran {
            self.passing_results.remove(&name);
            return self.store.cache(&name, &json);
        }
        self.passing_results.insert(name, json);
        Ok(())
    }

    /// The next probe finds nothing that the work's code has written.
    pub fn start_afresh(&mut self) {
        self.mirror.afresh = true;
    }

    /// Whether the last probe left a file at `path`.
    pub fn has(&self, path: &RepoPath) -> bool {
        Found::at(&self.mirror.on_disk(), path.clone()).is_ok()
    }

    /// Those of `sources` whose content the last probe changed.
    pub fn altered(&self, sources: &Snapshot) -> Result<BTreeSet<RepoPath>> {
        let top = self.mirror.on_disk();
        // A folder on the way may have become a symlink, which the oracle's own confinement keeps harmless.
        let touched = self.rewritten(sources);
        let found = touched.iter().filter_map(|path| Found::at(&top, path.clone()).ok()).collect();
        let now = snapshot::read(&self.store, &top, found, None)?;
        Ok(touched
            .into_iter()
            .filter(|path| now.get(path).map(|entry| entry.hash) != sources.get(path).map(|entry| entry.hash))
            .collect())
    }

    /// The files in the mirror that probes made, other than known build products.
    pub fn created(&self) -> Result<Vec<RepoPath>> {
        self.mirror.strays()
    }

    /// Those of `sources` that the last probe wrote to or removed.
    pub fn rewritten(&self, sources: &Snapshot) -> BTreeSet<RepoPath> {
        sources.keys().filter(|path| self.mirror.was_touched(path)).cloned().collect()
    }

    /// Discards all that the work's code wrote in the mirror, and leaves `layers` there.
    pub fn sweep(&mut self, layers: Layers) -> Result<()> {
        self.mirror.bring_to(&self.store, layers, Code::Baseline)
    }

    fn finish(&mut self, code: Code) -> Result<()> {
        if code == Code::Baseline { self.mirror.keep_build_products(&self.store) } else { Ok(()) }
    }

    fn job(&self, probe: &Probe) -> Job {
        let mut command = OsString::from(probe.command);
        let mut env = sandbox::environment(env::vars_os(), &self.mirror.temp(), &self.mirror.cache()).vars;
        self.mirror.redirect(&mut command, &mut env);
        let Grants { read, write, hide, read_only, .. } = self.grants.clone();
        let mut rules = Rules { read, write, hide, read_only, ..Rules::default() };
        rules.network.host_ports = self.settings.allow_ports.clone();
        rules.network.host_sockets = self.settings.allow_sockets.iter().map(Into::into).collect();
        self.mirror.grant(&mut rules);
        let argv = vec!["/bin/sh".into(), "-c".into(), command];
        Job { argv, env, cwd: self.mirror.root(), tier: self.tier, rules, timeout: Some(probe.timeout) }
    }
}

impl Probed {
    pub fn tail(&self) -> Option<String> {
        tail(&self.output)
    }
}

/// The last lines of an output, for a report. Secrets go first, since one that was cut could not be found.
pub fn tail(output: &str) -> Option<String> {
    let output = output.trim_end();
    let start = output.rmatch_indices('\n').nth(TAIL_LINES - 1).map_or(0, |(at, _)| at + 1);
    let end = masked_end(output, start);
    let lines: Vec<&str> = end.lines().map(|line| &line[..line.floor_char_boundary(400)]).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// `output` from `start` on, without secrets.
pub fn masked_end(output: &str, start: usize) -> String {
    let before = output.floor_char_boundary(start.saturating_sub(Mask::MARGIN));
    // What was dropped of a longer output may have ended inside a secret.
    let start = start.max((output.len() + Mask::MARGIN).saturating_sub(LONGEST_OUTPUT));
    sandbox::mask_for(Text::Output).text_from(&output[before..], start - before)
}

fn exit_code(running: Running) -> Result<Option<i32>> {
    Ok(match running.wait().context("a check's sandbox failed")?.exit {
        Exit::Code(code) => Some(code),
        Exit::Signal(signal) => Some(128 + signal),
        Exit::TimedOut => None,
    })
}

pub struct Stream {
    /// Of all of it.
    pub hash: Hash,
    pub end: Vec<u8>,
}

impl Stream {
    fn read(mut stream: impl Read) -> io::Result<Self> {
        let (mut kept, mut chunk, mut hasher) = (VecDeque::new(), vec![0; 1 << 16], Sha256::new());
        loop {
            match stream.read(&mut chunk) {
                Ok(0) => return Ok(Self { hash: Hash(hasher.finalize().into()), end: kept.into() }),
                Ok(length) => {
                    hasher.update(&chunk[..length]);
                    kept.drain(..(kept.len() + length).saturating_sub(LONGEST_OUTPUT));
                    kept.extend(&chunk[..length]);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }
}
