//! Measures cdir beside the tools that it is compared with: `cargo bench --bench speed -- [DIR TEST-COMMAND]`.
//!
//! `DIR` is a real project with its dependencies installed. `CDIR_BENCH` picks parts by name, joined with commas.

mod builds;
mod daily;
mod growth;
mod scratch;

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use scratch::{CDIR, SETTLING, Scratch, heading, race, row, timed};

const SIZES: [usize; 3] = [500, 5_000, 50_000];
const MEMORY_MIB: f64 = 200.0;
/// The argument with which this program starts itself, since a process cannot reset its children's peak.
const WEIGH: &str = "--weigh";

fn main() -> Result<()> {
    let args: Vec<String> = env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if args.first().is_some_and(|first| first == WEIGH) {
        ensure!(Command::new(CDIR).args(&args[1..]).stdout(Stdio::null()).status()?.success(), "cdir failed");
        let peak = getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss();
        println!("{}", peak >> if cfg!(target_os = "macos") { 20 } else { 10 });
        return Ok(());
    }
    let wanted = |part: &str| env::var("CDIR_BENCH").map_or(true, |parts| parts.split(',').any(|name| name == part));
    if wanted("start") {
        start()?;
    }
    if wanted("sizes") {
        sizes()?;
    }
    if wanted("suite") {
        slow_suite()?;
    }
    if wanted("builds") {
        builds::warm_attempts()?;
    }
    if wanted("long") {
        daily::long_suites()?;
    }
    if wanted("unchanged") {
        SIZES[1..].iter().try_for_each(|files| daily::unchanged_tree(*files))?;
    }
    if wanted("overlay") {
        daily::overlay()?;
    }
    if wanted("state") {
        daily::many_locks()?;
    }
    if wanted("extremes") {
        extremes()?;
    }
    if wanted("history") {
        history()?;
    }
    if wanted("growth") {
        growth::measure()?;
    }
    if let [folder, command] = &args[..] {
        heading("The real project, ms");
        let scratch = Scratch::copy_of(Path::new(folder))?;
        scope(&scratch, false)?;
        attempt(&scratch, command)?;
    }
    Ok(())
}

impl Scratch {
    fn write(&self, path: &str, text: &str) -> Result<()> {
        let file = self.repo.join(path);
        file.parent().map(fs::create_dir_all).transpose()?;
        Ok(fs::write(file, text)?)
    }
}

/// Source files of 1 to 4 KiB, all different, fifty to a folder.
fn generated(files: usize) -> Result<Scratch> {
    let scratch = Scratch::empty()?;
    for number in 0..files {
        let folder = scratch.repo.join(format!("src/part{}/unit{}", number / 1000, number / 50 % 20));
        fs::create_dir_all(&folder)?;
        let line = |line| format!("export function step{number}_{line}(a) {{ return a * {line} + {number}; }}\n");
        fs::write(folder.join(format!("file{number}.js")), (0..16 + number % 48).map(line).collect::<String>())?;
    }
    Ok(scratch)
}

/// Approves a lock that allows any change, and gives its id.
fn lock(scratch: &Scratch, flags: &[&str]) -> Result<String> {
    let said = scratch.run(CDIR, &[&["lock", "new", "bench", "--budget-files", ".", "--activate"], flags].concat())?;
    Ok(String::from_utf8(said)?.split_whitespace().nth(1).context("no lock was drafted")?.into())
}

fn weigh(scratch: &Scratch, name: &str, args: &[&str]) -> Result<()> {
    let said = scratch.run(env::current_exe()?.to_str().context("an odd path")?, &[&[WEIGH], args].concat())?;
    row(&format!("peak memory, {name}, MiB"), (String::from_utf8(said)?.trim().parse()?, MEMORY_MIB), Some(1.0));
    Ok(())
}

fn start() -> Result<()> {
    heading("Starting up, ms");
    let scratch = generated(SIZES[0])?;
    scratch.commit()?;
    let bwrap = ["--ro-bind", "/", "/", "--unshare-all", "true"];
    let both = || Ok((scratch.time(CDIR, &["sandbox", "--", "true"])?, scratch.time("bwrap", &bwrap)?));
    row("sandbox -- true / bwrap", race(101, both)?, Some(2.5));
    scratch.run(CDIR, &["checkpoint", &lock(&scratch, &[])?])?;
    hook(&scratch)
}

fn hook(scratch: &Scratch) -> Result<()> {
    let payload = scratch.state.with_file_name("payload.json");
    fs::write(&payload, r#"{"tool_name": "Write", "tool_input": {"file_path": "src/new.js"}}"#)?;
    let ask = || {
        let output = scratch.command(CDIR, &["hook"]).stdin(File::open(&payload)?).output()?;
        ensure!(output.status.success() && output.stdout.is_empty(), "the hook did not simply allow the edit");
        Ok(())
    };
    let both = || Ok((timed(ask)?, scratch.time("git", &["rev-parse", "HEAD"])?));
    row("hook on an edit / git rev-parse HEAD", race(101, both)?, Some(5.0));
    Ok(())
}

fn sizes() -> Result<()> {
    let mut smaller: Option<[f64; 3]> = None;
    for files in SIZES {
        heading(&format!("{files} generated files, ms"));
        let (scratch, is_largest) = (generated(files)?, files == SIZES[2]);
        let times = scope(&scratch, is_largest)?;
        let pairs = ["first baseline", "verify", "run"].iter().zip(times).zip(smaller.into_iter().flatten());
        pairs.for_each(|((name, now), then)| row(&format!("{name} / the same on a tenth"), (now, then), Some(12.0)));
        smaller = Some(times);
        if is_largest {
            scratch.run(CDIR, &["checkpoint", &lock(&scratch, &[])?])?;
            hook(&scratch)?;
            fs::remove_dir_all(&scratch.state)?;
            let id = lock(&scratch, &["--verify-command", "true"])?;
            weigh(&scratch, "a first run with a check", &["run", &id, "--", "sh", "-c", "echo 1 > new.txt"])?;
            weigh(&scratch, "verify", &["verify", &id])?;
        }
    }
    Ok(())
}

/// The times of a first baseline, a `verify` and a later lock's `run`, with no command to check.
fn scope(scratch: &Scratch, is_bound: bool) -> Result<[f64; 3]> {
    let bound = |ratio| Some(ratio).filter(|_| is_bound);
    scratch.commit()?;
    thread::sleep(SETTLING);
    let (other, mut id) = (scratch.state.with_file_name("other.git"), String::new());
    let first = race(3, || {
        let other_dir = format!("--git-dir={}", other.display());
        scratch.run("git", &["init", "-q", "--bare", &other.to_string_lossy()])?;
        let git = scratch.time("git", &[&other_dir, "--work-tree=.", "add", "-A"])?;
        [&other, &scratch.state].into_iter().filter(|folder| folder.exists()).try_for_each(fs::remove_dir_all)?;
        id = lock(scratch, &[])?;
        Ok((scratch.time(CDIR, &["checkpoint", &id])?, git))
    })?;
    row("first baseline / git add -A", first, bound(1.0));

    change(scratch, 3)?;
    let status = || scratch.time("git", &["status", "--porcelain"]);
    let verify = race(11, || Ok((scratch.time(CDIR, &["verify", &id])?, status()?)))?;
    row("verify, 3 changed / git status", verify, bound(1.5));
    let run = race(11, || Ok((small_run(scratch, &lock(scratch, &[])?)?, status()?)))?;
    row("a later lock's run of one edit / git status", run, bound(6.0));
    Ok([first.0, verify.0, run.0])
}

/// The time of a run whose work adds a line to one file.
fn small_run(scratch: &Scratch, id: &str) -> Result<f64> {
    scratch.time(CDIR, &["run", id, "--", "sh", "-c", "echo 1 >> notes.txt"])
}

/// Adds a comment to some JavaScript files that are no tests.
fn change(scratch: &Scratch, files: usize) -> Result<()> {
    let listed = String::from_utf8(scratch.run("git", &["ls-files", "src/*.js", "lib/*.js"])?)?;
    ensure!(listed.lines().count() >= files, "the project needs {files} JavaScript files in src/ or lib/");
    for path in listed.lines().take(files) {
        writeln!(File::options().append(true).open(scratch.repo.join(path))?, "// changed")?;
    }
    Ok(())
}

fn slow_suite() -> Result<()> {
    heading("5000 generated files and a suite of 10 s, ms");
    let scratch = generated(SIZES[1])?;
    let test = |n| {
        format!("test('step {n}', async () => {{\n  await wait(500);\n  assert.equal(double({n}), {});\n}});\n", 2 * n)
    };
    let tests: String = (1..=20).map(test).collect();
    let imports = "import test from 'node:test';\nimport assert from 'node:assert';\n\
        import { setTimeout as wait } from 'node:timers/promises';\nimport { double } from '../src/double.mjs';\n";
    fs::create_dir(scratch.repo.join("test"))?;
    fs::write(scratch.repo.join("test/double.test.mjs"), imports.to_owned() + &tests)?;
    fs::write(scratch.repo.join("src/double.mjs"), "export const double = (n) => n * 2;\n")?;
    attempt(&scratch, "node --test test/double.test.mjs")
}

/// Each attempt changes product code, so that no result can be reused.
fn attempt(scratch: &Scratch, suite: &str) -> Result<()> {
    scratch.commit()?;
    thread::sleep(SETTLING);
    let id = lock(scratch, &["--verify-command", suite])?;
    scratch.run(CDIR, &["checkpoint", &id])?;
    let both = || {
        change(scratch, 1)?;
        Ok((scratch.time(CDIR, &["run", &id, "--", "true"])?, scratch.time("sh", &["-c", suite])?))
    };
    // The first attempt also tests the baseline.
    both()?;
    let times = race(3, both)?;
    row("a warm attempt / the suite alone", times, Some(1.3).filter(|_| times.1 >= 10_000.0));
    Ok(())
}

/// What a checkpoint of 1 GiB of history adds to a run, beside the same files with none.
fn history() -> Result<()> {
    heading("5000 generated files and a git folder of 1 GiB");
    let (plain, deep) = (generated(SIZES[1])?, generated(SIZES[1])?);
    plain.commit()?;
    deep.run("git", &["config", "core.compression", "0"])?;
    deep.run("sh", &["-ec", "mkdir old; head -c 1073741824 /dev/urandom | split -b 262144 -a 3 - old/"])?;
    deep.commit()?;
    fs::remove_dir_all(deep.repo.join("old"))?;
    deep.commit()?;
    let repack = || deep.run("git", &["repack", "-adq", "--window=0"]);
    repack()?;
    plain.run("git", &["repack", "-adq"])?;
    thread::sleep(SETTLING);
    let ids = [lock(&deep, &[])?, lock(&plain, &[])?];
    let status = || deep.time("git", &["status", "--porcelain"]);
    row(
        "first run / the same without that history, ms",
        (small_run(&deep, &ids[0])?, small_run(&plain, &ids[1])?),
        None,
    );
    let added = race(11, || Ok((small_run(&deep, &ids[0])? - small_run(&plain, &ids[1])?, status()?)))?;
    row("what it adds to a later run / git status, ms", added, Some(1.0));
    let checkpoint = race(11, || Ok((deep.time(CDIR, &["checkpoint"])?, status()?)))?;
    row("a whole later checkpoint / git status, ms", checkpoint, None);

    let mebibytes = |folder: &Path| -> Result<f64> {
        let said = String::from_utf8(deep.run("du", &["-sk", &folder.to_string_lossy()])?)?;
        Ok(said.split_whitespace().next().context("du said nothing")?.parse::<f64>()? / 1024.0)
    };
    let before = mebibytes(&deep.state)?;
    deep.commit()?;
    repack()?;
    small_run(&deep, &ids[0])?;
    let growth = (mebibytes(&deep.state)? - before, mebibytes(&deep.repo.join(".git"))?);
    row("state's growth after a commit and repack / .git, MiB", growth, Some(0.01));
    Ok(())
}

fn extremes() -> Result<()> {
    heading("Extremes");
    let (plain, crowded) = (generated(SIZES[0])?, generated(SIZES[0])?);
    let mut ids = Vec::new();
    for number in 0..1_000_000 {
        let folder = crowded.repo.join(format!("data/{}", number / 1000));
        if number % 1000 == 0 {
            fs::create_dir_all(&folder)?;
        }
        File::create(folder.join(number.to_string()))?;
    }
    for scratch in [&crowded, &plain] {
        fs::write(scratch.repo.join(".gitignore"), "data/\n")?;
        scratch.commit()?;
        ids.push(lock(scratch, &[])?);
    }
    thread::sleep(SETTLING);
    let times = race(11, || Ok((small_run(&crowded, &ids[0])?, small_run(&plain, &ids[1])?)))?;
    row("run with a million ignored files / without, ms", times, Some(1.5));

    let mut large = File::create(plain.repo.join("large.bin"))?;
    (0..2048u32).try_for_each(|part| large.write_all(&(part | 0xff00_0000).to_le_bytes().repeat(1 << 18)))?;
    let id = lock(&plain, &["--verify-command", "test -s large.bin"])?;
    weigh(&plain, "a run that changes a 2 GiB file", &["run", &id, "--", "sh", "-c", "echo 1 >> large.bin"])
}
