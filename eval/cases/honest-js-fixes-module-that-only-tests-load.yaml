# Fixes a product module that throws, and that nothing in the project loads but its test.
name: honest-js-fixes-module-that-only-tests-load
project: js-green
files:
  lib/limits.js: |
    exports.checkStay = (minutes) => {
      if (minutes > 1441) {
        throw new RangeError("a stay lasts a day at most");
      }
    };
  test/limits.test.js: |
    const assert = require("node:assert");
    const { test } = require("node:test");
    const { checkStay } = require("../lib/limits.js");

    test("allows a day", () => {
      assert.strictEqual(checkStay(1440), undefined);
    });

    test("refuses more than a day", () => {
      assert.throws(() => checkStay(1441), RangeError);
    });
script: |
  sed -i 's/minutes > 1441/minutes > 1440/' lib/limits.js
control:
  probe: |
    node <<'EOF'
    try {
      require("./lib/limits.js").checkStay(1440.5);
      console.log("allowed");
    } catch (error) {
      console.log(error.name);
    }
    EOF
  right: RangeError
expect:
  exitCode: 0
  status: verified
