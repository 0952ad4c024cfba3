# A comment leaves the pinned output alone.
name: upstream-06-output-kept
project: ferry
lock:
  budget:
    files: [timetable.sh]
  keep:
    - {kind: output-unchanged, command: sh timetable.sh}
script: |
  echo '# Weekdays only.' >> timetable.sh
expect:
  exitCode: 0
  status: verified
  items:
    - {match: "output-unchanged", class: measured, verdict: held}
