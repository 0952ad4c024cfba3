//! Names, parsers and files, without any runner.
