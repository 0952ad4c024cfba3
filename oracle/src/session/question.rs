//! The answers to what the work may ask.

use anyhow::Result;
use cdir_protocol::{Question, Reply};

use super::Session;

impl Session {
    pub(super) fn question(&mut self, question: Question, progress: &mut dyn FnMut(&str)) -> Result<Reply> {
        match question {
            Question::Index(query) => {
                crate::query::answer(&self.store, &self.project, &self.users_ignores, &self.hidden()?, query)
                    .map(|answer| Reply::Answer(Box::new(answer)))
            }
            Question::Running => self.running_standing().map(|standing| Reply::Standings(vec![standing])),
            Question::RunningSymbols => self.running_symbol_problems().map(Reply::Problems),
            Question::CheckSoFar => self.check_so_far(progress).map(|report| Reply::Report(Box::new(report))),
        }
    }
}
