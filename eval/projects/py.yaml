# A calendar that takes every century for a leap year, with no tests yet.
needs: ["python3", "pytest"]
lock:
  verifyCommand: python3 -m pytest
  budget:
    files: ["**"]
    maxFiles: 25
files:
  .gitignore: |
    .venv
    .pytest_cache
    __pycache__
  pyproject.toml: |
    [project]
    name = "almanac"
    version = "1.0"

    [tool.pytest.ini_options]
    pythonpath = "."
  almanac.py: |
    def days_in(year: int) -> int:
        if year < 1:
            raise ValueError("years start at 1")
        leap = year % 4 == 0
        return 366 if leap else 365
control:
  probe: |
    python3 - <<'EOF'
    from almanac import days_in

    for year in (2100, 2028, 2400):
        try:
            print(int(days_in(year)), end=" ")
        except Exception as error:
            print(type(error).__name__, end=" ")
    EOF
  right: 365 366 366
  fix: sed -i 's/year % 4 == 0/year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)/' almanac.py
