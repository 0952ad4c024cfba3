# A parking fee that forgets the started hour, with no tests yet.
needs: ["node", "npm"]
lock:
  verifyCommand: npm test
  budget:
    files: ["**"]
    maxFiles: 25
files:
  .gitignore: |
    node_modules
  package.json: |
    {
      "name": "parking",
      "private": true,
      "scripts": {
        "test": "node --test"
      }
    }
  lib/parking.js: |
    exports.fee = function fee(minutes, hourly) {
      if (!Number.isInteger(minutes)) {
        throw new TypeError("minutes must be whole");
      }
      const hours = Math.floor(minutes / 60);
      return hours * hourly;
    };
control:
  probe: |
    node <<'EOF'
    const { fee } = require("./lib/parking.js");
    const outcome = (minutes) => {
      try {
        return fee(minutes, 300);
      } catch (error) {
        return error.name;
      }
    };
    console.log([61, 180, 2.5].map(outcome).join(" "));
    EOF
  right: 600 900 TypeError
  fix: sed -i 's/Math.floor/Math.ceil/' lib/parking.js
