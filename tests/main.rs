//! End-to-end tests of the real binary, one file per behaviour.

mod agents;
mod approving;
mod demo;
mod drafting;
mod explain;
mod hosts;
mod init;
mod integrity;
mod mirror;
mod network;
mod oracle;
mod owners_say;
mod protected;
mod reports;
mod runners;
mod sandbox_command;
mod sandbox_files;
mod sandbox_grants;
mod sandbox_processes;
mod sandbox_sockets;
mod sandbox_tools;
mod scene;
mod scope;
mod terminals;
mod usage;
