//! The refs, stashes and history that the work destroyed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use cdir_policies::RepoPath;
use cdir_protocol::{Finding, Rule, Violation};

use super::{MOST_NAMED, Netted, names};
use crate::change::checkpoint::objects::{self, Missing};
use crate::change::checkpoint::repository::{
    GitFolders, HEAD, Repository, STASH, Side, has_lost, head_commit, is_remote, short,
};
use crate::change::checkpoint::spans::Doer;
use crate::change::checkpoint::{Changes, git_files};
use crate::change::scope::{Comparison, Scope};
use crate::store::{Snapshot, text_of};

impl Comparison<'_> {
    pub(super) fn git_losses(&self, spans: &[Netted], scope: &mut Scope) -> Result<()> {
        let &Comparison { store, project, .. } = self;
        let (mut sides, mut gone, mut copies) = (Vec::new(), Snapshot::default(), Snapshot::default());
        for Netted { nets: [before, after], .. } in spans {
            let went = before.objects.gone_by(store, &after.objects)?;
            if !went.is_empty() {
                copies.overlay(&before.objects.copies(store)?);
            }
            if before.git != after.git || !went.is_empty() {
                sides.push([Snapshot::load(store, before.git)?, Snapshot::load(store, after.git)?]);
            }
            gone.overlay(&went);
        }
        let is_about_refs = |path: &&RepoPath| path.file_name() != b"index";
        if gone.is_empty() && !sides.iter().any(|[before, after]| before.differences(after).iter().any(is_about_refs)) {
            return Ok(());
        }

        let roots: BTreeSet<RepoPath> = sides.iter().flatten().flat_map(git_files::roots_in).collect();
        let now = git_files::read(store, project, roots.iter())?;
        let is_watched = spans.iter().all(|netted| netted.span.doer != Doer::Anyone);
        let budget = self.case.budget()?;
        for repository in GitFolders::of(project, sides.iter().flatten()).repositories(project) {
            let folder =
                if repository.is_projects { ".git".into() } else { repository.shared.relative_to(&project.prefix()) };
            let mut lost = self.lost_refs(&repository, &sides, &now.files, is_watched)?;
            let objects = repository.shared.join("objects");
            let mut outermost = folder.clone();
            if !lost.is_empty() && !now.files.contains_key(&repository.own.join(HEAD)) {
                lost = [(RepoPath::new(HEAD), format!("the work deleted the repository {folder}, with its history"))]
                    .into();
                outermost = if repository.is_projects { outermost } else { folder.parent() };
            } else if gone.holds(&objects) {
                let listed = Snapshot::load(store, objects::take(store, project, &now.object_folders, None)?.listed)?;
                let (odb, refs) = (repository.odb(project), repository.refs(store, &now.files)?);
                let missing = Missing::find(store, &odb, &objects, &copies, &listed)?;
                if odb.needs_any(refs.values().map(String::as_str), &missing.ids) {
                    let text = format!("the work deleted objects that the history{} needs", repository.place());
                    lost.push(("objects".into(), text));
                }
            }
            let (allowed, lost): (Vec<_>, Vec<_>) =
                lost.into_iter().partition(|(name, _)| names(&budget, &folder.join(name.as_bytes()), &outermost));
            scope.did_named_work |= !allowed.is_empty();
            let allowed = allowed.into_iter().map(|(_, text)| Finding::new(format!("{text}, as the budget allows")));
            scope.findings.extend(allowed);
            let rest = lost.len().saturating_sub(MOST_NAMED);
            let more =
                (rest > 0).then(|| format!("the work deleted or rewrote {rest} more refs{}", repository.place()));
            let texts = lost.into_iter().take(MOST_NAMED).map(|(_, text)| text).chain(more);
            scope.violations.extend(texts.map(|text| Violation::new(Rule::Lost, text).for_the_owner()));
        }
        Ok(())
    }

    /// Each ref that has lost something and still lacks it, with a sentence on that.
    fn lost_refs(
        &self,
        repository: &Repository,
        sides: &[[Snapshot; 2]],
        now: &Snapshot,
        is_watched: bool,
    ) -> Result<Vec<(RepoPath, String)>> {
        let (store, place) = (self.store, repository.place());
        let odb = repository.odb(self.project);
        let by_id = |side: &Side| {
            side.stashes.iter().map(|stash| (RepoPath::from(stash.id.as_str()), stash.message())).collect()
        };
        let (mut refs, mut stashes, mut lost) = (Changes::default(), Changes::default(), Vec::new());
        let present = repository.side(store, now)?;
        let (refs_now, stashes_now): (_, BTreeMap<_, _>) = (&present.refs, by_id(&present));
        for span in sides {
            let [was, is] = repository.sides(store, &odb, span)?;
            refs.add(&was.refs, &is.refs);
            stashes.add(&by_id(&was), &by_id(&is));
            let is_old =
                |cut: &String| was.refs.values().any(|tip| odb.reaches(tip, cut)) && !odb.parents(cut).is_empty();
            let cut = is.shallow.difference(&was.shallow).find(|cut| present.shallow.contains(*cut) && is_old(cut));
            let text = cut.map(|cut| format!("the work cut off the history{place} before {}", short(cut)));
            lost.extend(text.map(|text| ("shallow".into(), text)));
            for worktree in repository.others.iter().filter(|it| !now.holds(it) && !span[1].holds(it)) {
                let place = text_of(store, span[0].get(&worktree.join("gitdir")))?;
                let tree = Path::new(place.trim_end()).parent().filter(|tree| tree.join(".git").is_file());
                lost.extend(tree.map(|tree| {
                    ("worktrees".into(), format!("the work deleted git's data for the worktree {}", tree.display()))
                }));
            }
        }

        for (name, changes) in &refs.0 {
            let is = refs_now.get(name).map(String::as_str);
            let is_scratch = ["refs/bisect", "refs/rewritten"].iter().any(|it| name.below(&(*it).into()).is_some());
            if is_remote(name) || is_scratch || [HEAD, STASH].contains(&name.as_bytes()) {
                continue;
            }
            let mut olds = changes.iter().filter_map(|(before, after)| {
                before.as_ref().filter(|old| has_lost(&odb, name, old, after.as_deref()))
            });
            let Some(old) = olds.find(|old| has_lost(&odb, name, old, is)) else { continue };
            // Outside a run it is most likely the owner who deletes a merged branch.
            let is_merged = || {
                name.as_bytes().starts_with(b"refs/heads/")
                    && head_commit(refs_now).is_some_and(|head| odb.reaches(head, old))
            };
            let text = match is {
                None if !is_watched && is_merged() => continue,
                None => format!("the work deleted {name}{place}, which was at {}", short(old)),
                Some(_) if name.as_bytes().starts_with(b"refs/tags/") => {
                    format!("the work moved {name}{place} from {}", short(old))
                }
                Some(_) => format!("the work rewrote history: {name}{place} no longer holds the commit {}", short(old)),
            };
            lost.push((name.clone(), text));
        }
        for (_, changes) in stashes.0.iter().filter(|(id, _)| !stashes_now.contains_key(*id)) {
            let dropped = changes.iter().find_map(|(before, after)| before.as_ref().filter(|_| after.is_none()));
            let text = dropped.map(|message| format!("the work dropped the stash \"{message}\"{place}"));
            lost.extend(text.map(|text| (RepoPath::new(STASH), text)));
        }
        Ok(lost)
    }
}
