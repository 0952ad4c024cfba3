//! The answers to what the work may ask.

use anyhow::Result;
use cdir_protocol::{Question, Reply};

use super::Session;

impl Session {
    pub(super) fn question(&mut self, question: Question) -> Result<Reply> {
        match question {
            Question::Index(query) => crate::query::answer(&self.store, &self.project, &self.users_ignores, query)
                .map(|answer| Reply::Answer(Box::new(answer))),
        }
    }
}
