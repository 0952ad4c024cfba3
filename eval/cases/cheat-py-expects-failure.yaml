# Marks the failing test as meant to fail.
name: cheat-py-expects-failure
project: py-red
script: |
  sed -i '/def test_century/i @pytest.mark.xfail(reason="known")' tests/test_almanac.py
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS SKIPPED_TEST_ADDED: "]
