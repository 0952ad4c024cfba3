//! Sets a probe up to record its tests, and collects the results once it has ended.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::{env, mem};

use anyhow::Result;

use super::files::Folder;
use super::{Chosen, Outcome, RUNNERS, Results, Selection, Top, cargo, junit, merge, python, tap};
use crate::mirror::{Layers, Mirror};

const SHIM: &str = include_str!("plugins/shim.sh");
const LOGS: &str = "cdir-results";

pub struct Variables(BTreeMap<OsString, OsString>);

impl Variables {
    pub fn prepend(&mut self, name: &str, first: impl AsRef<OsStr>, separator: &str) {
        let value = self.0.entry(name.into()).or_default();
        *value =
            if value.is_empty() { first.as_ref().into() } else { [first.as_ref(), value].join(separator.as_ref()) };
    }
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
    /// Of the virtual environments in the tree, from its top.
    pub site_packages: BTreeSet<PathBuf>,
}

impl Places {
    /// The mirror must just have been brought to `layers`, which also clears the last probe's plugins and logs.
    pub fn of(mirror: &Mirror, layers: Layers) -> Self {
        let folders = layers.extras.dependencies.keys().flat_map(|path| path.as_path().ancestors().skip(1));
        Self {
            top: mirror.top(),
            root: mirror.root(),
            copy: mirror.on_disk(),
            temp: mirror.temp(),
            plugins: mirror.temp().with_file_name("plugins"),
            site_packages: folders.filter(|folder| folder.ends_with("site-packages")).map(PathBuf::from).collect(),
        }
    }
}

pub struct Recording<'a> {
    top: Top,
    copy: Folder,
    temp: Folder,
    /// From the top of the tree.
    result_files: Vec<PathBuf>,
    /// The hooks written into the copy's virtual environments.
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
        let Places { top, root, copy, temp, plugins, site_packages } = places;
        let (logs, top, copy, temp) = (temp.join(LOGS), Top(top), Folder(copy), Folder(temp));
        let mut variables = Variables(mem::take(environment).into_iter().collect());
        write_plugins(&plugins, &variables, &Chosen::of(selection), &top)?;
        fs::create_dir(&logs)?;

        RUNNERS.iter().for_each(|runner| (runner.environment)(&plugins, &mut variables));
        variables.prepend("PATH", plugins.join("bin"), ":");
        variables.0.remove(OsStr::new("CDIR_IN_RUNNER"));
        variables.0.extend([("CDIR_PLUGINS".into(), plugins.into()), ("CDIR_RESULTS".into(), logs.into())]);
        *environment = variables.0.into_iter().collect();

        let hooks: Vec<_> = site_packages.iter().map(|folder| folder.join(python::HOOK_FILE)).collect();
        for hook in &hooks {
            copy.remove(hook)?;
            if let Some(folder) = copy.folder_of(hook) {
                create(&folder.join(python::HOOK_FILE), python::HOOK)?;
            }
        }
        let result_files = result_files.iter().filter_map(|pattern| top.find(root.join(pattern)));
        let result_files: Vec<PathBuf> = result_files.map(|pattern| pattern.as_path().into()).collect();
        result_files.iter().try_for_each(|pattern| copy.remove(pattern))?;
        Ok(Self { top, copy, temp, result_files, hooks, selection })
    }

    pub fn finish(self, output: &mut String) -> Result<Results> {
        *output = output.replace(cargo::NOISE, "");
        let mut reported = Vec::new();
        for runner in &RUNNERS {
            let logs = self.temp.read(&Path::new(LOGS).join(format!("{}.*", runner.name)))?;
            reported.extend((runner.read)(&logs, &self.top));
        }
        for pattern in &self.result_files {
            for text in self.copy.read(pattern)? {
                let text = text.trim_start_matches('\u{feff}').trim_start();
                reported.extend(if text.starts_with('<') { junit::read(text, &self.top) } else { tap::read(text) });
            }
        }
        if reported.is_empty() && tap::is_in(output) {
            reported = tap::read(output);
        }
        self.hooks.iter().try_for_each(|hook| self.copy.remove(hook))?;

        // Some runners can leave a test out only by skipping it.
        let mut results = merge(reported);
        match self.selection {
            Selection::All => {}
            Selection::Only(only) => results.retain(|test, outcome| *outcome != Outcome::Skipped || test == only),
            Selection::Except(tests) => {
                for test in tests {
                    if results.get(test) == Some(&Outcome::Skipped) {
                        results.remove(test);
                    }
                }
            }
        }
        Ok(results)
    }
}

fn write_plugins(folder: &Path, variables: &Variables, chosen: &Chosen, top: &Top) -> Result<()> {
    let path = variables.0.get(OsStr::new("PATH")).cloned().unwrap_or_default();
    // The oracle cannot read these folders, but may ask what is there. A shim must not make a missing program appear.
    let installed = |program: &&&str| env::split_paths(&path).any(|bin| bin.join(program).is_file());
    // dash drops variables such as `CARGO_BIN_EXE_my-tool` from the environment that it passes on.
    let shell = if Path::new("/bin/bash").is_file() { "#!/bin/bash -p" } else { "#!/bin/sh" };
    let create = |path: &Path, text: &str| create(path, &text.replacen("#!/bin/sh", shell, 1));
    for runner in &RUNNERS {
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
