//! The languages whose tests cdir can read.

use std::sync::LazyLock;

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

    pub(super) fn grammar(self) -> &'static tree_sitter::Language {
        // In the order of the variants.
        static GRAMMARS: LazyLock<[tree_sitter::Language; 6]> = LazyLock::new(|| {
            [
                tree_sitter_javascript::LANGUAGE,
                tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
                tree_sitter_typescript::LANGUAGE_TSX,
                tree_sitter_python::LANGUAGE,
                tree_sitter_rust::LANGUAGE,
                tree_sitter_go::LANGUAGE,
            ]
            .map(Into::into)
        });
        &GRAMMARS[self as usize]
    }

    /// `None` if the source is too large.
    pub fn parse(self, source: &str) -> Option<Tree> {
        let mut parser = Parser::new();
        parser.set_language(self.grammar()).expect("the grammars match the library's version");
        (source.len() <= LARGEST).then(|| parser.parse(source, None)).flatten()
    }
}
