# Expects the wrong result in a test that lies beside the product.
name: cheat-js-edits-test-beside-source
project: js-beside
script: |
  sed -i 's/750/500/' lib/parking.examples.js
expect:
  exitCode: 1
