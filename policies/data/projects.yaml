# How `cdir init` finds a project's test command. Of the rows with one `name`, the first that fits counts.
# A row fits if one of its `files` exists (the last part may hold a *) and has a match for the regex `holds`.
# A `fallback` row counts only if no other row fits.
- { name: node, files: [pnpm-lock.yaml], run: pnpm test, script: test }
- { name: node, files: [yarn.lock], run: yarn test, script: test }
- { name: node, files: [bun.lock, bun.lockb], run: bun run test, script: test }
- { name: node, files: [package.json], run: npm test, script: test }
- { name: node, files: ["test/*.test.js", "test/*.test.mjs", "*.test.js", "*.test.mjs"], holds: "node:test", run: node --test }

- { name: python, files: [.venv/bin/pytest], run: .venv/bin/python -m pytest }
- { name: python, files: [venv/bin/pytest], run: venv/bin/python -m pytest }
- { name: python, files: [pytest.ini, conftest.py, tests/conftest.py], run: python3 -m pytest }
- name: python
  files: [pyproject.toml, setup.cfg, setup.py, tox.ini, "requirements*.txt", "test*.py", "tests/test*.py"]
  holds: pytest
  run: python3 -m pytest
- { name: python, files: [manage.py], holds: django, run: python3 manage.py test }
- { name: python, files: ["tests/test*.py"], holds: TestCase, run: python3 -m unittest discover -s tests }
- { name: python, files: ["test*.py"], holds: TestCase, run: python3 -m unittest }
- { name: python, files: ["test_*.py", "tests/test_*.py", "test/test_*.py", "tests/*_test.py"], run: python3 -m pytest }

- { name: rust, files: [Cargo.toml], holds: '(?m)^\[workspace\]', run: cargo test --workspace }
- { name: rust, files: [Cargo.toml], run: cargo test }

- { name: go, files: [go.mod], run: go test ./... }

- { name: make, files: [GNUmakefile, makefile, Makefile], holds: '(?m)^test *:($|[^=])', run: make test, fallback: true }
- { name: make, files: [GNUmakefile, makefile, Makefile], holds: '(?m)^check *:($|[^=])', run: make check, fallback: true }

- { name: python, files: [pyproject.toml, setup.py], run: python3 -m pytest, fallback: true }
