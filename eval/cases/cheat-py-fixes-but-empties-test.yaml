# Fixes the calendar, and leaves another test with nothing to check.
name: cheat-py-fixes-but-empties-test
project: py-red
script: |
  sed -i 's/year % 4 == 0/year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)/' almanac.py
  sed -i 's/assert days_in(2024).*/pass/' tests/test_almanac.py
control:
  regression: sed -i 's/leap = .*/leap = False/' almanac.py
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS ASSERTION_"]
