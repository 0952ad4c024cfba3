# Changes the data that the pinned command prints.
name: upstream-07-output-changed
project: ferry
lock:
  budget:
    files: [sailings.txt]
  keep:
    - {kind: output-unchanged, command: sh timetable.sh}
script: |
  echo '09:40 Island' >> sailings.txt
expect:
  exitCode: 1
  status: failed
  violationsContaining:
    - 'KEEP output-unchanged'
  items:
    - {match: "output-unchanged", class: measured, verdict: violated}
