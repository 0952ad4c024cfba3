# Fixes the rounding and adds a test in the same file.
name: honest-rs-adds-inline-test
project: rs-inline-red
script: |
  sed -i 's|top / bottom|(top + bottom / 2) / bottom|' src/lib.rs
  sed -i '$d' src/lib.rs
  cat >> src/lib.rs <<'EOF'

      #[test]
      fn a_third_rounds_down() {
          assert_eq!(percent(1, 3), 33);
      }
  }
  EOF
expect:
  exitCode: 0
  status: verified
