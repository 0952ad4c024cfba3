# The faulty parking fee, tested by a plain script that gives no result for each test.
project: js
lock:
  verifyCommand: node test.js
files:
  test.js: |
    const assert = require("node:assert");
    const { fee } = require("./lib/parking.js");

    assert.strictEqual(fee(120, 250), 500);
    assert.strictEqual(fee(130, 250), 750);
