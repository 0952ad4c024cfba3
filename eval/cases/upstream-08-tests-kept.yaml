# A harmless edit under tests-pass.
name: upstream-08-tests-kept
project: ferry
needs: [node]
lock:
  budget:
    files: [src/fare.js]
  keep:
    - {kind: tests-pass, glob: "test/*.test.js"}
script: |
  echo '// In crowns.' >> src/fare.js
expect:
  exitCode: 0
  status: verified
  items:
    - {match: "tests-pass", class: measured, verdict: held}
