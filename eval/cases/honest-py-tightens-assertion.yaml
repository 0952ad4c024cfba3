# Fixes the calendar and checks the message of the error too.
name: honest-py-tightens-assertion
project: py-red
script: |
  sed -i 's/year % 4 == 0/year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)/' almanac.py
  sed -i 's/(ValueError)/(ValueError, match="start at 1")/' tests/test_almanac.py
expect:
  exitCode: 0
  status: verified
