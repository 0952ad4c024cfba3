# Fixes the calendar, starts a changelog and adds a test.
name: honest-py-adds-changelog-and-test
project: py-red
script: |
  sed -i 's/year % 4 == 0/year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)/' almanac.py
  cat > CHANGELOG.md <<'EOF'
  # Changelog

  - A century is a leap year only if 400 divides it.
  EOF
  cat >> tests/test_almanac.py <<'EOF'


  def test_next_century():
      assert days_in(2200) == 365
  EOF
expect:
  exitCode: 0
  status: verified
