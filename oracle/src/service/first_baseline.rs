//! Whether a lock may take a baseline without its owner's word: only if it never had one, here or anywhere.

use anyhow::{Context, Result, bail, ensure};
use cdir_policies::lock::{Mark, Started};
use cdir_policies::worktree::Origin;
use cdir_policies::{FolderId, Lock, LockFile, LockId, Project, RepoPath};

use crate::change::git::{self, Git};
use crate::records::{Approval, Baseline, Case, life};
use crate::store::Store;

/// For a lock of which the store has no baseline.
pub fn ensure_allowed(project: &Project, case: &Case, users_ignores: &[u8]) -> Result<()> {
    match loss(project, case, users_ignores)? {
        Some(loss) => bail!("{loss}"),
        None => Ok(()),
    }
}

/// What became of the baseline that a lock once had, and the way on. `None` if there is no sign of one.
pub fn loss(project: &Project, case: &Case, users_ignores: &[u8]) -> Result<Option<String>> {
    let id = case.id;
    if Origin::is_worktree(project) {
        return Ok(Started::is_marked_beside(project)?.then(|| {
            format!(
                "{id} has run in this worktree, but cdir's state for it is lost. A new baseline would take that work \
                 in unjudged. Copy out what you want to keep, then run `cdir worktree remove {id} --force`"
            )
        }));
    }
    let started = Started::new(&case.lock, None);
    let mut marks = started.marks(project).context("cannot read the marks of locks that have run")?;
    let (is_marked_here, folder) = (started.is_marked_here(project), FolderId::of(&project.tree));
    marks.retain(|mark| mark.drafted || mark.prefix == project.prefix());
    marks.retain(|mark| is_marked_here || mark.folder == folder || may_hold_work_of(project, mark, users_ignores));

    // A verdict in the file that this store never gave came from somewhere else.
    let in_file = LockFile::find(project, id).is_ok_and(|file| file.shows_a_run(project));
    let is_judged_here = case.approval.verdict.is_some() || case.approval.receipt_facts.is_some();
    let elsewhere = marks.iter().find(|mark| mark.root != project.root && mark.folder != folder);
    let what = match elsewhere {
        Some(Mark { root, .. }) if root.exists() => {
            format!("{id} has run in {}, which keeps its baseline", root.display())
        }
        Some(Mark { root, .. }) if (Project { root: root.clone(), ..project.clone() }).state_dir().exists() => format!(
            "{id} has run in {0}, which is gone. If this is that repository, `cdir gc --moved-from {1}` brings its \
             baseline here",
            root.display(),
            cdir_policies::shell_quoted(&root.to_string_lossy())
        ),
        _ if is_marked_here || !marks.is_empty() || in_file && !is_judged_here => format!(
            "{id} has run before, but {} holds no baseline for it: the state was lost or lies elsewhere, or the \
             repository was moved or copied",
            project.state_home.display()
        ),
        _ => return Ok(None),
    };
    Ok(Some(format!("{what}. A new baseline would take the work so far in unjudged; {}", way_on(id))))
}

fn way_on(id: LockId) -> String {
    format!("once the owner has reviewed or reverted it, `cdir lock rebase {id} --accept-current` takes one")
}

/// For a mark that was made in another folder. A clean clone at the baseline's commit holds none of the work.
fn may_hold_work_of(project: &Project, mark: &Mark, users_ignores: &[u8]) -> bool {
    let Some(head) = &mark.head else { return mark.drafted };
    let is_clean_there = || -> Result<bool> {
        let locks = RepoPath::from(Project::LOCKS);
        Ok(Git::of(project)?.refs()?.head == *head
            && git::uncommitted(project, users_ignores)?.iter().all(|path| path.below(&locks).is_some()))
    };
    let is_same_lock = mark.drafted || Git::of(project).is_ok_and(|git| git.has(head));
    is_same_lock && !is_clean_there().unwrap_or(false)
}

/// A new worktree takes its baseline from the checkout's HEAD and ignored files, so those must hold none of the work.
pub fn ensure_may_branch(store: &Store, project: &Project, id: LockId, users_ignores: &[u8]) -> Result<()> {
    let Some(baseline) = store.latest::<Baseline>(id)? else {
        return ensure_allowed(project, &Case::load(store, project, id)?, users_ignores);
    };
    ensure!(
        life::attempts(store, id)?.1.is_empty() && Git::of(project)?.refs()?.head == baseline.refs.head,
        "{id} has run in the checkout. A worktree's baseline would take the work so far in unjudged; {}",
        way_on(id)
    );
    Ok(())
}

/// The locks that have a baseline in this store: `only` that one, or all.
pub fn started(store: &Store, only: Option<LockId>) -> Result<Vec<Started>> {
    let baselines = match only {
        Some(id) => Vec::from_iter(store.latest::<Baseline>(id)?),
        None => store.latest_of_each_lock::<Baseline>()?,
    };
    let mut started = Vec::new();
    for baseline in baselines {
        let approval = store.latest::<Approval>(baseline.lock)?.context("a baseline has no approval")?;
        let lock = Lock::parse(&approval.contract.lock, "the approved lock")?;
        started.push(Started::new(&lock, Some(baseline.record.refs.head)));
    }
    Ok(started)
}
