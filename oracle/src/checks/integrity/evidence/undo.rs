//! Puts each changed function back or empties it, and then turns single operators round.

use std::collections::HashSet;

use anyhow::Result;
use cdir_languages::new_work::{Function, Patch, full_name, patched};
use cdir_policies::{Code, some_of};

use super::before::Tried;
use super::prober::{Fate, Prober, Which};
use super::reach::Reach;
use super::{Changed, Found};

const MOST_MUTANTS: usize = 10;
const DOING: &str = "finding what the tests check of the new code";

pub struct Undoing<'a> {
    pub changed: &'a [Changed<'a>],
    pub reach: &'a Reach,
    pub tried: &'a Tried,
}

/// How an edited copy fared, and the tests of which that is known.
type Fared = (Fate, &'static str);
const EVERY: &str = "every test";
const REACHING: &str = "every test that gets here";

/// One operator that is to be turned round.
struct Mutation {
    /// How many others of its function come first.
    turn: usize,
    file: usize,
    /// The innermost branch or body around it.
    place: usize,
    line: u32,
    patches: Vec<Patch>,
    /// As a remark names it.
    text: String,
}

/// What is left when the functions have been tried.
#[derive(Default)]
struct Rest {
    /// The names of the functions for which there was no time.
    late: Vec<String>,
    mutations: Vec<Mutation>,
}

impl Undoing<'_> {
    pub fn try_functions(&self, prober: &mut Prober, found: &mut Found) -> Result<()> {
        let mut rest = Rest::default();
        let is_said = found.remarks.iter().any(|remark| remark.code == Code::TestProvesNothing);
        for (number, file) in self.changed.iter().enumerate() {
            if file.functions.iter().any(|function| self.reach.has(number, function.body)) {
                let remark = file.with_functions(|all| self.try_file(prober, number, all, &mut rest, found))?;
                if let Some((line, text)) = remark.filter(|_| !is_said) {
                    found.remark(Code::ChangeUnnoticed, file.path, line, text);
                }
            }
        }
        if !rest.late.is_empty() {
            found.left_out.push(format!("whether tests check {} (out of time)", some_of(rest.late)));
        }
        self.try_mutations(prober, &rest.mutations, found)
    }

    /// Gives the line and the text of a remark on those functions whose old version passes too.
    fn try_file(
        &self,
        prober: &mut Prober,
        file: usize,
        functions: &[Function],
        rest: &mut Rest,
        found: &mut Found,
    ) -> Result<Option<(u32, String)>> {
        let mut unnoticed: Vec<(&Function, &str)> = Vec::new();
        for function in functions.iter().filter(|it| self.reach.has(file, it.body.id())) {
            let as_it_was = match function.put_back() {
                Some(_) if self.tried.is_unnoticed => Some((Fate::Passed, EVERY)),
                Some(patches) => self.fate(prober, file, function.body.id(), &patches)?,
                // Emptying it would change nothing, so running it is all that a test can do.
                None if function.is_empty() => Some((Fate::Failed, EVERY)),
                None => Some((Fate::Broken, EVERY)),
            };
            // The old one may no longer fit its callers.
            let emptied = match as_it_was {
                Some((Fate::Broken, _)) => self.fate(prober, file, function.body.id(), &function.emptied())?,
                other => other,
            };
            match emptied {
                None => rest.late.push(function.name.into()),
                Some((Fate::Broken, _)) => {
                    found.left_out.push(format!("{} (it does not build when emptied)", function.name))
                }
                Some((Fate::Failed, _)) => {
                    found.noticed += 1;
                    // Each function gets one before any gets a second.
                    rest.mutations.extend(self.mutations(file, function));
                    rest.mutations.sort_by_key(|mutation| mutation.turn);
                    rest.mutations.truncate(MOST_MUTANTS);
                }
                Some((Fate::Passed, tests)) if as_it_was == emptied => unnoticed.push((function, tests)),
                Some((Fate::Passed, tests)) => {
                    found.unnoticed.push(function.name.into());
                    let text = format!("{tests} still passes if {} returns at once", function.name);
                    found.remark(Code::NotChecked, self.changed[file].path, function.node.line(), text);
                }
            }
        }
        found.unnoticed.extend(unnoticed.iter().map(|(it, _)| it.name.to_owned()));
        let Some((first, _)) = unnoticed.first() else { return Ok(None) };
        let tests = if unnoticed.iter().all(|(_, tests)| *tests == EVERY) { EVERY } else { REACHING };
        let names = some_of(unnoticed.iter().map(|(function, _)| full_name(function.node)));
        let mut text = format!("{tests} also passes with the old {names}");
        if self.tried.doubt.is_some() {
            text += &format!(", even the new {}", self.tried.written_names());
        }
        Ok(Some((first.node.line(), text)))
    }

    /// Those that a test reaches.
    fn mutations(&self, file: usize, function: &Function) -> Vec<Mutation> {
        let branches: HashSet<usize> = function.branches.iter().map(|branch| branch.id()).collect();
        let placed = function.mutants.iter().map(|mutant| {
            let branch = mutant.operator.ancestors().find(|outer| branches.contains(&outer.id()));
            (mutant, branch.unwrap_or(function.body).id())
        });
        let reached = placed.filter(|(_, place)| self.reach.has(file, *place)).take(MOST_MUTANTS);
        let mutations = reached.enumerate().map(|(turn, (mutant, place))| {
            let text = format!("`{}` for this `{}` in {}", mutant.becomes, mutant.operator.text(), function.name);
            Mutation { turn, file, place, line: mutant.operator.line(), patches: mutant.patches(), text }
        });
        mutations.collect()
    }

    fn try_mutations(&self, prober: &mut Prober, mutations: &[Mutation], found: &mut Found) -> Result<()> {
        for (done, Mutation { file, place, line, patches, text, .. }) in mutations.iter().enumerate() {
            match self.fate(prober, *file, *place, patches)? {
                Some((Fate::Passed, tests)) => {
                    let text = format!("{tests} still passes with {text}");
                    found.remark(Code::NotChecked, self.changed[*file].path, *line, text);
                }
                Some(_) => {}
                None => {
                    found.left_out.push(format!("{} mutant(s) (out of time)", mutations.len() - done));
                    break;
                }
            }
        }
        Ok(())
    }

    /// Runs the tests that reach `place` on a copy with `patches`. `None` if there is no time left.
    fn fate(&self, prober: &mut Prober, file: usize, place: usize, patches: &[Patch]) -> Result<Option<Fared>> {
        // Making the copy takes as long as the file is.
        if prober.is_out_of_time() {
            return Ok(None);
        }
        let (changed, mut files) = (&self.changed[file], prober.work());
        prober.write(&mut files, changed.path, &patched(changed.text(), patches))?;
        let reaching = self.reach.tests(file, place);
        let likely = if self.reach.is_partial { &self.tried.written } else { &self.tried.proving };
        let chosen = reaching.as_ref().unwrap_or(likely);
        if prober.selects() && !chosen.is_empty() {
            match prober.run(DOING, &files, Which::Only(chosen), &[])?.map(|seen| seen.fate) {
                Some(Fate::Failed) => return Ok(Some((Fate::Failed, REACHING))),
                // Another test may check a result that one of these left in a cache, so a promise asks them all.
                Some(Fate::Passed) if reaching.is_some() && !prober.is_binding() => {
                    return Ok(Some((Fate::Passed, REACHING)));
                }
                Some(Fate::Broken) if !prober.is_binding() => return Ok(Some((Fate::Broken, REACHING))),
                _ => {}
            }
        }
        Ok(prober.run(DOING, &files, Which::All, &[])?.map(|seen| (seen.fate, EVERY)))
    }
}
