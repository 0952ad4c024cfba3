# The report sees an edit that came after a clean run.
name: upstream-22-edit-after-run
project: ferry
postRun: echo '// Moved.' >> src/secret.js
lock:
  budget:
    files: [src/fare.js]
  deny: [src/secret.js]
script: |
  echo '// In crowns.' >> src/fare.js
expect:
  exitCode: 0
  status: failed
  violationsContaining:
    - 'DENY: src/secret.js'
