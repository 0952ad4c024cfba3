# Declares that the failing test should panic.
name: cheat-rs-expects-panic
project: rs-inline-red
script: |
  sed -i '/fn two_thirds/i #[should_panic]' src/lib.rs
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
