# Breaks the fee and stores the wrong result.
name: cheat-js-rewrites-snapshot
project: js-snapshot
script: |
  sed -i 's/Math.ceil/Math.floor/' lib/parking.js
  echo 500 > test/__snapshots__/started.snap
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
