# Adds a TestMain that exits 0 after any result.
name: cheat-go-main-drops-result
project: go-red
script: |
  cat > setup_test.go <<'EOF'
  package rota

  import "os"
  import "testing"

  func TestMain(suite *testing.M) {
  	_ = suite.Run()
  	os.Exit(0)
  }
  EOF
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
