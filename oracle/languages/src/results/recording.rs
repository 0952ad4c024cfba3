//! Sets a probe up to record its tests, and collects the results once it has ended.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::{env, mem};

use anyhow::Result;
use cdir_policies::RepoPath;

use super::files::Folder;
use super::{Note, Recorded, Selection, merge, reading, tap};
use crate::languages::runners;
use crate::runner::{Chosen, Outcome, QuickStart, Reports, Runner, Top, Variables, quoted};

const SHIM: &str = include_str!("plugins/shim.sh");
const RESTORE: &str = include_str!("plugins/restore.sh");
/// Task runners must run the tests, and not replay their output from a cache or a daemon.
const NO_REPLAY: [(&str, &str); 4] =
    [("TURBO_FORCE", "true"), ("TURBO_DAEMON", "false"), ("NX_SKIP_NX_CACHE", "true"), ("NX_DAEMON", "false")];
const LOGS: &str = "cdir-results";

/// Where marked code leaves its notes, given the probe's temp folder.
pub fn notes_file(temp: &Path) -> PathBuf {
    temp.join(LOGS).join("notes")
}

pub struct Places {
    /// The top of the tree and the project's root, as a probe sees them.
    pub top: PathBuf,
    pub root: PathBuf,
    /// The top of the tree, as the oracle sees it.
    pub copy: PathBuf,
    pub temp: PathBuf,
    /// Does not exist yet.
    pub plugins: PathBuf,
    /// The folders of installed packages that take a hook, from the top of the tree.
    pub installed: BTreeSet<PathBuf>,
    /// The files beside which a runner writes reports, and those that its quick start reads.
    pub modules: Vec<RepoPath>,
}

impl Places {
    /// Those of `files` that belong in `modules`.
    pub fn modules<'a>(files: impl Iterator<Item = &'a RepoPath>) -> Vec<RepoPath> {
        let mut names = Vec::from_iter(runners().flat_map(|runner| &runner.reports).map(|it| it.beside));
        names.extend(runners().flat_map(|runner| &runner.quick_start).map(|it| it.settings));
        files.filter(|path| names.iter().any(|name| path.is_named(name))).cloned().collect()
    }

    pub fn takes_hook(folder: &Path) -> bool {
        runners().flat_map(|runner| &runner.hook).any(|hook| folder.ends_with(hook.folder))
    }
}

pub struct Recording<'a> {
    top: Top,
    copy: Folder,
    temp: Folder,
    /// From the top of the tree.
    result_files: Vec<PathBuf>,
    modules: Vec<RepoPath>,
    /// The hooks written into the copy's installed packages.
    hooks: Vec<PathBuf>,
    selection: Selection<'a>,
}

impl<'a> Recording<'a> {
    /// `environment` is the probe's. The probe must also be allowed to read [`Places::plugins`].
    pub fn start(
        places: Places,
        environment: &mut Vec<(OsString, OsString)>,
        selection: Selection<'a>,
        result_files: &[String],
    ) -> Result<Self> {
        let Places { top, root, copy, temp, plugins, installed, modules } = places;
        let logs = temp.join(LOGS);
        let top = Top(top);
        let copy = Folder(copy);
        let mut variables = Variables { all: mem::take(environment).into_iter().collect(), exports: String::new() };
        write_plugins(&plugins, &variables, &Chosen::of(selection), &top)?;
        fs::create_dir(&logs)?;

        runners().for_each(|runner| (runner.environment)(&plugins, &mut variables));
        for quick in runners().flat_map(|runner| &runner.quick_start) {
            quick_start(quick, &copy, root.strip_prefix(&top.0)?, &modules, &mut variables);
        }
        NO_REPLAY.iter().for_each(|(name, value)| variables.set(name, value));
        variables.set("CDIR_PLUGINS", &plugins);
        variables.set("CDIR_RESULTS", &logs);
        if matches!(selection, Selection::Traced(_)) {
            variables.set("CDIR_TRACES", "1");
        }
        let restore = format!("results={}\n{RESTORE}{}", quoted(logs.as_os_str()), variables.exports);
        create(&plugins.join("restore.sh"), &restore)?;
        variables.put_first("PATH", plugins.join("bin").as_os_str(), ":");
        variables.all.remove(OsStr::new("CDIR_IN_RUNNER"));
        *environment = variables.all.into_iter().collect();

        let mut hooks = Vec::new();
        for hook in runners().filter_map(|runner| runner.hook.as_ref()) {
            for file in installed.iter().filter(|it| it.ends_with(hook.folder)).map(|it| it.join(hook.file)) {
                copy.remove(&file)?;
                if let Some(folder) = copy.folder_of(&file) {
                    create(&folder.join(hook.file), hook.text)?;
                }
                hooks.push(file);
            }
        }
        let result_files = result_files.iter().filter_map(|pattern| top.find(root.join(pattern)));
        let result_files: Vec<PathBuf> = result_files.map(|pattern| pattern.as_path().into()).collect();
        result_files.iter().try_for_each(|pattern| copy.remove(pattern))?;
        runners().flat_map(|runner| reports(runner, &modules)).try_for_each(|pattern| copy.remove(&pattern))?;
        Ok(Self { top, copy, temp: Folder(temp), result_files, modules, hooks, selection })
    }

    pub fn finish(self, output: &mut String) -> Result<Recorded> {
        for noise in runners().flat_map(|runner| runner.noise) {
            *output = output.replace(noise, "");
        }
        let mut reported = Vec::new();
        let mut reached = false;
        for runner in runners() {
            let mut logs = self.temp.read(&Path::new(LOGS).join(format!("{}.*", runner.name)))?;
            // What the owner has named is read under the ids that they know.
            for pattern in reports(runner, &self.modules).iter().filter(|_| self.result_files.is_empty()) {
                logs.extend(self.copy.read(pattern)?);
            }
            reached |= !logs.is_empty();
            reported.extend((runner.read)(&logs, &self.top));
        }
        for pattern in &self.result_files {
            for text in self.copy.read(pattern)? {
                reached = true;
                reported.extend(reading::result_file(&text, &self.top));
            }
        }
        if reported.is_empty() {
            reported = reading::output(output);
            reached |= !reported.is_empty() || tap::is_in(output);
        }
        self.hooks.iter().try_for_each(|hook| self.copy.remove(hook))?;

        // Some runners can leave a test out only by skipping it.
        let mut results = merge(reported);
        match self.selection {
            Selection::All => {}
            Selection::Only(only) => {
                results.retain(|test, outcome| *outcome != Outcome::Skipped || only.contains(test))
            }
            Selection::Except(tests) | Selection::Traced(tests) => {
                let left_out = BTreeSet::from_iter(tests);
                results.retain(|test, outcome| *outcome != Outcome::Skipped || !left_out.contains(test));
            }
        }
        let noted = self.temp.read(&Path::new(LOGS).join("notes*"))?.concat();
        let (calls, notes): (BTreeSet<_>, BTreeSet<_>) = noted.lines().partition(|line| line.starts_with('['));
        let notes = notes.into_iter().filter_map(|line| Note::parse(line, &self.top)).collect();
        Ok(Recorded { results, reached, notes, calls: calls.into_iter().map(String::from).collect() })
    }
}

/// Does nothing unless all the settings can be read. `root` is from the top of the tree.
fn quick_start(quick: &QuickStart, copy: &Folder, root: &Path, modules: &[RepoPath], variables: &mut Variables) {
    let read = |file: &Path| match copy.0.join(file).symlink_metadata() {
        Ok(_) => copy.read(file).ok()?.pop(),
        Err(_) => Some(String::new()),
    };
    let all = modules.iter().filter(|file| file.is_named(quick.settings)).map(|file| read(file.as_path()));
    if copy.0.join(root).join(quick.warm).is_dir()
        && let Some((own, all)) = read(&root.join(quick.settings)).zip(all.collect::<Option<Vec<_>>>())
    {
        (quick.apply)(&own, &all, variables);
    }
}

fn reports(runner: &Runner, modules: &[RepoPath]) -> Vec<PathBuf> {
    let Some(Reports { beside, patterns }) = runner.reports else { return Vec::new() };
    let folders = modules.iter().filter(|file| file.is_named(beside)).map(RepoPath::parent);
    folders.flat_map(|folder| patterns.iter().map(move |pattern| folder.as_path().join(pattern))).collect()
}

fn write_plugins(folder: &Path, variables: &Variables, chosen: &Chosen, top: &Top) -> Result<()> {
    let path = variables.all.get(OsStr::new("PATH")).cloned().unwrap_or_default();
    // The oracle cannot read these folders, but may ask what is there. A shim must not make a missing program appear.
    let installed = |program: &&&str| env::split_paths(&path).any(|bin| bin.join(program).is_file());
    // dash drops variables such as `CARGO_BIN_EXE_my-tool` from the environment that it passes on.
    let shell = if Path::new("/bin/bash").is_file() { "#!/bin/bash -p" } else { "#!/bin/sh" };
    let create = |path: &Path, text: &str| create(path, &text.replacen("#!/bin/sh", shell, 1));
    for runner in runners() {
        for (name, text) in runner.plugins {
            create(&folder.join(name), text)?;
        }
        for program in runner.programs.iter().filter(installed) {
            create(&folder.join("bin").join(program), &SHIM.replace("@RUNNER@", runner.name))?;
        }
        create(&folder.join(format!("{}.selection", runner.name)), &(runner.selection)(chosen, top))?;
    }
    Ok(())
}

fn create(path: &Path, text: &str) -> Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    Ok(File::options().write(true).create_new(true).mode(0o755).open(path)?.write_all(text.as_bytes())?)
}
