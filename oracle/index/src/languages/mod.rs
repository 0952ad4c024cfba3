//! The languages. A new one is a file here and a line in [`ALL`].

mod python;
mod rust;
mod typescript;

use crate::language::Language;

pub const ALL: &[&Language] = &[&python::PYTHON, &rust::RUST, &typescript::JAVASCRIPT, &typescript::TYPESCRIPT];
