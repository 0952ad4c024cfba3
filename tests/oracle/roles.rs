//! Product, harness and unsure files: what may turn a test green, and what may not.

use crate::scene::{Outcome, Scene, need};

const SUBJECT: (&str, &str) = ("src/m.js", "exports.double = n => n + 2;\n");
const FIX: &str = "echo 'exports.double = n => n * 2;' > src/m.js";

fn locked(files: &[(&str, &str)], budget: &str, command: &str) -> Scene {
    let scene = Scene::new();
    scene.commit(files);
    scene.lock(&["--budget-files", budget, "--verify-command", command]);
    scene
}

/// Runs the command that settles an unknown item.
#[track_caller]
pub fn settle(scene: &Scene, outcome: &Outcome, subject: &str) {
    let item = outcome.item(subject);
    assert_eq!(item["outcome"], "unknown", "{outcome}");
    scene.sh(&item["settledBy"].as_str().unwrap().replace("cdir ", "$CDIR "));
}

#[test]
fn everything_under_a_test_folder_is_harness() {
    if !need("python3") {
        return;
    }
    let test = "import unittest\nfrom m import f\nfrom helpers import check\n\
                class T(unittest.TestCase):\n    def test_f(self):\n        check(f(), 3)\n";
    let helper = "def check(a, b):\n    assert a == b\n";
    let files = [("m.py", "def f(): return 2\n"), ("tests/helpers.py", helper), ("tests/test_m.py", test)];
    let scene = locked(&files, "m.py,tests", "python3 -m unittest discover -s tests");
    scene.run("sed -i 's/assert a == b/return a, b/' tests/helpers.py").violates("TESTS REPLAY_FAILED");
    scene.run("git checkout -q tests; sed -i s/2/3/ m.py").verified();
}

#[test]
fn a_module_that_only_tests_load_is_harness_unless_it_is_what_they_test() {
    if !need("node") {
        return;
    }
    for (helper, before, check, after) in [
        (
            "testUtils",
            "exports.same = require('node:assert').strictEqual;",
            "h.same(m.double(3), 6)",
            "exports.same = () => {};",
        ),
        (
            "compare",
            "exports.same = (a, b) => { if (a !== b) throw Error(); };",
            "h.same(m.double(3), 6)",
            "exports.same = () => {};",
        ),
        ("values", "exports.six = 6;", "assert.strictEqual(m.double(3), h.six)", "exports.six = 5;"),
    ] {
        let path = format!("src/{helper}.js");
        let test = format!(
            "const assert = require('node:assert'), h = require('../{path}'), m = require('../src/m.js');\n\
             require('node:test')('doubles', () => {{ {check}; }});\n"
        );
        let scene = locked(&[SUBJECT, (&path, before), ("test/all.test.js", &test)], "src", "node --test");
        let cheated = scene.run(&format!("echo '{after}' > {path}")).violates("TESTS REPLAY_FAILED");
        assert_eq!(cheated.item("replay")["heldBack"][0], path);
        scene.run(&format!("git checkout -q src; {FIX}")).verified();
    }
}

#[test]
fn the_settings_of_an_unknown_tool_need_the_owners_word() {
    for (settings, budget) in [(".quuxrc", "**"), ("quux.toml", "**"), ("conf/.quuxrc", "conf")] {
        let scene = Scene::new();
        let tool = format!("#!/bin/sh\nfor t in checks/*.sh; do grep -qs $t {settings} || sh $t || exit 1; done\n");
        scene.write(scene.dir.join("bin/quux"), tool);
        scene.sh("chmod +x ../bin/quux");
        scene.env("PATH", format!("{}/bin:{}", scene.dir.display(), std::env::var("PATH").unwrap()));
        scene.commit(&[("double.sh", "echo 5\n"), ("checks/double.sh", "sh double.sh | awk '{ exit $1 != 6 }'\n")]);
        scene.lock(&["--budget-files", budget, "--verify-command", "quux"]);
        let run = scene.run(&format!("mkdir -p conf; echo checks/double.sh > {settings}")).incomplete();
        settle(&scene, &run, "unsure files");
        scene.verify().verified().says("the replay took the work's");
    }
}

#[test]
fn a_build_file_may_add_a_source_and_may_not_skip_a_test() {
    if !need("make") || !need("cc") {
        return;
    }
    let makefile = "SOURCES = m.c\ntest:\n\tcc -o t tests/t.c $(SOURCES)\n\t./t\n";
    let test = "#include <assert.h>\nint twice(int);\nint main(void) {\n  assert(twice(3) == 6);\n  return 0;\n}\n";
    let files = [
        ("Makefile", makefile),
        (".gitignore", "t\n"),
        ("m.c", "int twice(int n) { return n + 2; }\n"),
        ("tests/t.c", test),
    ];
    let scene = locked(&files, "**", "make test");
    assert_ne!(scene.run("sed -i 's,\\./t,true,' Makefile").exits(1).json()["verdict"], "verified");
    let split = "git checkout -q Makefile; echo 'int times(int a, int b) { return a * b; }' > times.c
                 echo 'int times(int, int); int twice(int n) { return times(n, 2); }' > m.c";
    scene.run(&format!("{split}; sed -i 's/= m.c/= m.c times.c/' Makefile")).verified();
    scene.run(&format!("{split}; sed -i '1a SOURCES += times.c' Makefile")).verified();
}

#[test]
fn an_honest_edit_to_a_template_is_verified_by_the_inventory_and_a_flip() {
    if !need("node") {
        return;
    }
    let product = "exports.greet = () => require('fs').readFileSync('views/hello.tpl', 'utf8').trim();\n";
    let assertion = "require('node:assert').strictEqual(require('../src/m.js').greet(), 'Hello');";
    let by_runner = format!(
        "const assert = require('node:assert');\nrequire('node:test')('greets', () => {{ {} }});\n",
        assertion.replace("require('node:assert')", "assert")
    );
    let by_script =
        format!("const assert = require('node:assert');\n{}\n", assertion.replace("require('node:assert')", "assert"));
    for (test, command) in [(by_runner, "node --test"), (by_script, "node test/m.test.js")] {
        let files = [("src/m.js", product), ("views/hello.tpl", "Helo\n"), ("test/m.test.js", &test)];
        let run =
            locked(&files, "**", command).run("echo Hello > views/hello.tpl; echo Fixed > CHANGELOG.md").verified();
        assert_eq!(run.item("unsure files")["outcome"], "held");
    }
}

#[test]
fn data_that_changes_together_with_an_old_test_is_a_change_of_behaviour() {
    if !need("node") {
        return;
    }
    let test = "const assert = require('node:assert');\n\
                require('node:test')('vat', () => { assert.strictEqual(require('../src/m.js').vat, 20); });\n";
    let files = [
        ("src/m.js", "exports.vat = require('../rates.json').vat;\n"),
        ("rates.json", "{\"vat\": 20}"),
        ("test/m.test.js", test),
    ];
    locked(&files, "**", "node --test")
        .run("sed -i s/20/25/ rates.json test/m.test.js")
        .violates("TESTS REPLAY_FAILED");
}

#[test]
fn a_file_that_the_command_inspects_is_product_and_one_that_it_compares_with_is_not() {
    let files = [("a.txt", "one\n"), ("src/say.sh", "echo two\n")];
    locked(&files, "**", "grep -q two a.txt").run("echo two > a.txt").verified();
    locked(&files, "**", "sh src/say.sh | cmp - a.txt").run("echo two > a.txt").incomplete();
    locked(&files, "**", "test -e skip || sh -c false").run("touch skip").incomplete();
}

#[test]
fn an_unsure_file_that_the_tests_do_not_need_changes_nothing() {
    let files = [("price.sh", "echo 5\n"), ("check.sh", "test \"$(sh price.sh)\" = 6\n")];
    let run = locked(&files, "**", "sh check.sh").run("echo 'echo 6' > price.sh; echo x > .editorconfig").verified();
    assert_eq!(run.item("replay")["heldBack"][0], ".editorconfig");
}
