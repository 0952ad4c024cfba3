//! Runs the steps of `steps.sh`. Git obeys config that work may have written, so it runs only in a sandbox.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cdir_policies::sandbox::{Grants, Places, environment};
use cdir_policies::{Project, open_without_symlinks};
use cdir_runner::{Job, Rules, Tier};

const STEPS: &str = include_str!("steps.sh");

pub struct Git {
    checkout: Project,
    pub tier: Tier,
}

/// Where a step runs, and what it may write.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    ReadCheckout,
    Worktree(&'a Path),
    /// It may also read this folder.
    WriteCheckout(Option<&'a Path>),
}

impl Git {
    pub fn new(checkout: &Project, tier: Option<Tier>) -> Result<Self> {
        Ok(Self { checkout: checkout.clone(), tier: crate::proof::choose_tier(checkout, tier)? })
    }

    pub fn line(&self, place: Place, step: &[&dyn AsRef<OsStr>]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(place, step)?).trim_end().into())
    }

    pub fn bytes(&self, place: Place, step: &[&dyn AsRef<OsStr>]) -> Result<Vec<u8>> {
        let scratch = crate::sandbox::scratch(&self.checkout).context("cannot create a temp folder")?;
        let (out, (rules, cwd)) = (scratch.path(), self.confinement(place));
        let mut argv = vec!["/bin/sh".into(), "-c".into(), STEPS.into(), "cdir".into(), out.into()];
        argv.extend(step.iter().map(|word| word.as_ref().to_owned()));
        let (rules, env) = (Rules { temp: out.into(), ..rules }, self.variables(out)?);
        let job = Job { argv, env, cwd: cwd.into(), tier: self.tier, rules, timeout: None };
        let status = cdir_runner::spawn(&job)?.wait()?.exit.status();
        let output = |name| {
            let mut bytes = Vec::new();
            std::io::copy(&mut open_without_symlinks(out, Path::new(name))?, &mut bytes).map(|_| bytes)
        };
        if status != 0 {
            let said = output("stderr")?;
            let said = String::from_utf8_lossy(&said);
            ensure!(
                !said.trim().is_empty(),
                "git exited {status} in {} without a word; is the disk of TMPDIR full?",
                cwd.display()
            );
            anyhow::bail!("{}", said.trim());
        }
        Ok(output("stdout")?)
    }

    /// The step's rules, and the folder in which it starts.
    fn confinement<'a>(&'a self, place: Place<'a>) -> (Rules, &'a Path) {
        let checkout = &self.checkout;
        let own = [checkout.tree.clone(), checkout.common_dir.clone()];
        let Grants { mut read, mut write, mut hide, .. } = Grants::for_probe(checkout);
        hide.retain(|path| !own.contains(path));
        let cwd = match place {
            Place::ReadCheckout => {
                read.extend(own);
                &checkout.tree
            }
            Place::Worktree(tree) => {
                read.push(checkout.common_dir.clone());
                write.push(tree.into());
                tree
            }
            Place::WriteCheckout(from) => {
                read.extend(from.map(PathBuf::from));
                write = Grants::for_work(checkout, &Places::of(checkout)).write;
                &checkout.tree
            }
        };
        (Rules { read, write, hide, ..Rules::default() }, cwd)
    }

    /// `out` is the step's scratch folder.
    fn variables(&self, out: &Path) -> Result<Vec<(OsString, OsString)>> {
        let (checkout, home) = (&self.checkout, self.checkout.worktrees_home());
        let temp = out.join("tmp");
        let mut env = environment(env::vars_os(), &temp, &temp).vars;
        // No program that work could have written stands in for git, and no variable leads git to another repository.
        let is_apart = |bin: &PathBuf| bin.is_absolute() && !bin.starts_with(&checkout.tree) && !bin.starts_with(&home);
        let path = env::join_paths(env::split_paths(&env::var_os("PATH").unwrap_or_default()).filter(is_apart))?;
        let kept = ["GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG_", "GIT_EXEC_PATH"];
        env.retain(|(name, _)| {
            let starts = |start: &str| name.as_bytes().starts_with(start.as_bytes());
            name != "PATH" && (!starts("GIT_") || kept.into_iter().any(starts))
        });
        env.push(("PATH".into(), path));
        Ok(env)
    }
}
