//! What the work did on the network, in sentences.

use std::collections::BTreeSet;

use cdir_policies::sandbox::{Endpoint, NetworkMode};
use cdir_protocol::Network;

use super::outline::Mark;

/// One line for each host. They hold only what parsed as a host, and so are short.
pub fn hosts(network: &Network) -> Vec<(Mark, String)> {
    let refused = network.refused.iter().map(|refused| {
        (Mark::Doubt, format!("refused {}, as {}; to allow it: {}", refused.host, refused.reason, refused.allow))
    });
    let reached = network.reached.iter().map(|host| (Mark::Plain, format!("reached {host}")));
    let failed = network.failed.iter().map(|host| (Mark::Plain, format!("allowed {host}, but did not reach it")));
    let omitted = (network.omitted > 0)
        .then(|| (Mark::Doubt, format!("{} requests for further hosts are not listed", network.omitted)));
    omitted.into_iter().chain(refused).chain(reached).chain(failed).collect()
}

/// After `observe`, the line for the `sandbox:` key that allows what was reached.
pub fn to_adopt(network: &Network) -> Option<String> {
    let reached = network.reached.iter().flat_map(|host| Endpoint::parse(host, 443));
    let patterns: BTreeSet<String> = reached.map(|endpoint| format!("\"{}\"", endpoint.pattern())).collect();
    (network.mode == NetworkMode::Observe.to_string() && !patterns.is_empty())
        .then(|| format!("allowHosts: [{}]", Vec::from_iter(patterns).join(", ")))
}

pub const ADOPT: &str = "to allow only these, put this under `sandbox:` in the lock or policy.yaml";

/// For `cdir sandbox`, which has no report.
pub fn tell(network: &Network) {
    let adopt = to_adopt(network).map(|line| format!("{ADOPT}:\n{line}"));
    for line in hosts(network).into_iter().map(|(_, line)| line).chain(adopt) {
        super::to_stderr("", &line);
    }
}
