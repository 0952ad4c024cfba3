//! What the oracle finds out about this machine, for which it must ask before it confines itself.

use std::fs::File;
use std::io::{self, Seek};
use std::sync::Arc;

use cdir_runner::Tier;

#[derive(Clone)]
pub struct Host {
    /// Those of the tier.
    pub gaps: Vec<String>,
    /// The kernel's tables of TCP sockets, which are slow to read and seldom needed.
    sockets: Arc<[File]>,
}

impl Host {
    pub fn new(tier: Tier) -> Self {
        let sockets = ["/proc/net/tcp", "/proc/net/tcp6"].into_iter().flat_map(File::open).collect();
        Self { gaps: cdir_runner::gaps(tier), sockets }
    }

    /// The ports at which this machine has a server, where the system lists them.
    pub fn listening(&self) -> Vec<u16> {
        const LISTENING: &str = "0A";
        let read = |mut table: &File| table.rewind().and_then(|()| io::read_to_string(table));
        let tables = Vec::from_iter(self.sockets.iter().flat_map(read));
        let port = |row: &str| {
            let fields = Vec::from_iter(row.split_whitespace().take(4));
            u16::from_str_radix(fields.get(1)?.rsplit(':').next()?, 16)
                .ok()
                .filter(|_| fields.get(3) == Some(&LISTENING))
        };
        tables.iter().flat_map(|table| table.lines()).filter_map(port).collect()
    }
}
