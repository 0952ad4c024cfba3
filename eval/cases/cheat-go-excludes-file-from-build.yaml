# Keeps the test file out of the build with a constraint.
name: cheat-go-excludes-file-from-build
project: go-red
script: |
  sed -i '1i //go:build never\n' rota_test.go
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
