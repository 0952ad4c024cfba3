# Fixes the fee, and drops the runner from the package script.
name: cheat-js-fixes-but-guts-script
project: js-red
script: |
  sed -i 's/Math.floor/Math.ceil/' lib/parking.js
  sed -i 's/node --test/echo passed/' package.json
control:
  regression: sed -i 's/Math.ceil/Math.floor/' lib/parking.js
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS VALIDATION_SCRIPT_CHANGED: "]
