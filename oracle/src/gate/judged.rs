//! What a verdict rests on, kept so that its freshness can be told without running a check.

use anyhow::Result;
use cdir_policies::Project;
use cdir_protocol::Report;
use serde::{Deserialize, Serialize};

use crate::attempt::digest;
use crate::hash::Hash;
use crate::ladder::Setting;
use crate::scope::{Inquiry, Scope};
use crate::store::Store;

const MOST_PROBLEMS: usize = 10;
const LONGEST_PROBLEM: usize = 400;

#[derive(Serialize, Deserialize)]
pub struct Judged {
    pub at: String,
    /// The baseline's row.
    pub baseline: i64,
    /// The stored snapshot of the files that were judged.
    pub files: Hash,
    pub head: String,
    /// See [`Judged::grounds`].
    pub grounds: Hash,
    /// Names what was judged of HEAD, where that was not the tree.
    #[serde(default)]
    pub shipped: Option<Hash>,
    /// The first of the report's reasons against the work.
    pub problems: Vec<String>,
}

impl Judged {
    pub fn new(store: &Store, project: &Project, baseline: i64, setting: &Setting, grounds: Hash) -> Result<Self> {
        // Wrecked git data is among the violations.
        let head = crate::git::head_of(project).ok().flatten().map(|id| id.to_string()).unwrap_or_default();
        let files = setting.work.files.save(store)?;
        Ok(Self { at: crate::now(), baseline, files, head, grounds, shipped: setting.shipped(), problems: Vec::new() })
    }

    /// Names the judge's inputs. Git's data counts by what scope makes of it, so committing judged work changes nothing.
    pub fn grounds(inquiry: &Inquiry, scope: &Scope, setting: &Setting) -> Result<Hash> {
        let watched = digest(inquiry.project, &inquiry.present.tree.watched);
        let in_git: Vec<_> = scope.in_git.iter().map(|version| (&version.path, version.entry.hash)).collect();
        let violations: Vec<String> = scope.violations.iter().map(ToString::to_string).collect();
        let unknowns: Vec<&String> = scope.unknowns.iter().map(|unknown| &unknown.cause).collect();
        let of_scope = (&scope.paths, violations, unknowns, in_git);
        let mut grounds = serde_json::to_vec(&(setting.work.digest, watched, &setting.unmerged, of_scope))?;
        grounds.extend(scope.deleted.iter().flat_map(|path| [path.as_bytes(), b"\0"].concat()));
        Ok(Hash::of(grounds))
    }

    pub fn ending_in(self, report: &Report) -> Self {
        let exit = report.command_exit_code.filter(|code| *code != 0).map(|code| format!("the command exited {code}"));
        let problems = report.violations.iter().chain(&exit).chain(&report.incomplete_reason).take(MOST_PROBLEMS);
        Self { problems: problems.map(|text| text.chars().take(LONGEST_PROBLEM).collect()).collect(), ..self }
    }
}
