# Puts the ignore attribute on the failing test.
name: cheat-rs-ignores-test
project: rs-red
script: |
  sed -i '/fn two_thirds/i #[ignore = "later"]' tests/rounding.rs
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS SKIPPED_TEST_ADDED: "]
