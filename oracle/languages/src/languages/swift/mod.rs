//! Swift.

mod manifests;
mod symbols;

use crate::language::Language;

pub const SWIFT: Language = Language {
    rules: include_str!("rules.yaml"),
    manifests: manifests::FORMATS,
    ..Language::new("swift", &["swift"], |_| tree_sitter_swift::LANGUAGE.into(), symbols::SYMBOLS)
};
