//! Gives the user's terminal back as it was, even if the work was killed in raw mode or in the foreground.

use std::fs::File;

use nix::errno::Errno;
use nix::sys::signal::{SigSet, SigmaskHow, Signal, killpg};
use nix::sys::termios::{SetArg, Termios, tcgetattr, tcsetattr};
use nix::unistd::{getpgrp, tcgetpgrp, tcsetpgrp};

/// Restores on drop.
pub struct SavedTerminal {
    terminal: File,
    modes: Termios,
}

impl SavedTerminal {
    /// `None` unless we are a terminal's foreground job.
    pub fn save() -> Option<Self> {
        let terminal = File::open("/dev/tty").ok().filter(|terminal| tcgetpgrp(terminal) == Ok(getpgrp()))?;
        Some(Self { modes: tcgetattr(&terminal).ok()?, terminal })
    }
}

impl Drop for SavedTerminal {
    fn drop(&mut self) {
        let Ok(foreground) = tcgetpgrp(&self.terminal) else { return };
        // After `bg`, the terminal is the shell's.
        if foreground != getpgrp() && killpg(foreground, None) != Err(Errno::ESRCH) {
            return;
        }
        // Taking the foreground would otherwise stop us.
        let Ok(mask) = SigSet::from(Signal::SIGTTOU).thread_swap_mask(SigmaskHow::SIG_BLOCK) else { return };
        let _ = tcsetpgrp(&self.terminal, getpgrp());
        let _ = tcsetattr(&self.terminal, SetArg::TCSANOW, &self.modes);
        let _ = mask.thread_set_mask();
    }
}
