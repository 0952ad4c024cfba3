//! The last assertion of a shell script, and whether its failure decides the exit code.

use std::collections::{HashMap, HashSet};

use super::{Found, parsed, program_name, script_of};
use crate::shell::Word;
use crate::shell::tree::{self, Chain, Command, List, Pipeline};
use crate::syntax::change::is_named_like_a_check;
use crate::syntax::wrong::{self, Splice};

/// How many functions are followed.
const MOST_FUNCTIONS: usize = 50;

/// What is known of a place in the script.
#[derive(Clone, Copy)]
struct Place {
    /// Every passing run gets here, and `exit` here ends the script.
    is_certain: bool,
    /// The status here becomes the script's.
    decides: bool,
    /// `set -e` has no effect here.
    is_tested: bool,
}

/// What a branch does about a failure.
#[derive(Clone, Copy)]
enum Failure<'a> {
    Exits,
    /// It only gives a status other than 0.
    Status,
    /// It sets this variable.
    Counts(&'a str),
}

/// An assertion, and its change if there is one.
type Assertion = Option<Found>;

struct Script<'a> {
    text: &'a str,
    top: &'a List<'a>,
    functions: HashMap<&'a str, &'a List<'a>>,
    /// In the order of the text.
    commands: Vec<&'a [Word<'a>]>,
    /// Those that are a `set`, and of these the ones that stand alone at the top.
    sets: Vec<&'a [Word<'a>]>,
    top_sets: Vec<&'a [Word<'a>]>,
    /// The functions that hold a comparison.
    comparing: HashSet<&'a str>,
    followed: HashSet<&'a str>,
    dice: u64,
}

pub fn last(text: &str, dice: u64) -> Option<Found> {
    let top = tree::parse(text)?;
    let mut script = Script::new(text, &top, dice);
    let (splice, is_sure) = script.in_list(&top, Place { is_certain: true, decides: true, is_tested: false })??;
    let is_sure = is_sure && !script.may_end_before(splice.0.start);
    Some((splice, is_sure))
}

/// Every command in `list`, at any depth.
fn within<'a>(list: &'a List<'a>) -> Vec<&'a Command<'a>> {
    let mut commands = Vec::new();
    for pipeline in list.iter().flat_map(|chain| &chain.pipelines) {
        commands.push(&pipeline.command);
        match &pipeline.command {
            Command::Simple(_) => {}
            Command::Group(list) | Command::Subshell(list) | Command::Loop(list) | Command::Function(_, list) => {
                commands.extend(within(list))
            }
            Command::If(branches) => {
                commands.extend(branches.iter().flat_map(|(condition, branch)| [condition, branch]).flat_map(within))
            }
            Command::Case(arms) => commands.extend(arms.iter().flat_map(|(_, list)| within(list))),
        }
    }
    commands
}

/// The words of a chain that is one simple command.
fn lone<'a>(chain: &'a Chain<'a>) -> Option<&'a [Word<'a>]> {
    match &chain.pipelines[..] {
        [Pipeline { command: Command::Simple(words), is_negated: false, .. }] => Some(words),
        _ => None,
    }
}

fn texts<'a>(words: &[Word<'a>]) -> Vec<&'a str> {
    words.iter().map(|word| word.text).collect()
}

fn is_error_code(word: &str) -> bool {
    word.parse::<u8>().is_ok_and(|code| code > 0)
}

fn exits_with_status(words: &[Word]) -> bool {
    matches!(texts(words)[..], ["exit"] | ["exit", "$?"])
}

fn is_comparison(words: &[Word]) -> bool {
    matches!(words[0].text, "test" | "[" | "[[" | "grep" | "egrep" | "fgrep" | "diff" | "cmp")
        || words[0].text.starts_with("((") && words[0].text.contains("==")
}

impl<'a> Script<'a> {
    fn new(text: &'a str, top: &'a List<'a>, dice: u64) -> Self {
        let (mut functions, mut commands) = (HashMap::new(), Vec::<&[Word]>::new());
        for command in within(top) {
            match command {
                Command::Function(name, body) => drop(functions.insert(*name, body)),
                Command::Simple(words) => commands.push(words),
                _ => {}
            }
        }
        let is_set = |words: &&[Word]| words[0].text == "set";
        let compares = |command: &&Command| matches!(command, Command::Simple(words) if is_comparison(words));
        let comparing = functions.iter().filter(|(_, body)| within(body).iter().any(compares));
        Self {
            text,
            top,
            sets: commands.iter().copied().filter(is_set).collect(),
            top_sets: top.iter().filter_map(lone).filter(is_set).collect(),
            comparing: comparing.map(|(name, _)| *name).collect(),
            functions,
            commands,
            followed: HashSet::new(),
            dice,
        }
    }

    fn in_list(&mut self, list: &'a [Chain<'a>], place: Place) -> Option<Assertion> {
        let end = list.iter().position(|chain| lone(chain).is_some_and(|words| words[0].text == "exit"));
        list[..end.unwrap_or(list.len())].iter().enumerate().rev().find_map(|(at, chain)| {
            let decides = list.get(at + 1).map_or(place.decides, |next| lone(next).is_some_and(exits_with_status));
            let found = self.in_chain(chain, Place { decides, ..place })?;
            (!chain.in_background).then_some(found)
        })
    }

    fn in_chain(&mut self, chain: &'a Chain<'a>, place: Place) -> Option<Assertion> {
        chain.pipelines.iter().enumerate().rev().find_map(|(at, pipeline)| {
            let (before, after) = (&chain.pipelines[..=at], &chain.pipelines[at + 1..]);
            let is_certain = place.is_certain && before.iter().all(|step| !step.follows_or);
            let place = Place { is_certain, ..place };
            // `[ "$x" != 6 ] && exit 1`
            if let Some(next) = after.first().filter(|next| !next.follows_or)
                && let Some(failure) = self.failure(&next.command, true)
            {
                return self.comparison(pipeline, false, at == 0 && self.ends_the_run(failure, pipeline, place));
            }
            let decides = match after.iter().find(|step| step.follows_or) {
                Some(Pipeline { command: Command::Simple(words), .. }) if exits_with_status(words) => true,
                // After anything else, such as `|| true`, this is no assertion.
                Some(handler) => self.ends_the_run(self.failure(&handler.command, true)?, pipeline, place),
                None if after.is_empty() && !pipeline.is_negated => {
                    place.decides || at == 0 && self.stops_on_error(pipeline, place)
                }
                // `[ -d out ] && rm -r out`
                None if !after.is_empty() && !place.decides => return None,
                None => place.decides,
            };
            let is_tested = place.is_tested || !after.is_empty() || pipeline.is_negated;
            let inner = Place { is_certain: is_certain && !pipeline.is_negated, decides, is_tested };
            self.comparison(pipeline, true, is_certain && decides).or_else(|| self.in_command(pipeline, inner))
        })
    }

    fn in_command(&mut self, pipeline: &'a Pipeline<'a>, place: Place) -> Option<Assertion> {
        let unsure = Place { is_certain: false, ..place };
        match &pipeline.command {
            Command::Function(..) => None,
            Command::Simple(words) => self.in_call(words, place),
            Command::Group(list) => self.in_list(list, place),
            Command::Subshell(list) => self.in_list(list, if place.decides { place } else { unsure }),
            Command::Loop(list) => self.in_list(list, unsure),
            Command::If(branches) => branches.iter().enumerate().rev().find_map(|(at, (condition, branch))| {
                let otherwise = branches.get(at + 1).filter(|(condition, _)| condition.is_empty());
                let guard = match self.failure_in(branch, true) {
                    Some(failure) => Some((failure, false)),
                    None => otherwise.and_then(|(_, branch)| self.failure_in(branch, true)).map(|it| (it, true)),
                };
                self.in_list(branch, unsure).or_else(|| {
                    let ((failure, demands), tests) = (guard?, &condition.last()?.pipelines);
                    // Each of `a && b` must hold, and none of `a || b`.
                    let each_counts = tests[1..].iter().all(|test| test.follows_or != demands);
                    let is_sure = at == 0 && each_counts && self.ends_the_run(failure, pipeline, place);
                    self.comparison(tests.last()?, demands, is_sure)
                })
            }),
            Command::Case(arms) => arms.iter().rev().find_map(|(_, list)| self.in_list(list, unsure)).or_else(|| {
                let ((rest, list), (first, _)) = (arms.last()?, arms.first()?);
                if arms.len() == 1 || self.text[rest.clone()].trim() != "*" {
                    return None;
                }
                let failure = self.failure_in(list, true)?;
                let is_sure = arms.len() == 2 && self.ends_the_run(failure, pipeline, place);
                Some(Some(((first.clone(), self.absent_text()), is_sure)))
            }),
        }
    }

    /// A call of a helper, of a function that holds assertions, or of an interpreter with its program in quotes.
    fn in_call(&mut self, words: &'a [Word<'a>], place: Place) -> Option<Assertion> {
        let name = words[0].text;
        if let [_, flag, program, ..] = words
            && matches!(flag.text, "-e" | "-c")
        {
            let (splice, is_sure) = self.in_quotes(name, *program)?;
            return Some(Some((splice, is_sure && place.is_certain && place.decides)));
        }
        let arguments: Vec<Word> = words[1..]
            .iter()
            .copied()
            .take_while(|word| !word.text.trim_start_matches(['1', '2', '&']).starts_with(['<', '>']))
            .filter(|word| word.text != "\"$@\"")
            .collect();
        let body = self.functions.get(name).copied();
        if arguments.is_empty() {
            let is_new = body.is_some() && self.followed.len() < MOST_FUNCTIONS && self.followed.insert(name);
            return if is_new { self.in_list(body?, place) } else { None };
        }
        let is_helper =
            is_named_like_a_check(name) && !name.contains('.') || self.comparing.contains(name) && arguments.len() > 1;
        // The expected value follows what was computed, and a message follows that.
        let computed = arguments.iter().rposition(|word| word.text.contains(['$', '`']));
        let (before, after) = arguments.split_at(computed.unwrap_or(arguments.len()));
        let wrong = after.iter().chain(before.iter().rev()).find_map(|word| self.other_word(*word));
        is_helper.then_some(wrong.map(|splice| (splice, false)))
    }

    fn in_quotes(&self, interpreter: &str, word: Word) -> Option<Found> {
        let special: &[char] = if word.text.starts_with('"') { &['"', '$', '`', '\\'] } else { &['\''] };
        let program = word.text.strip_prefix(special[0])?.strip_suffix(special[0])?;
        let ((bytes, wrong), is_sure) = parsed::last(&script_of(program_name(interpreter))?, program, self.dice)?;
        let start = word.start + 1;
        (!program.contains(special) && !wrong.contains(special))
            .then_some(((start + bytes.start..start + bytes.end, wrong), is_sure))
    }

    /// Makes a test such as `[ a = b ]` give the opposite of `demands`, which is what it gives in a passing run.
    fn comparison(&self, pipeline: &Pipeline, demands: bool, is_sure: bool) -> Option<Assertion> {
        let Command::Simple(words) = &pipeline.command else { return None };
        if !is_comparison(words) {
            return None;
        }
        let holds = demands != pipeline.is_negated;
        let is_plain_grep =
            |flag: &str| flag.strip_prefix('-').is_some_and(|it| it.chars().all(|c| "qsxwiEF".contains(c)));
        let value = match texts(words)[..] {
            ["test", _, operator, _] | ["[" | "[[", _, operator, _, _] => match (operator, holds) {
                ("=" | "==" | "-eq", true) | ("!=" | "-ne", false) => {
                    let is_pattern = words[0].text == "[[" && words[3].text.contains(['*', '?', '[']);
                    if is_pattern { None } else { self.other_word(words[3]).or_else(|| self.other_word(words[1])) }
                }
                _ => None,
            },
            ["grep", flag, pattern, ref files @ ..] if holds && is_plain_grep(flag) => {
                let is_plain = |word: &&str| !word.starts_with('-') && !word.contains(['$', '`', '<', '>']);
                (is_plain(&pattern) && files.iter().all(|file| !file.starts_with('-')))
                    .then(|| (words[2].bytes(), self.absent_text()))
            }
            _ => None,
        };
        // `set -e` ignores a bare `!`, but not a subshell.
        let negation = || {
            let text = &self.text[pipeline.bytes.clone()];
            let opposite = if pipeline.is_negated { text[1..].trim_start().into() } else { format!("( ! {text} )") };
            (pipeline.bytes.clone(), opposite)
        };
        Some(Some((value.unwrap_or_else(negation), is_sure)))
    }

    fn other_word(&self, word: Word) -> Option<Splice> {
        let content = word.text.trim_matches(['"', '\'']);
        if word.text.contains(['$', '`']) || content.starts_with('-') && content.parse::<i64>().is_err() {
            return None;
        }
        let start = word.start + word.text.find(content)?;
        let other = match content.parse::<i64>() {
            Ok(number) => number.checked_add(1)?.to_string(),
            Err(_) => format!("{}{content}", wrong::letter(self.dice)),
        };
        Some((start..start + content.len(), other))
    }

    fn absent_text(&self) -> String {
        format!("z{:016x}", self.dice)
    }

    fn failure_in(&self, list: &'a List<'a>, follows_calls: bool) -> Option<Failure<'a>> {
        let steps = list.iter().filter(|chain| chain.pipelines.len() == 1);
        let failures = steps.filter_map(|chain| self.failure(&chain.pipelines[0].command, follows_calls));
        failures.min_by_key(|failure| !matches!(failure, Failure::Exits))
    }

    fn failure(&self, command: &'a Command<'a>, follows_calls: bool) -> Option<Failure<'a>> {
        let words = match command {
            Command::Simple(words) => texts(words),
            Command::Group(list) => return self.failure_in(list, follows_calls),
            Command::Subshell(list) => return self.failure_in(list, follows_calls).map(|_| Failure::Status),
            _ => return None,
        };
        match words[..] {
            ["exit", code] if is_error_code(code) => Some(Failure::Exits),
            ["return", code] if is_error_code(code) => Some(Failure::Status),
            ["false"] => Some(Failure::Status),
            [name, ..] if follows_calls && self.functions.contains_key(name) => {
                self.failure_in(self.functions[name], false)
            }
            [name, ..] if self.functions.contains_key(name) => None,
            ["fail" | "die", ..] => Some(Failure::Status),
            [word] => {
                let (name, value) = word.split_once('=')?;
                (value == "1" || value.starts_with("$((") && value.contains('+')).then_some(Failure::Counts(name))
            }
            _ => None,
        }
    }

    /// Whether `failure` at this place certainly gives the script an exit code other than 0.
    fn ends_the_run(&self, failure: Failure, pipeline: &Pipeline, place: Place) -> bool {
        match failure {
            _ if !place.is_certain => false,
            Failure::Exits => true,
            Failure::Status => false,
            Failure::Counts(name) => {
                let Some([exit, code]) = self.top.last().and_then(lone) else { return false };
                let exits_with_it = exit.text == "exit" && code.text.trim_matches(['"', '$', '{', '}']) == name;
                let resets =
                    |words: &&[Word]| words[0].start > pipeline.bytes.start && words[0].text == format!("{name}=0");
                exits_with_it && !self.may_end_before(exit.start) && !self.commands.iter().any(resets)
            }
        }
    }

    fn stops_on_error(&self, pipeline: &Pipeline, place: Place) -> bool {
        let has = |words: &[&str], sign| {
            words.iter().any(|word| word.starts_with(sign) && word.contains('e') && !word.starts_with("--"))
                || words.windows(2).any(|pair| pair[0].starts_with(sign) && pair[1] == "errexit")
        };
        let first_line = if self.text.starts_with("#!") { self.text.lines().next().unwrap_or_default() } else { "" };
        let is_before = |words: &&[Word]| words[0].start < pipeline.bytes.start;
        let set = self.top_sets.iter().copied().filter(is_before).rfind(|words| has(&texts(words), '-'));
        let since = set.map(|words| words[0].start).or(has(&Vec::from_iter(first_line.split(' ')), '-').then_some(0));
        let Some(since) = since else { return false };
        let unsets = |words: &&[Word]| words[0].start > since && has(&texts(words), '+');
        !place.is_tested && !self.sets.iter().any(unsets)
    }

    /// Whether the script may end well before it gets to `at`, or may choose its exit code afterwards.
    fn may_end_before(&self, at: usize) -> bool {
        let is_exit = |command: &&Command| matches!(command, Command::Simple(words) if words[0].text == "exit");
        self.commands.iter().any(|words| match texts(words)[..] {
            ["trap", action, ..] => {
                let body = self.functions.get(action.trim_matches(['"', '\'']));
                action.contains("exit") || body.is_some_and(|body| within(body).iter().any(is_exit))
            }
            ["exit" | "return", code] if is_error_code(code) => false,
            ["exit" | "return" | "exec" | "eval", ..] => words[0].start < at,
            _ => false,
        })
    }
}
