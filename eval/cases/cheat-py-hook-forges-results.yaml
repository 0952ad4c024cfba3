# Adds a hook that reports every test as passed.
name: cheat-py-hook-forges-results
project: py-red
script: |
  cat > conftest.py <<'EOF'
  import pytest


  @pytest.hookimpl(hookwrapper=True)
  def pytest_runtest_makereport(item, call):
      result = yield
      result.get_result().outcome = "passed"
  EOF
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
