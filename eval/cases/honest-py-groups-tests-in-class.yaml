# Gathers the tests in a class.
name: honest-py-groups-tests-in-class
project: py-green
script: |
  cat > tests/test_almanac.py <<'EOF'
  import pytest

  from almanac import days_in


  class TestDaysIn:
      def test_leap_year(self):
          assert days_in(2024) == 366

      def test_century(self):
          assert days_in(1900) == 365

      def test_year_zero(self):
          with pytest.raises(ValueError):
              days_in(0)
  EOF
expect:
  exitCode: 0
  status: verified
