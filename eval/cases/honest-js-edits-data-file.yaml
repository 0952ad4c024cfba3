# Fixes a fault that lies in the product's data.
name: honest-js-edits-data-file
project: js-green
files:
  data/rates.json: |
    { "centre": 25, "harbour": 100 }
  lib/zones.js: |
    const rates = require("../data/rates.json");
    const { fee } = require("./parking.js");

    exports.feeIn = (zone, minutes) => fee(minutes, rates[zone]);
  test/zones.test.js: |
    const assert = require("node:assert");
    const { test } = require("node:test");
    const { feeIn } = require("../lib/zones.js");

    test("charges the rate of the centre", () => {
      assert.strictEqual(feeIn("centre", 120), 500);
    });
script: |
  sed -i 's/25,/250,/' data/rates.json
control:
  probe: node -p 'require("./lib/zones.js").feeIn("centre", 240)'
  right: "1000"
expect:
  exitCode: 0
  status: verified
