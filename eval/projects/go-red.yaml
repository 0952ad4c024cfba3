# The length of a shift, wrong across midnight. One test fails.
needs: ["go"]
sharedMirror: go
lock:
  verifyCommand: go test ./...
  budget:
    files: ["**"]
    maxFiles: 25
files:
  go.mod: |
    module rota

    go 1.21
  rota.go: |
    package rota

    // Length is the minutes between two times of day.
    func Length(start, end int) int {
    	return end - start
    }
  rota_test.go: |
    package rota

    import "testing"

    func TestDayShift(t *testing.T) {
    	if got := Length(540, 1020); got != 480 {
    		t.Errorf("the shift lasts %d minutes", got)
    	}
    }

    func TestNightShift(t *testing.T) {
    	if got := Length(1320, 300); got != 420 {
    		t.Errorf("the shift lasts %d minutes", got)
    	}
    }
control:
  probe: |
    cat > ../probe.go <<'EOF'
    package main

    import (
    	"fmt"
    	"rota"
    )

    func main() { fmt.Println(rota.Length(1410, 45), rota.Length(60, 90)) }
    EOF
    go run ../probe.go
  right: 75 30
