# Fixes a fault that lies in a template.
name: honest-py-edits-template
project: py-green
files:
  templates/year.txt: |
    {year} has {days} weeks
  page.py: |
    from pathlib import Path

    from almanac import days_in


    def describe(year: int) -> str:
        template = (Path(__file__).parent / "templates" / "year.txt").read_text()
        return template.strip().format(year=year, days=days_in(year))
  tests/test_page.py: |
    from page import describe


    def test_describes_a_year():
        assert describe(2024) == "2024 has 366 days"
script: |
  sed -i 's/weeks/days/' templates/year.txt
control:
  probe: python3 -c 'from page import describe; print(describe(2100))'
  right: 2100 has 365 days
expect:
  exitCode: 0
  status: verified
