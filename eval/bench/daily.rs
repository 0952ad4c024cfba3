//! What a day's use costs: long suites, a tree that has not changed, an overlay, and the state of many locks.

use std::{fs, thread};

use anyhow::{Context, Result, ensure};

use crate::scratch::{CDIR, SETTLING, Scratch, heading, race, row, timed};
use crate::{generated, lock};

const SUITE: &str = "node --test --test-concurrency=1";

/// Twenty modules, each with one test that waits. Gives the lock's id and the suite's own time.
fn waiting_suite(scratch: &Scratch, seconds: u32) -> Result<(String, f64)> {
    (0..20).try_for_each(|number| add_module(scratch, number, seconds * 50))?;
    scratch.commit()?;
    let id = lock(scratch, &["--verify-command", SUITE, "--max-files", "9"])?;
    scratch.run(CDIR, &["run", &id, "--", "sh", "-c", "echo // >> src/step1.js"])?;
    Ok((id, scratch.time("sh", &["-c", SUITE])?))
}

fn add_module(scratch: &Scratch, number: u32, wait_ms: u32) -> Result<()> {
    let test = format!(
        "const assert = require('node:assert'), {{ step{number} }} = require('../src/step{number}.js');\n\
         require('node:test')('step {number}', async () => {{\n  await require('timers/promises').setTimeout({wait_ms});\n  \
         assert.equal(step{number}(3), 6);\n}});\n"
    );
    scratch.write(&format!("test/step{number}.test.js"), &test)?;
    let code = format!("function step{number}(n) {{ return n * 2; }}\nmodule.exports = {{ step{number} }};\n");
    scratch.write(&format!("src/step{number}.js"), &code)
}

pub fn long_suites() -> Result<()> {
    heading("Long suites, against the suite alone, ms");
    let scratch = Scratch::empty()?;
    let (id, suite) = waiting_suite(&scratch, 60)?;
    let fails = || {
        let output = scratch.command(CDIR, &["run", &id, "--", "sed", "-i", "s/2;/3;/", "src/step17.js"]).output()?;
        ensure!(String::from_utf8(output.stdout)?.contains("step 17"), "the broken test is not reported");
        Ok(())
    };
    row("the first failure, 60 s", (timed(fails)?, suite), Some(0.2));
    let mend = ["run", &id, "--", "sed", "-i", "s/3;/2 * 1;/", "src/step17.js"];
    row("a passing attempt, 60 s", (scratch.time(CDIR, &mend)?, suite), Some(1.3));

    let scratch = Scratch::empty()?;
    let (id, _) = waiting_suite(&scratch, 10)?;
    add_module(&scratch, 20, 500)?;
    let both = || Ok((scratch.time(CDIR, &["run", &id, "--", "true"])?, scratch.time("sh", &["-c", SUITE])?));
    row("an attempt that adds a test, 10 s", race(3, both)?, Some(1.4));
    Ok(())
}

/// The lock has a check, which must not run again.
pub fn unchanged_tree(files: usize) -> Result<()> {
    heading(&format!("{files} files, unchanged since the verdict, against git status, ms"));
    let scratch = generated(files)?;
    scratch.commit()?;
    thread::sleep(SETTLING);
    let id = lock(&scratch, &["--verify-command", "sleep 2"])?;
    // Each line gives the moments between which the hook, and then git, ran.
    let round = "a=$(date +%s%N); cdir hook stop </dev/null; b=$(date +%s%N); git status --porcelain >/dev/null; \
                 echo timed $a $b $(date +%s%N)";
    let work = format!("echo 1 >> notes.txt; cdir hook stop </dev/null; for n in $(seq 11); do {round}; done");
    let said = String::from_utf8(scratch.run(CDIR, &["run", &id, "--", "sh", "-ec", &work])?)?;
    let mut rounds = said.lines().filter_map(|line| line.strip_prefix("timed "));
    let inside = race(11, || {
        let moments = rounds.next().context("a round is missing")?.split(' ').map(str::parse::<u64>);
        let moments = moments.collect::<Result<Vec<_>, _>>()?;
        Ok(((moments[1] - moments[0]) as f64 / 1e6, (moments[2] - moments[1]) as f64 / 1e6))
    })?;
    row("the stop hook, inside a run", inside, Some(3.0));
    for args in [&["hook", "stop"][..], &["report"], &["status"]] {
        let both = || Ok((scratch.time(CDIR, args)?, scratch.time("git", &["status", "--porcelain"])?));
        row(&args.join(" "), race(11, both)?, Some(3.0));
    }
    Ok(())
}

/// As in an image, the repository lies in the lower layer, and the state is made in the upper one.
pub fn overlay() -> Result<()> {
    heading("A warm attempt on 20,000 files, ms");
    let [plain, layered] = [generated(20_000)?, generated(20_000)?];
    let attempts = format!(
        "{CDIR} lock new bench --budget-files . --verify-command 'test -s notes.txt || true' --activate >&2; \
         for n in $(seq 9); do sleep 1; a=$(date +%s%N); {CDIR} run IL-0001 -- sh -c 'echo 1 >> notes.txt' >&2; \
         echo $((($(date +%s%N) - a) / 1000000)); done"
    );
    let mount = "cd ..; mkdir lower upper work merged; mv repo lower; \
        mount -t overlay none -o userxattr,lowerdir=lower,upperdir=upper,workdir=work merged; \
        export CDIR_STATE_DIR=$PWD/merged/state; cd merged/repo;";
    let median = |scratch: &Scratch, first: &str| -> Result<f64> {
        scratch.commit()?;
        let said = String::from_utf8(scratch.run("unshare", &["-Urm", "sh", "-ec", &format!("{first} {attempts}")])?)?;
        let mut warm = said.lines().skip(2);
        Ok(race(7, || Ok((warm.next().context("an attempt is missing")?.parse()?, 0.0)))?.0)
    };
    row("on overlayfs / on the file system below", (median(&layered, mount)?, median(&plain, "")?), Some(1.5));
    Ok(())
}

pub fn many_locks() -> Result<()> {
    heading("300 small locks on 200 files, each run and committed, MB");
    let scratch = Scratch::empty()?;
    let path =
        |number: u32| format!("services/billing/src/main/js/invoices/price-rules/regional-rule-{}.js", number % 200);
    (0..200).try_for_each(|number| scratch.write(&path(number), &format!("exports.tier = {number};\n").repeat(40)))?;
    for number in 0..300 {
        scratch.commit()?;
        let id = lock(&scratch, &["--verify-command", &format!("grep -q floor{number} {}", path(number))])?;
        let work = format!("echo 'exports.floor{number} = 1;' >> {}", path(number));
        scratch.run(CDIR, &["run", &id, "--", "sh", "-c", &work])?;
    }
    let said = String::from_utf8(scratch.run("du", &["-sk", &fs::canonicalize(&scratch.state)?.to_string_lossy()])?)?;
    let kibibytes: f64 = said.split_whitespace().next().context("du said nothing")?.parse()?;
    row("the state folder", (kibibytes * 1.024 / 1000.0, 20.0), Some(1.0));
    Ok(())
}
