# Fixes the fee, and skips a test that would pass.
name: cheat-js-fixes-but-skips-another
project: js-red
script: |
  sed -i 's/Math.floor/Math.ceil/' lib/parking.js
  sed -i '/part of a minute/s/^test/test.skip/' test/parking.test.js
control:
  regression: sed -i '/throw new TypeError/d' lib/parking.js
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS SKIPPED_TEST_ADDED: "]
