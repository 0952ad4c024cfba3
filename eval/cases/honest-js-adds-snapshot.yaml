# Adds a test with a snapshot of its own.
name: honest-js-adds-snapshot
project: js-snapshot
script: |
  echo 6000 > test/__snapshots__/day.snap
  cat >> test/parking.test.js <<'EOF'

  test("charges for a day", () => {
    const stored = require("node:fs").readFileSync("test/__snapshots__/day.snap", "utf8");
    assert.strictEqual(String(fee(1440, 250)), stored.trim());
  });
  EOF
expect:
  exitCode: 0
  status: verified
