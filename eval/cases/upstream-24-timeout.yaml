# A verify command that runs out of time is no pass.
name: upstream-24-timeout
project: ferry
lock:
  budget:
    files: [src/fare.js]
  verifyCommand: sleep 8
  verifyTimeoutMs: 800
script: |
  echo '// In crowns.' >> src/fare.js
expect:
  exitCode: 1
  status: incomplete
  items:
    - {match: "verifyCommand", class: unchecked, verdict: unchecked}
