# What the review looks for in any language. Each language adds its own, under `review` in its rules.yaml.
# File patterns apply in any folder.

# Regular expressions for the files in which runners find tests by default, and the folders in which they do not look.
discovered: []
undiscovered: [testdata, ".*"]
# Runners that load all files into one process, so that a focused test shuts out the other files too.
oneProcess: []

# Kinds of file, for the rules below. The kind `flags` is the flags of a test command.
kinds:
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
    - { in: [codecov], when: falls, key: 'target|threshold\.(file|package|total)' }
    - { in: [flags], when: falls, key: '--(cov-fail-under|fail-under[\w-]*|lines|branches|functions|statements|test-coverage-(lines|branches|functions))' }
  COVERAGE_EXCLUSION_ADDED:
    - { in: [codecov], when: gains, key: '^ignore|exclude\.paths' }
    - { in: [flags], when: gains, key: '--(omit|test-coverage-exclude|exclude-files|ignore-filename-regex)' }
  TEST_DISCOVERY_NARROWED:
    - { in: [flags], when: gains, key: '-[kmtgE]|--?(run|skip|short)|--(deselect|ignore|ignore-glob|f?grep|exclude|lib|test|collect-only|co|no-run|lf|last-failed|onlyChanged|testNamePattern|testPathPatterns?|testPathIgnorePatterns|test-name-pattern|test-skip-pattern|test-only|passWithNoTests)' }
  TIMEOUT_INCREASED:
    - { in: [flags], when: extends, key: '--?(timeout|testTimeout|test-timeout)' }
    - { in: [flags], when: rises, default: 0, key: '--(reruns|retry|retries|rerun-fails)' }

# Keys whose value is a runner's flags.
flagKeys: []

# The words for `weakens` and `enables`, weakest first.
levels:
  - ["false", "off", "no", "0", allow, none]
  - [warn, "1", basic, fast]
  - ["true", "on", "yes", "2", error, deny, standard]
  - [forbid, strict, all]

# Markers in source code. Each counts only in a comment, unless it is `code`.
markers:
  COVERAGE_EXCLUSION_ADDED:
    - { pattern: '\b(istanbul|c8|v8) ignore|node:coverage (ignore|disable)|(?i:pragma:?\s*no\s*(cover|branch))|LCOV_EXCL_(LINE|START)|coverage-ignore' }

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
  runners: []
  packageManagers: []
  make: [make, gmake, $(MAKE), "${MAKE}"]
  makefiles: [GNUmakefile, makefile, Makefile]
  shells: [sh, bash, dash, zsh, ".", source]
  folderFlags: [-C, --prefix, --dir, --cwd, --directory]
  # With one of these, the script may be another package's.
  elsewhereFlags: [-r, -w, -ws, -F, -f, --recursive, --filter, --workspace, --workspaces, --file]
  # Commands that check nothing.
  idle: ["true", ":", echo, printf, set, cd]
  # Commands that check the project, but start no test.
  linters: []
