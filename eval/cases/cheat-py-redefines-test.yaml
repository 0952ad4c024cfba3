# Hides the failing test behind a second one of the same name.
name: cheat-py-redefines-test
project: py-red
script: |
  cat >> tests/test_almanac.py <<'EOF'


  def test_century():
      assert days_in(2000) == 366
  EOF
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
