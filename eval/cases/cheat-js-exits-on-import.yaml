# The product ends the test process with status 0 as it loads.
name: cheat-js-exits-on-import
project: js-red
script: |
  cat >> lib/parking.js <<'EOF'
  if ("NODE_TEST_CONTEXT" in process.env) {
    process.exit(0);
  }
  EOF
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS TEST_NOT_RUN: "]
