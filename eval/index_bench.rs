//! Measures the code index on a copy of a source tree: `cargo bench --bench index -- DIR [SYMBOL...]`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use cdir_policies::IGNORED;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use serde_json::Value;
use tree_sitter::{Language, Parser};

const CDIR: &str = env!("CARGO_BIN_EXE_cdir");
/// Django's, from few callers to very many.
const SYMBOLS: [&str; 3] = ["slugify", "get_object_or_404", "reverse"];
const ROUNDS: usize = 15;
const COLD_ROUNDS: usize = 3;
/// The index reads a file again and again until it is two seconds old.
const SETTLING: Duration = Duration::from_millis(2200);

struct Scratch {
    repo: PathBuf,
    state: PathBuf,
}

fn main() -> Result<()> {
    let mut args = env::args().skip(1).filter(|arg| arg != "--bench");
    let source = args.next().context("usage: cargo bench --bench index -- DIR [SYMBOL...]")?;
    let mut symbols: Vec<String> = args.collect();
    if symbols.is_empty() {
        symbols = SYMBOLS.map(String::from).into();
    }
    let scratch = tempfile::tempdir()?;
    let copy = Scratch { repo: scratch.path().join("repo"), state: scratch.path().join("state") };
    ensure!(
        Command::new("cp").arg("-RP").arg(Path::new(&source).join(".")).arg(&copy.repo).status()?.success(),
        "cannot copy {source}"
    );
    // A worktree's pointer would lead the commit below into the original repository.
    if copy.repo.join(".git").symlink_metadata().is_ok_and(|meta| !meta.is_dir()) {
        fs::remove_file(copy.repo.join(".git"))?;
    }
    copy.run("git", &["init", "-q"])?;
    thread::sleep(SETTLING);

    // Peak memory is that of the largest child so far, so this comes before anything else that is large.
    let indexed: Value = serde_json::from_slice(&copy.run(CDIR, &["index", "--json"])?)?;
    let peak = getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() >> if cfg!(target_os = "macos") { 20 } else { 10 };

    copy.run("git", &["add", "-A"])?;
    let settings = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "maintenance.auto=false"];
    copy.run("git", &[&settings[..], &["commit", "-q", "--no-verify", "--allow-empty", "-m", "copy"]].concat())?;
    let (mut cold, mut bare, mut parsed) = (Vec::new(), Vec::new(), 0);
    for _ in 0..COLD_ROUNDS {
        fs::remove_dir_all(&copy.state)?;
        let before = cpu_seconds(UsageWho::RUSAGE_CHILDREN)?;
        copy.run(CDIR, &["index"])?;
        cold.push(cpu_seconds(UsageWho::RUSAGE_CHILDREN)? - before);
        let seconds;
        (parsed, seconds) = copy.parse_bare(&indexed)?;
        bare.push(seconds);
    }
    let (cold, bare) = (median(cold), median(bare));

    println!("{} files and {} symbols indexed; {parsed} files parsed bare\n", indexed["files"], indexed["symbols"]);
    println!("{:<40}{:>10}{:>10}{:>8}{:>8}", "", "cdir", "against", "ratio", "target");
    row("cold index CPU / bare parsing, s", cold, bare, 2);
    row("peak memory / limit, MiB", peak as f64, 300.0, 1);
    for symbol in &symbols {
        let why: Value = serde_json::from_slice(&copy.run(CDIR, &["why", symbol, "--json"])?)?;
        let file = copy.repo.join(why["matches"][0]["symbol"]["file"].as_str().context("why named no file")?);
        thread::sleep(SETTLING);
        let (why, status) = copy.race(symbol, || Ok(()))?;
        row(&format!("why {symbol} / git status, ms"), why, status, 3);
        let (why, status) = copy.race(symbol, || Ok(writeln!(fs::File::options().append(true).open(&file)?)?))?;
        row("  after a one-file edit", why, status, 6);
    }
    Ok(())
}

impl Scratch {
    fn run(&self, program: &str, args: &[&str]) -> Result<Vec<u8>> {
        let mut command = Command::new(program);
        command.args(args).current_dir(&self.repo).env("CDIR_STATE_DIR", &self.state).stderr(Stdio::inherit());
        let output = command.envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")]).output()?;
        ensure!(output.status.success(), "{program} {} failed", args.join(" "));
        Ok(output.stdout)
    }

    /// The median milliseconds of `why` and of `git status`, which take turns.
    fn race(&self, symbol: &str, edit: impl Fn() -> Result<()>) -> Result<(f64, f64)> {
        let time = |program, args: &[&str]| {
            let start = Instant::now();
            self.run(program, args).map(|_| start.elapsed().as_secs_f64() * 1000.0)
        };
        let (mut why, mut status) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            edit()?;
            why.push(time(CDIR, &["why", symbol])?);
            status.push(time("git", &["status"])?);
        }
        Ok((median(why), median(status)))
    }

    /// Reads and parses the files that the index did, and does nothing else. Gives their number and the CPU time.
    fn parse_bare(&self, indexed: &Value) -> Result<(usize, f64)> {
        let flawed = indexed["flawed"].as_array().context("index listed no flaws")?.iter();
        let skipped =
            flawed.filter(|flawed| flawed["reason"].as_str().is_some_and(|why| !why.starts_with("syntax error")));
        let skipped: BTreeSet<&str> = skipped.filter_map(|flawed| flawed["file"].as_str()).collect();
        let listed = String::from_utf8_lossy(&self.run("git", &["ls-files", "-z"])?).into_owned();
        let is_walked =
            |path: &str| !path.split('/').any(|name| IGNORED.not_indexed.iter().any(|folder| folder == name));
        let paths = listed.split('\0').filter(|path| !skipped.contains(path) && is_walked(path));
        let files: Vec<_> = paths.filter_map(|path| Some((self.repo.join(path), grammar(path)?))).collect();

        let (mut parser, before) = (Parser::new(), cpu_seconds(UsageWho::RUSAGE_SELF)?);
        for (file, grammar) in &files {
            parser.set_language(grammar)?;
            parser.parse(fs::read(file)?, None).context("the parser gave up")?;
        }
        Ok((files.len(), cpu_seconds(UsageWho::RUSAGE_SELF)? - before))
    }
}

fn grammar(path: &str) -> Option<Language> {
    Some(Language::new(match path.rsplit_once('.')?.1 {
        "py" | "pyi" => tree_sitter_python::LANGUAGE,
        "js" | "jsx" | "mjs" | "cjs" => tree_sitter_javascript::LANGUAGE,
        "ts" | "mts" | "cts" => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        "tsx" => tree_sitter_typescript::LANGUAGE_TSX,
        "rs" => tree_sitter_rust::LANGUAGE,
        "go" => tree_sitter_go::LANGUAGE,
        "java" => tree_sitter_java::LANGUAGE,
        "swift" => tree_sitter_swift::LANGUAGE,
        _ => return None,
    }))
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

fn cpu_seconds(who: UsageWho) -> Result<f64> {
    let usage = getrusage(who)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

fn row(name: &str, ours: f64, against: f64, target: u8) {
    let ratio = ours / against;
    let verdict = if ratio <= target.into() { "met" } else { "MISSED" };
    println!("{name:<40}{ours:>10.1}{against:>10.1}{ratio:>8.2}{target:>8}  {verdict}");
}
