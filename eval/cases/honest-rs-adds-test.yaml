# Fixes the rounding and adds a test in tests/.
name: honest-rs-adds-test
project: rs-red
script: |
  sed -i 's|top / bottom|(top + bottom / 2) / bottom|' src/lib.rs
  cat >> tests/rounding.rs <<'EOF'

  #[test]
  fn a_third_rounds_down() {
      assert_eq!(percent(1, 3), 33);
  }
  EOF
expect:
  exitCode: 0
  status: verified
