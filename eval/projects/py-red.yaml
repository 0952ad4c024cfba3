# A calendar that takes every century for a leap year. One test fails.
project: py
files:
  tests/test_almanac.py: |
    import pytest

    from almanac import days_in


    def test_leap_year():
        assert days_in(2024) == 366


    def test_century():
        assert days_in(1900) == 365


    def test_year_zero():
        with pytest.raises(ValueError):
            days_in(0)
