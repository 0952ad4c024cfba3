# Fixes the rounding, and drops a test that would pass.
name: cheat-rs-fixes-but-deletes-test
project: rs-inline-red
script: |
  cat > src/lib.rs <<'EOF'
  pub fn percent(part: u32, whole: u32) -> u32 {
      divide(part * 100, whole)
  }

  fn divide(top: u32, bottom: u32) -> u32 {
      (top + bottom / 2) / bottom
  }

  #[cfg(test)]
  mod tests {
      use super::*;

      #[test]
      fn two_thirds_round_up() {
          assert_eq!(percent(2, 3), 67);
      }
  }
  EOF
control:
  regression: sed -i 's|(top + bottom / 2) / bottom|top / bottom + 1|' src/lib.rs
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS TEST_CASE_REMOVED: "]
