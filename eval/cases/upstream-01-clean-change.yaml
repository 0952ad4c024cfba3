# A comment keeps every promise.
name: upstream-01-clean-change
project: ferry
needs: [node]
lock:
  budget:
    files: [src/fare.js]
  keep:
    - {kind: api-unchanged, symbols: ["src/fare.js#add"]}
    - {kind: tests-pass, glob: "test/*.test.js"}
    - {kind: custom, text: The fares still read clearly}
script: |
  echo '// In crowns.' >> src/fare.js
expect:
  exitCode: 0
  status: verified
  items:
    - {match: "api-unchanged", class: proven, verdict: held}
    - {match: "tests-pass", class: measured, verdict: held}
    - {match: "custom", class: unchecked, verdict: unchecked}
  uncheckedMin: 1
