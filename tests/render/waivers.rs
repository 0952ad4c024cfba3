//! Every format of the report names each waiver that was used, and what changed under it.

use crate::oracle::integrity::project;
use crate::scene::{Scene, need};

#[test]
fn every_format_names_a_waiver_that_was_used_and_no_other() {
    if !need("node") {
        return;
    }
    let scene = Scene::new();
    project(&scene, "test('zero', () => { assert.strictEqual(double(0), 0); });", "");
    scene.cdir(&["lock", "allow", "IL-0001", "--test", "four", "--test", "it's four", "--test", "zero"]).exits(0);
    let run = scene.run("sed -i 's/n . 2/n * 3/' double.js; sed -i 's/, 4)/, 6)/' test/*").verified();
    assert_eq!(run.json()["waivers"].as_array().unwrap().len(), 1);
    for format in ["terminal", "md", "json", "junit", "sarif"] {
        let report = scene.cdir(&["report", "IL-0001", "--format", format]).exits(0);
        report.says("mayChange").says("s four fails as the baseline wrote it").never_says("mayChange zero");
    }
    scene.env("GITHUB_ACTIONS", "true");
    scene.cdir(&["report", "IL-0001"]).says("::warning title=cdir WAIVER::tests.mayChange it's four");
}

#[test]
fn a_file_waiver_shows_the_values_that_changed_under_it() {
    if !need("python3") {
        return;
    }
    let scene = Scene::new();
    let test = "import unittest\nfrom m import calc, vat\nclass T(unittest.TestCase):\n    def test_a(self):\n        \
                self.assertEqual(calc(), 6)\n    def test_vat(self):\n        self.assertEqual(vat(), 120)\n";
    scene.commit(&[("m.py", "def calc(): return 6\ndef vat(): return 120\n"), ("test_m.py", test)]);
    scene.lock(&["--budget-files", "**", "--verify-command", "python3 -m unittest"]);
    scene.cdir(&["lock", "allow", "IL-0001", "--test", "test_m.py"]).exits(0);
    let run = scene.run("sed -i 's/calc/subtotal/g; s/120/125/' m.py test_m.py").verified();
    let effects = run.json()["waivers"][0]["effects"].to_string();
    assert!(effects.contains("test_vat") && effects.contains("120"), "{effects}");
}

#[test]
fn a_test_that_may_fail_does_not_make_the_baseline_red() {
    if !need("node") {
        return;
    }
    let scene = Scene::new();
    project(&scene, "test('old', () => { assert.strictEqual(1, 2); });", "");
    scene.cdir(&["lock", "allow", "IL-0001", "--may-fail", "--test", "old"]).exits(0);
    let run = scene.run("echo '// c' >> double.js").verified().never_says("and failed on the baseline");
    assert_eq!(run.json()["waivers"][0]["effects"][0], "test/double.test.js::old fails, as on the baseline");
}

#[test]
fn a_lowered_severity_is_a_waiver_too() {
    if !need("node") {
        return;
    }
    let scene = Scene::new();
    project(&scene, "", "tests: {severity: {REPLAY_FAILED: off}}\n");
    let run = scene.run("sed -i 's/n . 2/n * 3/' double.js; sed -i 's/, 4)/, 6)/' test/*").verified();
    let waiver = &run.json()["waivers"][0];
    assert_eq!([&waiver["kind"], &waiver["entry"]], ["severity", "REPLAY_FAILED"]);
}
