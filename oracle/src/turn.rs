//! `turns` in checks.yaml. The prefix must reach a lock outside every sandbox, so the supervisor holds it.

use std::os::unix::net::UnixStream;

use anyhow::Result;
use cdir_policies::checks::Turns;
use cdir_protocol::{Channel, Reply, TurnOutcome, TurnWanted};

/// The way to the supervisor while it waits for a verdict.
pub struct TurnLine(pub Channel<UnixStream>);

impl TurnLine {
    /// Returns once the turn is held, until the verdict, or is given up on. `written` is what the work could write.
    pub fn wait(&mut self, turns: &Turns, written: &[String]) -> Result<TurnOutcome> {
        let wanted = TurnWanted { prefix: turns.run.clone(), wait_ms: turns.wait_ms, written: written.into() };
        self.0.send(&Reply::TurnWanted(wanted))?;
        Ok(self.0.receive()?)
    }
}
