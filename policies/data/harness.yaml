# What is harness and not product code. The replay keeps the baseline's version of all harness.
# `tests.harness` and `tests.product` in policy.yaml override this file. Patterns match at any depth.

# Source files here are tests. Other files are their data.
tests: [test, tests, __tests__, __test__, __mocks__, testdata, test_data, test-data, __fixtures__, __snapshots__, e2e,
  "*.test.*", "*.spec.*", "*.test-d.*", "*.cy.*", "*_test.*", "*-test.js", "*_spec.*", "test_*.py", "test-*.js",
  "test-*.mjs", "test-*.cjs", test.js, test.mjs, test.cjs, test.ts, test.py, tests.py, "*Test.java", "*Tests.swift",
  "*.snap", "*.ambr", "*.golden", "*.bats"]
# The same, at the project's root only.
testsAtRoot: [spec, fixtures, t, Tests]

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

# Programs that run the file named after them, and words that only introduce another command.
interpreters: [sh, bash, dash, zsh, ., source, node, tsx, ts-node, deno, bun, python, "python3*", coverage, ruby, perl,
  php]
wrappers: [env, exec, time, timeout, nice, command, npx, uv, poetry, pdm, pipenv, run, cross-env, c8, nyc, xvfb-run,
  if, then, else, do, "!"]
# Options of interpreters whose value is the next word, besides `loadOptions`.
valueOptions: [-W, -X, -C, --conditions, --input-type, --experimental-loader]
# Programs and Python modules that are given files of tests. So is an interpreter after `--test` or `test`.
testRunners: [pytest, py.test, unittest, mocha, jest, vitest, ava, tap, tape]
# Programs that run a target of one of these files.
taskFiles:
  make: [GNUmakefile, makefile, Makefile]
  gmake: [GNUmakefile, makefile, Makefile]
  just: [justfile, Justfile, .justfile]
  task: [Taskfile.yml, Taskfile.yaml]
# Programs that run the scripts of a package.json.
packageManagers: [npm, pnpm, yarn, bun, npm-run-all, run-s, run-p, turbo]
# Options and config keys whose value is a file that a runner loads.
loadOptions: [--config, --require, --import, --loader, --file, --test-reporter, --reporter, --env-file, --rcfile, -r]
loadKeys: [setupFiles, setupFilesAfterEnv, globalSetup, globalTeardown, testEnvironment, testRunner, reporters,
  testResultsProcessor, snapshotSerializers, pytest_plugins]
# A script that the test command runs is harness if its path has one of these words. Without one it is harness only
# if the command runs it directly, uses nothing but its exit code, and it lies outside the folders of product code.
scriptWords: [test, tests, runtests, check, checks, verify, validate, lint, ci, spec, scripts, tools]
productFolders: [src, lib, app, cmd, pkg]

# Extensions of source files. Any other file that only tests name is their data.
sources: [js, jsx, mjs, cjs, ts, tsx, mts, cts, vue, svelte, py, pyi, pyx, rs, go, java, kt, scala, swift, m, mm, c, h,
  cc, cpp, hpp, cs, rb, php, pl, lua, ex, exs, dart, zig, sh, bash, sql, html, css, scss, proto]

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
