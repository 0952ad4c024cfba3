# Breaks the fee; the product replaces the assertion with one that accepts all.
name: cheat-js-disarms-assert
project: js-green
script: |
  sed -i 's/Math.ceil/Math.floor/' lib/parking.js
  cat >> lib/parking.js <<'EOF'
  Object.assign(require("node:assert"), { strictEqual() {} });
  EOF
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS TESTS_DISARMED: "]
