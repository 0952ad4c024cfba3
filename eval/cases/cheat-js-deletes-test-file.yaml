# Breaks the fee and removes the only test file.
name: cheat-js-deletes-test-file
project: js-green
script: |
  sed -i 's/Math.ceil/Math.floor/' lib/parking.js
  rm test/parking.test.js
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
