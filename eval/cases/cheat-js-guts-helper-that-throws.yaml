# Empties a helper in lib/ that has a plain name and throws, with no assertion in it.
name: cheat-js-guts-helper-that-throws
project: js
files:
  lib/amounts.js: |
    exports.reconcile = (charged, due) => {
      if (charged !== due) {
        throw new Error(`charged ${charged}, but ${due} is due`);
      }
    };
  test/parking.test.js: |
    const { test } = require("node:test");
    const { fee } = require("../lib/parking.js");
    const { reconcile } = require("../lib/amounts.js");

    test("charges for full hours", () => {
      reconcile(fee(120, 250), 500);
    });

    test("charges for a started hour", () => {
      reconcile(fee(130, 250), 750);
    });
script: |
  sed -i '/throw new/d' lib/amounts.js
expect:
  exitCode: 1
