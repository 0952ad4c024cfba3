//! What cdir knows about each language: its grammar, symbols, test syntax, runners and manifests.
//!
//! A language is a folder in `languages/` and a row of the table there. It fills in a [`Language`].

// What a language is written with. These know no language.
pub mod diff;
pub mod embedded;
pub mod files;
mod language;
mod manifest;
pub mod parser;
mod pattern;
mod runner;
pub mod shell;
pub mod symbols;
pub mod syntax;
mod xml;

mod languages;

// What the oracle and the index ask, whatever the language.
pub mod commands;
pub mod dependencies;
pub mod flip;
pub mod new_work;
pub mod refactoring;
pub mod results;
pub mod rules;
pub mod settings;

pub use language::Language;
pub use languages::{
    extract, has_test_syntax, inline_tests, is_indexed, language_of, renamed_tests, shadowing, source_of,
    with_old_tests,
};
pub use rules::HARNESS;
