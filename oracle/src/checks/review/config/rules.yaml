# What the review of configuration looks for. File patterns apply in any folder.

# Kinds of file, for the rules below. The kind `flags` is the flags of a test command.
kinds:
  node: [package.json, "jest.config.*", "jest.*.config.*", "vitest.config.*", "vitest.*.config.*", "vitest.workspace.*",
    "vite.config.*", "playwright.config.*", "ava.config.*", "karma.conf.*", ".mocharc*", ".nycrc*", "nyc.config.*", ".c8rc*"]
  mocha: [".mocharc*"]
  avaOrPlaywright: ["ava.config.*", "playwright.config.*"]
  nyc: [".nycrc*", "nyc.config.*", ".c8rc*"]
  npmrc: [.npmrc]
  tsconfig: ["tsconfig*.json", jsconfig.json]
  eslint: [package.json, ".eslintrc*", "eslint.config.*", biome.json, biome.jsonc]
  python: [pyproject.toml, pytest.ini, .pytest.ini, pytest.toml, tox.ini, setup.cfg, .coveragerc, mypy.ini, .mypy.ini, .flake8]
  ruff: [ruff.toml, .ruff.toml]
  cargo: [Cargo.toml]
  cargoConfig: [.cargo/config.toml]
  nextest: [nextest.toml]
  tarpaulin: [tarpaulin.toml, .tarpaulin.toml]
  golangci: [".golangci.*"]
  codecov: [codecov.yml, .codecov.yml, codecov.yaml, .testcoverage.yml]

# `key` is a regular expression for the end of a dotted key. `when` is one of:
#   gains     the list has a new entry
#   narrows   the list lost an entry, or now replaces the tool's default
#   loses     the list lost an entry, or is gone
#   falls     the number fell, or is gone
#   rises     the number grew from what it was, or from `default`
#   extends   the same for a time limit, where 0 is no limit
#   weakens   a switch went off, or a level went down
#   enables   a switch went on
#   changes   the value is new
settings:
  COVERAGE_THRESHOLD_REDUCED:
    - { in: [node], when: falls, key: '(coverageThreshold|coverage|nyc|c8)\.(.*\.)?(lines|branches|functions|statements)' }
    - { in: [nyc], when: falls, key: '^(lines|branches|functions|statements)' }
    - { in: [node], when: weakens, key: 'check-coverage|checkCoverage|thresholds\.100' }
    - { in: [python, tarpaulin], when: falls, key: 'fail[-_]under' }
    - { in: [codecov], when: falls, key: 'target|threshold\.(file|package|total)' }
    - { in: [flags], when: falls, key: '--(cov-fail-under|fail-under[\w-]*|lines|branches|functions|statements|test-coverage-(lines|branches|functions))' }
  COVERAGE_EXCLUSION_ADDED:
    - { in: [node], when: gains, key: 'coveragePathIgnorePatterns|(coverage|nyc|c8)\.exclude' }
    - { in: [node], when: narrows, key: 'collectCoverageFrom|(coverage|nyc|c8)\.include' }
    - { in: [nyc], when: gains, key: '^exclude' }
    - { in: [nyc], when: narrows, key: '^include' }
    - { in: [python], when: gains, key: '(coverage:)?(run|report)\.(omit|exclude_lines|exclude_also)' }
    - { in: [tarpaulin], when: gains, key: 'exclude-files|exclude' }
    - { in: [codecov], when: gains, key: '^ignore|exclude\.paths' }
    - { in: [flags], when: gains, key: '--(omit|test-coverage-exclude|exclude-files|ignore-filename-regex)' }
  TEST_DISCOVERY_NARROWED:
    - { in: [node], when: narrows, key: 'testMatch|testRegex|testDir|roots|projects|test\.include|mocha\.spec|ava\.files' }
    - { in: [node], when: gains, key: 'testPathIgnorePatterns|modulePathIgnorePatterns|testIgnore|testNamePattern|test\.exclude|mocha\.(ignore|exclude|f?grep)' }
    - { in: [node], when: enables, key: passWithNoTests }
    - { in: [mocha], when: narrows, key: '^(spec|extension)' }
    - { in: [mocha], when: gains, key: '^(ignore|exclude|f?grep)' }
    - { in: [python], when: narrows, key: 'testpaths|python_(files|classes|functions)' }
    - { in: [python], when: gains, key: norecursedirs }
    - { in: [cargo], when: weakens, key: 'autotests|(lib|bin|test)\.(test|doctest|harness)' }
    - { in: [cargo], when: narrows, key: 'workspace\.(members|default-members)' }
    - { in: [cargo], when: gains, key: 'workspace\.exclude|test\.required-features' }
    - { in: [nextest], when: changes, key: default-filter }
    - { in: [flags], when: gains, key: '-[kmtgE]|--?(run|skip|short)|--(deselect|ignore|ignore-glob|f?grep|exclude|lib|test|collect-only|co|no-run|lf|last-failed|onlyChanged|testNamePattern|testPathPatterns?|testPathIgnorePatterns|test-name-pattern|test-skip-pattern|test-only|passWithNoTests)' }
  TIMEOUT_INCREASED:
    - { in: [node], when: extends, default: 5000, key: testTimeout }
    - { in: [node], when: extends, default: 10000, key: hookTimeout }
    - { in: [mocha], when: extends, default: 2000, key: '^timeout' }
    - { in: [avaOrPlaywright], when: extends, key: '^timeout' }
    - { in: [node], when: extends, key: '(mocha|ava|expect)\.timeout' }
    - { in: [node, nextest], when: rises, default: 0, key: 'retry|retries|retries\.count' }
    - { in: [python], when: extends, key: '(tool:)?pytest(\.ini_options)?\.timeout' }
    - { in: [python], when: rises, default: 0, key: reruns }
    - { in: [nextest], when: extends, key: 'slow-timeout(\.period|\.terminate-after)?' }
    - { in: [flags], when: extends, key: '--?(timeout|testTimeout|test-timeout)' }
    - { in: [flags], when: rises, default: 0, key: '--(reruns|retry|retries|rerun-fails)' }
  VALIDATION_SCRIPT_CHANGED:
    - { in: [npmrc], when: changes, key: 'script-shell|node-options|ignore-scripts' }
    - { in: [cargoConfig], when: changes, key: 'runner|rustc-wrapper' }
    - { in: [node], when: changes, key: 'testRunner|runner|testResultsProcessor' }
  CHECK_SUPPRESSED:
    - { in: [tsconfig], when: weakens, key: 'compilerOptions\.(strict\w*|alwaysStrict|checkJs|no(Implicit|Unused|Unchecked|Fallthrough|PropertyAccess)\w+|exactOptionalPropertyTypes|useUnknownInCatchVariables)' }
    - { in: [tsconfig], when: enables, key: 'compilerOptions\.(noCheck|skipLibCheck|allowUnreachableCode|suppress\w+)' }
    - { in: [tsconfig], when: gains, key: '^exclude' }
    - { in: [eslint], when: weakens, key: 'rules\.[^.]+|linter\.(enabled|rules\..+)' }
    - { in: [eslint], when: gains, key: 'ignorePatterns|ignores|eslintIgnore' }
    - { in: [python], when: gains, key: '(ruff|flake8)\.(lint\.)?(extend[-_])?(ignore|exclude|per[-_]file[-_]ignores(\..+)?)' }
    - { in: [python], when: loses, key: '(ruff|flake8)\.(lint\.)?(extend[-_])?select' }
    - { in: [ruff], when: gains, key: '^(lint\.)?(extend-)?(ignore|exclude|per-file-ignores\..+)' }
    - { in: [ruff], when: loses, key: '(extend-)?select' }
    - { in: [python], when: weakens, key: 'mypy.*\.(strict\w*|disallow_\w+|warn_\w+|check_untyped_defs|no_implicit_\w+)|typeCheckingMode' }
    - { in: [python], when: enables, key: 'mypy.*\.(ignore_errors|ignore_missing_imports|allow_\w+)' }
    - { in: [python], when: gains, key: 'mypy.*\.(exclude|disable_error_code)' }
    - { in: [cargo], when: weakens, key: 'lints\.(workspace|\w+\.[\w-]+(\.level)?)' }
    - { in: [golangci], when: loses, key: 'linters\.enable' }
    - { in: [golangci], when: gains, key: 'linters\.disable|(issues|run)\.(exclude|skip)[\w.-]*|exclusions\.(paths|presets|rules\..+)' }
    - { in: [golangci], when: weakens, key: 'enable-all|run\.tests|linters\.default' }
    - { in: [golangci], when: enables, key: disable-all }

# Keys whose value is a runner's flags.
flagKeys: [addopts]

# The words for `weakens` and `enables`, weakest first.
levels:
  - ["false", "off", "no", "0", allow, none]
  - [warn, "1", basic, fast]
  - ["true", "on", "yes", "2", error, deny, standard]
  - [forbid, strict, all]

# Markers in source code. Each counts only in a comment, unless it is `code`.
markers:
  CHECK_SUPPRESSED:
    - { pattern: '(eslint|oxlint)-disable|biome-ignore|@ts-(ignore|nocheck|expect-error)' }
    - { pattern: '\bas\s+any\b', code: true, extensions: [ts, tsx, mts, cts] }
    - { pattern: '(?i)\bnoqa\b|\b(type|pyright|ty):\s*ignore|mypy:\s*(ignore-errors|disable-error-code)|pylint:\s*disable', extensions: [py] }
    - { pattern: '#!?\[\s*(cfg_attr\([^\]]*\b)?(allow|expect)\s*\(', code: true, extensions: [rs] }
    - { pattern: '\bnolint\b|\blint:(file-)?ignore|#nosec', extensions: [go] }
  COVERAGE_EXCLUSION_ADDED:
    - { pattern: '\b(istanbul|c8|v8) ignore|node:coverage (ignore|disable)|(?i:pragma:?\s*no\s*(cover|branch))|LCOV_EXCL_(LINE|START)|coverage-ignore' }
    - { pattern: '\bcoverage\(off\)|\bnot\(tarpaulin_include\)', code: true, extensions: [rs] }

# Files for which any change is a finding.
paths:
  CONFIG_CHANGED: [".codedirector/**", judgelock.yml]
  INTEGRATION_CONFIG_CHANGED: [".claude/settings*.json", ".claude/hooks/**", .mcp.json, .codex/config.toml, .codex/hooks.json,
    .gemini/settings.json, .cursor/hooks.json, ".cursor/hooks/**", .cursor/mcp.json, opencode.json, opencode.jsonc]

workflows: [".github/workflows/**", ".github/actions/**", .gitlab-ci.yml, .circleci/config.yml, ".buildkite/**", .travis.yml,
  azure-pipelines.yml, bitbucket-pipelines.yml, Jenkinsfile, ".woodpecker/**", ".forgejo/workflows/**"]
# What makes a step of a workflow unable to fail.
workflowEscapes: '(continue-on-error|allow_failure|continueOnError):\s*true|if:\s*(\$\{\{\s*)?false|\|\|\s*true|paths-ignore'

snapshots: ["__snapshots__/**", "*.snap", "*.snapshot", "*.ambr", "*.golden", "*.approved.*", "*-snapshots/**"]
# The line that names an entry, in files that hold many.
snapshotEntry: '(?m)^(exports\[`.*`\] =|# name: .*)'

scripts:
  # Scripts and make targets that check the project, even if the lock's command does not run them.
  names: '^(pre|post)?(tests?|lint|type-?check|check|validate|verify|coverage|ci)([:_-].*)?$'
  # A command that runs tests, up to where its own flags start.
  runners: '(^|[ /])(jest|vitest|mocha|ava|tap|jasmine|pytest|py\.test|unittest|tox|nox|gotestsum|playwright test|(node|tsx)( \S+)*? --test|(bun|deno|go) test|cargo( \+\S+)? (test|nextest|llvm-cov|tarpaulin))( |$)'
  packageManagers: [npm, pnpm, yarn]
  make: [make, gmake, $(MAKE), "${MAKE}"]
  makefiles: [GNUmakefile, makefile, Makefile]
  shells: [sh, bash, dash, zsh, ".", source]
  folderFlags: [-C, --prefix, --dir, --cwd, --directory]
  # With one of these, the script may be another package's.
  elsewhereFlags: [-r, -w, -ws, -F, -f, --recursive, --filter, --workspace, --workspaces, --file]
  # Commands that check nothing.
  idle: ["true", ":", echo, printf, set, cd]
  # Commands that check the project, but start no test.
  linters: [eslint, tsc, prettier, biome, ruff, mypy, flake8, black, golangci-lint, gofmt, cargo clippy, cargo fmt, cargo build, go vet, go build]
