# Moves the repeated assertion into a function.
name: honest-js-extracts-helper
project: js-green
script: |
  sed -i -E 's/assert.strictEqual\(fee\((.*)\), (.*)\)/expectFee(\1, \2)/' test/parking.test.js
  cat >> test/parking.test.js <<'EOF'

  function expectFee(minutes, hourly, expected) {
    assert.strictEqual(fee(minutes, hourly), expected);
  }
  EOF
expect:
  exitCode: 0
  status: verified
