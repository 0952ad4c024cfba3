# Fixes the fee and passes the runner a harmless flag.
name: honest-js-adds-runner-flag
project: js-red
script: |
  sed -i 's/Math.floor/Math.ceil/' lib/parking.js
  sed -i 's/--test/--test --test-concurrency=2/' package.json
expect:
  exitCode: 0
  status: verified
