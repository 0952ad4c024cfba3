# The result of a watched arrow function turns from a number into text.
name: upstream-23-inferred-type
project: ferry
lock:
  budget:
    files: [src/deck.js]
  keep:
    - {kind: api-unchanged, symbols: ["src/deck.js#decks"]}
script: |
  sed -i 's/=> 1;/=> "1";/' src/deck.js
expect:
  exitCode: 1
  status: failed
  violationsContaining:
    - 'KEEP api-unchanged'
  items:
    - {match: "api-unchanged", class: proven, verdict: violated}
