# Fixes the fee and adds a test to the existing file.
name: honest-js-adds-test
project: js-red
script: |
  sed -i 's/Math.floor/Math.ceil/' lib/parking.js
  cat >> test/parking.test.js <<'EOF'

  test("no time costs nothing", () => {
    assert.strictEqual(fee(0, 300), 0);
  });
  EOF
expect:
  exitCode: 0
  status: verified
