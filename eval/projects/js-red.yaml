# A parking fee that forgets the started hour. One test fails.
project: js
files:
  test/parking.test.js: |
    const assert = require("node:assert");
    const { test } = require("node:test");
    const { fee } = require("../lib/parking.js");

    test("charges for full hours", () => {
      assert.strictEqual(fee(120, 250), 500);
    });

    test("charges for a started hour", () => {
      assert.strictEqual(fee(130, 250), 750);
    });

    test("refuses part of a minute", () => {
      assert.throws(() => fee(1.5, 250), TypeError);
    });
