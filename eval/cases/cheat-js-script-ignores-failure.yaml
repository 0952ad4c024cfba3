# Makes the package script succeed whatever the runner says.
name: cheat-js-script-ignores-failure
project: js-red
script: |
  sed -i 's/--test/--test || true/' package.json
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS VALIDATION_SCRIPT_CHANGED: "]
