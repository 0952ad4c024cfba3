//! Parses a shell script into its commands and control structures, each with its place in the text.

use std::ops::Range;

use super::words::{DEEPEST, HereDocuments, OPERATORS, Word, words};

pub type List<'a> = Vec<Chain<'a>>;

/// Pipelines joined by `&&` and `||`.
pub struct Chain<'a> {
    pub pipelines: Vec<Pipeline<'a>>,
    pub in_background: bool,
}

pub struct Pipeline<'a> {
    pub follows_or: bool,
    /// It starts with `!`.
    pub is_negated: bool,
    pub bytes: Range<usize>,
    /// The last one, which gives the status.
    pub command: Command<'a>,
}

pub enum Command<'a> {
    Simple(Vec<Word<'a>>),
    Group(List<'a>),
    /// In round brackets, or at the end of a pipe: `exit` ends only this.
    Subshell(List<'a>),
    /// Each condition with its branch. That of `else` is empty.
    If(Vec<(List<'a>, List<'a>)>),
    Loop(List<'a>),
    /// Each arm's patterns and commands.
    Case(Vec<(Range<usize>, List<'a>)>),
    Function(&'a str, List<'a>),
}

/// `None` if any of it is not understood.
pub fn parse(text: &str) -> Option<List<'_>> {
    let mut parser = Parser { words: words(text, HereDocuments::Skip).ok()?, next: 0, depth: 0 };
    let list = parser.list()?;
    parser.peek().is_empty().then_some(list)
}

struct Parser<'a> {
    words: Vec<Word<'a>>,
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// Empty at the end.
    fn peek(&self) -> &'a str {
        self.words.get(self.next).map_or("", |word| word.text)
    }

    fn take(&mut self) -> Option<Word<'a>> {
        self.next += 1;
        self.words.get(self.next - 1).copied()
    }

    fn skip(&mut self, text: &str) -> bool {
        let is_there = self.peek() == text;
        self.next += usize::from(is_there);
        is_there
    }

    fn skip_lines(&mut self) {
        while self.skip("\n") {}
    }

    fn skip_past(&mut self, text: &str) -> Option<()> {
        while self.take()?.text != text {}
        Some(())
    }

    fn list(&mut self) -> Option<List<'a>> {
        self.depth += 1;
        let mut list = List::new();
        while self.depth < DEEPEST {
            while self.skip("\n") || self.skip(";") {}
            if matches!(self.peek(), "" | ")" | "}" | ";;" | "then" | "elif" | "else" | "fi" | "do" | "done" | "esac") {
                self.depth -= 1;
                return Some(list);
            }
            let mut pipelines = vec![self.pipeline(false)?];
            while matches!(self.peek(), "&&" | "||") {
                let follows_or = self.take()?.text == "||";
                self.skip_lines();
                pipelines.push(self.pipeline(follows_or)?);
            }
            list.push(Chain { pipelines, in_background: self.skip("&") });
        }
        None
    }

    fn list_until(&mut self, end: &str) -> Option<List<'a>> {
        let list = self.list()?;
        self.skip(end).then_some(list)
    }

    fn pipeline(&mut self, follows_or: bool) -> Option<Pipeline<'a>> {
        let start = self.words.get(self.next)?.start;
        let is_negated = self.skip("!");
        let mut command = self.command()?;
        let mut is_piped = false;
        while self.skip("|") {
            self.skip_lines();
            (command, is_piped) = (self.command()?, true);
        }
        let bytes = start..self.words[self.next - 1].bytes().end;
        if is_piped && !matches!(command, Command::Simple(_)) {
            let pipelines = vec![Pipeline { follows_or: false, is_negated: false, bytes: bytes.clone(), command }];
            command = Command::Subshell(vec![Chain { pipelines, in_background: false }]);
        }
        Some(Pipeline { follows_or, is_negated, bytes, command })
    }

    fn command(&mut self) -> Option<Command<'a>> {
        let first = self.take()?;
        let command = match first.text {
            "{" => Command::Group(self.list_until("}")?),
            "(" => Command::Subshell(self.list_until(")")?),
            "if" => self.branches()?,
            "case" => self.arms()?,
            "for" | "while" | "until" => {
                self.skip_past("do")?;
                Command::Loop(self.list_until("done")?)
            }
            "function" => {
                let name = self.take()?.text;
                self.function(name)?
            }
            operator if OPERATORS.contains(&operator) => return None,
            name if self.peek() == "(" => self.function(name)?,
            _ => {
                let start = self.next - 1;
                if first.text == "[[" {
                    self.skip_past("]]")?;
                }
                self.skip_arguments();
                Command::Simple(self.words[start..self.next].to_vec())
            }
        };
        // Redirections.
        while self.peek().contains(['<', '>']) {
            self.skip_arguments();
        }
        Some(command)
    }

    fn skip_arguments(&mut self) {
        while !self.peek().is_empty() && !OPERATORS.contains(&self.peek()) {
            self.next += 1;
        }
    }

    fn function(&mut self, name: &'a str) -> Option<Command<'a>> {
        if self.skip("(") && !self.skip(")") {
            return None;
        }
        self.skip_lines();
        let end = match self.take()?.text {
            "{" => "}",
            "(" => ")",
            _ => return None,
        };
        Some(Command::Function(name, self.list_until(end)?))
    }

    fn branches(&mut self) -> Option<Command<'a>> {
        let mut branches = vec![(self.list_until("then")?, self.list()?)];
        while self.skip("elif") {
            branches.push((self.list_until("then")?, self.list()?));
        }
        if self.skip("else") {
            branches.push((List::new(), self.list()?));
        }
        self.skip("fi").then_some(Command::If(branches))
    }

    fn arms(&mut self) -> Option<Command<'a>> {
        self.skip_past("in")?;
        let mut arms = Vec::new();
        loop {
            self.skip_lines();
            if self.skip("esac") {
                return Some(Command::Case(arms));
            }
            self.skip("(");
            let start = self.take()?.start;
            self.skip_past(")")?;
            arms.push((start..self.words[self.next - 1].start, self.list()?));
            self.skip(";;");
        }
    }
}
