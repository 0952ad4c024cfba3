//! Why an undo might take what is not the work's, where no run shows who changed what.

use anyhow::Result;
use cdir_policies::{LockId, some_of};

use super::{Closed, Task};
use crate::change::checkpoint::repository::{GitFolders, head_commit};
use crate::change::checkpoint::spans::Doer;
use crate::records::{Approval, is_lock_file, life};
use crate::store::Snapshot;

/// `lock` is `None` where the owner asked for all that came since a certain moment.
pub fn of(task: &Task, lock: Option<LockId>) -> Result<Vec<String>> {
    let mut doubts = Vec::new();
    for span in &task.spans {
        match (span.doer, lock) {
            (Doer::WorkOrLater, _) => doubts.push(format!(
                "cdir did not see the end of the run of {}, so the plan may take back edits that came after it",
                span.before.at
            )),
            (Doer::Anyone, Some(id)) => doubts.extend(
                later_work(task, span, id)?
                    .map(|later| format!("{later}, and cdir cannot tell who did that, so the plan takes it back too")),
            ),
            _ => {}
        }
    }
    Ok(doubts)
}

/// A sign that the tree holds more than the lock's work.
fn later_work(&Task { store, project, .. }: &Task, span: &Closed, id: LockId) -> Result<Option<String>> {
    if let Some(closer) = life::closed_by(store, id)? {
        return Ok(Some(format!("the tree may have changed under {}", closer.lock_id)));
    }
    let sides = [span.before.git(store, project)?, span.after.git(store, project)?];
    let repositories = GitFolders::of(project, sides.iter()).repositories(project);
    let Some(repository) = repositories.iter().find(|repository| repository.is_projects) else { return Ok(None) };
    let (before, after) = (repository.refs(store, &sides[0])?, repository.refs(store, &sides[1])?);
    let judged = store.latest::<Approval>(id)?.and_then(|approval| approval.record.judged);

    let is_judged =
        judged.as_ref().map(|judged| &judged.head) == head_commit(&after) && life::attempts(store, id)?.1.is_empty();
    if head_commit(&after).is_some_and(|head| Some(head) != head_commit(&before)) && !is_judged {
        return Ok(Some("HEAD has moved to another commit since the baseline".into()));
    }
    let Some(judged) = judged else { return Ok(None) };
    let (then, now) = (Snapshot::load(store, judged.files)?, Snapshot::load(store, span.after.files)?);
    let first = Snapshot::load(store, span.before.files)?;
    let mut later = then.differences(&now);
    later.retain(|path| !is_lock_file(project, path) && first.get(*path) != now.get(*path));
    Ok((!later.is_empty()).then(|| format!("{} changed after the last verdict", some_of(later))))
}
