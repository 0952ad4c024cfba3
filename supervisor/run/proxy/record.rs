//! Which hosts were reached and refused, within a bound.

use std::collections::{BTreeMap, BTreeSet};

use cdir_policies::sandbox::{Endpoint, NetworkMode, Refusal};
use cdir_protocol::{Network, RefusedHost};

/// For each list, so that a flood of refusals cannot push out a host that was reached.
const MAX_HOSTS: usize = 500;

#[derive(Default)]
pub struct Record {
    reached: BTreeSet<String>,
    failed: BTreeSet<String>,
    refused: BTreeMap<String, Refusal>,
    omitted: u64,
}

impl Record {
    /// An allowed request, which either got through or did not.
    pub fn allowed(&mut self, endpoint: &Endpoint, reached: bool) {
        let list = if reached { &mut self.reached } else { &mut self.failed };
        let host = endpoint.to_string();
        if list.len() < MAX_HOSTS || list.contains(&host) {
            list.insert(host);
        } else {
            self.omitted += 1;
        }
    }

    pub fn refused(&mut self, endpoint: &Endpoint, refusal: Refusal) {
        let host = endpoint.to_string();
        if self.refused.len() < MAX_HOSTS || self.refused.contains_key(&host) {
            self.refused.insert(host, refusal);
        } else {
            self.omitted += 1;
        }
    }

    pub fn into_report(mut self, mode: NetworkMode, ports_reached: &[u16]) -> Network {
        self.reached.extend(ports_reached.iter().map(|port| format!("localhost:{port}")));
        let refused = |(host, Refusal { reason, allow })| RefusedHost { host, reason, allow };
        Network {
            mode: mode.to_string(),
            failed: self
                .failed
                .difference(&self.reached)
                .filter(|host| !self.refused.contains_key(*host))
                .cloned()
                .collect(),
            reached: self.reached.into_iter().collect(),
            refused: self.refused.into_iter().map(refused).collect(),
            omitted: self.omitted,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_refusals_is_counted_and_hides_no_host_that_was_reached() {
        let mut record = Record::default();
        let at = |port| Endpoint::parse("a.test", port).unwrap();
        (1..=600).for_each(|port| record.refused(&at(port), Refusal { reason: "".into(), allow: "".into() }));
        record.allowed(&at(8443), true);
        let report = record.into_report(NetworkMode::AllowList, &[]);
        assert_eq!((report.refused.len(), report.omitted, report.reached), (500, 100, vec!["a.test:8443".into()]));
    }
}
