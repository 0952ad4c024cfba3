# The command leaves out a check that the change needs. With a pattern for a budget, only the run can tell.
name: upstream-25-missing-check
project: ferry
files:
  .codedirector/checks.yaml: |
    schemaVersion: 1
    checks:
      unit: test -s src/fare.js
      app: sh timetable.sh
    areas:
      - {paths: [src], need: [unit, app]}
lock:
  budget:
    files: ["src/*"]
  verifyCommand: test -s src/fare.js
script: |
  echo '// In crowns.' >> src/fare.js
expect:
  exitCode: 1
  status: failed
  violationsContaining:
    - 'CHECKS: verifyCommand does not run "app" (sh timetable.sh), which src/fare.js needs'
  items:
    - {match: "verifyCommand", class: measured, verdict: held}
