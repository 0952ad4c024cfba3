//! Follows a test command through package scripts, task files and shell scripts, to the files that it runs.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use cdir_policies::{Glob, HARNESS, RepoPath};

use crate::integrity::files::{Files, words};

pub struct Reached {
    /// They need not exist: a new `GNUmakefile` would win over the baseline's `Makefile`.
    pub scripts: BTreeSet<RepoPath>,
    /// The files and patterns that a test runner or a shell loop is given. Product code may be among them.
    pub given: Vec<Glob>,
}

pub fn run_by(command: &str, root: &RepoPath, baseline: Files) -> Result<Reached> {
    let pending = vec![Text { folder: root.clone(), shell: command.into(), direct: true }];
    let (found, given, followed) = Default::default();
    let mut search = Search { root, baseline, pending, found, given, followed };
    while let Some(Text { mut folder, shell, direct }) = search.pending.pop() {
        for step in steps(&shell) {
            search.step(&step, &mut folder, direct)?;
        }
    }
    Ok(Reached { scripts: search.found, given: search.given })
}

/// Shell text that runs in `folder`. `direct` is false inside a script file, where it may well call the product.
struct Text {
    folder: RepoPath,
    shell: String,
    direct: bool,
}

struct Search<'a> {
    root: &'a RepoPath,
    baseline: Files<'a>,
    pending: Vec<Text>,
    found: BTreeSet<RepoPath>,
    given: Vec<Glob>,
    /// Package scripts, each as its package's folder joined with its name.
    followed: HashSet<RepoPath>,
}

impl Search<'_> {
    /// A `cd` changes `folder`.
    fn step(&mut self, step: &Step, folder: &mut RepoPath, direct: bool) -> Result<()> {
        let [first, arguments @ ..] = unwrapped(&step.words) else { return Ok(()) };
        let program = first.rsplit('/').next().unwrap_or(first);
        let option = |names: &[&str]| arguments.windows(2).find(|pair| names.contains(&&*pair[0])).map(|pair| &pair[1]);
        let place = option(&["-C", "--prefix", "--dir"]).map_or_else(|| folder.clone(), |to| folder.resolve(to));
        let names_a_file = || arguments.iter().any(|argument| self.baseline.has(&folder.resolve(argument)));
        let runs_scripts = HARNESS.package_managers.contains(program) && !names_a_file();

        self.loaded_by_options(program, arguments, folder);
        let given = given_as_tests(program, arguments).iter().map(|word| (word, folder.resolve(word)));
        let given = given.filter(|(word, path)| word.contains(['*', '?']) || self.baseline.has(path));
        self.given.extend(given.filter_map(|(_, path)| Glob::new(&String::from_utf8_lossy(path.as_bytes())).ok()));
        if program == "cd" {
            *folder = folder.resolve(arguments.first().map_or(".", String::as_str));
        } else if let Some(names) = HARNESS.task_files.get(program) {
            let files = option(&["-f"]).into_iter().chain(names).map(|name| place.resolve(name));
            self.task_files(files.collect(), &place)?;
        } else if runs_scripts {
            self.package_scripts(arguments, &place, direct)?;
        } else if let Some(script) = option(&["-c", "-ec"]).filter(|_| program.ends_with("sh")) {
            self.pending.push(Text { folder: folder.clone(), shell: script.clone(), direct });
        } else if let Some((file, is_in_package)) = executed(folder, first, arguments, self.baseline)
            && self.is_harness(&file, direct && !step.output_is_used && !is_in_package)
            && self.found.insert(file.clone())
        {
            let text = self.baseline.text_or_empty(&file)?;
            let shebang = text.lines().next().is_some_and(|line| line.starts_with("#!") && line.contains("sh"));
            if shebang || program.ends_with("sh") {
                self.pending.push(Text { folder: folder.clone(), shell: text, direct: false });
            }
        }
        Ok(())
    }

    /// Config and setup files, as after `--config` or `--require`.
    fn loaded_by_options(&mut self, program: &str, arguments: &[String], folder: &RepoPath) {
        let pairs = arguments.windows(2).map(|pair| (&*pair[0], &*pair[1]));
        for (name, value) in pairs.chain(arguments.iter().filter_map(|argument| argument.split_once('='))) {
            let is_config = name == "-c" && !HARNESS.is_interpreter(program);
            if is_config || HARNESS.load_options.contains(name) && (name != "-r" || value.starts_with('.')) {
                self.found.extend(module_files(folder, value, self.baseline));
            }
        }
    }

    /// Makefiles and their like, with what they include. Every line is taken for a recipe that runs.
    fn task_files(&mut self, mut files: Vec<RepoPath>, folder: &RepoPath) -> Result<()> {
        while let Some(file) = files.pop() {
            if self.found.insert(file.clone()) {
                let text = self.baseline.text_or_empty(&file)?;
                let includes = text.lines().filter_map(|line| line.trim_start_matches('-').strip_prefix("include "));
                files.extend(includes.flat_map(str::split_whitespace).map(|name| folder.resolve(name)));
                let recipes = Vec::from_iter(text.lines().map(|line| line.trim_start_matches([' ', '\t', '@', '-'])));
                self.pending.push(Text { folder: folder.clone(), shell: recipes.join("\n"), direct: false });
            }
        }
        Ok(())
    }

    /// The scripts of the package in `folder` that any of `words` names, with their hooks.
    fn package_scripts(&mut self, words: &[String], folder: &RepoPath, direct: bool) -> Result<()> {
        let package = self.baseline.text_or_empty(&folder.join("package.json"))?;
        let package: serde_json::Value =
            serde_json::from_str(package.trim_start_matches('\u{feff}')).unwrap_or_default();
        for name in words.iter().flat_map(|name| ["pre", "", "post"].map(|hook| format!("{hook}{name}"))) {
            if let Some(script) = package["scripts"][&name].as_str()
                && self.followed.insert(folder.join(&name))
            {
                self.pending.push(Text { folder: folder.clone(), shell: script.into(), direct });
            }
        }
        Ok(())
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

/// The file in the repository that a step executes, itself or through an interpreter, and whether it does so as a
/// module of a Python package.
fn executed(folder: &RepoPath, first: &str, arguments: &[String], baseline: Files) -> Option<(RepoPath, bool)> {
    let file = |name: &str| module_files(folder, name, baseline).next();
    let program = first.rsplit('/').next()?;
    if !HARNESS.is_interpreter(program) {
        return file(first).filter(|_| first.contains('/')).map(|file| (file, false));
    }
    let (is_shell, mut words) = (program.ends_with("sh"), arguments.iter());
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

/// The files that `name` may stand for, with or without an extension.
pub fn module_files(folder: &RepoPath, name: &str, baseline: Files) -> impl Iterator<Item = RepoPath> {
    let candidates =
        ["", ".js", ".cjs", ".mjs", ".ts", ".py"].map(|extension| folder.resolve(format!("{name}{extension}")));
    candidates.into_iter().filter(move |file| baseline.has(file))
}

#[derive(Default)]
struct Step {
    words: Vec<String>,
    /// It is piped, redirected or substituted, so something else judges what it prints.
    output_is_used: bool,
}

/// Splits shell text into its simple commands. Good enough to find file names; it expands nothing.
fn steps(shell: &str) -> Vec<Step> {
    let (mut steps, mut step, mut word) = (Vec::new(), Step::default(), String::new());
    let (mut quote, mut characters) = (None, shell.chars().chain(['\n']).peekable());
    while let Some(character) = characters.next() {
        let substitutes = character == '`' || character == '$' && characters.peek() == Some(&'(');
        match character {
            _ if quote == Some(character) => quote = None,
            _ if quote == Some('\'') || quote.is_some() && !substitutes && character != ')' => word.push(character),
            '\'' | '"' => quote = Some(character),
            '\\' => word.extend(characters.next().filter(|next| *next != '\n')),
            '#' if word.is_empty() => while characters.next_if(|next| *next != '\n').is_some() {},
            _ if substitutes || " \t\r\n;&|()<>".contains(character) => {
                step.words.extend(Some(std::mem::take(&mut word)).filter(|word| !word.is_empty()));
                let doubled = characters.next_if(|next| *next == character || substitutes && *next == '(').is_some();
                step.output_is_used |= character == '>' || character == '|' && !doubled;
                if !" \t\r<>".contains(character) {
                    steps.push(std::mem::replace(&mut step, Step { words: Vec::new(), output_is_used: substitutes }));
                    quote = quote.filter(|_| !substitutes);
                }
            }
            _ => word.push(character),
        }
    }
    step.words.push(word);
    steps.push(step);
    steps
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::{Entry, Snapshot};
    use crate::store::Store;

    fn harness(command: &str) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path()).unwrap();
        let files = [
            (
                "package.json",
                r#"{"scripts": {"test": "npm run unit", "unit": "mocha -r ./boot", "pretest": "node gen.js", "start": "node app.js"}}"#,
            ),
            ("Makefile", "include rules.mk\ntest:\n\t@./ci/all\nserve:\n\tnode app.js\n"),
            ("rules.mk", ""),
            ("ci/all", "#!/bin/sh\n. ./price.sh\nsh run_tests.sh # not sh check.sh\n"),
        ];
        let empty = ["boot.js", "gen.js", "app.js", "price.sh", "run_tests.sh", "check.sh", "src/cli.py"]
            .map(|path| (path, ""));
        let entry = |(path, text): (&str, &str)| (path.into(), Entry::file(&store, text.as_bytes()).unwrap());
        let snapshot: Snapshot = files.into_iter().chain(empty).map(entry).collect();
        let found = run_by(command, &RepoPath::default(), Files { store: &store, snapshot: &snapshot }).unwrap();
        found.scripts.iter().filter(|path| snapshot.contains_key(*path)).map(ToString::to_string).collect()
    }

    #[test]
    fn scripts_are_followed_through_npm_make_and_the_shell() {
        assert_eq!(harness("CI=1 npm test"), ["boot.js", "gen.js"]);
        assert_eq!(harness("make test"), ["Makefile", "ci/all", "rules.mk", "run_tests.sh"]);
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
