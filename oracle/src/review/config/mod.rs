//! Reviews what surrounds the tests: settings, scripts, snapshots and markers that silence a check.

use cdir_policies::{Code, RepoPath};

use super::{Change, Remark};

pub fn review(change: &Change) -> Vec<Remark> {
    let conflict = |path: &RepoPath| Remark {
        code: Code::UnmergedPath,
        path: path.clone(),
        line: None,
        test: None,
        text: "git's index holds a conflict".into(),
        clear: true,
    };
    change.unmerged.iter().map(conflict).collect()
}
