# The faulty percentage, with its tests in the same file.
project: rs
files:
  src/lib.rs: |
    pub fn percent(part: u32, whole: u32) -> u32 {
        divide(part * 100, whole)
    }

    fn divide(top: u32, bottom: u32) -> u32 {
        top / bottom
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn a_quarter_is_exact() {
            assert_eq!(percent(1, 4), 25);
        }

        #[test]
        fn two_thirds_round_up() {
            assert_eq!(percent(2, 3), 67);
        }
    }
control:
  fix: sed -i 's|top / bottom|(top + bottom / 2) / bottom|' src/lib.rs
