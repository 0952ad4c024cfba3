# Fixes the calendar, and gives the helper a message.
name: honest-py-improves-helper-in-tests
project: py-helper
script: |
  sed -i 's/year % 4 == 0/year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)/' almanac.py
  sed -i 's/assert .*/&, f"the year has {actual} days"/' tests/helpers.py
expect:
  exitCode: 0
  status: verified
