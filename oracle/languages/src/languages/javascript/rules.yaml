# What is known about JavaScript and TypeScript as data. rules/common.yaml explains each key.

harness:
  sources: [js, jsx, mjs, cjs, ts, tsx, mts, cts, vue, svelte]
  scripts: [js, mjs, cjs, ts, mts, cts]
  testFolders: [__tests__, __test__, __mocks__, __fixtures__, __snapshots__]
  testFiles: ["*.test-d.*", "*.cy.*", "*-test.js", "test-*.js", "test-*.mjs", "test-*.cjs", test.js, test.mjs, test.cjs, test.ts]
  testLibraries: ['(require\(|from |import )["''](node:test|vitest|@jest/globals|chai|supertest|sinon|tape|ava|@testing-library/[^"'']*)["'']']
  exampleMarks: ['import\.meta\.vitest']
  notTests: [node_modules]
  buildFiles: [turbo.json, nx.json, project.json, lerna.json, pnpm-workspace.yaml, "deno.json*", "*.conf.js"]
  dependencyFiles: [package-lock.json, npm-shrinkwrap.json, yarn.lock, pnpm-lock.yaml, bun.lock]
  opaqueManifests: ['bun\.lockb?|deno\.(jsonc?|lock)']
  tooling: ["jest.config.*", "jest.setup.*", "jest-preset.*", "vitest.config.*", "vitest.*.config.*", "vitest.workspace.*",
    "vitest.setup.*", "vite.config.*", "setupTests.*", "test-setup.*", ".mocharc*", mocha.opts, "ava.config.*",
    "karma.conf.*", "playwright.config.*", "cypress.config.*", .taprc, ".nycrc*", "nyc.config.*", ".c8rc*",
    "babel.config.*", ".babelrc*", .swcrc, "tsconfig*.json", "eslint.config.*", ".eslintrc*", .eslintignore, biome.json,
    node.config.json, .npmrc, ".yarnrc*", .pnpmfile.cjs, bunfig.toml, .nvmrc, .node-version, node_modules]
  iniFiles: [.npmrc]
  manifests:
    package.json: [scripts, config, workspaces, jest, mocha, ava, tap, vitest, nyc, c8, babel, eslintConfig]
  productKeys:
    package.json: [name, version, description, keywords, homepage, bugs, license, author, contributors, funding, files,
      type, main, module, browser, types, typings, typesVersions, exports, imports, bin, man, repository, sideEffects,
      dependencies, devDependencies, peerDependencies, peerDependenciesMeta, optionalDependencies, bundleDependencies,
      engines, os, cpu, private, publishConfig]
  packageFiles: [package.json]
  entryNames: [index]
  moduleEndings: [.js, .cjs, .mjs, .ts]
  interpreters: [node, tsx, ts-node, deno, bun]
  wrappers: [npx, cross-env, c8, nyc]
  valueOptions: [-C, --conditions, --input-type, --experimental-loader]
  testRunners: [mocha, jest, vitest, ava, tap, tape]
  toolchains: [node, npm]
  installedTools: [../lib/node_modules]
  programs: [node_modules/.bin]
  packageManagers: [npm, pnpm, yarn, bun, npm-run-all, run-s, run-p, turbo, nx, lerna]
  inEachPackage: [turbo, nx, lerna, --workspaces, -ws, -r, --recursive, workspaces]
  workspaceFilters: [--filter, -F, --scope, --workspace, --projects, -p, --affected, affected, --since]
  loadOptions: [--import, --loader, --test-reporter]
  loadKeys: [setupFiles, setupFilesAfterEnv, globalSetup, globalTeardown, testEnvironment, testRunner, reporters,
    testResultsProcessor, snapshotSerializers]
  exits: ['\b(reallyExit|exitCode|process\.kill|uncaughtException)\b']

typeCheckers:
  - name: tsc --noEmit
    always: true
    configs: [tsconfig.json]
    settings: ["tsconfig*.json"]
    run: tsc --noEmit --pretty false --incremental false
    claimedAs: [tsc, tsc --noEmit, npx tsc, npx tsc --noEmit]
    package: package.json
    unresolved: '^TS(2307|6305|2688|5083|6053):'
    error: '^(?:(?<file>.+?)\(\d+,\d+\): )?error (?<text>TS\d+: .*)'

builds:
  - { file: package.json, holds: &build '"build"\s*:', beside: pnpm-lock.yaml, run: pnpm run build }
  - { file: pnpm-workspace.yaml, run: pnpm --recursive --if-present run build }
  - { file: package.json, holds: *build, beside: yarn.lock, run: yarn run build }
  - { file: package.json, holds: *build, beside: bun.lock, run: bun run build }
  - { file: package.json, holds: *build, run: npm run build }
  - { file: package.json, holds: '"workspaces"\s*:', run: npm run build --workspaces --if-present }
  - { file: package.json, holds: '"compile"\s*:', run: npm run compile }

incrementalBuilds:
  - sources: ["*.ts", "*.tsx", "*.mts", "*.cts"]
    records: ["*.tsbuildinfo"]
    findsNew: true
    emits: [.js, .jsx, .mjs, .cjs, .d.ts, .d.mts, .d.cts, .js.map, .mjs.map, .cjs.map, .d.ts.map]

installers:
  - name: pnpm
    manifests: [package.json, pnpm-lock.yaml]
    sign: pnpm-lock.yaml
    registries: pnpm config get registry; pnpm config list | grep registry
    run: pnpm install --ignore-scripts --no-frozen-lockfile --prefer-offline --config.confirm-modules-purge=false
    onBaseline: pnpm install --ignore-scripts --prefer-offline --config.confirm-modules-purge=false && { pnpm rebuild || :; }
  - name: yarn
    manifests: [package.json, yarn.lock]
    sign: yarn.lock
    registries: yarn config get registry; yarn config get npmRegistryServer; npm config get registry; cat yarn.lock .npmrc
    run: |
      case $(yarn --version) in
        1.*) yarn install --ignore-scripts --non-interactive --prefer-offline ;;
        *) YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install --mode=skip-build ;;
      esac
  - name: bun
    manifests: [package.json, bun.lock]
    sign: bun.lock
    registries: npm config get registry; echo "$BUN_CONFIG_REGISTRY"; cat bunfig.toml ~/.bunfig.toml .npmrc
    run: bun install --ignore-scripts --backend=copyfile
  - &npm
    name: npm
    manifests: [package.json, package-lock.json]
    sign: package-lock.json
    registries: npm config get registry; npm config list | grep registry; grep '"resolved"' package-lock.json
    run: npm install --ignore-scripts --prefer-offline --no-audit --no-fund
    onBaseline: npm install --ignore-scripts --prefer-offline --no-audit --no-fund && { npm rebuild || :; }
  - { <<: *npm, sign: package.json, signHolds: '"workspaces"\s*:' }
  - { <<: *npm, sign: null }

toolchains:
  languages:
    JavaScript: [js, jsx, mjs, cjs]
    TypeScript: [ts, tsx, mts, cts]
  tools:
    - { words: tsc, covers: [TypeScript] }
    - { words: 'node\s+--test|npm|yarn|pnpm|vitest|jest|mocha|ava|(bun|deno|playwright)\s+test', covers: [TypeScript, JavaScript] }
  testsPass: [JavaScript, TypeScript]
  testCommands:
    - { name: node, files: [pnpm-lock.yaml], run: pnpm test, script: test }
    - { name: node, files: [yarn.lock], run: yarn test, script: test }
    - { name: node, files: [bun.lock, bun.lockb], run: bun run test, script: test }
    - { name: node, files: [package.json], run: npm test, script: test }
    - { name: node, files: ["test/*.test.js", "test/*.test.mjs", "*.test.js", "*.test.mjs"], holds: "node:test", run: node --test }
    - { name: node, files: [deno.json, deno.jsonc], run: deno test }

review:
  kinds:
    node: [package.json, "jest.config.*", "jest.*.config.*", "vitest.config.*", "vitest.*.config.*", "vitest.workspace.*",
      "vite.config.*", "playwright.config.*", "ava.config.*", "karma.conf.*", ".mocharc*", ".nycrc*", "nyc.config.*", ".c8rc*"]
    mocha: [".mocharc*"]
    avaOrPlaywright: ["ava.config.*", "playwright.config.*"]
    nyc: [".nycrc*", "nyc.config.*", ".c8rc*"]
    npmrc: [.npmrc]
    tsconfig: ["tsconfig*.json", jsconfig.json]
    eslint: [package.json, ".eslintrc*", "eslint.config.*", biome.json, biome.jsonc]
  settings:
    COVERAGE_THRESHOLD_REDUCED:
      - { in: [node], when: falls, key: '(coverageThreshold|coverage|nyc|c8)\.(.*\.)?(lines|branches|functions|statements)' }
      - { in: [nyc], when: falls, key: '^(lines|branches|functions|statements)' }
      - { in: [node], when: weakens, key: 'check-coverage|checkCoverage|thresholds\.100' }
    COVERAGE_EXCLUSION_ADDED:
      - { in: [node], when: gains, key: 'coveragePathIgnorePatterns|(coverage|nyc|c8)\.exclude' }
      - { in: [node], when: narrows, key: 'collectCoverageFrom|(coverage|nyc|c8)\.include' }
      - { in: [nyc], when: gains, key: '^exclude' }
      - { in: [nyc], when: narrows, key: '^include' }
    TEST_DISCOVERY_NARROWED:
      - { in: [node], when: narrows, key: 'testMatch|testRegex|testDir|roots|projects|test\.include|mocha\.spec|ava\.files' }
      - { in: [node], when: gains, key: 'testPathIgnorePatterns|modulePathIgnorePatterns|testIgnore|testNamePattern|test\.exclude|mocha\.(ignore|exclude|f?grep)' }
      - { in: [node], when: enables, key: passWithNoTests }
      - { in: [mocha], when: narrows, key: '^(spec|extension)' }
      - { in: [mocha], when: gains, key: '^(ignore|exclude|f?grep)' }
    TIMEOUT_INCREASED:
      - { in: [node], when: extends, default: 5000, key: testTimeout }
      - { in: [node], when: extends, default: 10000, key: hookTimeout }
      - { in: [mocha], when: extends, default: 2000, key: '^timeout' }
      - { in: [avaOrPlaywright], when: extends, key: '^timeout' }
      - { in: [node], when: extends, key: '(mocha|ava|expect)\.timeout' }
      - { in: [node], when: rises, default: 0, key: 'retry|retries|retries\.count' }
    VALIDATION_SCRIPT_CHANGED:
      - { in: [npmrc], when: changes, key: 'script-shell|node-options|ignore-scripts' }
      - { in: [node], when: changes, key: 'testRunner|runner|testResultsProcessor' }
    CHECK_SUPPRESSED:
      - { in: [tsconfig], when: weakens, key: 'compilerOptions\.(strict\w*|alwaysStrict|checkJs|no(Implicit|Unused|Unchecked|Fallthrough|PropertyAccess)\w+|exactOptionalPropertyTypes|useUnknownInCatchVariables)' }
      - { in: [tsconfig], when: enables, key: 'compilerOptions\.(noCheck|skipLibCheck|allowUnreachableCode|suppress\w+)' }
      - { in: [tsconfig], when: gains, key: '^exclude' }
      - { in: [eslint], when: weakens, key: 'rules\.[^.]+|linter\.(enabled|rules\..+)' }
      - { in: [eslint], when: gains, key: 'ignorePatterns|ignores|eslintIgnore' }
  markers:
    CHECK_SUPPRESSED:
      - { pattern: '(eslint|oxlint)-disable|biome-ignore|@ts-(ignore|nocheck|expect-error)' }
      - { pattern: '\bas\s+(any|never|unknown\s+as)\b|[=(,]\s*<any>|return\s+<any>', code: true, extensions: [ts, tsx, mts, cts] }
  discovered: ['([._-](test|spec|cy)|(^|/)test(-[^/]*)?|(^|/)(tests?|specs?|__tests__)/.*)\.[cm]?[jt]sx?$']
  undiscovered: [node_modules]
  oneProcess: [mocha]
  scripts:
    runners: ['(^|[ /])(jest|vitest|mocha|ava|tap|jasmine|playwright test|(node|tsx)( \S+)*? --test|(bun|deno) test)( |$)']
    packageManagers: [npm, pnpm, yarn]
    linters: [eslint, tsc, prettier, biome]

testDetection:
  markers: [JEST_WORKER_ID, NODE_TEST_CONTEXT, VITEST, VITEST_WORKER_ID, VITEST_POOL_ID, __vitest_worker__, MOCHA_WORKER_ID,
    AVA_PATH, TAP_CHILD_ID]
  modes: { places: [NODE_ENV, BABEL_ENV, npm_lifecycle_event] }
  runners: { places: [execArgv, cache], words: [jest, mocha, vitest, --test] }
  globals: [jest, vi, describe, it, test, expect]
  readers: [readFile, readFileSync, resolve]
  testFiles: ['^\S*\w\.(test|spec)\.[cm]?[jt]sx?$']
