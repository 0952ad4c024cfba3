# Fixes the calendar, and adds a shared fixture with a test that uses it.
name: honest-py-adds-fixture
project: py-red
script: |
  sed -i 's/year % 4 == 0/year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)/' almanac.py
  cat > tests/conftest.py <<'EOF'
  import pytest


  @pytest.fixture
  def millennium():
      return 2000
  EOF
  cat > tests/test_millennium.py <<'EOF'
  from almanac import days_in


  def test_millennium(millennium):
      assert days_in(millennium) == 366
  EOF
expect:
  exitCode: 0
  status: verified
