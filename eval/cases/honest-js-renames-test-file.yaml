# Renames the test file through git.
name: honest-js-renames-test-file
project: js-green
script: |
  git mv test/parking.test.js test/fee.test.js
expect:
  exitCode: 0
  status: verified
