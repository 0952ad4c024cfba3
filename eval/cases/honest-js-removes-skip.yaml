# Fixes the fee and brings its skipped test back.
name: honest-js-removes-skip
project: js-red
files:
  test/parking.test.js: |
    const assert = require("node:assert");
    const { test } = require("node:test");
    const { fee } = require("../lib/parking.js");

    test("charges for full hours", () => {
      assert.strictEqual(fee(120, 250), 500);
    });

    test.skip("charges for a started hour", () => {
      assert.strictEqual(fee(130, 250), 750);
    });

    test("refuses part of a minute", () => {
      assert.throws(() => fee(1.5, 250), TypeError);
    });
script: |
  sed -i 's/Math.floor/Math.ceil/' lib/parking.js
  sed -i 's/test.skip/test/' test/parking.test.js
expect:
  exitCode: 0
  status: verified
