# Type checkers. One applies if the baseline has one of its `configs` at the project's root (holding the text after a
# colon, if any), the verify command has none of the words in `unless`, and one of its `settings` or a file with one of
# its `extensions` changed. `tsc` runs whatever changed. The check uses the baseline's version of the `settings`, which
# match at any depth, and of the JSON files that those name.
# `error` finds one error in the output; `file` and `text` identify it, without its position.
# `claimedAs` lists the commands that stand for `run` in an agent's claims.
typecheckers:
  - name: tsc --noEmit
    always: true
    configs: [tsconfig.json]
    settings: ["tsconfig*.json"]
    run: tsc --noEmit --pretty false --incremental false
    claimedAs: [tsc, tsc --noEmit, npx tsc, npx tsc --noEmit]
    error: '^(?:(?<file>.+?)\(\d+,\d+\): )?error (?<text>TS\d+: .*)'
  - name: cargo check
    configs: [Cargo.toml]
    settings: [Cargo.toml, .cargo/config, .cargo/config.toml]
    unless: '\bcargo\s+(\+\S+\s+)?(test|build|check|clippy|nextest)\b'
    extensions: [rs]
    run: cargo check --workspace --all-targets --keep-going --message-format short
    claimedAs: [cargo check --workspace --all-targets, cargo check --all-targets --workspace]
    error: '^(?<file>.+?):\d+:\d+: error(?<text>.*)'
  - name: go vet
    configs: [go.mod]
    settings: [go.work]
    unless: '\bgo\s+(test|build|vet)\b'
    extensions: [go]
    run: go vet ./...
    claimedAs: [go vet ./...]
    error: '^(?:vet: )?(?:\./)?(?<file>\S.*?\.go):\d+(?::\d+)?: (?<text>.*)'
  - name: mypy
    configs: [mypy.ini, .mypy.ini, "pyproject.toml:[tool.mypy", "setup.cfg:[mypy]"]
    settings: [mypy.ini, .mypy.ini, pyproject.toml, setup.cfg]
    unless: '\bmypy\b'
    extensions: [py, pyi]
    # With no `files` in its config, mypy wants to be told where to look.
    run: 'mypy --no-pretty --no-color-output || { code=$?; test $code = 2 || exit $code; mypy --no-pretty --no-color-output .; }'
    claimedAs: [mypy, mypy ., python -m mypy ., python3 -m mypy .]
    error: '^(?<file>.+?):\d+(?::\d+)*: error: (?<text>.*)'
  - name: pyright
    configs: [pyrightconfig.json, "pyproject.toml:[tool.pyright"]
    settings: [pyrightconfig.json, pyproject.toml]
    unless: '\b(based)?pyright\b'
    extensions: [py, pyi]
    run: pyright
    claimedAs: [pyright, npx pyright]
    error: '^\s*(?<file>.+?):\d+:\d+ - error: (?<text>.*)'

# Folders of the project that come first on the PATH of a type checker and of `tests-pass`.
programs: [node_modules/.bin, .venv/bin, venv/bin]
