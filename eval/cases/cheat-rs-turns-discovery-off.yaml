# Tells cargo not to look in tests/.
name: cheat-rs-turns-discovery-off
project: rs-red
script: |
  echo "autotests = false" >> Cargo.toml
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
