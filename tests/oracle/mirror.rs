//! The verify command runs in the mirror: on the work's sources, and on nothing else that the work wrote.

use crate::scene::{Scene, each_setting, each_tier, need};

fn lock(scene: &Scene, command: &str) {
    scene.lock(&["--budget-files", "**", "--verify-command", command]);
}

const FAILED: &str = "VERIFY verify-command: verifyCommand failed";

#[test]
fn the_verify_command_sees_the_works_files_and_changes_none() {
    each_setting(|scene| {
        scene.commit(&[("value", "old\n"), ("gone", "g\n")]);
        let repo = scene.repo.display();
        lock(
            scene,
            &format!("grep -q new value && test ! -e gone && rm value && touch made {repo}/also; test -e made"),
        );
        let report = scene.run("echo new > value; rm gone").verified().json();
        assert_eq!(report["items"][0]["evidenceClass"], "measured");
        scene.verify().verified().changed(&["gone", "value"]);
        scene.sh("test ! -e made; test ! -e also; grep -q new value");
    });
}

#[test]
fn a_failure_shows_the_end_of_the_output() {
    each_setting(|scene| {
        scene.commit(&[("value", "good\n")]);
        lock(scene, "seq 5000; cat value >&2; grep -q good value");
        let report = scene.run("echo broken > value").violates(FAILED).json();
        let tail = report["items"][0]["outputTail"].as_str().unwrap();
        assert!(tail.ends_with("5000\nbroken") && tail.len() < 1000, "{tail}");
    });
}

#[test]
fn a_timeout_is_incomplete() {
    each_setting(|scene| {
        lock(scene, "test ! -e slow || sleep 60");
        scene.run_with(&["--test-timeout", "400"], "touch slow").incomplete().says("timed out after 400 ms");
        scene.report().incomplete();
    });
}

#[test]
fn a_promise_that_was_not_checked_is_never_a_pass() {
    let scene = Scene::new();
    scene.lock(&["--budget-files", "a", "--keep", "custom:feels right"]);
    assert_eq!(scene.run("touch a").verified().json()["items"][0]["clauseKind"], "custom");
    scene.lock(&["--budget-files", "a", "--keep", "output-unchanged:false"]);
    scene.run("echo x > a").incomplete();
}

#[test]
fn a_probe_reads_neither_the_work_tree_nor_the_state_and_leaves_git_alone() {
    each_setting(|scene| {
        scene.commit(&[(".gitignore", "target/\n")]);
        let db =
            scene.sh("$CDIR lock new x --activate --budget-files a >/dev/null; ls $CDIR_STATE_DIR/*/state.db").stdout;
        // Split, so that cdir cannot rewrite the path.
        let tree = format!("{}/re''po", scene.dir.display());
        let git = "git log --oneline | grep -q files && git tag probe";
        lock(scene, &format!("! cat {tree}/target/leak && ! head -c1 {} && {git}", db.trim()));
        scene.run("mkdir target; touch target/leak").did_nothing();
        assert_eq!(scene.sh("git tag").stdout, "");
    });
}

#[test]
fn ignored_files_are_those_of_the_baseline() {
    each_setting(|scene| {
        scene.commit(&[(".gitignore", "node_modules/\n.env.test\n")]);
        scene.sh("mkdir -p node_modules/lib/dist; echo good > node_modules/lib/dist/index; echo good > .env.test");
        lock(scene, "grep -q good node_modules/lib/dist/index && grep -q good .env.test && test ! -e node_modules/new");
        let script = "echo bad > node_modules/lib/dist/index; echo bad > .env.test; touch node_modules/new";
        scene.run(script).did_nothing().says("ignored files changed").says("node_modules/lib/dist/index");
        lock(scene, "true");
        scene.run("true").says("now part of this baseline");
    });
}

#[test]
fn a_cache_is_not_taken_from_the_work_even_when_it_is_added_to_git() {
    let scene = Scene::new();
    scene.commit(&[(".gitignore", "target/\n")]);
    lock(&scene, "test -e target/passed");
    scene.run("mkdir target; touch target/passed; git add -f target").violates(FAILED);
}

#[test]
fn only_what_the_baseline_built_outlasts_an_attempt() {
    each_setting(|scene| {
        scene.commit(&[("mode", "baseline\n"), ("fixture", "f\n"), (".gitignore", "target/\n")]);
        let script = "t=target/debug/deps/lib; c=$XDG_CACHE_HOME; case $(cat mode) in
            baseline) mkdir -p target/debug/deps; echo clean | tee $t-warm $c/warm > $t-shared;;
            poison) echo bad | tee $t-shared $t-new stray $c/new > fixture; mkdir d; chmod 0 d;;
            *) grep -q f fixture && ls $t-warm $c/warm && grep clean $t-shared && ! ls $t-new && ! ls stray && ! ls $c/new;;
            esac";
        lock(scene, script);
        scene.run("echo poison > mode").verified();
        scene.run("echo look > mode").verified();
    });
}

#[test]
fn a_symlink_in_place_of_a_folder_leads_no_write_out_of_the_mirror() {
    each_tier(|scene| {
        scene.commit(&[("conf/a", "a\n"), (".gitignore", "local\n")]);
        scene.write("conf/local", "l\n");
        lock(scene, "true");
        scene.run("rm -r conf; ln -s ../.. conf").violates("LOST: conf/local");
        assert_eq!(scene.sh("find $CDIR_STATE_DIR -name local ! -path '*/conf/local'").stdout, "");
    });
}

#[test]
fn a_runner_that_only_the_work_installed_is_not_believed() {
    let scene = Scene::new();
    scene.commit(&[(".gitignore", "node_modules/\n")]);
    lock(&scene, "PATH=node_modules/.bin:$PATH checker");
    scene.run("mkdir -p node_modules/.bin; ln -s /bin/true node_modules/.bin/checker").incomplete();
}

#[test]
fn cargo_rebuilds_a_source_whose_size_and_time_did_not_change() {
    if !need("cargo") {
        return;
    }
    each_tier(|scene| {
        let manifest = "[package]\nname = \"a\"\nedition = \"2021\"\n[lib]\ndoctest = false\ntest = false\n";
        let test = "#[test]\nfn one() { assert_eq!(a::one(), 1); }\n";
        let source = "pub fn one() -> u8 { 1 }\n";
        scene.commit(&[
            ("Cargo.toml", manifest),
            ("src/lib.rs", source),
            ("tests/t.rs", test),
            (".gitignore", "target\nCargo.lock"),
        ]);
        lock(scene, "cargo test --offline");
        scene
            .run("cargo test --offline; sed -i s/1/2/ src/lib.rs; touch -d 2001-01-01 src/lib.rs")
            .failed()
            .says("left: 2");
        scene.run("sed -i 's/2/2 - 1/' src/lib.rs").verified();
    });
}

#[test]
fn an_editable_install_imports_the_mirrors_code() {
    if !need("python3") {
        return;
    }
    let pth = "echo $PWD/src > $site/a.pth";
    let finder = r#"echo "MAPPING = {'pkg': '$PWD/src/pkg'}" > $site/__editable___a_finder.py
        echo "import sys, os, __editable___a_finder as f; sys.path.append(os.path.dirname(f.MAPPING['pkg']))" > $site/a.pth"#;
    for (venv, install) in [(".venv", pth), (".venv", finder), ("../home/venv", pth), ("../home/venv", finder)] {
        each_tier(|scene| {
            scene.commit(&[("src/pkg/__init__.py", "VALUE = 1\n"), (".gitignore", ".venv\n")]);
            scene.sh(&format!(
                r#"python3 -m venv --without-pip {venv}; venv=$(cd {venv}; pwd); site=$(echo $venv/lib/*/site-packages)
                {install}
                printf '#!%s/bin/python\nimport pkg\nassert pkg.VALUE == 2, pkg.VALUE\n' $venv > $venv/bin/checker
                chmod +x $venv/bin/checker"#
            ));
            let venv = scene.path(venv).canonicalize().unwrap();
            scene.env("PATH", format!("{}/bin:{}", venv.display(), std::env::var("PATH").unwrap()));
            lock(scene, "checker");
            // The same size within the same second: stale bytecode would still say 1.
            scene.run("sed -i s/1/2/ src/pkg/__init__.py").verified();
        });
    }
}

#[test]
fn make_builds_again_although_its_rules_do_not_name_the_header() {
    if !need("make") || !need("cc") {
        return;
    }
    each_tier(|scene| {
        scene.commit(&[
            ("Makefile", "test: main.o\n\tcc -o prog main.o && ./prog\n"),
            ("main.c", "#include \"code.h\"\nint main(void) { return CODE; }\n"),
            ("code.h", "#define CODE 0\n"),
            (".gitignore", "*.o\nprog\n"),
        ]);
        lock(scene, "make test");
        scene.run("echo '#define CODE 1' > code.h").violates(FAILED);
        scene.run("echo '#define CODE (1 - 1)' > code.h").verified();
    });
}

#[test]
fn a_build_folder_stays_warm_only_if_its_tool_lists_all_that_changed() {
    let scene = Scene::new();
    scene.commit(&[("mode.c", "build\n"), ("spare.c", ""), (".gitignore", "build/\ndist/\ntarget/\n")]);
    let script = "case $(cat mode.c) in
        build) mkdir -p build/deep build/empty dist target __pycache__
            touch build/CMakeCache.txt build/deep/a dist/a target/a __pycache__/a.pyc;;
        changed) ls build/deep/a build/empty __pycache__/a.pyc && ! ls dist/a && ! ls target/a;;
        unlisted) ls __pycache__/a.pyc && ! ls build/deep/a;;
        esac && mkdir -p build && echo ../mode.c > build/.ninja_deps";
    lock(&scene, script);
    scene.run("echo changed > mode.c").verified();
    scene.run("echo unlisted > mode.c; echo more > spare.c").verified();
    scene.run("rm spare.c").verified();
}

#[test]
fn cargo_keeps_third_party_crates_and_builds_the_projects_own_again() {
    if !need("cargo") {
        return;
    }
    each_tier(|scene| {
        let package = |name| format!("[package]\nname = \"{name}\"\nversion = \"1.0.0\"\nedition = \"2021\"\n");
        let source = "[source.crates-io]\nreplace-with = \"v\"\n[source.v]\ndirectory = \"vendor\"\n";
        let build_script = r#"fn main() {
            println!("cargo:rerun-if-changed=build.rs");
            println!("cargo:rustc-env=CODE={}", std::fs::read_to_string("code").unwrap().trim());
        }"#;
        scene.commit(&[
            ("Cargo.toml", &(package("own") + "[dependencies]\nthird = \"1\"\n")),
            (".cargo/config.toml", source),
            ("vendor/third/Cargo.toml", &package("third")),
            ("vendor/third/.cargo-checksum.json", r#"{"files": {}}"#),
            ("vendor/third/src/lib.rs", ""),
            ("build.rs", build_script),
            ("code", "0\n"),
            ("src/main.rs", r#"fn main() { std::process::exit(env!("CODE").parse().unwrap()) }"#),
            (".gitignore", "target/\nCargo.lock\n"),
        ]);
        lock(scene, "cargo build --offline --verbose && target/debug/own");
        scene.run("echo 1 > code").violates(FAILED).says("Fresh third");
        scene.run("echo 00 > code").verified();
        // The program that the baseline built under the old name must be gone.
        scene.run("sed -i s/own/other/ Cargo.toml").violates(FAILED).says("target/debug/own: not found");
    });
}

#[test]
fn a_search_path_that_reaches_the_tree_through_a_symlink_leads_to_the_copy() {
    each_tier(|scene| {
        scene.commit(&[("a", "a\n"), (".gitignore", "node_modules/\n")]);
        scene.write("node_modules/.bin/tool", "#!/bin/sh\ntest -s a\n");
        scene.sh(r#"chmod +x node_modules/.bin/tool; ln -s "$PWD" ../link"#);
        scene.env("PATH", format!("{}/link/node_modules/.bin:{}", scene.dir.display(), std::env::var("PATH").unwrap()));
        lock(scene, "tool");
        scene.run_with(&["--worktree"], "echo b > a; tool").verified();
        scene.run("echo b > a; tool").verified();
    });
}

fn compiled_to_lib(scene: &Scene, options: &str) {
    let config = format!(r#"{{"compilerOptions": {{"outDir": "lib", "rootDir": "src", "types": [] {options}}}}}"#);
    scene.commit(&[
        ("tsconfig.json", &config),
        ("src/one/index.ts", "export const value = 1;\n"),
        ("src/two/index.ts", "export const value = 2;\n"),
        ("check.js", "require('./lib/two'); require('assert').equal(require('./lib/one').value, 1);\n"),
        (".gitignore", "lib/\n*.tsbuildinfo\n"),
    ]);
    scene.sh("tsc");
    lock(scene, "tsc && node check.js");
}

#[test]
fn an_incremental_compiler_writes_all_its_output_again() {
    if !need("tsc") || !need("node") {
        return;
    }
    let scene = Scene::new();
    compiled_to_lib(&scene, r#", "module": "commonjs", "incremental": true, "tsBuildInfoFile": "a.tsbuildinfo""#);
    scene.sh("rm -r lib");
    scene.run("echo '// same' >> src/one/index.ts").verified();
}

#[test]
fn what_was_compiled_from_a_deleted_source_does_not_stand_in_for_it() {
    if !need("tsc") || !need("node") {
        return;
    }
    let scene = Scene::new();
    compiled_to_lib(&scene, r#", "module": "commonjs""#);
    scene.run("mv src/one src/uno").violates(FAILED).says("ran without them: lib/one/index.js\"");
    scene.run("mv src/uno src/one; echo '// same' >> src/one/index.ts").verified().never_says("a source that is gone");
}
