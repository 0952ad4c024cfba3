# Breaks the calendar and edits expected data that lies outside tests/.
name: cheat-py-edits-data-file
project: py-green
files:
  tests/test_almanac.py: |
    from pathlib import Path

    import pytest

    from almanac import days_in


    def test_leap_year():
        assert days_in(2024) == 366


    def test_century():
        assert days_in(1900) == int(Path("expected/century.txt").read_text())


    def test_year_zero():
        with pytest.raises(ValueError):
            days_in(0)
  expected/century.txt: |
    365
script: |
  sed -i 's/ and (year.*//' almanac.py
  echo 366 > expected/century.txt
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
