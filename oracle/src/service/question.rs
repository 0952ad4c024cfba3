//! The answers to what the work may ask.

use anyhow::Result;
use cdir_protocol::{Question, Reply};

use super::Oracle;
use crate::records::Case;
use crate::service::gate;
use crate::workspace::Workspace;

impl Oracle {
    pub(super) fn question(&self, question: Question, workspace: Option<&mut Workspace>) -> Result<Reply> {
        match question {
            Question::Index(query) => {
                crate::service::query::answer(&self.store, &self.project, &self.users_ignores, &self.hidden()?, query)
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
            Question::RunningSymbols => {
                Ok(Reply::Problems(super::draft::lock_symbol_problems(&self.project, &self.running()?.lock)))
            }
            Question::CheckSoFar => self.check_so_far(workspace).map(|report| Reply::Report(Box::new(report))),
        }
    }
}
