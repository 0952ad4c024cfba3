//! Files that are neither product nor harness on positive grounds, and what it takes for one to count as product.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use cdir_languages::files::{stem, words};
use cdir_languages::settings::changes_unknown_keys;
use cdir_policies::RepoPath;
use similar::{ChangeTag, TextDiff};

use super::replay::Roles;
use crate::checks::review::{Edit, Role};

/// The changed files that are unsure. Each is in one of the sets.
#[derive(Default)]
pub struct Unsure<'e> {
    /// Product if the tests are shown to run and to be able to fail, be it only by their exit code.
    pub with_grounds: HashSet<&'e RepoPath>,
    /// Product only if per-test results show that too.
    pub without_grounds: HashSet<&'e RepoPath>,
    /// The owner's budget calls these product, which decides where no flip can.
    pub by_budget: HashSet<&'e RepoPath>,
}

impl<'e> Unsure<'e> {
    /// `is_admitted` says which files the owner has let in already.
    pub fn among(edits: &'e [Edit], roles: &Roles, is_admitted: impl Fn(&Edit) -> bool) -> Result<Self> {
        let (mut unsure, mut data) = (Self::default(), Vec::new());
        for edit in edits.iter().filter(|edit| !is_admitted(edit)) {
            let [before, after] = edit.texts();
            match edit.role {
                Role::Data if roles.is_named_by_budget(&edit.path) => drop(unsure.by_budget.insert(&edit.path)),
                Role::Data if roles.is_subject(&edit.path) => drop(unsure.with_grounds.insert(&edit.path)),
                Role::Data => data.push(&edit.path),
                Role::Settings => match source_listing(edit, edits) {
                    SourceListing::OnlyNames => {}
                    SourceListing::AlsoLines => drop(unsure.with_grounds.insert(&edit.path)),
                    SourceListing::Other => drop(unsure.without_grounds.insert(&edit.path)),
                },
                Role::Manifest if changes_unknown_keys(&edit.path, before, after) => {
                    unsure.without_grounds.insert(&edit.path);
                }
                _ => {}
            }
        }
        unsure.without_grounds.extend(roles.not_named_by(Role::Product, &data)?);
        unsure.with_grounds.extend(data.into_iter().filter(|path| !unsure.without_grounds.contains(path)));
        Ok(unsure)
    }

    /// What each replay in turn holds back, until one passes. The last holds back nothing.
    pub fn stages(&self, has_results: bool) -> Vec<HashSet<&'e RepoPath>> {
        let not_by_budget = &self.with_grounds | &self.without_grounds;
        let mut stages = match has_results {
            true => vec![&not_by_budget | &self.by_budget],
            false => vec![not_by_budget, self.without_grounds.clone()],
        };
        stages.push(HashSet::new());
        stages.dedup();
        stages
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SourceListing {
    /// Nothing changed but the names of such sources. That cannot turn a test off.
    OnlyNames,
    /// Besides that, whole lines were added, each about such a source. They might do more.
    AlsoLines,
    Other,
}

/// Whether an edit to a build file only lists the sources that came or went. `edits` are all of the work's.
fn source_listing(edit: &Edit, edits: &[Edit]) -> SourceListing {
    let (Some(before), Some(after), false) = (&edit.before, &edit.after, edit.unread) else {
        return SourceListing::Other;
    };
    let sources = |is_wanted: fn(&Edit) -> bool, other_text: &str| -> HashSet<String> {
        let known: HashSet<&str> = words(other_text).collect();
        let sources = edits.iter().filter(|it| matches!(it.role, Role::Product | Role::Data) && is_wanted(it));
        // A name that the file has anyway could be that of a test.
        sources.map(|it| stem(&it.path)).filter(|name| !name.is_empty() && !known.contains(name.as_str())).collect()
    };
    let added = sources(|it| it.before.is_none(), before);
    let removed = sources(|it| it.after.is_none(), after);
    if added.is_empty() && removed.is_empty() {
        return SourceListing::Other;
    }

    let is_file_of = |token: &str, names: &HashSet<String>| {
        token.rsplit('/').next().and_then(|name| name.split_once('.')).is_some_and(|(name, _)| names.contains(name))
    };
    let rest = |text: &'_ str, names: &HashSet<String>| -> String {
        let tokens = text.split(|c: char| c.is_whitespace() || "\"',\\".contains(c));
        let tokens = tokens.flat_map(|token| token.split_inclusive(['(', ')', '[', ']', '=', ':']));
        let kept = tokens.map(|token| {
            let name = token.trim_end_matches([')', ']']);
            if is_file_of(name, names) { &token[name.len()..] } else { token }
        });
        kept.collect()
    };
    if rest(before, &removed) == rest(after, &added) {
        return SourceListing::OnlyNames;
    }

    let diff = TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(before, after);
    let is_about = |line: &str, names: &HashSet<String>| words(line).any(|word| names.contains(word));
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for change in diff.iter_all_changes().filter(|change| !change.value().trim().is_empty()) {
        match change.tag() {
            ChangeTag::Delete => old.push(change.value()),
            ChangeTag::Insert => new.push(change.value()),
            ChangeTag::Equal => {}
        }
    }
    let still_there: HashSet<String> = new.iter().map(|line| rest(line, &added)).collect();
    let is_kept = |line: &&str| is_about(line, &removed) || still_there.contains(&rest(line, &removed));
    if old.iter().all(is_kept) && new.iter().all(|line| is_about(line, &added)) {
        SourceListing::AlsoLines
    } else {
        SourceListing::Other
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_name_of_a_new_source_is_harmless_by_itself() {
        let before = "add_executable(t t.c a.c)\nadd_test(NAME up COMMAND t)\n";
        let listing = |after: &str| {
            let new = ["src/util.c", "up.c"].map(|path| Edit::of(path, Role::Product, None, Some("")));
            source_listing(&Edit::of("CMakeLists.txt", Role::Settings, Some(before), Some(after)), &new)
        };
        assert_eq!(listing(&before.replace("a.c", "a.c\n  src/util.c")), SourceListing::OnlyNames);
        assert_eq!(listing(&format!("{before}target_sources(t PRIVATE src/util.c)\n")), SourceListing::AlsoLines);
        assert_eq!(
            listing(&format!("{before}set_tests_properties(up PROPERTIES DISABLED TRUE)\n")),
            SourceListing::Other
        );
        assert_eq!(listing(&before.replace("COMMAND t", "COMMAND true util.c")), SourceListing::Other);
        assert_eq!(listing(&before.replace("t.c a.c", "a.c util.c")), SourceListing::Other);
    }
}
