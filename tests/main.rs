//! End-to-end tests of the real binary: one file per behaviour, in folders as the code is.

mod layers;
mod mcp_client;
mod mock_model;
mod registry;
mod scene;

mod commands {
    pub mod approving;
    pub mod as_typed;
    pub mod checks;
    pub mod daily;
    pub mod demo;
    pub mod drafting;
    pub mod explain;
    pub mod gc;
    pub mod index;
    pub mod init;
    pub mod lifecycle;
    pub mod lock_meaning;
    pub mod no_lock;
    pub mod owners_say;
    pub mod proposals;
    pub mod receipts;
    pub mod review;
    pub mod schemas;
    pub mod upstream;
    pub mod usage;
}

mod agents {
    pub mod answers;
    pub mod clients;
    pub mod consent;
    pub mod driving;
    pub mod hooks;
    pub mod install;
    pub mod install_agents;
    pub mod mcp;
    pub mod mcp_approval;
    pub mod mcp_runs;
    pub mod presets;
    pub mod real_agents;
    pub mod second_agents;
}

mod run {
    pub mod bun;
    pub mod channel;
    pub mod hosts;
    pub mod network;
    pub mod old_landlock;
    pub mod sandbox_attributes;
    pub mod sandbox_command;
    pub mod sandbox_files;
    pub mod sandbox_gaps;
    pub mod sandbox_grants;
    pub mod sandbox_links;
    pub mod sandbox_processes;
    pub mod sandbox_proof;
    pub mod sandbox_sockets;
    pub mod sandbox_tools;
    pub mod terminals;
    pub mod toolchains;
    pub mod turns;
}

mod tree {
    pub mod delivery;
    pub mod kills;
    pub mod losses;
    pub mod owners_changes;
    pub mod random_work;
    pub mod undo;
    pub mod undo_owner;
    pub mod worktrees;
}

mod render {
    pub mod ci_formats;
    pub mod masking;
    pub mod reports;
    pub mod waivers;
}

mod state {
    pub mod baselines;
    pub mod faults;
    pub mod growth;
}

mod oracle {
    pub mod api;
    pub mod ci;
    pub mod claims;
    pub mod controls;
    pub mod fetching;
    pub mod flips;
    pub mod git_formats;
    pub mod harness;
    pub mod held_out;
    pub mod hostile;
    pub mod integrity;
    pub mod isolation;
    pub mod ladder;
    pub mod long_suites;
    pub mod mirror;
    pub mod new_work;
    pub mod preflight;
    pub mod promises;
    pub mod protected;
    pub mod refactorings;
    pub mod roles;
    pub mod runners;
    pub mod scope;
    pub mod services;
    pub mod shipping;
    pub mod warm_builds;
}

mod languages {
    pub mod conformance;
}

mod project {
    pub mod manual;
    pub mod node;
    pub mod release;
    pub mod workflows;
}

use commands::usage;
