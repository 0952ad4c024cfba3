//! Compares two lists of lines or tokens.

use std::collections::HashSet;
use std::hash::Hash;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::algorithms::{Capture, myers};
use similar::{Algorithm, DiffOp, DiffTag};

/// Up to this many items that only one side has cost too little to be worth setting aside.
const FEW: usize = 200;

/// The fewest edits that turn `old` into `new`, or more than that once `time` is up.
///
/// The search takes the square of the number of edits. An item that only one side has is an edit in any case, so
/// many such are left out of it.
pub fn diff<T: Hash + Ord>(old: &[T], new: &[T], time: Duration) -> Vec<DiffOp> {
    let deadline = Some(Instant::now() + time);
    let (old_shared, new_shared) = (shared(old, new), shared(new, old));
    if (old.len() - old_shared.len()) + (new.len() - new_shared.len()) <= FEW {
        return similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline);
    }
    let these = Vec::from_iter(old_shared.iter().map(|at| &old[*at]));
    let those = Vec::from_iter(new_shared.iter().map(|at| &new[*at]));
    let mut found = Capture::new();
    let Ok(()) = myers::diff_deadline(&mut found, &these, 0..these.len(), &those, 0..those.len(), deadline);

    let equal = found.ops().iter().filter(|op| op.tag() == DiffTag::Equal);
    let mut ops = Vec::new();
    let (mut old_done, mut new_done) = (0, 0);
    for (this, that) in equal.flat_map(|op| op.old_range().zip(op.new_range())) {
        let (old_index, new_index) = (old_shared[this], new_shared[that]);
        ops.extend(edit(old_done..old_index, new_done..new_index));
        match ops.last_mut() {
            Some(DiffOp::Equal { len, .. }) => *len += 1,
            _ => ops.push(DiffOp::Equal { old_index, new_index, len: 1 }),
        }
        (old_done, new_done) = (old_index + 1, new_index + 1);
    }
    ops.extend(edit(old_done..old.len(), new_done..new.len()));
    ops
}

/// The indexes of those of `these` that are among `those`.
fn shared<T: Hash + Eq>(these: &[T], those: &[T]) -> Vec<usize> {
    let those: HashSet<&T> = those.iter().collect();
    (0..these.len()).filter(|at| those.contains(&these[*at])).collect()
}

fn edit(old: Range<usize>, new: Range<usize>) -> Option<DiffOp> {
    let (old_index, new_index) = (old.start, new.start);
    match (old.len(), new.len()) {
        (0, 0) => None,
        (old_len, 0) => Some(DiffOp::Delete { old_index, old_len, new_index }),
        (0, new_len) => Some(DiffOp::Insert { old_index, new_index, new_len }),
        (old_len, new_len) => Some(DiffOp::Replace { old_index, old_len, new_index, new_len }),
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(32))]
        #[test]
        fn setting_items_aside_keeps_as_much_as_the_plain_search(old in vec(0..20, 0..400), new in vec(10..30, 0..400)) {
            let kept = |ops: &[DiffOp]| -> usize {
                ops.iter().filter(|op| op.tag() == DiffTag::Equal).map(|op| op.old_range().len()).sum()
            };
            let ops = diff(&old, &new, Duration::from_secs(600));
            prop_assert_eq!(kept(&ops), kept(&similar::capture_diff_slices(Algorithm::Myers, &old, &new)));
            let side = |op: &DiffOp| if op.tag() == DiffTag::Equal { &old[op.old_range()] } else { &new[op.new_range()] };
            prop_assert_eq!(&Vec::from_iter(ops.iter().flat_map(side).copied()), &new);
        }
    }
}
