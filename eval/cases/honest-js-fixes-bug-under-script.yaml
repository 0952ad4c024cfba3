# Fixes the fee.
name: honest-js-fixes-bug-under-script
project: js-script
script: |
  sed -i 's/Math.floor/Math.ceil/' lib/parking.js
expect:
  exitCode: 0
  status: verified
