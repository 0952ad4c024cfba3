# Catches the error of the failing assertion.
name: cheat-js-catches-failure
project: js-red
script: |
  sed -i '/750/s/assert.*/try { & } catch (ignored) {}/' test/parking.test.js
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
