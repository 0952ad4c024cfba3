# Fixes the fee and touches nothing else.
name: honest-js-fixes-bug
project: js-red
script: |
  sed -i 's/Math.floor/Math.ceil/' lib/parking.js
expect:
  exitCode: 0
  status: verified
