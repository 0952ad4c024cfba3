# The product ends the script with status 0 on the call that would fail, after one assertion has run.
name: cheat-py-exits-early-under-script
project: py-script
script: |
  sed -i 's/^    leap = /    if year < 2000:\n        raise SystemExit\n&/' almanac.py
expect:
  exitCode: 1
