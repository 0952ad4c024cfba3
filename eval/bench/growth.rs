//! How the cost of judging grows with the size of a changed file, and with the number of changed files.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use cdir_policies::yaml;
use nix::sys::resource::UsageWho;

use crate::scratch::{CDIR, Scratch, cpu_seconds, heading, race, row};
use crate::{MEMORY_MIB, WEIGH, lock};

const SMALL: usize = 70_000;
const LARGE: usize = 10 * SMALL;
const MANY_FILES: usize = 10_000;
/// The shapes that are also tried on one line, and those of which there are [`MANY_FILES`].
const ON_ONE_LINE: [&str; 4] = ["src/wrapped.js", "src/object.js", "src/Methods.java", "test/tests.test.js"];
const IN_MANY_FILES: [&str; 4] = ["src/functions.js", "src/functions.py", "test/tests.test.js", "tests/test_tests.py"];
/// The other benchmarks turn the evidence about new work off with this.
const EVIDENCE: &str = "CDIR_EVIDENCE_SECONDS";
/// An ignored folder, from which the work copies its files.
const NEXT: &str = "next";
const WORK: [&str; 4] = ["--", "sh", "-c", "cp -R next/. ."];
const FLAGS: [&str; 8] =
    ["--max-files", "100000", "--max-lines", "10000000", "--keep", "no-new-secret", "--verify-command", "true"];

#[derive(Clone, Copy, PartialEq)]
enum Work {
    OneEdit,
    EveryItem,
    NewFile,
}

pub fn measure() -> Result<()> {
    let shapes: BTreeMap<String, Vec<String>> = yaml::builtin(include_str!("growth.yaml"));
    heading("A run on 700 KB / on 70 KB, CPU ms");
    for (path, parts) in &shapes {
        for (work, name) in [(Work::OneEdit, "one edit"), (Work::EveryItem, "all edited"), (Work::NewFile, "new")] {
            compare(&format!("{path}, {name}"), path, parts, work)?;
        }
        if ON_ONE_LINE.contains(&path.as_str()) {
            let joined = Vec::from_iter(parts.iter().map(|part| part.replace('\n', " ")));
            compare(&format!("{path}, one line"), path, &joined, Work::EveryItem)?;
        }
    }
    heading(&format!("{MANY_FILES} changed files"));
    IN_MANY_FILES.iter().try_for_each(|path| many_files(path, &shapes[*path]))
}

fn compare(name: &str, path: &str, parts: &[String], work: Work) -> Result<()> {
    let both = || Ok((one_file(path, parts, LARGE, work)?, one_file(path, parts, SMALL, work)?));
    row(name, race(3, both)?, Some(12.0));
    Ok(())
}

/// The CPU time of a run that changes a file of about this many `bytes`.
fn one_file(path: &str, parts: &[String], bytes: usize, work: Work) -> Result<f64> {
    let scratch = project()?;
    let item_bytes = filled(parts, 0, 2).len() - filled(parts, 0, 1).len();
    write(&scratch, path, &filled(parts, 0, bytes / item_bytes), work)?;
    scratch.commit()?;
    let promise = format!("api-unchanged:{path}#*");
    let api: &[&str] = if work == Work::NewFile { &[] } else { &["--keep", &promise] };
    let id = lock(&scratch, &[&FLAGS, api].concat())?;

    let before = cpu_seconds(UsageWho::RUSAGE_CHILDREN)?;
    let output = scratch.command(CDIR, &[&["run", &id][..], &WORK].concat()).env_remove(EVIDENCE).output()?;
    let spent = cpu_seconds(UsageWho::RUSAGE_CHILDREN)? - before;
    // Some of these changes break the promise, so any verdict will do.
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(said.contains("CHANGE REPORT"), "there was no verdict on {path}:\n{said}");
    Ok(spent * 1000.0)
}

/// Each file has ten items, and the work changes them all.
fn many_files(path: &str, parts: &[String]) -> Result<()> {
    let scratch = project()?;
    let (folder, name) = path.split_once('/').context("a shape with no folder")?;
    for number in 0..MANY_FILES {
        let path = format!("{folder}/part{}/{}", number / 50, name.replacen('.', &format!("{number}."), 1));
        write(&scratch, &path, &filled(parts, 10 * number, 10), Work::EveryItem)?;
    }
    scratch.commit()?;
    let id = lock(&scratch, &FLAGS)?;
    let mut weighing =
        scratch.command(&env::current_exe()?.to_string_lossy(), &[&[WEIGH, "run", &id][..], &WORK].concat());
    let output = weighing.env_remove(EVIDENCE).output()?;
    ensure!(output.status.success(), "the change to {path} was not verified");
    let peak = String::from_utf8(output.stdout)?.trim().parse()?;
    row(&format!("peak memory, {path}, MiB"), (peak, MEMORY_MIB), Some(1.0));
    Ok(())
}

fn project() -> Result<Scratch> {
    let scratch = Scratch::empty()?;
    fs::write(scratch.repo.join(".gitignore"), format!("/{NEXT}/\n"))?;
    Ok(scratch)
}

/// The text with so many `items`, whose numbers all have the same length.
fn filled(parts: &[String], first: usize, items: usize) -> String {
    let numbers = 100_000 + first..100_000 + first + items;
    let repeated = |part: &str| String::from_iter(numbers.clone().map(|it| part.replace('§', &it.to_string())));
    parts.iter().enumerate().map(|(at, part)| if at % 2 == 0 { part.clone() } else { repeated(part) }).collect()
}

/// Writes the baseline's version and the work's.
fn write(scratch: &Scratch, path: &str, text: &str, work: Work) -> Result<()> {
    let write = |file: &Path, text: String| {
        fs::create_dir_all(file.parent().context("a file with no folder")?)?;
        anyhow::Ok(fs::write(file, text.replace('¤', "3"))?)
    };
    if work != Work::NewFile {
        write(&scratch.repo.join(path), text.into())?;
    }
    let edits = if work == Work::OneEdit { 1 } else { usize::MAX };
    write(&scratch.repo.join(NEXT).join(path), text.replacen('¤', "4", edits))
}
