//! Java.

mod symbols;

use crate::language::Language;

pub const JAVA: Language = Language {
    rules: include_str!("rules.yaml"),
    ..Language::new("java", &["java"], |_| tree_sitter_java::LANGUAGE.into(), symbols::SYMBOLS)
};
