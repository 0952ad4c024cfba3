//! The languages. A new one is a file here and a line in [`ALL`].

use crate::language::Language;

pub const ALL: &[&Language] = &[];
