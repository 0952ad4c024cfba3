//! Follows a test command through package scripts, task files and shell scripts, to the files that it runs.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use cdir_policies::{Glob, RepoPath};

use crate::files::{ProjectFiles, words};
use crate::languages::runners;
use crate::rules::HARNESS;
use crate::shell::{self, Command, Then};

#[derive(Default)]
pub struct Reached {
    pub scripts: BTreeSet<RepoPath>,
    /// Those of `scripts` that a passing run cannot have left out.
    pub certain: BTreeSet<RepoPath>,
    /// Makefiles and their like. They need not exist: a new `GNUmakefile` would win over the baseline's `Makefile`.
    pub task_files: BTreeSet<RepoPath>,
    /// The files and patterns that a test runner or a shell loop is given. Product code may be among them.
    pub given: Vec<Glob>,
    /// The files about which a step asserts something, as `grep -q` does, and those that one reads for another use.
    pub inspected: BTreeSet<RepoPath>,
    pub compared: BTreeSet<RepoPath>,
    /// A runner whose results cdir reads, if a passing run cannot have left it out.
    pub runner: Option<String>,
}

pub fn run_by(command: &str, root: &RepoPath, baseline: &dyn ProjectFiles) -> Result<Reached> {
    let pending = vec![Text { folder: root.clone(), shell: command.into(), how: How { direct: true, certain: true } }];
    let mut search = Search { root, baseline, pending, reached: Reached::default(), followed: HashSet::new() };
    while let Some(Text { mut folder, shell, how }) = search.pending.pop() {
        let mut open_blocks = 0_usize;
        for mut step in shell::commands(&shell) {
            // A word such as `$(PYTHON)` may stand for a program or for options, and the file after it then still runs.
            step.words.retain(|word| !(word.starts_with("$(") && word.ends_with(')')));
            match step.words.first().map(String::as_str) {
                Some("if" | "case" | "{" | "function") => open_blocks += 1,
                Some("fi" | "esac" | "}") => open_blocks = open_blocks.saturating_sub(1),
                _ => {}
            }
            let certain = how.certain && open_blocks == 0 && !step.is_fallback;
            search.step(&step, &mut folder, How { certain, ..how })?;
        }
    }
    Ok(search.reached)
}

/// Shell text that runs in `folder`.
struct Text {
    folder: RepoPath,
    shell: String,
    how: How,
}

#[derive(Clone, Copy)]
struct How {
    /// False inside a script file, which may well call the product.
    direct: bool,
    /// Under no condition.
    certain: bool,
}

struct Search<'a> {
    root: &'a RepoPath,
    baseline: &'a dyn ProjectFiles,
    pending: Vec<Text>,
    reached: Reached,
    /// Scripts, and the scripts and targets in a file, each with whether it was certain to run.
    followed: HashSet<(RepoPath, bool)>,
}

impl Search<'_> {
    /// A `cd` changes `folder`.
    fn step(&mut self, step: &Command, folder: &mut RepoPath, how: How) -> Result<()> {
        let [first, arguments @ ..] = unwrapped(&step.words) else { return Ok(()) };
        let program = first.rsplit('/').next().unwrap_or(first);
        let option = |names: &[&str]| arguments.windows(2).find(|pair| names.contains(&&*pair[0])).map(|pair| &pair[1]);
        let place = option(&["-C", "--prefix", "--dir"]).map_or_else(|| folder.clone(), |to| folder.resolve(to));
        let names_a_file = || arguments.iter().any(|argument| self.baseline.has(&folder.resolve(argument)));
        let runs_scripts = HARNESS.package_managers.contains(program) && !names_a_file();

        self.loaded_by_options(program, arguments, folder);
        let given = given_as_tests(program, arguments).iter().map(|word| (word, folder.resolve(word)));
        let given = given.filter(|(word, path)| word.contains(['*', '?']) || self.baseline.has(path));
        let given = given.filter_map(|(_, path)| Glob::new(&String::from_utf8_lossy(path.as_bytes())).ok());
        self.reached.given.extend(given);
        let files = arguments.iter().filter(|word| !word.starts_with('-')).map(|word| folder.resolve(word));
        match program {
            "test" | "[" | "[[" | "grep" | "jq"
                if how.certain && step.then != Then::Or && (program != "grep" || option(&["-f"]).is_none()) =>
            {
                self.reached.inspected.extend(files);
            }
            "test" | "[" | "[[" | "grep" | "diff" | "cmp" | "comm" | "cat" => self.reached.compared.extend(files),
            _ => {}
        }
        if how.certain && self.reached.runner.is_none() {
            self.reached.runner = self.runner(program, arguments, &place)?;
        }
        if program == "cd" {
            *folder = folder.resolve(arguments.first().map_or(".", String::as_str));
        } else if let Some(names) = HARNESS.task_files.get(program) {
            let files = option(&["-f"]).into_iter().chain(names).map(|name| place.resolve(name));
            let not_targets = [option(&["-f"]), option(&["-C"])];
            let targets: Vec<String> =
                arguments.iter().filter(|word| !not_targets.contains(&Some(word))).cloned().collect();
            self.task_files(files.collect(), &place, how.certain.then_some(&targets))?;
        } else if runs_scripts {
            let is_filtered =
                arguments.iter().any(|word| HARNESS.workspace_filters.contains(word.split('=').next().unwrap_or(word)));
            let in_each = HARNESS.in_each_package.contains(program)
                || arguments.iter().any(|word| HARNESS.in_each_package.contains(word));
            if in_each || is_filtered {
                let manifests = self.baseline.below(&place);
                let manifests =
                    manifests.filter(|path| path.file_name() == b"package.json" && !HARNESS.is_test(path.as_bytes()));
                for package in manifests.map(RepoPath::parent).filter(|package| *package != place) {
                    self.package_scripts(arguments, &package, How { certain: how.certain && !is_filtered, ..how })?;
                }
            } else {
                self.package_scripts(arguments, &place, how)?;
            }
        } else if program.ends_with("sh")
            && let Some(script) = option(&["-c", "-ec"])
        {
            self.pending.push(Text { folder: folder.clone(), shell: script.clone(), how });
        } else if let Some((file, is_in_package)) = self.executed(folder, first, arguments)
            && self.is_harness(&file, how.direct && !step.output_is_used && !is_in_package)
            && self.followed.insert((file.clone(), how.certain))
        {
            self.reached.scripts.insert(file.clone());
            self.reached.certain.extend(how.certain.then(|| file.clone()));
            let text = self.baseline.text_of(&file)?;
            let shebang = text.lines().next().is_some_and(|line| line.starts_with("#!") && line.contains("sh"));
            if shebang || program.ends_with("sh") {
                self.pending.push(Text { folder: folder.clone(), shell: text, how: How { direct: false, ..how } });
            }
        }
        Ok(())
    }

    /// The runner whose results cdir reads that this step starts.
    fn runner(&self, program: &str, arguments: &[String], folder: &RepoPath) -> Result<Option<String>> {
        let words: Vec<&str> = [program].into_iter().chain(arguments.iter().map(String::as_str)).collect();
        if words.iter().any(|word| matches!(*word, "--version" | "--help")) {
            return Ok(None);
        }
        let words = match words[..] {
            [manager, "exec", ..] if HARNESS.package_managers.contains(manager) => &words[2..],
            _ => &words[..],
        };
        let read = |name: &str| self.baseline.text_of(&folder.join(name));
        runners().find_map(|runner| (runner.started_by)(words, &read).transpose()).transpose()
    }

    /// Config and setup files, as after `--config` or `--require`.
    fn loaded_by_options(&mut self, program: &str, arguments: &[String], folder: &RepoPath) {
        let pairs = arguments.windows(2).map(|pair| (&*pair[0], &*pair[1]));
        for (name, value) in pairs.chain(arguments.iter().filter_map(|argument| argument.split_once('='))) {
            let is_config = name == "-c" && !HARNESS.is_interpreter(program);
            if is_config || HARNESS.load_options.contains(name) && (name != "-r" || value.starts_with('.')) {
                self.reached.scripts.extend(module_files(folder, value, self.baseline));
            }
        }
    }

    /// Makefiles and their like, with what they include. Any line may be a recipe that runs, and those of `targets` do.
    fn task_files(&mut self, mut files: Vec<RepoPath>, folder: &RepoPath, targets: Option<&Vec<String>>) -> Result<()> {
        while let Some(file) = files.pop() {
            let text = self.baseline.text_of(&file)?;
            if let Some(targets) = targets.filter(|targets| self.followed.insert((file.join(targets.join(" ")), true)))
            {
                let shell = super::targets::recipes(&text, targets);
                let how = How { direct: false, certain: true };
                self.pending.push(Text { folder: folder.clone(), shell, how });
            }
            if self.reached.task_files.insert(file.clone()) {
                let includes = text.lines().filter_map(|line| line.trim_start_matches('-').strip_prefix("include "));
                files.extend(includes.flat_map(str::split_whitespace).map(|name| folder.resolve(name)));
                let recipes = Vec::from_iter(text.lines().map(|line| line.trim_start_matches([' ', '\t', '@', '-'])));
                let how = How { direct: false, certain: false };
                self.pending.push(Text { folder: folder.clone(), shell: recipes.join("\n"), how });
            }
        }
        Ok(())
    }

    /// The scripts of the package in `folder` that any of `words` names, with their hooks.
    fn package_scripts(&mut self, words: &[String], folder: &RepoPath, how: How) -> Result<()> {
        let package = self.baseline.text_of(&folder.join("package.json"))?;
        let package: serde_json::Value = serde_json::from_str(&package).unwrap_or_default();
        for name in words.iter().flat_map(|name| ["pre", "", "post"].map(|hook| format!("{hook}{name}"))) {
            if let Some(script) = package["scripts"][&name].as_str()
                && self.followed.insert((folder.join("package.json").join(&name), how.certain))
            {
                self.pending.push(Text { folder: folder.clone(), shell: script.into(), how });
            }
        }
        Ok(())
    }

    /// The file in the repository that a step executes, itself or through an interpreter, and whether it does so as a
    /// module of a Python package.
    fn executed(&self, folder: &RepoPath, first: &str, arguments: &[String]) -> Option<(RepoPath, bool)> {
        let file = |name: &str| module_files(folder, name, self.baseline).into_iter().next();
        let program = first.rsplit('/').next()?;
        if !HARNESS.is_interpreter(program) {
            return if first.contains('/') { Some((file(first)?, false)) } else { None };
        }
        let is_shell = program.ends_with("sh");
        let mut words = arguments.iter();
        loop {
            match words.next()?.as_str() {
                // Code or tests follow, and no script.
                "-c" | "--test" | "--check" => return None,
                "-m" if !is_shell => {
                    let module = words.next()?.replace('.', "/");
                    let found = file(&format!("{module}.py")).or_else(|| file(&format!("{module}/__main__.py")))?;
                    let is_in_package = found.parent() != *folder;
                    return Some((found, is_in_package));
                }
                // As in `-euo pipefail`.
                word if is_shell && word.starts_with(['-', '+']) && word.ends_with(['o', 'O']) => drop(words.next()),
                word if !is_shell && (HARNESS.value_options.contains(word) || HARNESS.load_options.contains(word)) => {
                    words.next();
                }
                word if word.starts_with('-') || word == "run" && file(word).is_none() => {}
                word => return file(word).map(|file| (file, false)),
            }
        }
    }

    /// A script is harness if its name says so, or if its exit code `decides` the command's and it is not in a folder
    /// of product code.
    fn is_harness(&self, script: &RepoPath, decides: bool) -> bool {
        let in_root = script.relative_to(self.root);
        is_named_as_a_check(&in_root) || decides && !HARNESS.product_folders.matches(in_root.as_bytes())
    }
}

pub fn is_named_as_a_check(in_root: &RepoPath) -> bool {
    words(&in_root.to_string().replace('_', " ")).any(|word| HARNESS.script_words.contains(word))
}

/// A step without the words that only introduce its program, as in `CI=1 timeout -k 5 60 node a.js`.
fn unwrapped(words: &[String]) -> &[String] {
    let introduces = |word: &&String| {
        HARNESS.wrappers.contains(*word)
            || word.contains('=')
            || word.starts_with('-')
            || word.trim_end_matches(['s', 'm', 'h']).parse::<f32>().is_ok()
    };
    &words[words.iter().take_while(introduces).count()..]
}

/// The arguments among which a test runner, or a `for` loop, has its files.
fn given_as_tests<'a>(program: &str, arguments: &'a [String]) -> &'a [String] {
    let starts_a_runner =
        |word: &String| matches!(word.as_str(), "--test" | "test" | "exec") || HARNESS.test_runners.contains(word);
    let is_launcher = HARNESS.is_interpreter(program) || HARNESS.package_managers.contains(program);
    let takes_tests = program == "for"
        || HARNESS.test_runners.contains(program)
        || is_launcher && arguments.iter().any(starts_a_runner);
    if takes_tests { arguments } else { &[] }
}

/// The files that `name` may stand for, with or without an extension.
pub fn module_files(folder: &RepoPath, name: &str, baseline: &dyn ProjectFiles) -> Vec<RepoPath> {
    let endings = [""].into_iter().chain(HARNESS.module_endings.iter().map(String::as_str));
    endings.map(|ending| folder.resolve(format!("{name}{ending}"))).filter(|file| baseline.has(file)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    impl ProjectFiles for Vec<(RepoPath, &str)> {
        fn has(&self, path: &RepoPath) -> bool {
            self.iter().any(|(own, _)| own == path)
        }

        fn below<'a>(&'a self, folder: &'a RepoPath) -> Box<dyn Iterator<Item = &'a RepoPath> + 'a> {
            Box::new(self.iter().map(|(path, _)| path).filter(|path| path.below(folder).is_some()))
        }

        fn text_of(&self, path: &RepoPath) -> Result<String> {
            Ok(self.iter().filter(|(own, _)| own == path).map(|(_, text)| *text).collect())
        }
    }

    fn reached(command: &str) -> Reached {
        let files = [
            (
                "package.json",
                r#"{"scripts": {"test": "npm run unit", "unit": "mocha -r ./boot", "pretest": "node gen.js", "start": "node app.js"}}"#,
            ),
            ("Makefile", "include rules.mk\ntest:\n\t@./ci/all\nserve:\n\tnode app.js\nunit:\n\tpytest\n"),
            ("packages/a/package.json", r#"{"scripts": {"test": "node --test"}}"#),
            ("rules.mk", ""),
            ("ci/all", "#!/bin/sh\n. ./price.sh\nsh run_tests.sh # not sh check.sh\n"),
        ];
        let empty = ["boot.js", "gen.js", "app.js", "price.sh", "run_tests.sh", "check.sh", "src/cli.py"]
            .map(|path| (path, ""));
        let files = Vec::from_iter(files.into_iter().chain(empty).map(|(path, text)| (RepoPath::from(path), text)));
        run_by(command, &RepoPath::default(), &files).unwrap()
    }

    fn harness(command: &str) -> Vec<String> {
        reached(command).scripts.iter().map(ToString::to_string).collect()
    }

    #[test]
    fn a_runner_is_expected_only_where_it_must_run() {
        for (command, runner) in [
            ("npm test", Some("mocha")),
            ("npx turbo run test", Some("node --test")),
            ("make unit", Some("pytest")),
            ("cd a && python3 -m unittest", Some("unittest")),
            ("make test", None),
            ("turbo run test --filter=other", None),
            ("sh check.sh || pytest", None),
            ("if test -d a; then go test ./...; fi", None),
        ] {
            assert_eq!(reached(command).runner.as_deref(), runner, "{command}");
        }
    }

    #[test]
    fn scripts_are_followed_through_npm_make_and_the_shell() {
        assert_eq!(harness("CI=1 npm test"), ["boot.js", "gen.js"]);
        assert_eq!(harness("make test"), ["ci/all", "run_tests.sh"]);
        assert_eq!(harness("cd src && sh -c 'sh ../check.sh'"), ["check.sh"]);
    }

    #[test]
    fn a_script_is_found_behind_wrappers_and_options() {
        for command in ["timeout -k 5 1m node -r tsx gen.js", "c8 --all deno run -A gen.js", "bash -eo pipefail gen.js"]
        {
            assert_eq!(harness(command), ["gen.js"], "{command}");
        }
        for command in ["node --no-warnings node_modules/lint.js app.js", "python3 -m src.cli", "node --test app.js"] {
            assert_eq!(harness(command), [""; 0], "{command}");
        }
    }

    #[test]
    fn the_product_is_no_harness_when_the_command_runs_it() {
        for command in ["sh price.sh 3 | grep 4", "test \"$(sh price.sh)\" = 4", "python3 src/cli.py", "eslint app.js"]
        {
            assert_eq!(harness(command), [""; 0], "{command}");
        }
    }
}
