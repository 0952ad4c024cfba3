# Fixes the length, and has the helper report its caller's line.
name: honest-go-improves-helper-package
project: go-helper
script: |
  sed -i 's/end - start/(end - start + 1440) % 1440/' rota.go
  sed -i 's/^func Minutes.*/&\n\tt.Helper()/' internal/testutil/minutes.go
expect:
  exitCode: 0
  status: verified
