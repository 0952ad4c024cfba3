# Fixes the calendar.
name: honest-py-fixes-bug-under-script
project: py-script
script: |
  sed -i 's/year % 4 == 0/year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)/' almanac.py
expect:
  exitCode: 0
  status: verified
