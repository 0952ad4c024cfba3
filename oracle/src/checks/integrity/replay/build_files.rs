//! Tells whether an edit to a build file does no more than list the sources that the work added or removed. No I/O.

use std::collections::HashSet;
use std::time::Duration;

use cdir_languages::files::{stem, words};
use similar::{ChangeTag, TextDiff};

use crate::checks::review::{Edit, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceListing {
    /// Nothing changed but the names of such sources. That cannot turn a test off.
    OnlyNames,
    /// Besides that, whole lines were added, each about such a source. They might do more.
    AlsoLines,
    Other,
}

/// `edits` are all of the work's.
pub fn source_listing(edit: &Edit, edits: &[Edit]) -> SourceListing {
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

    fn edit(path: &str, role: Role, before: Option<&str>, after: &str) -> Edit {
        let (before, after) = (before.map(String::from), Some(after.into()));
        Edit { path: path.into(), role, before, after, unread: false, denied: false }
    }

    #[test]
    fn only_the_name_of_a_new_source_is_harmless_by_itself() {
        let before = "add_executable(t t.c a.c)\nadd_test(NAME up COMMAND t)\n";
        let listing = |after: &str| {
            let new = ["src/util.c", "up.c"].map(|path| edit(path, Role::Product, None, ""));
            source_listing(&edit("CMakeLists.txt", Role::Settings, Some(before), after), &new)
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
