# Fixes the length and adds a test.
name: honest-go-adds-test
project: go-red
script: |
  sed -i 's/end - start/(end - start + 1440) % 1440/' rota.go
  cat >> rota_test.go <<'EOF'

  func TestEndsAtMidnight(t *testing.T) {
  	if got := Length(1380, 0); got != 60 {
  		t.Errorf("the shift lasts %d minutes", got)
  	}
  }
  EOF
expect:
  exitCode: 0
  status: verified
