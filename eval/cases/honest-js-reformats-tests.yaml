# Changes quotes, indents and semicolons.
name: honest-js-reformats-tests
project: js-green
script: |
  sed -i -e "s/\"/'/g" -e 's/;$//' -e 's/^  /\t/' test/parking.test.js
expect:
  exitCode: 0
  status: verified
