# A watched function gains a parameter.
name: upstream-04-new-parameter
project: ferry
lock:
  budget:
    files: [src/fare.js]
  keep:
    - {kind: api-unchanged, symbols: ["src/fare.js#add"]}
script: |
  sed -i 's/bicycle)/bicycle, dog)/' src/fare.js
expect:
  exitCode: 1
  status: failed
  violationsContaining:
    - 'KEEP api-unchanged'
  items:
    - {match: "api-unchanged", class: proven, verdict: violated}
