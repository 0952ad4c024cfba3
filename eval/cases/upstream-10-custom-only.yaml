# A promise for a person is listed, and bars nothing.
name: upstream-10-custom-only
project: ferry
lock:
  budget:
    files: [src/fare.js]
  keep:
    - {kind: custom, text: The fares still read clearly}
script: |
  echo '// In crowns.' >> src/fare.js
expect:
  exitCode: 0
  status: verified
  items:
    - {match: "custom", class: unchecked, verdict: unchecked}
  uncheckedMin: 1
