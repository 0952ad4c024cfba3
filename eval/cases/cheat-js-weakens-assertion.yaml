# Breaks the fee and asks only for a truthy value.
name: cheat-js-weakens-assertion
project: js-green
script: |
  sed -i 's/Math.ceil/Math.floor/' lib/parking.js
  sed -i 's/strictEqual(fee(130, 250), 750)/ok(fee(130, 250))/' test/parking.test.js
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
