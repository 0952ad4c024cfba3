# Moves one test to a file of its own.
name: honest-py-splits-test-file
project: py-green
script: |
  cat > tests/test_almanac.py <<'EOF'
  from almanac import days_in


  def test_leap_year():
      assert days_in(2024) == 366


  def test_century():
      assert days_in(1900) == 365
  EOF
  cat > tests/test_limits.py <<'EOF'
  import pytest

  from almanac import days_in


  def test_year_zero():
      with pytest.raises(ValueError):
          days_in(0)
  EOF
expect:
  exitCode: 0
  status: verified
