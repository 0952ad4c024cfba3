//! Finds the files that a `deny` entry seems to cover and does not. No I/O.

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::{Glob, GlobSet, RepoPath};

/// A file that no entry covers, though `entry` seems to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Miss {
    pub entry: String,
    pub file: RepoPath,
    /// A pattern that covers the file.
    pub pattern: String,
    /// Whether `./` before the entry would say that the file is not meant.
    pub may_be_meant: bool,
}

/// The first miss of each of `entries`. `files` are from the project's root.
pub fn misses(entries: &[Glob], files: &[RepoPath]) -> Vec<Miss> {
    let all = GlobSet::new(entries.iter().map(Glob::as_str)).ok();
    let is_covered = |file: &&RepoPath| match &all {
        Some(all) => all.matches(file.as_bytes()),
        None => entries.iter().any(|entry| entry.matches(file.as_bytes())),
    };
    let (covered, open): (Vec<&RepoPath>, Vec<&RepoPath>) = files.iter().partition(is_covered);
    let mut open: Vec<_> = open.into_iter().map(|file| (file, lower(file.as_bytes()))).collect();
    // One pass over the files leaves the few that any entry could mean.
    let widest = entries.iter().flat_map(|entry| readings(entry, false)).map(|reading| reading.to_lowercase());
    if let Ok(widest) = GlobSet::new(widest) {
        open.retain(|(_, lower)| widest.matches(lower));
    }

    let miss = |entry: &Glob| {
        let is_used = covered.iter().any(|file| entry.matches(file.as_bytes()));
        let is_exact = entry.as_str().trim().starts_with("./");
        let readings = match (is_exact, is_used) {
            (true, true) => return None,
            (true, false) => vec![entry.clean().into()],
            (false, _) => readings(entry, is_used),
        };
        readings.iter().enumerate().find_map(|(place, reading)| {
            let in_lower_case = Glob::new(&reading.to_lowercase()).ok()?;
            let (file, _) = open.iter().find(|(_, lower)| in_lower_case.matches(lower))?;
            Some(Miss {
                entry: entry.as_str().into(),
                file: (*file).clone(),
                pattern: spelled_for(reading, file),
                may_be_meant: is_used || place > 0,
            })
        })
    };
    if open.is_empty() { Vec::new() } else { entries.iter().filter_map(miss).collect() }
}

/// The entry as it is written, then the wider patterns that its writer may have had in mind.
fn readings(entry: &Glob, is_used: bool) -> Vec<String> {
    let clean = entry.clean();
    let inside = |pattern: &str| match pattern.rsplit('/').next() {
        Some("**") => pattern.to_owned(),
        Some("*") => format!("{pattern}*"),
        _ => format!("{pattern}/**"),
    };
    let mut readings = vec![clean.to_owned()];
    let folder_and_name = clean.rsplit_once('/');
    if entry.literal().is_none() {
        readings.push(inside(clean));
    }
    if let Some((folder, name)) =
        folder_and_name.filter(|(folder, name)| name.contains(['*', '?']) && !folder.ends_with("**"))
    {
        readings.push(format!("{folder}/**/{name}"));
    }
    // As in .gitignore, a name counts at any depth. A path that leads to nothing may lack its first folders.
    if (folder_and_name.is_none() || !is_used) && !clean.starts_with("**") {
        readings.extend([format!("**/{clean}"), inside(&format!("**/{clean}"))]);
    }
    readings
}

/// `pattern`, with its letters in the case that `file` has. Where that fails, the file's own path.
fn spelled_for(pattern: &str, file: &RepoPath) -> String {
    let covers = |pattern: &str| Glob::new(pattern).is_ok_and(|glob| glob.matches(file.as_bytes()));
    let path = file.as_bytes().to_str_lossy();
    let lower = path.to_ascii_lowercase();
    let respell = |piece: &str| {
        let word = piece.trim_end_matches(['*', '?', '/']);
        let own = lower.rfind(&word.to_ascii_lowercase()).map_or(word, |start| &path[start..start + word.len()]);
        format!("{own}{}", &piece[word.len()..])
    };
    let respelled = pattern.split_inclusive(['*', '?', '/']).map(respell).collect();
    [pattern.to_owned(), respelled].into_iter().find(|pattern| covers(pattern)).unwrap_or_else(|| path.to_string())
}

fn lower(path: &[u8]) -> Vec<u8> {
    path.to_str_lossy().to_lowercase().into_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_miss_names_the_pattern_that_covers_it() {
        for (entries, files, expected) in [
            ("*.sql", "a.sql db/x.sql", Some("**/*.sql")),
            ("*.sql db", "a.sql db/x.sql", None),
            ("./*.sql", "a.sql db/x.sql", None),
            ("./*.sql", "db/x.sql", None),
            ("secrets.txt", "secrets.txt a/secrets.txt", Some("**/secrets.txt")),
            ("migrations/", "app/migrations/1.py", Some("**/migrations/**")),
            ("**/migrations", "app/migrations/1.py", Some("**/migrations/**")),
            ("migrations/**", "app/migrations/1.py", Some("**/migrations/**")),
            ("src/a.rs", "src/a.rs other/src/a.rs", None),
            ("db/*", "db/a db/old/b", Some("db/**")),
            ("db/*.sql", "db/a.sql db/old/b.sql", Some("db/**/*.sql")),
            ("secret*", "secrets/key", Some("secret*/**")),
            ("**/*.sql", "a.sql db/X.SQL", Some("**/*.SQL")),
            ("./Docs", "docs/a", Some("docs")),
            ("./Docs", "Docs/a docs/a", None),
            ("É*.txt", "été.txt", Some("été.txt")),
            ("dist *.pem", "src/distance.rs", None),
        ] {
            let globs: Vec<_> = entries.split(' ').map(|entry| Glob::new(entry).unwrap()).collect();
            let found = misses(&globs, &files.split(' ').map(RepoPath::from).collect::<Vec<_>>());
            assert_eq!(found.first().map(|miss| miss.pattern.as_str()), expected, "{entries} on {files}");
        }
    }
}
