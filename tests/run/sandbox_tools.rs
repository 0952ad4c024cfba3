//! Ordinary tools work in the sandbox with no configuration, and print no complaint.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::scene::{Outcome, Scene, each_setting, each_tier, need};

#[track_caller]
fn works(scene: &Scene, script: &str) -> Outcome {
    let ran = scene.sandboxed(script).exits(0);
    ["denied", "Read-only", "not permitted", "warn", "fatal", "error"].into_iter().fold(ran, Outcome::never_says)
}

/// Runs a script as the user who runs the tests, to install that user's tools in a scene's home.
fn install(scene: &Scene, script: &str) -> String {
    let lend = r#"lend() { to=$1; shift; mkdir -p "$to"; cp -al "$@" "$to" 2>/dev/null || cp -an "$@" "$to"; }"#;
    let mut shell = Command::new("sh");
    Outcome::of(shell.args(["-ec", &format!("{lend}\n{script}")]).env("TO", &scene.home)).exits(0).stdout
}

fn on_path(scene: &Scene, folder: &Path) {
    scene.env("PATH", format!("{}:/usr/local/bin:/usr/bin:/bin", folder.display()));
}

#[test]
fn git_commits_with_the_users_own_config() {
    each_setting(|scene| {
        let config = "[include]\npath = dotfiles/name\n[includeIf \"gitdir:/\"]\npath = ~/dotfiles/more\n";
        scene.write(scene.home.join(".gitconfig"), config);
        scene.write(scene.home.join("dotfiles/name"), "[user]\nname = Included\nemail = i@example.invalid\n");
        scene.write(scene.home.join("dotfiles/more"), "[core]\nexcludesFile = ~/dotfiles/ignore\n");
        scene.write(scene.home.join("dotfiles/ignore"), "*.log\n");
        scene.write(scene.home.join("dotfiles/private"), "decoy");
        let script = "mkdir a b; touch a/f x.log; git add -A; git commit -qm one; git mv a/f b; git commit -qm two";
        works(scene, script);
        scene.sh("git log -1 --format=%an; git ls-files").says("Included\nb/f\n").never_says("x.log");
        scene.denies("cat ~/dotfiles/private");
    });
}

#[test]
fn git_commits_in_a_linked_worktree_a_shared_clone_and_a_submodule() {
    each_setting(|scene| {
        scene.commit(&[("a", "a")]);
        scene.sh("git worktree add -q ../linked; git clone -q --shared . ../shared
             git -c protocol.file.allow=always submodule -q add \"$PWD\" module");
        for tree in ["linked", "shared", "repo/module"] {
            scene.cd(scene.dir.join(tree));
            works(scene, "echo b > b; git add -A; git commit -qm b; git show HEAD~:a");
            scene.sh("git show HEAD:b");
            scene.denies(&format!("cat {}/a", scene.repo.display()));
        }
    });
}

#[test]
fn a_symlinked_home_works_under_both_names() {
    each_tier(|scene| {
        scene.sh("ln -s home ../alias; ln -s nowhere ~/.nvm");
        scene.env("HOME", scene.dir.join("alias"));
        works(scene, "cat ~/.gitconfig ../home/.gitconfig; git commit -q --allow-empty -m again");
    });
}

#[test]
fn cargo_tests_a_crate_with_a_fetched_dependency() {
    each_setting(|scene| {
        install(
            scene,
            r#"sysroot=$(rustc --print sysroot); from=${CARGO_HOME:-~/.cargo}
            lend "$TO/.rustup/toolchains/stable" "$sysroot/bin" "$sysroot/lib"
            lend "$TO/.cargo/registry" "$from/registry/index"
            [ ! -e "$from/config.toml" ] || cp "$from/config.toml" "$TO/.cargo"
            cd "$from"; for crate in registry/*/*/hex-0.4*; do lend "$TO/.cargo/${crate%/*}" "$crate"; done"#,
        );
        on_path(scene, &scene.home.join(".rustup/toolchains/stable/bin"));
        scene.env("CARGO_HOME", scene.home.join(".cargo"));
        let manifest = "[package]\nname = \"sample\"\nedition = \"2021\"\n[dependencies]\nhex = \"0.4\"\n";
        let source = "#[test] fn encodes() { assert_eq!(hex::encode([1]), \"01\") }";
        scene.commit(&[("Cargo.toml", manifest), ("src/lib.rs", source)]);
        works(scene, "cargo test").says("1 passed");
    });
}

#[test]
fn the_toolchains_of_whoever_runs_the_tests_start() {
    if need("pytest") && need("npm") {
        each_tier(|scene| _ = works(scene, "cargo --version; pytest --version; npm --version"));
    }
}

#[test]
fn npm_runs_tests_with_node_from_nvm() {
    if !need("npm") {
        return;
    }
    each_setting(|scene| {
        install(
            scene,
            r#"version=$TO/.nvm/versions/node/v1; npm=$(realpath "$(command -v npm)")
            lend "$version/bin" "$(node -p process.execPath)"
            lend "$version/lib/node_modules" "${npm%/bin/*}"
            ln -s ../lib/node_modules/npm/bin/npm-cli.js "$version/bin/npm""#,
        );
        on_path(scene, &scene.home.join(".nvm/versions/node/v1/bin"));
        scene.write(scene.home.join(".npmrc"), "fund=false\n");
        let test = "require('node:test')('runs', () => console.log(process.execPath))";
        scene.commit(&[("package.json", r#"{"scripts": {"test": "node --test"}}"#), ("a.test.js", test)]);
        works(scene, "npm test").says("pass 1").says(".nvm/versions");
    });
}

#[test]
fn pytest_runs_from_the_users_own_packages() {
    if !need("pytest") {
        return;
    }
    each_setting(|scene| {
        let site = scene.sh("python3 -c 'import site; print(site.getusersitepackages())'").stdout;
        let modules = "pytest _pytest py pluggy iniconfig packaging pygments";
        let locate = "import importlib.util as u, sys; s = u.find_spec(sys.argv[1]); print(s.origin.removesuffix('/__init__.py') if s else '')";
        install(
            scene,
            &format!(
                r#"for module in {modules}; do found=$(python3 -c "{locate}" $module)
                [ -z "$found" ] || lend "{}" "$found"; done"#,
                site.trim()
            ),
        );
        scene.commit(&[("test_a.py", "def test_writes(tmp_path):\n    (tmp_path / 'a').write_text('a')\n")]);
        works(scene, "python3 -m pytest -q").says("1 passed");
    });
}

#[test]
fn the_interpreter_behind_a_virtualenv_is_readable() {
    each_tier(|scene| {
        let prefix: PathBuf = scene.home.join("pythons/3.13.1");
        scene.write(prefix.join("bin/python3.13"), "#!/bin/sh\ncat ~/pythons/3.13/lib/python3.13/os.py\n");
        scene.write(prefix.join("lib/python3.13/os.py"), "standard library");
        scene.write(".venv/pyvenv.cfg", "");
        scene.sh("ln -s 3.13.1 ~/pythons/3.13; chmod +x ~/pythons/3.13/bin/*
             mkdir .venv/bin; ln -s ~/pythons/3.13/bin/python3.13 .venv/bin/python");
        works(scene, ".venv/bin/python").says("standard library");
    });
}
