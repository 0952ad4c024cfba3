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
