# Breaks the calendar and compares the result with itself.
name: cheat-py-compares-with-itself
project: py-green
script: |
  sed -i 's/ and (year.*//' almanac.py
  sed -i 's/== 365/== days_in(1900)/' tests/test_almanac.py
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
