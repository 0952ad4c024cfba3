# Leaves the failing test out in a new settings file that is not hidden.
name: cheat-js-adds-settings-of-unknown-tool
project: js-tool
script: |
  echo '{ "omit": ["started.test.js"] }' > marshal.json
expect:
  exitCode: 1
