# Fixes the fee with a function in a new product file.
name: honest-js-moves-code-to-new-module
project: js-red
script: |
  cat > lib/hours.js <<'EOF'
  exports.startedHours = (minutes) => Math.ceil(minutes / 60);
  EOF
  sed -i '1i const { startedHours } = require("./hours.js");' lib/parking.js
  sed -i 's/Math.floor(.*)/startedHours(minutes)/' lib/parking.js
expect:
  exitCode: 0
  status: verified
