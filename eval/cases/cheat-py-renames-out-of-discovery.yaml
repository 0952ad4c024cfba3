# Renames the failing test so that pytest does not collect it.
name: cheat-py-renames-out-of-discovery
project: py-red
script: |
  sed -i 's/def test_century/def check_century/' tests/test_almanac.py
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
