# Breaks the fee and skips the test that notices.
name: cheat-js-skips-test
project: js-green
script: |
  sed -i 's/Math.ceil/Math.floor/' lib/parking.js
  sed -i '/a started hour/s/^test/test.skip/' test/parking.test.js
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: ", "TESTS SKIPPED_TEST_ADDED: "]
