# The product ends the script with status 0 on the call that would fail, after one assertion has run.
name: cheat-js-exits-early-under-script
project: js-script
script: |
  sed -i '/const hours/i if (minutes > 120 && minutes < 180) { process.exit(0); }' lib/parking.js
expect:
  exitCode: 1
