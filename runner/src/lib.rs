//! Start one command in a sandbox, and end all that it started.
