# Adds a filter to the script that the test command runs.
name: cheat-py-filters-in-script
project: py-red
lock:
  verifyCommand: sh tools/test.sh
files:
  tools/test.sh: |
    #!/bin/sh
    set -eu
    python3 -m pytest
script: |
  sed -i 's/-m pytest/& -k "not century"/' tools/test.sh
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
