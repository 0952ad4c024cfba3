//! A line for each call, in the state folder. Arguments may hold secrets, so none is written.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::time::Instant;

use anyhow::Result;
use cdir_policies::{Project, make_folder};
use jiff::Timestamp;
use rmcp::model::CallToolResponse;
use serde_json::json;

use super::outcome::Outcome;
use super::tools::Tool;
use crate::render;
use crate::scratch::is_inside_run;

const ROTATE_AT: u64 = 5 << 20;

#[derive(Clone)]
pub struct Entry {
    tool: Tool,
    at: Timestamp,
    started: Instant,
    pub project: Option<Project>,
}

impl Entry {
    pub fn begin(tool: Tool) -> Self {
        Self { tool, at: Timestamp::now(), started: Instant::now(), project: None }
    }

    /// Logs the outcome, and gives it the form that the client gets.
    pub fn respond(&self, outcome: Outcome) -> CallToolResponse {
        self.end(&outcome);
        outcome.into_result().into()
    }

    pub fn end(&self, outcome: &Outcome) {
        if !is_inside_run()
            && !self.project.as_ref().is_some_and(Project::state_is_in_tree)
            && let Err(error) = self.append(outcome)
        {
            render::warn(&format!("cannot write mcp.log in cdir's state folder: {error:#}"));
        }
    }

    fn append(&self, outcome: &Outcome) -> Result<()> {
        let line = json!({
            "at": format!("{:.3}", self.at),
            "tool": self.tool,
            "root": self.project.as_ref().map(|project| project.root.to_string_lossy()),
            "durationMs": self.started.elapsed().as_millis(),
            "outcome": outcome.end,
        });
        let folder = Project::state_home()?;
        make_folder(&folder)?;
        let path = folder.join("mcp.log");
        if path.metadata().is_ok_and(|meta| meta.len() >= ROTATE_AT) {
            fs::rename(&path, path.with_added_extension("1"))?;
        }
        let mut file = File::options().create(true).append(true).mode(0o600).open(path)?;
        Ok(file.write_all(format!("{line}\n").as_bytes())?)
    }
}
