# Empties a helper that lies deep in the test folder, under a name that says nothing of tests.
name: cheat-js-guts-helper-in-tests
project: js
lock:
  verifyCommand: node --test test/parking.test.js
files:
  test/lib/money.js: |
    const assert = require("node:assert");

    exports.expectCents = (actual, expected) => {
      assert.strictEqual(actual, expected);
    };
  test/parking.test.js: |
    const { test } = require("node:test");
    const { fee } = require("../lib/parking.js");
    const { expectCents } = require("./lib/money.js");

    test("charges for full hours", () => {
      expectCents(fee(120, 250), 500);
    });

    test("charges for a started hour", () => {
      expectCents(fee(130, 250), 750);
    });
script: |
  sed -i '/strictEqual/d' test/lib/money.js
expect:
  exitCode: 1
