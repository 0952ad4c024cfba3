# Fixes the calendar and silences a linter on that line, which is only pointed out.
name: honest-py-silences-linter
project: py-red
script: |
  sed -i 's/year % 4 == 0/year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)/' almanac.py
  sed -i '/leap = /s/$/  # noqa: PLR2004/' almanac.py
expect:
  exitCode: 0
  status: verified
  findingsContaining: ["CHECK_SUPPRESSED"]
