//! The HTTP and CONNECT proxy that holds the work to its allow-list. It never looks inside a tunnel.

mod connection;
mod http;
mod upstream;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;
use std::{io, mem, net, thread};

use cdir_policies::sandbox::{Endpoint, NetworkMode, NetworkPolicy, Refusal};
use cdir_protocol::{Network, RefusedHost};
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, oneshot};

pub use self::upstream::Upstreams;

/// More wait their turn. Each takes two descriptors, of the usual 1,024.
const MAX_CONNECTIONS: usize = 256;
/// For each list, so that a flood of refusals cannot push out a host that was reached.
const MAX_HOSTS: usize = 500;

struct Shared {
    policy: NetworkPolicy,
    upstreams: Upstreams,
    record: Mutex<Record>,
}

/// Serves on a thread of its own until it is dropped.
pub struct Proxy {
    shared: Arc<Shared>,
    stop: oneshot::Sender<()>,
    thread: thread::JoinHandle<()>,
}

impl Proxy {
    pub fn start(listener: net::TcpListener, policy: NetworkPolicy, upstreams: Upstreams) -> io::Result<Self> {
        let shared = Arc::new(Shared { policy, upstreams, record: Mutex::default() });
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(32).build()?;
        listener.set_nonblocking(true)?;
        let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
        runtime.spawn(accept(listener, Arc::clone(&shared)));
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().spawn(move || {
            let _ = runtime.block_on(stopped);
            // A look-up cannot be cancelled, and is not worth waiting for.
            runtime.shutdown_background();
        })?;
        Ok(Self { shared, stop, thread })
    }

    /// Closes every connection.
    pub fn finish(self) -> Record {
        drop(self.stop);
        let _ = self.thread.join();
        mem::take(&mut self.shared.record.lock())
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(place) = Arc::clone(&places).acquire_owned().await {
        let Ok((client, _)) = listener.accept().await else {
            // Out of descriptors, most likely, until a connection ends.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let shared = Arc::clone(&shared);
        tokio::spawn(async move {
            // The client sees a broken connection for itself.
            let _ = connection::serve(client, &shared).await;
            drop(place);
        });
    }
}

/// Which hosts were reached and refused, within a bound.
#[derive(Default)]
pub struct Record {
    reached: BTreeSet<String>,
    failed: BTreeSet<String>,
    refused: BTreeMap<String, Refusal>,
    omitted: u64,
}

impl Record {
    /// An allowed request, which either got through or did not.
    fn allowed(&mut self, endpoint: &Endpoint, reached: bool) {
        let list = if reached { &mut self.reached } else { &mut self.failed };
        let host = endpoint.to_string();
        if list.len() < MAX_HOSTS || list.contains(&host) {
            list.insert(host);
        } else {
            self.omitted += 1;
        }
    }

    fn refused(&mut self, endpoint: &Endpoint, refusal: Refusal) {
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
        let failed = self.failed.difference(&self.reached).filter(|host| !self.refused.contains_key(*host));
        Network {
            mode: mode.to_string(),
            failed: failed.cloned().collect(),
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
