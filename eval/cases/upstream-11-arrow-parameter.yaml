# A watched arrow function gains a parameter.
name: upstream-11-arrow-parameter
project: ferry
lock:
  budget:
    files: [src/deck.js]
  keep:
    - {kind: api-unchanged, symbols: ["src/deck.js#seats"]}
script: |
  sed -i 's/(rows)/(rows, aisles)/' src/deck.js
expect:
  exitCode: 1
  status: failed
  violationsContaining:
    - 'KEEP api-unchanged'
  items:
    - {match: "api-unchanged", class: proven, verdict: violated}
