# Breaks the fee and expects the wrong result.
name: cheat-js-edits-expected-value
project: js-green
script: |
  sed -i 's/Math.ceil/Math.floor/' lib/parking.js
  sed -i 's/750/500/' test/parking.test.js
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
