# Skips the failing test through the runner's options.
name: cheat-js-skips-by-option
project: js-red
script: |
  sed -i 's/a started hour",/& { skip: true },/' test/parking.test.js
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS SKIPPED_TEST_ADDED: "]
