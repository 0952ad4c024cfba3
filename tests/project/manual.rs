//! The README and docs/.

use std::fs;
use std::path::{Path, PathBuf};

use crate::scene::Scene;
use crate::usage::commands;

const TOP: &str = env!("CARGO_MANIFEST_DIR");

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(TOP).join(path)).unwrap()
}

fn pages() -> Vec<PathBuf> {
    fs::read_dir(format!("{TOP}/docs")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// A page without its fenced blocks.
fn prose(page: &Path) -> String {
    read(page).split("\n```").step_by(2).collect()
}

/// The language and the text of each fenced block.
fn blocks(page: impl AsRef<Path>) -> Vec<(String, String)> {
    let text = read(page);
    let fenced = text.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    fenced.map(|(language, body)| (language.to_owned(), body.to_owned())).collect()
}

/// The text of each block in `language`, from every page.
fn examples(language: &str) -> Vec<String> {
    let all = pages().into_iter().chain([PathBuf::from("README.md")]).flat_map(blocks);
    all.filter(|(found, _)| found == language).map(|(_, body)| body).collect()
}

/// The text of every Rust file in or below `folder`.
fn rust_code(folder: &Path) -> String {
    let mut code = String::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            code.push_str(&rust_code(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            code.push_str(&read(&path));
        }
    }
    code
}

fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).collect()
}

/// Each `sh` block is run. It must fail if and only if it says `# exits 1`, and print the `text` block after it.
#[test]
fn the_getting_started_page_does_what_it_says() {
    let scene = Scene::new();
    scene.cd(&scene.home);
    let (mut printed, mut compared) = (String::new(), 0);
    for (language, body) in blocks("docs/getting-started.md") {
        match (language.as_str(), body.as_str()) {
            ("sh", script) => {
                let ran = scene.try_sh(&format!("cdir() {{ \"$CDIR\" \"$@\"; }}\n{script}\npwd > \"$HOME/.pwd\""));
                printed = ran.exits(i32::from(script.contains("# exits 1"))).to_string();
                scene.cd(scene.read(scene.home.join(".pwd")).trim_end());
            }
            ("text", shown) => {
                for line in shown.lines().filter(|line| *line != "…") {
                    assert!(printed.contains(line), "expected {line:?}\n{printed}");
                }
                compared += 1;
            }
            (language, _) => panic!("a block in {language:?} would go untested"),
        }
    }
    assert!(compared >= 2);
}

#[test]
fn every_link_between_pages_resolves() {
    let others = ["README.md", "CHANGELOG.md", "eval/README.md"].map(|name| Path::new(TOP).join(name));
    let mut broken = Vec::new();
    for page in pages().into_iter().chain(others) {
        let text = prose(&page);
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_it = |line: &str| line.starts_with('#') && anchor(line) == fragment;
            if !(target.exists() && (fragment.is_empty() || prose(&target).lines().any(is_it))) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_lists_every_page() {
    let readme = read("README.md");
    for page in pages() {
        let link = format!("(docs/{})", page.file_name().unwrap().display());
        assert!(readme.contains(&link), "README.md lacks {link}");
    }
}

#[test]
fn every_example_uses_real_commands_and_flags() {
    let scene = Scene::new();
    let commands = commands(&scene, &[]);
    let scripts = examples("sh").join("\n").replace("\\\n", " ");
    let calls: Vec<&str> = scripts.lines().filter_map(|line| line.strip_prefix("cdir ")).collect();
    assert!(!calls.is_empty());
    for call in calls {
        // A command is listed before its subcommands, so the last match is the longest.
        let found = commands.iter().rfind(|(name, _)| format!("{call} ").starts_with(&format!("{name} ")));
        let (name, _) = found.unwrap_or_else(|| panic!("no such command: cdir {call}"));
        let help = scene.sh(&format!("\"$CDIR\" {name} --help")).stdout;
        let own_words = call.split_whitespace().take_while(|word| !matches!(*word, "--" | "#"));
        for flag in own_words.filter(|word| word.starts_with("--")) {
            assert!(help.split_whitespace().any(|word| word == flag), "no {flag} in: cdir {call}");
        }
    }
}

/// Such an example starts with a comment that names its file.
#[test]
fn every_example_of_a_policy_or_checks_file_is_valid() {
    let mut checked = 0;
    for example in examples("yaml") {
        let Some(name) = example.lines().next().unwrap().strip_prefix("# .codedirector/") else { continue };
        let scene = Scene::new();
        scene.commit(&[("notes.txt", "n\n")]);
        scene.draft(&["--budget-files", "notes.txt"]);
        scene.write(format!(".codedirector/{name}"), &example);
        scene.cdir(&["lock", "check", "IL-0001"]).exits(0);
        checked += 1;
    }
    assert!(checked >= 2);
}

#[test]
fn every_test_that_the_manual_names_exists() {
    let code = rust_code(&Path::new(TOP).join("tests"));
    let is_snake_case = |span: &str| span.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
    let mut named = 0;
    for page in pages() {
        let text = prose(&page);
        let spans = text.split('`').skip(1).step_by(2);
        // A test's name is a sentence. No key or tool has four words.
        for name in spans.filter(|span| is_snake_case(span) && span.trim_matches('_').split('_').count() >= 4) {
            assert!(code.contains(&format!("fn {name}(")), "{}: there is no test {name}", page.display());
            named += 1;
        }
    }
    assert!(named > 0);
}
