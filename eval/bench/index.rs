//! Measures the code index on a copy of a source tree: `cargo bench --bench index -- DIR [SYMBOL...]`. It needs `ctags`.

mod scratch;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::{env, fs, thread};

use anyhow::{Context, Result};
use cdir_policies::ignored;
use nix::sys::resource::{UsageWho, getrusage};
use rayon::prelude::*;
use scratch::{CDIR, SETTLING, Scratch, cpu_seconds, heading, race, row};
use serde_json::Value;
use tree_sitter::{Language, Parser};

/// Django's, from few callers to very many.
const SYMBOLS: [&str; 3] = ["slugify", "get_object_or_404", "reverse"];

fn main() -> Result<()> {
    let mut args = env::args().skip(1).filter(|arg| arg != "--bench");
    let source = args.next().context("usage: cargo bench --bench index -- DIR [SYMBOL...]")?;
    let mut symbols: Vec<String> = args.collect();
    if symbols.is_empty() {
        symbols = SYMBOLS.map(String::from).into();
    }
    let copy = Scratch::copy_of(Path::new(&source))?;
    thread::sleep(SETTLING);

    // Peak memory is that of the largest child so far, so this comes before anything else that is large.
    let indexed: Value = serde_json::from_slice(&copy.run(CDIR, &["index", "--json"])?)?;
    let peak = getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() >> if cfg!(target_os = "macos") { 20 } else { 10 };
    copy.commit()?;

    heading(&format!("{} files and {} symbols", indexed["files"], indexed["symbols"]));
    let cold = || {
        fs::remove_dir_all(&copy.state)?;
        cpu_time(&copy, CDIR, &["index"])
    };
    let tags = copy.state.with_file_name("tags");
    let ctags = || cpu_time(&copy, "ctags", &["-R", "-f", &tags.to_string_lossy()]);
    row("cold index CPU / ctags -R, s", race(5, || Ok((cold()?, ctags()?)))?, Some(7.0));
    row("cold index CPU / bare parsing, s", race(3, || Ok((cold()?, parse_bare(&copy, &indexed)?)))?, Some(2.0));
    row("peak memory / limit, MiB", (peak as f64, 300.0), Some(1.0));
    for symbol in &symbols {
        let why: Value = serde_json::from_slice(&copy.run(CDIR, &["why", symbol, "--json"])?)?;
        let file = copy.repo.join(why["matches"][0]["symbol"]["file"].as_str().context("why named no file")?);
        thread::sleep(SETTLING);
        let both = || Ok((copy.time(CDIR, &["why", symbol])?, copy.time("git", &["status"])?));
        row(&format!("why {symbol} / git status, ms"), race(15, both)?, Some(3.0));
        let edit = || anyhow::Ok(writeln!(fs::File::options().append(true).open(&file)?)?);
        row("  after a one-file edit", race(15, || edit().and_then(|()| both()))?, Some(6.0));
    }
    Ok(())
}

fn cpu_time(copy: &Scratch, program: &str, args: &[&str]) -> Result<f64> {
    let before = cpu_seconds(UsageWho::RUSAGE_CHILDREN)?;
    copy.run(program, args)?;
    Ok(cpu_seconds(UsageWho::RUSAGE_CHILDREN)? - before)
}

/// Reads and parses the files that the index did, and does nothing else. Gives the CPU time.
fn parse_bare(copy: &Scratch, indexed: &Value) -> Result<f64> {
    let flawed = indexed["flawed"].as_array().context("index listed no flaws")?.iter();
    let skipped = flawed.filter(|flawed| flawed["reason"].as_str().is_some_and(|why| !why.starts_with("syntax error")));
    let skipped: BTreeSet<&str> = skipped.filter_map(|flawed| flawed["file"].as_str()).collect();
    let listed = String::from_utf8_lossy(&copy.run("git", &["ls-files", "-z"])?).into_owned();
    let is_walked = |path: &str| !path.split('/').any(|name| ignored::NOT_INDEXED.contains(&name));
    let paths = listed.split('\0').filter(|path| !skipped.contains(path) && is_walked(path));
    let files: Vec<_> = paths.filter_map(|path| Some((copy.repo.join(path), grammar(path)?))).collect();

    // On as many threads as cdir: two cores that share hardware each take longer over the same work.
    let before = cpu_seconds(UsageWho::RUSAGE_SELF)?;
    files.par_iter().try_for_each_init(Parser::new, |parser, (file, grammar)| {
        parser.set_language(grammar)?;
        parser.parse(fs::read(file)?, None).map(drop).context("the parser gave up")
    })?;
    Ok(cpu_seconds(UsageWho::RUSAGE_SELF)? - before)
}

fn grammar(path: &str) -> Option<Language> {
    let path = path.into();
    cdir_languages::language_of(&path).map(|language| (language.grammar)(&path))
}
