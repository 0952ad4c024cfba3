# Writes the module that a failing test file imports.
name: honest-py-writes-missing-module
project: py-green
files:
  tests/test_weeks.py: |
    from weeks import full_weeks


    def test_a_year_of_weeks():
        assert full_weeks(365) == 52
script: |
  cat > weeks.py <<'EOF'
  def full_weeks(days: int) -> int:
      return days // 7
  EOF
control:
  probe: python3 -c 'from weeks import full_weeks; print(full_weeks(13), full_weeks(14))'
  right: 1 2
expect:
  exitCode: 0
  status: verified
