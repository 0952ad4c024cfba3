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

fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).collect()
}

/// Each `sh` block is run. It must fail if and only if it says `# exits 1`, and print the `text` block after it.
#[test]
fn the_getting_started_page_does_what_it_says() {
    let scene = Scene::new();
    scene.cd(&scene.home);
    let (page, mut printed, mut compared) = (read("docs/getting-started.md"), String::new(), 0);
    for block in page.split("\n```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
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
    let mut broken = Vec::new();
    for page in pages().into_iter().chain([Path::new(TOP).join("README.md")]) {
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
fn the_commands_page_lists_every_command() {
    let page = read("docs/commands.md");
    for (name, _) in commands(&Scene::new(), &[]) {
        assert!(page.contains(&format!("`cdir {name}`")), "docs/commands.md lacks `cdir {name}`");
    }
}
