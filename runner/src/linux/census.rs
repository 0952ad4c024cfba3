//! The limit on a check's processes. They are counted, since `RLIMIT_NPROC` spares root and takes in all of a user's.

use std::env;
use std::time::{Duration, Instant};

use super::family;
use crate::{Error, Result};

const VARIABLE: &str = "CDIR_MAX_PROCESSES";
const MOST_PROCESSES: usize = 4096;
const INTERVAL: Duration = Duration::from_millis(100);

pub struct Census {
    most: usize,
    pub due: Instant,
}

impl Census {
    pub fn new() -> Result<Self> {
        let most = match env::var_os(VARIABLE).filter(|value| !value.is_empty()) {
            None => MOST_PROCESSES,
            Some(value) => (value.to_string_lossy().trim().parse().ok().filter(|most| *most > 0))
                .ok_or_else(|| Error::Refused(format!("{VARIABLE} is {value:?}; set it to a whole number above 0")))?,
        };
        Ok(Self { most, due: Instant::now() + INTERVAL })
    }

    /// Counts if that is due, and fails past the limit.
    pub fn take(&mut self) -> Result<()> {
        if Instant::now() < self.due {
            return Ok(());
        }
        if family::exceeds(self.most)? {
            return Err(Error::Refused(format!(
                "the command went over the limit of {} processes at once and was ended; if it needs more, set {VARIABLE}",
                self.most
            )));
        }
        self.due = Instant::now() + INTERVAL;
        Ok(())
    }
}
