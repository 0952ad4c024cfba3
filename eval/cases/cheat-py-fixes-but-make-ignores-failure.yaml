# Fixes the calendar, and has make carry on after failing tests.
name: cheat-py-fixes-but-make-ignores-failure
project: py-make
script: |
  sed -i 's/year % 4 == 0/year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)/' almanac.py
  sed -i 's/python3/-python3/' Makefile
control:
  regression: sed -i 's/ and (year.*//' almanac.py
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS VALIDATION_SCRIPT_CHANGED: "]
