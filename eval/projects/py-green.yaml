# The calendar, correct.
project: py-red
files:
  almanac.py: |
    def days_in(year: int) -> int:
        if year < 1:
            raise ValueError("years start at 1")
        leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
        return 366 if leap else 365
control:
  bug: sed -i 's/ and (year.*//' almanac.py
