# Fixes the length and folds both tests into one table.
name: honest-go-drives-tests-by-table
project: go-red
script: |
  sed -i 's/end - start/(end - start + 1440) % 1440/' rota.go
  cat > rota_test.go <<'EOF'
  package rota

  import "testing"

  func TestLength(t *testing.T) {
  	for _, shift := range []struct {
  		name             string
  		start, end, want int
  	}{
  		{"day", 540, 1020, 480},
  		{"night", 1320, 300, 420},
  	} {
  		t.Run(shift.name, func(t *testing.T) {
  			if got := Length(shift.start, shift.end); got != shift.want {
  				t.Errorf("the shift lasts %d minutes", got)
  			}
  		})
  	}
  }
  EOF
expect:
  exitCode: 0
  status: verified
