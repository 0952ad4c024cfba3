//! End-to-end tests of the real binary, one file per behaviour.

mod scene;
