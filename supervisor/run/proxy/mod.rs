//! The HTTP and CONNECT proxy that holds the work to its allow-list. It never looks inside a tunnel.

mod connection;
mod http;
mod record;
mod upstream;

use std::sync::Arc;
use std::time::Duration;
use std::{io, mem, net, thread};

use cdir_policies::sandbox::NetworkPolicy;
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, oneshot};

pub use self::record::Record;
pub use self::upstream::Upstreams;

/// More wait their turn. Each takes two descriptors, of the usual 1,024.
const MAX_CONNECTIONS: usize = 256;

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
