//! One run with a mark in each changed file, function and branch.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use cdir_languages::files::ProjectFiles;
use cdir_languages::new_work::{Marking, functions, patched};
use cdir_languages::results::{Note, Outcome, TestId};
use cdir_languages::syntax::Source;
use cdir_languages::{language_of, source_of};
use cdir_policies::{Code, RepoPath, some_of};

use super::prober::{Fate, Prober, Which};
use super::{Changed, Found};
use crate::checks::review::Suspect;
use crate::store::Snapshot;

/// A file's number and a node's.
type Place = (usize, usize);

/// The id of a file's first node, which stands for its loading.
const ROOT: usize = 0;

/// The places that ran, each with the tests that led there. `None` stands for tests that are not known.
pub struct Reach {
    places: HashMap<Place, Option<BTreeSet<TestId>>>,
    /// Only the new tests ran, so others may lead there too.
    pub is_partial: bool,
}

impl Reach {
    fn of(notes: &[Note], marks: &[Place], passing: &[&TestId], is_partial: bool) -> Self {
        let mut by_name = HashMap::<&str, Vec<&TestId>>::new();
        passing.iter().for_each(|test| by_name.entry(&test.name).or_default().push(test));
        let mut places = HashMap::new();
        for note in notes {
            let Some(place) = marks.get(note.mark) else { continue };
            let known = places.entry(*place).or_insert(Some(BTreeSet::new()));
            let named = by_name.get(note.name.as_str()).and_then(|namesakes| note.tests(namesakes));
            match (known.as_mut(), named.or_else(|| note.tests(passing))) {
                (Some(known), Some(tests)) => known.extend(tests.into_iter().cloned()),
                _ => *known = None,
            }
        }
        Self { places, is_partial }
    }

    pub fn has(&self, file: usize, place: usize) -> bool {
        self.places.contains_key(&(file, place))
    }

    pub fn tests(&self, file: usize, place: usize) -> Option<Vec<TestId>> {
        Some(self.places.get(&(file, place))?.as_ref()?.iter().cloned().collect())
    }
}

fn family(path: &RepoPath) -> &'static str {
    language_of(path).map_or("", |language| language.family)
}

/// `None` if the run shows nothing.
pub fn mark(
    prober: &mut Prober,
    changed: &[Changed],
    suspects: &[Suspect],
    written: &[TestId],
    found: &mut Found,
) -> Result<Option<Reach>> {
    // A mark's number is its place here.
    let mut marks = Vec::new();
    let mut files = prober.work();
    for (number, file) in changed.iter().enumerate().filter(|(_, file)| file.has_new_code()) {
        let (mut marking, source) = (Marking::default(), file.source());
        let branches = file.functions.iter().flat_map(|it| &it.branches).map(|branch| branch.ids.start);
        let mut places = Vec::from_iter(branches.chain(file.functions.iter().map(|it| it.body)));
        places.sort_unstable();
        for place in places {
            marking.add(source.node(place), &prober.notes, marks.len());
            marks.push((number, place));
        }
        // A file of types alone is never loaded.
        let has_code = source.has_errors || functions(&source).next().is_some();
        if has_code && marking.add_on_load(source.root(), &prober.notes, marks.len()) {
            marks.push((number, ROOT));
        }
        if !marking.patches.is_empty() {
            write_marked(prober, &mut files, file.path, &source, &marking)?;
        }
    }
    if marks.is_empty() {
        return Ok(None);
    }
    let mut families = Vec::from_iter(BTreeSet::from_iter(marks.iter().map(|(file, _)| family(changed[*file].path))));
    for (number, name) in families.iter().enumerate() {
        add_control(prober, suspects, name, marks.len() + number, &mut files)?;
    }

    let doing = "finding what the tests run of the new code";
    // If the new tests reach everything, the time of a long suite is better spent on what they check.
    if !written.is_empty()
        && prober.is_short_of_time()
        && let Some(seen) = prober.run(doing, &files, Which::Only(written), &[])?
    {
        let reach = Reach::of(&seen.notes, &marks, &[], true);
        if seen.fate == Fate::Passed && marks.iter().all(|place| reach.places.contains_key(place)) {
            return Ok(Some(reach));
        }
    }
    let seen = prober.run(doing, &files, Which::Traced, &[])?;
    let Some(seen) = seen.as_ref().filter(|seen| seen.fate == Fate::Passed) else {
        let why = if seen.is_some() { "they fail on a marked copy" } else { "out of time" };
        found.left_out.push(format!("what the tests run and check ({why})"));
        return Ok(None);
    };
    let reach = Reach::of(&seen.notes, &marks, &prober.passing.tests, false);
    let mut controls = marks.len()..;
    families.retain(|name| {
        let has_fired = controls.next().is_some_and(|control| seen.notes.iter().any(|note| note.mark == control))
            || reach.places.keys().any(|(file, _)| family(changed[*file].path) == *name);
        found
            .left_out
            .extend((!has_fired).then(|| format!("what the tests run and check (no {name} was seen to run)")));
        has_fired
    });
    let marks: HashSet<Place> = marks.into_iter().collect();
    for (number, file) in changed.iter().enumerate().filter(|(_, file)| families.contains(&family(file.path))) {
        report(number, file, marks.contains(&(number, ROOT)), &reach, found);
    }
    Ok(Some(reach))
}

fn write_marked(
    prober: &Prober,
    files: &mut Snapshot,
    path: &RepoPath,
    source: &Source,
    marking: &Marking,
) -> Result<()> {
    if let Some((path, text)) = Marking::support(path, source.root()) {
        prober.write(files, &path, &text)?;
    }
    prober.write(files, path, &patched(source.text, &marking.patches))
}

/// Marks passing tests. If that mark is not seen either, then marks do not work here, and silence means nothing.
fn add_control(prober: &Prober, suspects: &[Suspect], name: &str, mark: usize, files: &mut Snapshot) -> Result<()> {
    let with_results = prober.own.with(Outcome::Passed).filter_map(|test| test.file.as_ref());
    for path in suspects.iter().map(|it| &it.path).chain(with_results).filter(|path| family(path) == name).take(20) {
        let text = prober.tests.files(files).text_of(path)?;
        let Some(source) = source_of(path, &text) else { continue };
        let tests = source.tests();
        let passing = tests.iter().find(|it| !prober.passing.defined_as(path, &it.name).is_empty());
        if let Some(body) = passing.and_then(|test| test.body) {
            let mut marking = Marking::default();
            marking.add(body, &prober.notes, mark);
            return write_marked(prober, files, path, &source, &marking);
        }
    }
    Ok(())
}

fn report(number: usize, file: &Changed, has_load_mark: bool, reach: &Reach, found: &mut Found) {
    let (run, not_run): (Vec<_>, Vec<_>) = file.functions.iter().partition(|it| reach.has(number, it.body));
    found.unnoticed.extend(not_run.iter().map(|it| it.name.clone()));
    if has_load_mark && run.is_empty() && !reach.has(number, ROOT) {
        let broken = if file.has_errors { ", and it does not seem to parse" } else { "" };
        let line = not_run.first().map_or(file.line, |it| it.line);
        return found.remark(Code::NotLoaded, file.path, line, format!("no test loads this file{broken}"));
    }
    if let Some(first) = not_run.first() {
        found.remark(
            Code::NotRun,
            file.path,
            first.line,
            format!("no test calls {}", some_of(not_run.iter().map(|it| &it.name))),
        );
    }
    for function in run {
        let mut missed = Vec::from_iter(function.branches.iter().filter(|branch| !reach.has(number, branch.ids.start)));
        missed.dedup_by(|inner, outer| outer.ids.contains(&inner.ids.start));
        if let Some(first) = missed.first() {
            let lines = some_of(missed.iter().map(|branch| branch.line));
            found.remark(
                Code::NotRun,
                file.path,
                first.line,
                format!("no test takes the branch of {} at line {lines}", function.name),
            );
        }
    }
}
