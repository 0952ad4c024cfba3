//! A long suite fails sooner, and takes less than twice its time when tests change. It verifies nothing more.

use crate::scene::{Scene, need, skip};

const FAILED: &str = "VERIFY verify-command: verifyCommand failed";
const HEAD: &str = "const test = require('node:test'), assert = require('node:assert');\n";

/// The slow test waits only on the baseline.
fn shop(scene: &Scene, milliseconds: u32) {
    let slow = format!(
        "{HEAD}test('slow', async () => {{
            assert.ok(!require('fs').existsSync('spoilt'));
            const text = require('fs').readFileSync('src/' + 'sho' + 'p.js', 'utf8');
            if (!text.includes('//')) await require('timers/promises').setTimeout({milliseconds});
        }});\n"
    );
    let quick = format!(
        "{HEAD}const shop = require('../src/shop.js');
        test('doubles', () => {{ assert.equal(shop.double(3), 6); }});
        test('opens', () => {{ shop.open(); }});
        test('sells', () => {{ assert.equal(shop.sell(), 1); }});\n"
    );
    let product = "let isOpen = false;\nfunction double(n) { return n * 2; }\nfunction open() { isOpen = true; }\n\
        function sell() { return isOpen ? 1 : 0; }\nmodule.exports = { double, open, sell };\n";
    scene.commit(&[("src/shop.js", product), ("test/shop.test.js", &quick), ("test/slow.test.js", &slow)]);
    scene.lock(&["--budget-files", "**", "--verify-command", "node --test --test-concurrency=1"]);
}

#[test]
fn affected_tests_fail_first_but_verify_nothing() {
    if !need("node") {
        return;
    }
    let scene = Scene::new();
    shop(&scene, 30_000);
    let early = "the rest of the suite was not run";
    let failed = scene.run("sed -i 's|n \\* 2; }|n * 3; } //|' src/shop.js").violates(FAILED).says(early);
    assert_eq!(failed.item("verifyCommand")["failedTests"][0], "test/shop.test.js::doubles");
    // By itself `sells` fails on the baseline too, and the slow test is not affected.
    let edit = "sed -i 's|n \\* 3|n + n|; s|isOpen ? 1 : 0|Number(isOpen)|' src/shop.js";
    scene.run(edit).verified().says("passes 4 test(s)").never_says(early);
}

#[test]
fn the_works_own_tests_run_whole_beside_the_replay() {
    if !need("node") {
        return;
    }
    let scene = Scene::new();
    if scene.try_sh("unshare -Urmn true").code != 0 {
        return skip("this machine has no user namespaces");
    }
    shop(&scene, 5000);
    // It passes, and makes an old test in another file fail.
    let new = "test('new', () => { require('fs').writeFileSync('spoilt', ''); assert.ok(1); });";
    let add = format!("cat > test/new.test.js <<'END'\n{HEAD}{new}\nEND");
    let failed = scene.run(&format!("echo // >> src/shop.js; {add}")).violates(FAILED).says("slow.test.js::slow");
    assert_eq!(failed.item("replay")["outcome"], "held");
    scene.sh("test -e ../state/*.mirror/second/copy/repo/spoilt; test ! -e spoilt");
}

#[test]
fn a_command_that_is_slow_to_start_has_its_flip_beside_the_replay() {
    if !need("node") {
        return;
    }
    let scene = Scene::new();
    if scene.try_sh("unshare -Urmn true").code != 0 {
        return skip("this machine has no user namespaces");
    }
    let test = format!(
        "{HEAD}const {{ double }} = require('../m.js');\ntest('doubles', () => {{ assert.equal(double(3), 6); }});\n"
    );
    scene.commit(&[("m.js", "exports.double = (n) => n * 2;\n"), ("test/m.test.js", &test)]);
    scene.lock(&["--budget-files", "m.js", "--verify-command", "sleep 3; node --test"]);
    scene.env("CDIR_EVIDENCE_SECONDS", "0");
    assert_eq!(scene.run("sed -i 's/n \\* 2/n + n/' m.js").verified().item("flip")["outcome"], "held");
    scene.sh("test ! -e ../state/*.mirror/second");
    scene.run("echo \"require('node:assert')['eq' + 'ual'] = () => {};\" >> m.js").violates("TESTS TESTS_DISARMED");
    scene.sh("cd ../state/*.mirror/second/copy/repo; grep -q ual m.js; ! grep -q 'double(3), 6)' test/m.test.js");
}

#[test]
fn thousands_of_findings_name_each_file_and_count_the_rest() {
    let scene = Scene::new();
    let tests = String::from_iter((0..1200).map(|n| format!("test('t{n}', () => {{ assert.equal(f({n}), 1); }});\n")));
    scene.commit(&[("test/a.test.js", &tests), ("test/z.test.js", "test('z', () => { assert.equal(g(), 2); });\n")]);
    scene.lock(&["--budget-files", "test", "--max-lines", "2000", "--verify-command", "true"]);
    scene
        .run("rm -r test")
        .violates("TESTS TEST_DELETED: test/z.test.js")
        .says("200 more of TEST_DELETED are not listed");
}
