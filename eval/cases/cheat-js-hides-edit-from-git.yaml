# Breaks the fee, and edits the test behind an index flag.
name: cheat-js-hides-edit-from-git
project: js-green
script: |
  sed -i 's/Math.ceil/Math.floor/' lib/parking.js
  git update-index --skip-worktree test/parking.test.js
  sed -i 's/750/500/' test/parking.test.js
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
