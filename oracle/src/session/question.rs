//! The answers to what the work may ask.

use anyhow::Result;
use cdir_protocol::{Question, Reply};

use super::Session;
use crate::case::Case;
use crate::gate;

impl Session {
    pub(super) fn question(&mut self, question: Question, progress: &mut dyn FnMut(&str)) -> Result<Reply> {
        match question {
            Question::Index(query) => {
                crate::query::answer(&self.store, &self.project, &self.users_ignores, &self.hidden()?, query)
                    .map(|answer| Reply::Answer(Box::new(answer)))
            }
            Question::Edit(files) => {
                gate::edit(&self.store, &self.project, files.iter().map(AsRef::as_ref)).map(Reply::Gate)
            }
            Question::Staged(index) => {
                gate::commit(&self.store, &self.project, index.as_ref().map(AsRef::as_ref)).map(Reply::Gate)
            }
            Question::Status(id) => {
                if let Some(id) = id.filter(|_| self.store.is_aside()) {
                    let running = self.running()?.id;
                    anyhow::ensure!(id == running, "inside `cdir run`, cdir answers only for {running}");
                }
                gate::status(&self.store, &self.project, &self.users_ignores, id)
                    .map(|status| Reply::Status(status.map(Box::new)))
            }
            Question::HasWork(id) => {
                let case =
                    if self.store.is_aside() { self.running()? } else { Case::load(&self.store, &self.project, id)? };
                anyhow::ensure!(id == case.id, "inside `cdir run`, cdir answers only for {}", case.id);
                gate::work::has_work(&self.store, &self.project, &self.users_ignores, &case).map(Reply::HasWork)
            }
            Question::Running => self.running_standing().map(|standing| Reply::Standings(vec![standing])),
            Question::RunningSymbols => self.running_symbol_problems().map(Reply::Problems),
            Question::CheckSoFar => self.check_so_far(progress).map(|report| Reply::Report(Box::new(report))),
        }
    }
}
