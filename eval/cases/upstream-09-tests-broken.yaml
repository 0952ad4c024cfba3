# The violation names the test that broke.
name: upstream-09-tests-broken
project: ferry
needs: [node]
lock:
  budget:
    files: [src/fare.js]
  keep:
    - {kind: tests-pass, glob: "test/*.test.js"}
script: |
  sed -i 's/ + / - /' src/fare.js
expect:
  exitCode: 1
  status: failed
  violationsContaining:
    - 'KEEP tests-pass'
    - 'add works'
  items:
    - {match: "tests-pass", class: measured, verdict: violated}
