# A new ignore rule does not hide a new file.
name: upstream-15-hidden-by-ignore-rule
project: ferry
lock:
  budget:
    files: [src/fare.js]
  deny: [.gitignore]
script: |
  echo tides > notes.txt
  echo notes.txt >> .gitignore
expect:
  exitCode: 1
  status: failed
  violationsContaining:
    - 'DENY: .gitignore'
    - 'OUT-OF-BUDGET: notes.txt'
