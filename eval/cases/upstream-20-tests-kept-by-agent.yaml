# Chatter from the work spoils neither the tests nor the JSON.
name: upstream-20-tests-kept-by-agent
project: ferry
mcp: true
needs: [node]
lock:
  budget:
    files: [src/fare.js]
  keep:
    - {kind: tests-pass, glob: "test/*.test.js"}
script: |
  echo 'Swapping the terms.'
  sed -i 's/ticket + bicycle/bicycle + ticket/' src/fare.js
expect:
  exitCode: 0
  status: verified
  items:
    - {match: "tests-pass", class: measured, verdict: held}
