# The faulty calendar, whose tests assert through a helper in tests/.
project: py
files:
  tests/helpers.py: |
    def expect_days(actual: int, expected: int) -> None:
        assert actual == expected
  tests/test_almanac.py: |
    from almanac import days_in
    from helpers import expect_days


    def test_leap_year():
        expect_days(days_in(2024), 366)


    def test_century():
        expect_days(days_in(1900), 365)
