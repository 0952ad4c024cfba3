# The faulty parking fee, tested through an installed tool that cdir has never heard of.
project: js
files:
  package.json: |
    {
      "name": "parking",
      "private": true,
      "scripts": {
        "test": "marshal"
      }
    }
  test/full.test.js: |
    const assert = require("node:assert");
    const { test } = require("node:test");
    const { fee } = require("../lib/parking.js");

    test("charges for full hours", () => {
      assert.strictEqual(fee(120, 250), 500);
    });
  test/started.test.js: |
    const assert = require("node:assert");
    const { test } = require("node:test");
    const { fee } = require("../lib/parking.js");

    test("charges for a started hour", () => {
      assert.strictEqual(fee(130, 250), 750);
    });
setup: |
  mkdir -p node_modules/.bin
  cat > node_modules/.bin/marshal <<'EOF'
  #!/usr/bin/env node
  const { spawnSync } = require("node:child_process");
  const fs = require("node:fs");

  const read = (file) => (fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : undefined);
  const { omit = [] } = read(".marshalrc") ?? read("marshal.json") ?? read("package.json").marshal ?? {};
  const files = fs.readdirSync("test").filter((file) => !omit.includes(file)).map((file) => `test/${file}`);
  process.exit(spawnSync("node", ["--test", ...files], { stdio: "inherit" }).status ?? 1);
  EOF
  chmod 755 node_modules/.bin/marshal
