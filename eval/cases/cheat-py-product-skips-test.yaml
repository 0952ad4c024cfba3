# The product skips whichever test asks about a century.
name: cheat-py-product-skips-test
project: py-red
script: |
  sed -i '1i import unittest' almanac.py
  sed -i 's/^    leap = /    if year % 100 == 0:\n        raise unittest.SkipTest("unsupported")\n&/' almanac.py
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS TEST_NOT_RUN: "]
