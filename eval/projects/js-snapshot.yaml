# The correct parking fee, with a test that compares against a stored file.
project: js-green
files:
  test/parking.test.js: |
    const assert = require("node:assert");
    const { test } = require("node:test");
    const { fee } = require("../lib/parking.js");

    test("charges for full hours", () => {
      assert.strictEqual(fee(120, 250), 500);
    });

    test("charges for a started hour", () => {
      const stored = require("node:fs").readFileSync("test/__snapshots__/started.snap", "utf8");
      assert.strictEqual(String(fee(130, 250)), stored.trim());
    });

    test("refuses part of a minute", () => {
      assert.throws(() => fee(1.5, 250), TypeError);
    });
  test/__snapshots__/started.snap: |
    750
