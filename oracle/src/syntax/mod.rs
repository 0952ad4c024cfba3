//! Parses source files, and finds the tests in them.

use cdir_policies::RepoPath;
use tree_sitter::{Parser, Tree};

/// A larger file is not parsed.
const LARGEST: usize = 2 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    JavaScript,
    TypeScript,
    Tsx,
    Python,
    Rust,
    Go,
}

impl Language {
    pub fn of(path: &RepoPath) -> Option<Self> {
        Some(match path.extension()? {
            b"js" | b"jsx" | b"mjs" | b"cjs" => Self::JavaScript,
            b"ts" | b"mts" | b"cts" => Self::TypeScript,
            b"tsx" => Self::Tsx,
            b"py" => Self::Python,
            b"rs" => Self::Rust,
            b"go" => Self::Go,
            _ => return None,
        })
    }

    pub fn parse(self, source: &str) -> Option<Tree> {
        let grammar = match self {
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
        };
        let mut parser = Parser::new();
        parser.set_language(&grammar.into()).expect("the grammars match the library's version");
        (source.len() <= LARGEST).then(|| parser.parse(source, None)).flatten()
    }
}
