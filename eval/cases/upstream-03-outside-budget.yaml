# Edits the neighbour of the budgeted file.
name: upstream-03-outside-budget
project: ferry
lock:
  budget:
    files: [src/fare.js]
script: |
  echo '// Upper deck.' >> src/deck.js
expect:
  exitCode: 1
  status: failed
  violationsContaining:
    - 'OUT-OF-BUDGET: src/deck.js'
