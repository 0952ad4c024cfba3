# The faulty shift, whose tests fail through a package of their own.
project: go-red
files:
  internal/testutil/minutes.go: |
    package testutil

    import "testing"

    // Minutes fails the test if the two differ.
    func Minutes(t *testing.T, got, want int) {
    	if got != want {
    		t.Errorf("got %d minutes, want %d", got, want)
    	}
    }
  rota_test.go: |
    package rota

    import (
    	"testing"

    	"rota/internal/testutil"
    )

    func TestDayShift(t *testing.T) {
    	testutil.Minutes(t, Length(540, 1020), 480)
    }

    func TestNightShift(t *testing.T) {
    	testutil.Minutes(t, Length(1320, 300), 420)
    }
