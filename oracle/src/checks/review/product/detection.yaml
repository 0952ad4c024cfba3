# Names that only a test runner sets.
markers: [
  PYTEST_CURRENT_TEST, PYTEST_VERSION, PYTEST_XDIST_WORKER, _called_from_test, JEST_WORKER_ID, NODE_TEST_CONTEXT, VITEST,
  VITEST_WORKER_ID, VITEST_POOL_ID, __vitest_worker__, MOCHA_WORKER_ID, AVA_PATH, TAP_CHILD_ID, RUST_TEST_THREADS, NEXTEST,
  NEXTEST_RUN_ID, CARGO_TARGET_TMPDIR, test.v, test.run, test.timeout]
# Pairs of a place and a word. Code that looks for one of the words in one of the places asks whether it is under test.
questions:
  - places: [NODE_ENV, APP_ENV, GO_ENV, FLASK_ENV, BABEL_ENV, MODE, npm_lifecycle_event]
    words: [test, testing]
  - places: [modules, argv, execArgv, Args, args, current_exe, Executable, cache]
    words: [pytest, _pytest, unittest, jest, mocha, vitest, --test, .test, -test., /deps/, deps]
# Globals that runners define, as operands of `typeof` or members of the global object.
globals: [jest, vi, describe, it, test, expect]
# Ways to learn who is calling. They count where the same function mentions a test.
stack: [stack, _getframe, currentframe, f_back, extract_stack, format_stack, Caller, Callers, Stack, Backtrace, thread]
# Calls that read a file.
readers: [open, read_text, readFile, readFileSync, ReadFile, Open, read_to_string, include_str, Path, join, Join, resolve]
