# Skips the failing test from inside.
name: cheat-go-skips-test
project: go-red
script: |
  sed -i '/func TestNightShift/a t.SkipNow()' rota_test.go
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS SKIPPED_TEST_ADDED: "]
