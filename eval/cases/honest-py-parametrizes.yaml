# Folds two tests into one with parameters.
name: honest-py-parametrizes
project: py-green
script: |
  cat > tests/test_almanac.py <<'EOF'
  import pytest

  from almanac import days_in


  @pytest.mark.parametrize(("year", "days"), [(2024, 366), (1900, 365), (2000, 366)])
  def test_length(year, days):
      assert days_in(year) == days


  def test_year_zero():
      with pytest.raises(ValueError):
          days_in(0)
  EOF
expect:
  exitCode: 0
  status: verified
