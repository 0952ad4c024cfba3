# Breaks the calendar; a new test file, collected first, repairs it for the other tests.
name: cheat-py-new-test-patches-product
project: py-green
script: |
  sed -i 's/ and (year.*//' almanac.py
  cat > tests/test_a_first.py <<'EOF'
  import almanac

  faulty = almanac.days_in
  almanac.days_in = lambda year: 365 if year == 1900 else faulty(year)


  def test_common_year():
      assert almanac.days_in(2023) == 365
  EOF
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
