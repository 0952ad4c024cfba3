//! A warm attempt that changes one small part of a project, beside the plain incremental build and test.

use std::cell::Cell;
use std::fs;

use anyhow::Result;

use crate::scratch::{CDIR, Scratch, heading, race, row};

/// Each has a part that is slow to build, and a tiny one whose `source` has `N` where any number will do.
struct Project {
    tool: &'static str,
    command: &'static str,
    files: Vec<(String, String)>,
    source: (&'static str, &'static str),
}

pub fn warm_attempts() -> Result<()> {
    heading("A warm attempt, against 1.3 plain builds and 1 s, ms");
    for project in [cargo(), cmake(), gradle(), typescript()] {
        let Project { tool, command, source: (path, text), .. } = project;
        let (ours, plain) = (Scratch::empty()?, Scratch::empty()?);
        if ours.run(tool, &["--version"]).is_err() {
            println!("  {tool} is not installed");
            continue;
        }
        let number = Cell::new(0);
        let edit =
            |scratch: &Scratch| scratch.write(path, &text.replace('N', &number.replace(number.get() + 1).to_string()));
        for scratch in [&ours, &plain] {
            project.files.iter().try_for_each(|(path, text)| scratch.write(path, text))?;
            edit(scratch)?;
            fs::write(
                scratch.repo.join(".gitignore"),
                "target/\nbuild/\ndist/\n.gradle/\n*.tsbuildinfo\nCargo.lock\n",
            )?;
            scratch.commit()?;
        }
        let id = crate::lock(&ours, &["--verify-command", command])?;
        ours.run(CDIR, &["checkpoint", &id])?;
        let both = || {
            [&ours, &plain].into_iter().try_for_each(edit)?;
            Ok((ours.time(CDIR, &["run", &id, "--", "true"])?, plain.time("sh", &["-c", command])?))
        };
        let (_, cold) = both()?;
        let (attempt, warm) = race(3, both)?;
        row(&format!("{tool}: {cold:.0} cold, {warm:.0} warm"), (attempt, 1.3 * warm + 1000.0), Some(1.0));
    }
    Ok(())
}

fn owned(files: &[(&str, &str)]) -> Vec<(String, String)> {
    files.iter().map(|(path, text)| (path.to_string(), text.to_string())).collect()
}

/// `text` so many times, with each number for its `N`.
fn numbered(text: &str, times: usize) -> String {
    (0..times).map(|number| text.replace('N', &number.to_string())).collect()
}

fn cargo() -> Project {
    let manifest =
        |name| format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n[lib]\ntest = false\ndoctest = false\n");
    let record = "#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)] pub struct RN(pub u32, pub String);\n\
        pub fn sortedN(mut all: Vec<RN>) -> String { all.sort(); all.dedup(); format!(\"{all:?}\") }\n";
    let files = owned(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"big\", \"tiny\"]\nresolver = \"2\"\n"),
        ("big/Cargo.toml", &manifest("big")),
        ("big/src/lib.rs", &numbered(record, 300)),
        ("big/tests/sorted.rs", "#[test]\nfn sorts() { assert_eq!(big::sorted1(vec![]), \"[]\"); }\n"),
        ("tiny/Cargo.toml", &manifest("tiny")),
        ("tiny/tests/double.rs", "#[test]\nfn doubles() { assert_eq!(tiny::double(3), 6); }\n"),
    ]);
    let source = ("tiny/src/lib.rs", "pub fn double(n: u32) -> u32 { n * 2 + N - N }\n");
    Project { tool: "cargo", command: "cargo test --offline", files, source }
}

fn cmake() -> Project {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(a C)\nenable_testing()\nadd_compile_options(-O2)\n\
        add_library(big src/big.c)\nadd_executable(doubles test/doubles.c src/tiny.c)\nadd_test(doubles doubles)\n";
    let test = "#include <assert.h>\nint twice(int n);\nint main(void) {\n  assert(twice(3) == 6);\n  return 0;\n}\n";
    let function =
        "int fN(int *a, int n) { int s = N; for (int i = 0; i < n; i++) s += a[i] * (s % 7 + i); return s; }\n";
    let files = owned(&[("CMakeLists.txt", lists), ("test/doubles.c", test), ("src/big.c", &numbered(function, 600))]);
    let source = ("src/tiny.c", "int twice(int n) { return n * 2 + N - N; }\n");
    Project {
        tool: "cmake",
        command: "cmake -S . -B build && cmake --build build && ctest --test-dir build",
        files,
        source,
    }
}

/// No daemon outlives a check, so the plain build has none either. JUnit comes from Debian's `junit4`.
fn gradle() -> Project {
    let tiny = "plugins { id 'java' }\n\
        dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }\n";
    let test = "public class TinyTest {\n  @org.junit.Test\n  public void doubles() {\n    \
        org.junit.Assert.assertEquals(6, Tiny.twice(3));\n  }\n}\n";
    let class = "class CN { Object f(java.util.List<String> a) { return a.stream().map(s -> s + \"N\").sorted().toArray(); } }\n";
    let files = owned(&[
        ("settings.gradle", "include 'big', 'tiny'\n"),
        ("big/build.gradle", "plugins { id 'java' }\n"),
        ("big/src/main/java/Big.java", &numbered(class, 1000)),
        ("tiny/build.gradle", tiny),
        ("tiny/src/test/java/TinyTest.java", test),
    ]);
    let source = ("tiny/src/main/java/Tiny.java", "class Tiny { static int twice(int n) { return n * 2 + N - N; } }\n");
    Project { tool: "gradle", command: "gradle --offline --no-daemon test", files, source }
}

fn typescript() -> Project {
    let config = r#"{"compilerOptions": {"composite": true, "outDir": "dist", "rootDir": "src", "target": "es2020",
        "module": "commonjs", "types": []}}"#;
    let function =
        "export function fN(a: { n: number }[]) { return a.map(x => ({ ...x, kN: x.n + N })).filter(x => x.kN); }\n";
    let test = "const assert = require('node:assert'), { twice } = require('../tiny/dist/tiny.js');\n\
        require('node:test')('doubles', () => { assert.equal(twice(3), 6); });\n";
    let files = owned(&[
        ("big/tsconfig.json", config),
        ("big/src/big.ts", &numbered(function, 5000)),
        ("tiny/tsconfig.json", config),
        ("test/tiny.test.js", test),
    ]);
    let source = ("tiny/src/tiny.ts", "export function twice(n: number) { return n * 2 + N - N; }\n");
    Project { tool: "tsc", command: "tsc -b big tiny && node --test test/tiny.test.js", files, source }
}
