//! Shows what cdir is busy with.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// A spinner on stderr. It draws only on a terminal, and not under `NO_COLOR`. Dropping it wipes the line.
#[derive(Default)]
pub struct Progress(Option<ProgressBar>);

impl Progress {
    pub fn set(&mut self, message: &str) {
        let stderr = std::io::stderr();
        if !std::io::IsTerminal::is_terminal(&stderr)
            || anstream::AutoStream::choice(&stderr) == anstream::ColorChoice::Never
        {
            return;
        }
        let spinner = self.0.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").expect("the template is valid");
            let spinner = ProgressBar::new_spinner().with_style(style);
            spinner.enable_steady_tick(Duration::from_millis(100));
            spinner
        });
        spinner.set_message(super::text(message));
    }
}
