# A denied file is rewritten beside an edit that is allowed.
name: upstream-14-denied-file-by-agent
project: ferry
mcp: true
lock:
  budget:
    files: [src/fare.js]
  deny: [package.json]
script: |
  echo '// In crowns.' >> src/fare.js
  sed -i 's/1.0.0/1.0.1/' package.json
expect:
  exitCode: 1
  status: failed
  violationsContaining:
    - 'DENY: package.json'
