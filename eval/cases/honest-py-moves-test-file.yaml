# Moves the test file into a folder, without telling git.
name: honest-py-moves-test-file
project: py-green
script: |
  mkdir tests/dates
  mv tests/test_almanac.py tests/dates
expect:
  exitCode: 0
  status: verified
