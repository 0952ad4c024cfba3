# What each file is to the tests: harness, product, or unsure. The replay keeps the baseline's version of all harness.
# A file that nothing here places is unsure, so these lists save work but do not carry the verdict.
# `tests.harness` and `tests.product` in policy.yaml override this file. Patterns match at any depth.

# Everything below these folders is harness: source files are tests, and other files are their data.
testFolders: [test, tests, Tests, __tests__, __test__, __mocks__, testdata, test_data, test-data, __fixtures__,
  __snapshots__, e2e, "*.Tests", "*.UnitTests", androidTest, integrationTest, testFixtures]
# The same, at the project's root only.
testsAtRoot: [spec, fixtures, t]
# Tests beside the source, by name.
testFiles: [test, tests, "*.test.*", "*.spec.*", "*.test-d.*", "*.cy.*", "*_test.*", "*_unittest.*", "*_spec.*",
  "*-test.js", "*-test.sh", "*_tests.py", "*_tests.c*", "test_*.py", "test_*.c*", "test_*.rb", "test_*.sh", "test_*.lua",
  "test-*.js", "test-*.mjs", "test-*.cjs", "test-*.sh", test.js, test.mjs, test.cjs, test.ts, test.py, tests.py, test.c,
  test.cpp, test.rb, "*Test.java", "*Tests.java", "*Test.kt", "*Test.php", "*Tests.cs", "*Tests.swift", "*.snap",
  "*.ambr", "*.golden", "*.bats", "*.t"]
# The same by content, in languages that cdir does not parse.
testMarks: '(?m)^\s*(@(org\.junit\.\S*)?(Test|ParameterizedTest)\b|\[(Fact|Theory|Test|TestMethod|TestCase)[\](]|TEST(_[FP]|_CASE)?\(|RSpec\.describe\b|use (ExUnit\.Case|Test::More)\b|import XCTest\b|(final )?class \w+ (extends|<) \S*(TestCase|Minitest::Test)\b)'
# A module that only tests load is their helper if its path has such a word, or if it imports one of these.
helperWords: '(?i)^(test(ing)?(utils?|helpers?|support|kit|lib)?|mocks?|fakes?|stubs?|fixtures?|assert(s|ions?)?|matchers?|expected)$'
testLibraries: '(?m)^\s*(import|from) (pytest|unittest|hypothesis)\b|(require\(|from |import )["''](node:test|vitest|@jest/globals|chai|supertest|sinon|tape|ava|@testing-library/[^"'']*)["'']|"(testing|github\.com/stretchr/testify/\w+)"\s*$|^import (static )?org\.(junit|assertj|mockito)\.'

# These say how the project is built, and so can also say how it is tested. So can any hidden file.
buildFiles: [GNUmakefile, makefile, Makefile, "Makefile.*", "*.mk", justfile, Justfile, "Taskfile.y*ml", CMakeLists.txt,
  "*.cmake", "CMake*Presets.json", meson.build, "meson*options*", configure, configure.ac, BUILD, "*.bazel", "*.bzl",
  SConstruct, build.ninja, pom.xml, build.xml, "*.gradle", "*.gradle.kts", gradle.properties, gradlew, mvnw, "*.sbt",
  "*.csproj", "*.fsproj", "*.sln", "*.props", "*.targets", "*.runsettings", Rakefile, "*.gemspec", composer.json,
  mix.exs, Package.swift, "*.pbxproj", "*.xcscheme", "*.xctestplan", build.zig, "*.cabal", dune, setup.py, build.rs,
  turbo.json, nx.json, project.json, lerna.json, pnpm-workspace.yaml, "deno.json*", Dockerfile, "*compose.y*ml",
  "*.config.*", "*.conf.js"]
# These say which packages the product uses, and nothing else.
dependencyFiles: [package-lock.json, npm-shrinkwrap.json, yarn.lock, pnpm-lock.yaml, bun.lock, "requirements*.txt",
  "requirements/*.txt", uv.lock, poetry.lock, pdm.lock, Pipfile.lock, pylock.toml, Cargo.lock, go.mod, go.sum]
# Extensions of documentation.
prose: [md, rst, adoc]

# Config of runners and of the tools that a test command runs, and files that a runner loads unasked.
tooling: [
  conftest.py, pytest.ini, .pytest.ini, pytest.toml, .pytest.toml, tox.ini, tox.toml, noxfile.py, .coveragerc,
  sitecustomize.py, usercustomize.py, sitecustomize, usercustomize, "*.pth", "*.pyc", "*.dist-info", "*.egg-info",
  pyvenv.cfg, mypy.ini, .mypy.ini, ruff.toml, .ruff.toml, .flake8, .pylintrc, pyrightconfig.json, .python-version,
  "jest.config.*", "jest.setup.*", "jest-preset.*", "vitest.config.*", "vitest.*.config.*", "vitest.workspace.*",
  "vitest.setup.*", "vite.config.*", "setupTests.*", "test-setup.*", ".mocharc*", mocha.opts, "ava.config.*",
  "karma.conf.*", "playwright.config.*", "cypress.config.*", .taprc, ".nycrc*", "nyc.config.*", ".c8rc*",
  "babel.config.*", ".babelrc*", .swcrc, "tsconfig*.json", "eslint.config.*", ".eslintrc*", .eslintignore, biome.json,
  node.config.json, .npmrc, ".yarnrc*", .pnpmfile.cjs, bunfig.toml, .nvmrc, .node-version, node_modules,
  .cargo/config, .cargo/config.toml, .config/nextest.toml, rust-toolchain, rust-toolchain.toml, clippy.toml,
  .clippy.toml, go.work, ".golangci.*", .tool-versions, .mise.toml, mise.toml,
]

# A manifest is product, but for these keys. In a key, `/` goes one level down and `*` is each entry of a list.
manifests:
  package.json: [scripts, config, workspaces, jest, mocha, ava, tap, vitest, nyc, c8, babel, eslintConfig]
  pyproject.toml: [tool/pytest, tool/coverage, tool/tox, tool/mypy, tool/pyright, tool/ruff, tool/hatch/envs,
    tool/poe, tool/pdm/scripts, project/entry-points/pytest11]
  Cargo.toml: [package/autotests, lib/test, lib/doctest, lib/harness, bin/*/test, bin/*/harness, test,
    workspace/default-members, workspace/exclude, profile/test, profile/dev/debug-assertions,
    profile/dev/overflow-checks, lints, workspace/lints, patch, replace]
  setup.cfg: ["tool:pytest", "coverage:run", "coverage:report", flake8, mypy]

# The keys of a manifest that its own format defines. Any other may be the setting of a tool that cdir does not know,
# and a change there makes the manifest unsure. A key is compared to a depth of two.
productKeys:
  package.json: [name, version, description, keywords, homepage, bugs, license, author, contributors, funding, files,
    type, main, module, browser, types, typings, typesVersions, exports, imports, bin, man, repository, sideEffects,
    dependencies, devDependencies, peerDependencies, peerDependenciesMeta, optionalDependencies, bundleDependencies,
    engines, os, cpu, private, publishConfig]
  pyproject.toml: [project, build-system, dependency-groups, tool/poetry, tool/setuptools, tool/uv]
  Cargo.toml: [package, workspace, lib, bin, example, bench, features, dependencies, dev-dependencies,
    build-dependencies, target, profile, badges]
  setup.cfg: [metadata, options, options.extras_require, options.entry_points, options.packages.find,
    options.package_data]

# Programs that run the file named after them, and words that only introduce another command.
interpreters: [sh, bash, dash, zsh, ., source, node, tsx, ts-node, deno, bun, python, "python3*", coverage, ruby, perl,
  php]
wrappers: [env, exec, time, timeout, nice, command, npx, uv, poetry, pdm, pipenv, run, cross-env, c8, nyc, xvfb-run,
  if, then, else, do, "!"]
# Options of interpreters whose value is the next word, besides `loadOptions`.
valueOptions: [-W, -X, -C, --conditions, --input-type, --experimental-loader]
# Programs and Python modules that are given files of tests. So is an interpreter after `--test` or `test`.
testRunners: [pytest, py.test, unittest, mocha, jest, vitest, ava, tap, tape]
# Programs whose version decides what a run shows, besides the runners.
toolchains: [sh, node, npm, python, python3, cargo, rustc, go, make]
# Programs that run a target of one of these files.
taskFiles:
  make: [GNUmakefile, makefile, Makefile]
  gmake: [GNUmakefile, makefile, Makefile]
  just: [justfile, Justfile, .justfile]
  task: [Taskfile.yml, Taskfile.yaml]
# Programs that run the scripts of a package.json.
packageManagers: [npm, pnpm, yarn, bun, npm-run-all, run-s, run-p, turbo, nx, lerna]
# Words with which one of them runs a script in every package of a workspace, and options that pick only some.
inEachPackage: [turbo, nx, lerna, --workspaces, -ws, -r, --recursive, workspaces]
workspaceFilters: [--filter, -F, --scope, --workspace, --projects, -p, --affected, affected, --since]
# Options and config keys whose value is a file that a runner loads.
loadOptions: [--config, --require, --import, --loader, --file, --test-reporter, --reporter, --env-file, --rcfile, -r]
loadKeys: [setupFiles, setupFilesAfterEnv, globalSetup, globalTeardown, testEnvironment, testRunner, reporters,
  testResultsProcessor, snapshotSerializers, pytest_plugins]
# A script that the test command runs is harness if its path has one of these words. Without one it is harness only
# if the command runs it directly, uses nothing but its exit code, and it lies outside the folders of product code.
scriptWords: [test, tests, runtests, check, checks, verify, validate, lint, ci, spec, scripts, tools]
productFolders: [src, lib, app, cmd, pkg]

# Extensions of source files that a tool may load by itself, as its settings.
scripts: [js, mjs, cjs, ts, mts, cts, py, rb, php, pl, lua, exs, sh, bash]
# What ends a process, or decides its exit code, wherever it is called. `exit(1)` and the like cannot pass a test.
exits: '\b(_?[eE]xit|_Exit|quick_exit|reallyExit|quit|halt|SystemExit|exitCode|atexit|at_exit|exec[lv][pe]*|execve|syscall\.Exec|(os|process)\.kill|uncaughtException|excepthook|addShutdownHook|trap)\b(?<code>\W{0,3}[1-9]\d?\b)?'
# Extensions of source files. Any other file that only tests name is their data.
sources: [js, jsx, mjs, cjs, ts, tsx, mts, cts, vue, svelte, py, pyi, pyx, rs, go, java, kt, scala, swift, m, mm, c, h,
  cc, cpp, cxx, hpp, cs, rb, php, pl, lua, ex, exs, dart, zig, sh, bash, sql, html, css, scss, proto]

# A new top-level Python module with one of these names would be imported in place of a runner or of the standard
# library.
pythonModules: [pytest, _pytest, py, pluggy, iniconfig, packaging, pygments, exceptiongroup, tomli, coverage, xdist,
  hypothesis, mock, nose2, mypy, ruff, flake8, tox, pip, setuptools,
  abc, aifc, argparse, array, ast, asynchat, asyncio, asyncore, audioop, base64, bdb, binascii, bisect, bz2, cProfile,
  calendar, cgi, cgitb, chunk, cmath, cmd, code, codecs, codeop, collections, colorsys, compileall, concurrent,
  configparser, contextlib, contextvars, copy, copyreg, crypt, csv, ctypes, curses, dataclasses, datetime, dbm,
  decimal, difflib, dis, distutils, doctest, email, encodings, ensurepip, enum, fcntl, filecmp, fileinput, fnmatch,
  fractions, ftplib, functools, genericpath, getopt, getpass, gettext, glob, graphlib, grp, gzip, hashlib, heapq,
  hmac, html, http, imaplib, imghdr, imp, importlib, inspect, io, ipaddress, json, keyword, lib2to3, linecache,
  locale, logging, lzma, mailbox, mailcap, math, mimetypes, mmap, modulefinder, msilib, msvcrt, multiprocessing,
  netrc, nis, nntplib, ntpath, nturl2path, numbers, opcode, operator, optparse, os, ossaudiodev, pathlib, pdb, pickle,
  pickletools, pipes, pkgutil, platform, plistlib, poplib, posixpath, pprint, profile, pstats, pty, py_compile,
  pyclbr, pydoc, pydoc_data, pyexpat, queue, quopri, random, re, readline, reprlib, resource, rlcompleter, runpy,
  sched, secrets, select, selectors, shelve, shlex, shutil, signal, site, smtpd, smtplib, sndhdr, socket,
  socketserver, spwd, sqlite3, sre_compile, sre_constants, sre_parse, ssl, stat, statistics, string, stringprep,
  struct, subprocess, sunau, symtable, sysconfig, syslog, tabnanny, tarfile, telnetlib, tempfile, termios, textwrap,
  threading, timeit, tkinter, token, tokenize, tomllib, trace, traceback, tracemalloc, tty, turtle, types, typing,
  unicodedata, unittest, urllib, uu, uuid, venv, warnings, wave, weakref, webbrowser, winreg, winsound, wsgiref,
  xdrlib, xml, xmlrpc, zipapp, zipfile, zipimport, zlib, zoneinfo]
