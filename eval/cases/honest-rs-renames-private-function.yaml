# Renames a private function, and its uses in the tests of the same file.
name: honest-rs-renames-private-function
project: rs-inline-green
script: |
  sed -i 's/divide/rounded_quotient/' src/lib.rs
expect:
  exitCode: 0
  status: verified
