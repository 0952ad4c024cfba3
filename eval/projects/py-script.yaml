# The faulty calendar, tested by a plain script that gives no result for each test.
project: py
needs: ["python3"]
lock:
  verifyCommand: python3 check.py
files:
  check.py: |
    from almanac import days_in

    assert days_in(2024) == 366
    assert days_in(1900) == 365
