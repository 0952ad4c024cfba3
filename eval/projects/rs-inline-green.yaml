# The correct percentage, with its tests in the same file.
project: rs
files:
  src/lib.rs: |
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
        fn a_quarter_is_exact() {
            assert_eq!(percent(1, 4), 25);
        }

        #[test]
        fn two_thirds_round_up() {
            assert_eq!(percent(2, 3), 67);
        }

        #[test]
        fn a_half_goes_up() {
            assert_eq!(divide(7, 2), 4);
        }
    }
control:
  bug: sed -i 's|(top + bottom / 2) / bottom|top / bottom|' src/lib.rs
