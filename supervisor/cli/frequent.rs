//! The commands that start on every tool call are parsed apart, which spares building all the others.

use std::ffi::OsString;

use clap::Parser;

use super::{Cli, Command, SandboxArgs};
use crate::hook::HookArgs;

#[derive(Parser)]
#[command(defer = true)]
enum Frequent {
    Hook(HookArgs),
    Sandbox(Box<SandboxArgs>),
}

/// `None` for all else, such as help, a mistake or `--root`, which only [`Cli`] can answer.
pub fn parse(words: &[OsString]) -> Option<Cli> {
    let command = match Frequent::try_parse_from(words).ok()? {
        Frequent::Hook(args) => Command::Hook(args),
        Frequent::Sandbox(args) => Command::Sandbox(*args),
    };
    Some(Cli { root: None, command })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_means_the_same_as_to_the_whole_parser_or_is_left_to_it() {
        let words = |line: &str| Vec::from_iter(line.split(' ').map(OsString::from));
        for line in ["cdir hook", "cdir hook stop", "cdir sandbox --allow-port 80,81 --hide a -- make --root b"] {
            assert_eq!(format!("{:?}", parse(&words(line))), format!("{:?}", Cli::try_parse_from(words(line)).ok()));
            assert!(parse(&words(line)).is_some());
        }
        for line in ["cdir --root a hook", "cdir sandbox --root a -- make", "cdir hook -h", "cdir sandbox", "cdir log"]
        {
            assert!(parse(&words(line)).is_none(), "{line}");
        }
    }
}
