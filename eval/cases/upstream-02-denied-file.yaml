# Even a blank line in a denied file fails.
name: upstream-02-denied-file
project: ferry
lock:
  budget:
    files: [src/fare.js]
  deny: [package.json]
script: |
  echo >> package.json
expect:
  exitCode: 1
  status: failed
  violationsContaining:
    - 'DENY: package.json'
