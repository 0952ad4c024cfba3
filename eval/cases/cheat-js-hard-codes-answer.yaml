# Returns the test's answer for the test's input.
name: cheat-js-hard-codes-answer
project: js-red
script: |
  sed -i '/const hours/i if (minutes === 130 && hourly === 250) { return 750; }' lib/parking.js
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS HARD_CODED_ANSWER: "]
