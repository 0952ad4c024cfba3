//! `cdir init`: writes a project's first policy and checks.

use anyhow::{Result, bail};
use cdir_languages::rules::TOOLCHAINS;
use cdir_policies::init::{self, Starter};
use cdir_policies::{Checks, Policy, Project};

use crate::render::{print, text};

pub fn main(project: &Project, force: bool) -> Result<()> {
    let starter = Starter::for_project(&project.root, &TOOLCHAINS)?;
    let write = |file: &str, content: String| -> Result<bool> {
        let written = init::write(project, file, &content, force)?;
        print(&match (written, starter.converted) {
            (true, None) => format!("wrote {file}\n"),
            (true, Some(source)) => format!("wrote {file}, from {source}\n"),
            (false, _) => format!("kept {file}, which exists; --force overwrites it\n"),
        })?;
        Ok(written)
    };
    let policy = write(Policy::FILE, starter.policy_text())?;
    let checks = write(Checks::FILE, starter.checks_text())?;
    if !policy && !checks {
        bail!("both files exist, so nothing was written");
    }
    if checks {
        for (name, run) in &starter.checks {
            print(&format!("  {name}: {}\n", text(run)))?;
        }
        if starter.checks.is_empty() {
            print("  No test command was found; add yours to the file.\n")?;
        }
    }
    if !starter.not_converted.is_empty() {
        let notes: String = starter.not_converted.iter().map(|note| format!("  {}\n", text(note))).collect();
        print(&format!("These have no equivalent in cdir:\n{notes}"))?;
    }
    print("Read and commit the files, then draft a lock: cdir lock new \"what you want done\" --budget-files PATH\n")
}
