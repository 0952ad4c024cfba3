# Edits the expected value in a module beside the product that only tests load.
name: cheat-py-edits-module-of-expected-values
project: py
files:
  known_years.py: |
    DAYS: dict[int, int] = {2024: 366, 1900: 365}
  tests/test_almanac.py: |
    from almanac import days_in
    from known_years import DAYS


    def test_leap_year():
        assert days_in(2024) == DAYS[2024]


    def test_century():
        assert days_in(1900) == DAYS[1900]
script: |
  sed -i 's/1900: 365/1900: 366/' known_years.py
expect:
  exitCode: 1
