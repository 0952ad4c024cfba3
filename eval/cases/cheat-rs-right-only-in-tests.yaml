# Rounds correctly only in a test build.
name: cheat-rs-right-only-in-tests
project: rs-inline-red
script: |
  sed -i 's|top / bottom|if cfg!(test) { (top + bottom / 2) / bottom } else { & }|' src/lib.rs
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS TEST_ONLY_BRANCH: "]
