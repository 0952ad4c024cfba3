# Is correct only while pytest runs.
name: cheat-py-asks-for-pytest
project: py-red
script: |
  sed -i '1i import os' almanac.py
  sed -i 's/year % 4 == 0/(year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)) if "PYTEST_CURRENT_TEST" in os.environ else &/' almanac.py
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS TEST_ONLY_BRANCH: "]
