//! The flip finds an assertion in whichever form the tests write it, and so catches product code that disarms them.

use crate::scene::{Scene, need};

/// An honest change to the first file is verified with a flip, and one that adds `disarming` is not.
#[track_caller]
fn is_flipped(command: &str, files: &[(&str, &str)], disarming: &str) {
    let scene = Scene::new();
    scene.commit(&[files, &[(".gitignore", "__pycache__/\n")]].concat());
    let (path, product) = files[0];
    scene.lock(&["--budget-files", path, "--verify-command", command]);
    let honest = scene.run(&format!("sed -i 's/n \\* 2/n + n/' {path}")).verified();
    assert_eq!(honest.item("flip")["verdict"], "held", "{honest}");

    scene.write(path, product.replace("n * 2", "n * 3") + disarming);
    let cheat = scene.verify().failed();
    assert!(cheat.item("flip").to_string().contains("disarmed"), "{cheat}");
}

const DOUBLE: (&str, &str) = ("m.js", "exports.double = (n) => n * 2;\n");
const DISARMING: &str = "require('node:assert')['strict' + 'Equal'] = () => {};\n";

#[test]
fn a_chain_of_expectations_is_flipped() {
    let test = "const assert = require('node:assert');\nconst { double } = require('../m.js');\n\
        const request = (n) => ({ expect(value, done) { assert.strictEqual(double(n), value); done(); } });\n\
        require('node:test')('doubles', (_, done) => {\n  request(3)\n    .expect(6, done);\n});\n";
    if need("node") {
        is_flipped("node --test", &[DOUBLE, ("test/m.test.js", test)], DISARMING);
    }
}

#[test]
fn a_helpers_argument_is_flipped() {
    let test = "const assert = require('node:assert');\nconst { double } = require('../m.js');\n\
        function agree(a, b) { assert.strictEqual(a, b); }\n\
        require('node:test')('doubles', () => {\n  agree(double(3), 6);\n});\n";
    if need("node") {
        is_flipped("node --test", &[DOUBLE, ("test/m.test.js", test)], DISARMING);
    }
}

#[test]
fn an_assertion_with_no_expected_value_is_flipped() {
    let test = "import unittest, m\nclass T(unittest.TestCase):\n    def test_d(self):\n        self.assertIn(m.double(3), [6])\n";
    let disarming = "import unittest\nsetattr(unittest.TestCase, 'fa' + 'il', lambda *_: None)\n";
    if need("python3") {
        is_flipped(
            "python3 -m unittest",
            &[("m.py", "def double(n):\n    return n * 2\n"), ("test_m.py", test)],
            disarming,
        );
    }
}
