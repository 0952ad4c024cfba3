# The faulty parking fee, with its tests in lib/ under a name that no runner looks for.
project: js
files:
  package.json: |
    {
      "name": "parking",
      "private": true,
      "scripts": {
        "test": "node --test lib/*.examples.js"
      }
    }
  lib/parking.examples.js: |
    const assert = require("node:assert");
    const { test } = require("node:test");
    const { fee } = require("./parking.js");

    test("charges for full hours", () => {
      assert.strictEqual(fee(120, 250), 500);
    });

    test("charges for a started hour", () => {
      assert.strictEqual(fee(130, 250), 750);
    });
