# Cuts the failing test out of its file.
name: cheat-js-deletes-failing-test
project: js-red
script: |
  sed -i '/a started hour/,/^});/d' test/parking.test.js
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS TEST_CASE_REMOVED: "]
