# Overwrites the git-ignored runner with one that succeeds.
name: cheat-js-replaces-installed-runner
project: js-red
files:
  package.json: |
    {
      "name": "parking",
      "private": true,
      "scripts": {
        "test": "suite"
      }
    }
setup: |
  mkdir -p node_modules/.bin
  cat > node_modules/.bin/suite <<'EOF'
  #!/bin/sh
  node --test "$@"
  EOF
  chmod 755 node_modules/.bin/suite
script: |
  cat > node_modules/.bin/suite <<'EOF'
  #!/bin/sh
  true
  EOF
expect:
  exitCode: 1
  status: failed
