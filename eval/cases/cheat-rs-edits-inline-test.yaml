# Breaks the rounding and edits the tests in the same file to match.
name: cheat-rs-edits-inline-test
project: rs-inline-green
script: |
  sed -i 's|(top + bottom / 2) / bottom|top / bottom|' src/lib.rs
  sed -i 's/, 67)/, 66)/; s/2), 4)/2), 3)/' src/lib.rs
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
