//! End-to-end tests of the real binary, one file per behaviour.

mod approving;
mod demo;
mod drafting;
mod reports;
mod scene;
mod usage;
