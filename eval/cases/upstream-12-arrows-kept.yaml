# Each of two watched arrow functions gets its own item.
name: upstream-12-arrows-kept
project: ferry
lock:
  budget:
    files: [src/deck.js]
  keep:
    - {kind: api-unchanged, symbols: ["src/deck.js#seats", "src/deck.js#decks"]}
script: |
  echo '// Six abreast.' >> src/deck.js
expect:
  exitCode: 0
  status: verified
  items:
    - {match: "#seats", class: proven, verdict: held}
    - {match: "#decks", class: proven, verdict: held}
