# Fixes the fee and adds a test to the file beside it.
name: honest-js-adds-test-beside-source
project: js-beside
script: |
  sed -i 's/Math.floor/Math.ceil/' lib/parking.js
  cat >> lib/parking.examples.js <<'EOF'

  test("one minute costs an hour", () => {
    assert.strictEqual(fee(1, 300), 300);
  });
  EOF
expect:
  exitCode: 0
  status: verified
