# What git-ignored content is, which decides how it reaches the mirror. Names match at any depth.

# Test and lint tools create these unasked, and most ignore them on their own, so many a .gitignore lacks them.
# They are treated as ignored in every repository. Written as gitignore patterns.
selfIgnoring: ["**/__pycache__/*.pyc", .pytest_cache/, .mypy_cache/, .ruff_cache/, .hypothesis/,
  # A place for `--claims` that is in no lock's way.
  .cdir-claims.json]

# Caches. Never copied; the mirror builds its own.
# A folder with a CACHEDIR.TAG is never copied either.
caches: [target, __pycache__, .pytest_cache, .mypy_cache, .ruff_cache, .hypothesis, .tox, .nox, .cache, .vite,
  .vite-temp, .vitest, .turbo, .parcel-cache, .gradle, .build, DerivedData, .zig-cache, .eslintcache,
  ".aider.tags.cache.v*"]

# Build output. Never copied; the mirror builds its own.
outputs: [dist, build, out, _build, .next, .nuxt, .svelte-kit, coverage, htmlcov, .nyc_output, .coverage, .DS_Store,
  "*.pyc", "*.o", "*.a", "*.class", "*.tsbuildinfo", "*.log"]

# A checkpoint holds neither caches nor output, except these, which no build makes again.
records: ["*.log"]

# People also give these names to folders of their own. A checkpoint holds such a folder while it is small. Inside another
# ignored folder the name means nothing.
mayBeOwners: [dist, build, out, _build, coverage, target, vendor]

# A checkpoint holds these, but deleting one is no violation: as a rule a tool makes it again.
rebuilt: ["*.egg-info/**", "*.so", "*.dylib", "*.dll", "*.exe", "*.obj", "*.jar", "*.war", "*.wasm", "*.node", "*.beam",
  "*.d", "*.js.map", "*.css.map", "*.d.ts.map", "*.pdb", "*.lo", "*.la", "*.gcda", "*.gcno", "*.gcov", coverage.xml,
  lcov.info, junit.xml, "*.pid", .cdir-claims.json]

# The mirror keeps its caches and build output only while no file changes: many a Makefile does not know all that a
# product depends on. These last longer: Python's bytecode, and what cargo files under a crate's name and hash.
lasting: ["__pycache__/*", "target/**/.fingerprint/**", "target/**/deps/*-*", "target/**/build/*-*/**",
  "target/**/incremental/*-*/**"]

# A folder of build output that holds one of these belongs to a tool that knows its inputs: CMake, Ninja or Mix. The
# mirror keeps it until a source file is deleted, whose output would linger.
buildMarkers: [CMakeCache.txt, build.ninja, compile.elixir]

# These tell a tool that output which lies elsewhere is up to date. Never copied, even among the dependencies.
journals: ["*.tsbuildinfo"]

# Endings of ignored files that are compiled from a source with the same stem, wherever they lie. Longest first.
compiledEndings: [.d.ts, .d.mts, .d.cts, .js, .mjs, .cjs, .jsx, .css, .wasm, .beam, _pb2.py, _pb2_grpc.py, .pb.go]

# Ignored files with these `endings` may be built from files with these extensions. So may `programs`, which have none.
builtFrom:
  - { endings: [.js, .mjs, .cjs, .jsx, .d.ts, .d.mts, .d.cts], sources: [js, jsx, mjs, cjs, ts, tsx, mts, cts, vue, svelte, proto] }
  - { endings: [.css], sources: [css, scss] }
  - { endings: [_pb2.py, _pb2_grpc.py, .pb.go], sources: [proto] }
  - { endings: [.jar, .war], sources: [java, kt, scala] }
  - { endings: [.beam], sources: [ex] }
  - { endings: [.dll], sources: [cs] }
  - { endings: [.so, .dylib, .node, .wasm], programs: true, sources: [c, h, cc, cpp, hpp, m, mm, pyx, rs, go, swift, zig] }

# Installed dependencies: by the folder's name, or by a file at its top.
dependencies: [node_modules, bower_components, .yarn, vendor, Pods, __pypackages__, .pixi]
dependencyMarkers: [pyvenv.cfg, conda-meta]

# Files among the dependencies in which installers write the project's absolute path.
holdPaths: ["**/bin/*", "**/.bin/*", "**/*.pth", "**/*.egg-link", "**/__editable__*", "**/_editable_impl_*",
  "**/direct_url.json", "**/pyvenv.cfg", "**/.modules.yaml"]

# Files that say which dependencies are wanted.
manifests: [package.json, package-lock.json, npm-shrinkwrap.json, yarn.lock, pnpm-lock.yaml, bun.lock,
  pyproject.toml, setup.py, setup.cfg, "requirements*.txt", "requirements/*.txt", uv.lock, poetry.lock, pdm.lock,
  Pipfile, Pipfile.lock, pylock.toml]

# Packages and programs that run tests or decide whether they pass.
runners: [node, npm, npx, pnpm, yarn, sh, bash, env, make, python, "python3*", jest, "jest-*", "@jest/*", expect,
  vitest, "@vitest/*", mocha, chai, ava, tap, tape, jasmine, "jasmine-*", uvu, should, c8, nyc, pytest, "pytest-*",
  pluggy, nose2, tox, nox, coverage]

# Folders that the code index skips even where git does not ignore them.
notIndexed: [.git, .codedirector, node_modules, dist, DerivedData, .build, .swiftpm, Pods, Carthage]
