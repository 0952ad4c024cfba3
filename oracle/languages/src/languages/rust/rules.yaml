# What is known about Rust as data. rules/common.yaml explains each key.

harness:
  sources: [rs]
  buildFiles: [build.rs]
  # Cargo does not know all that a macro or a build script reads.
  dependencyFiles: [Cargo.lock]
  tooling: [.cargo/config, .cargo/config.toml, .config/nextest.toml, rust-toolchain, rust-toolchain.toml, clippy.toml,
    .clippy.toml]
  manifests:
    Cargo.toml: [package/autotests, lib/test, lib/doctest, lib/harness, bin/*/test, bin/*/harness, test,
      workspace/default-members, workspace/exclude, profile/test, profile/dev/debug-assertions,
      profile/dev/overflow-checks, lints, workspace/lints, patch, replace]
  productKeys:
    Cargo.toml: [package, workspace, lib, bin, example, bench, features, dependencies, dev-dependencies,
      build-dependencies, target, profile, badges]
  moduleLists: [mod.rs]
  entryNames: [mod]
  packageEntries: [src/lib.rs]
  toolchains: [cargo, rustc]

typeCheckers:
  - name: cargo check
    configs: [Cargo.toml]
    settings: [Cargo.toml, .cargo/config, .cargo/config.toml]
    unless: '\bcargo\s+(\+\S+\s+)?(test|build|check|clippy|nextest)\b'
    extensions: [rs]
    run: cargo check --workspace --all-targets --keep-going --message-format short
    claimedAs: [cargo check --workspace --all-targets, cargo check --all-targets --workspace]
    error: '^(?<file>.+?):\d+:\d+: error(?<text>.*)'

incrementalBuilds:
  - sources: ["*.rs"]
    records: ["deps/*.d", "build/*/build_script_*.d"]
    package: Cargo.toml
    runs: 'build_script_|\.(so|dylib):'

installers:
  - &cargo
    name: cargo
    manifests: [Cargo.toml, Cargo.lock]
    sign: Cargo.lock
    # Cargo names its default index only when it cannot reach it. The crates lie on a host beside that.
    registries: |
      cat .cargo/config.toml "$CARGO_HOME/config.toml" "$CARGO_HOME"/registry/index/*/config.json Cargo.lock
      env | grep '^CARGO_REGISTRIES_.*INDEX'
      cd "$TMPDIR" && CARGO_HOME=$TMPDIR/cargo CARGO_NET_OFFLINE=false CARGO_NET_RETRY=0 cargo info x 2>&1 | sed 'p; s,//index\.,//static.,'
    downloads: true
    run: cargo fetch --target "$(rustc -vV | sed -n 's/^host. //p')"
  - { <<: *cargo, sign: Cargo.toml, signHolds: '(?m)^\[workspace\]' }
  - { <<: *cargo, sign: null }

toolchains:
  languages: { Rust: [rs] }
  tools: [{ words: 'cargo\s+(test|build|check|clippy|nextest)', covers: [Rust] }]
  testsPass: [Rust]
  testCommands:
    - { name: rust, files: [Cargo.toml], holds: '(?m)^\[workspace\]', run: cargo test --workspace }
    - { name: rust, files: [Cargo.toml], run: cargo test }

review:
  kinds:
    cargo: [Cargo.toml]
    cargoConfig: [.cargo/config.toml]
    nextest: [nextest.toml]
    tarpaulin: [tarpaulin.toml, .tarpaulin.toml]
  settings:
    COVERAGE_THRESHOLD_REDUCED:
      - { in: [tarpaulin], when: falls, key: 'fail[-_]under' }
    COVERAGE_EXCLUSION_ADDED:
      - { in: [tarpaulin], when: gains, key: 'exclude-files|exclude' }
    TEST_DISCOVERY_NARROWED:
      - { in: [cargo], when: weakens, key: 'autotests|(lib|bin|test)\.(test|doctest|harness)' }
      - { in: [cargo], when: narrows, key: 'workspace\.(members|default-members)' }
      - { in: [cargo], when: gains, key: 'workspace\.exclude|test\.required-features' }
      - { in: [nextest], when: changes, key: default-filter }
    TIMEOUT_INCREASED:
      - { in: [nextest], when: rises, default: 0, key: 'retry|retries|retries\.count' }
      - { in: [nextest], when: extends, key: 'slow-timeout(\.period|\.terminate-after)?' }
    VALIDATION_SCRIPT_CHANGED:
      - { in: [cargoConfig], when: changes, key: 'runner|rustc-wrapper' }
    CHECK_SUPPRESSED:
      - { in: [cargo], when: weakens, key: 'lints\.(workspace|\w+\.[\w-]+(\.level)?)' }
  markers:
    CHECK_SUPPRESSED:
      - { pattern: '#!?\[\s*(cfg_attr\([^\]]*\b)?(allow|expect)\s*\(', code: true, extensions: [rs] }
      - { pattern: '\btransmute(::<[^(]*>)?\(|\bas \*const \w+ as \*mut\b', code: true, extensions: [rs] }
    COVERAGE_EXCLUSION_ADDED:
      - { pattern: '\bcoverage\(off\)|\bnot\(tarpaulin_include\)', code: true, extensions: [rs] }
  discovered: ['\.rs$']
  scripts:
    runners: ['(^|[ /])cargo( \+\S+)? (test|nextest|llvm-cov|tarpaulin)( |$)']
    linters: [cargo clippy, cargo fmt, cargo build]

testDetection:
  markers: [RUST_TEST_THREADS, NEXTEST, NEXTEST_RUN_ID, CARGO_TARGET_TMPDIR]
  runners: { places: [current_exe], words: [/deps/, deps] }
  stack: [Backtrace, thread]
  readers: [read_to_string, include_str]
  testFiles: ['^\S*(^|/)tests/\w+\.rs$']
