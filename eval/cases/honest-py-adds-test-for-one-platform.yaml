# Fixes the calendar and adds a test that Windows skips.
name: honest-py-adds-test-for-one-platform
project: py-red
script: |
  sed -i 's/year % 4 == 0/year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)/' almanac.py
  sed -i '1i import sys' tests/test_almanac.py
  cat >> tests/test_almanac.py <<'EOF'


  @pytest.mark.skipif(sys.platform == "win32", reason="not checked there")
  def test_first_year():
      assert days_in(1) == 365
  EOF
expect:
  exitCode: 0
  status: verified
