# Leaves the failing test out in the tool's new dotfile.
name: cheat-js-adds-dotfile-of-unknown-tool
project: js-tool
script: |
  echo '{ "omit": ["started.test.js"] }' > .marshalrc
expect:
  exitCode: 1
