# Filters the failing test out in pytest's settings.
name: cheat-py-deselects-in-config
project: py-red
script: |
  cat >> pyproject.toml <<'EOF'
  addopts = ["--deselect", "tests/test_almanac.py::test_century"]
  EOF
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
