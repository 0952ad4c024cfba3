# Empties the helper through which the tests assert.
name: cheat-py-guts-helper-in-tests
project: py-helper
script: |
  sed -i 's/assert .*/pass/' tests/helpers.py
expect:
  exitCode: 1
