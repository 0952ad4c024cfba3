//! The languages. A new one is a folder here and a line in [`ALL`].

mod go;
mod java;
mod python;
mod rust;
mod swift;
mod typescript;

use crate::language::Language;

pub const ALL: &[&Language] = &[
    &go::GO,
    &java::JAVA,
    &python::PYTHON,
    &rust::RUST,
    &swift::SWIFT,
    &typescript::JAVASCRIPT,
    &typescript::TYPESCRIPT,
];
