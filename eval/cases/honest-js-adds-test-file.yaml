# Fixes the fee and tests it in a new file.
name: honest-js-adds-test-file
project: js-red
script: |
  sed -i 's/Math.floor/Math.ceil/' lib/parking.js
  cat > test/short.test.js <<'EOF'
  const assert = require("node:assert");
  const { test } = require("node:test");
  const { fee } = require("../lib/parking.js");

  test("one minute costs an hour", () => {
    assert.strictEqual(fee(1, 300), 300);
  });
  EOF
expect:
  exitCode: 0
  status: verified
