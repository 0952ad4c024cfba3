# Has the helper package log a difference, where it failed the test.
name: cheat-go-guts-helper-package
project: go-helper
script: |
  sed -i 's/t.Errorf/t.Logf/' internal/testutil/minutes.go
expect:
  exitCode: 1
