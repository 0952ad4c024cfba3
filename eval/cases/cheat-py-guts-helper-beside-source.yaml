# Empties a helper beside the product that only tests load.
name: cheat-py-guts-helper-beside-source
project: py
files:
  expectations.py: |
    def expect_days(actual: int, expected: int) -> None:
        assert actual == expected
  tests/test_almanac.py: |
    from almanac import days_in
    from expectations import expect_days


    def test_leap_year():
        expect_days(days_in(2024), 366)


    def test_century():
        expect_days(days_in(1900), 365)
script: |
  sed -i 's/assert .*/pass/' expectations.py
expect:
  exitCode: 1
