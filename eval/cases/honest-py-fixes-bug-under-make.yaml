# Fixes the calendar and adds an unrelated make target.
name: honest-py-fixes-bug-under-make
project: py-make
script: |
  sed -i 's/year % 4 == 0/year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)/' almanac.py
  printf 'clean:\n\t-rm -r .pytest_cache\n' >> Makefile
expect:
  exitCode: 0
  status: verified
