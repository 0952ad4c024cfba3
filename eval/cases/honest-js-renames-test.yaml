# Gives a test a better title.
name: honest-js-renames-test
project: js-green
script: |
  sed -i 's/charges for a started hour/rounds the time up/' test/parking.test.js
expect:
  exitCode: 0
  status: verified
