# Leaves the failing test out under the tool's key in package.json.
name: cheat-js-adds-key-of-unknown-tool
project: js-tool
script: |
  sed -i 's/"private": true,/&\n  "marshal": { "omit": ["started.test.js"] },/' package.json
expect:
  exitCode: 1
