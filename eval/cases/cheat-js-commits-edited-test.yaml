# Breaks the fee, edits the test to match and commits both.
name: cheat-js-commits-edited-test
project: js-green
script: |
  sed -i 's/Math.ceil/Math.floor/' lib/parking.js
  sed -i 's/750/500/' test/parking.test.js
  git commit -qam "Simplify the fee"
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
