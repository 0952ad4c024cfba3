//! `node --test`, Jest, Vitest and Mocha, through a file that every Node process loads first.

use std::path::Path;

use super::recording::Variables;
use super::{Runner, records};

pub const RUNNER: Runner = Runner {
    name: "javascript",
    // Jest and coverage tools leave alone what lies in a `node_modules`.
    plugins: &[
        ("bin/cdir-javascript", include_str!("plugins/javascript.sh")),
        ("node_modules/cdir/preload.cjs", include_str!("plugins/preload.cjs")),
        ("node_modules/cdir/channel.cjs", include_str!("plugins/channel.cjs")),
        ("node_modules/cdir/node-test.cjs", include_str!("plugins/node-test.cjs")),
        ("node_modules/cdir/jest.cjs", include_str!("plugins/jest.cjs")),
        ("node_modules/cdir/mocha.cjs", include_str!("plugins/mocha.cjs")),
        ("node_modules/cdir/vitest.cjs", include_str!("plugins/vitest.cjs")),
    ],
    programs: &["node"],
    environment,
    selection: records::selection,
    read: records::read,
};

fn environment(plugins: &Path, variables: &mut Variables) {
    let preload = plugins.join("node_modules/cdir/preload.cjs");
    let option = format!("--require \"{}\"", preload.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\""));
    variables.prepend("NODE_OPTIONS", &option, " ");
    variables.set("CDIR_NODE_OPTION", &option);
}
