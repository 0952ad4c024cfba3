//! `cdir log`: the oracle's record of decisions.

use anyhow::Result;
use cdir_policies::{LockFile, LockId, Project};
use cdir_protocol::{Log, LogEntry, Request};
use clap::Args;
use serde_json::{Map, Value, json};

use crate::oracle;
use crate::render::{self, count, print};

#[derive(Debug, Args)]
pub struct LogArgs {
    /// Show only this lock's entries
    #[arg(value_parser = super::flags::lock_id)]
    id: Option<LockId>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Check the hash chain of the whole log, and exit 1 if it is broken
    #[arg(long)]
    verify: bool,
}

pub fn main(project: &Project, args: &LogArgs) -> Result<()> {
    let log: Log = oracle::ask_if_any(project, &Request::Log(args.id))?;
    if log.entries.is_empty()
        && log.flaw.is_none()
        && let Some(id) = args.id
    {
        LockFile::find(project, id)?;
    }
    let entries: Vec<Value> = log.entries.iter().map(entry).collect();
    if args.json {
        let chain = json!({ "intact": log.flaw.is_none(), "flaw": log.flaw, "length": log.length, "head": log.head });
        print(&render::json(json!({ "schemaVersion": 1, "entries": entries, "chain": chain })))?;
    } else if !args.verify && entries.is_empty() {
        print("Nothing is logged yet.\n")?;
    } else if !args.verify {
        print(&String::from_iter(entries.iter().map(line)))?;
    } else if log.flaw.is_none() {
        let head = log.head.map(|head| format!(", ending in {head}")).unwrap_or_default();
        print(&format!("The log is intact: {}{head}\n", count(log.length, "record")))?;
    }
    if let Some(flaw) = log.flaw {
        let broken = format!("the log is broken: {flaw}; do not rely on this project's approvals or verdicts");
        anyhow::ensure!(!args.verify, broken);
        render::warn(&broken);
    }
    Ok(())
}

fn entry(LogEntry { number, text, hash }: &LogEntry) -> Value {
    let mut entry = match serde_json::from_str::<Map<String, Value>>(text) {
        Ok(members) => Value::Object(members),
        Err(_) => json!({ "event": "unreadable", "detail": text }),
    };
    entry["number"] = json!(number);
    entry["hash"] = json!(hash);
    entry
}

fn line(entry: &Value) -> String {
    let word = |key: &str| entry[key].as_str().unwrap_or("-");
    let detail = match &entry["detail"] {
        Value::Object(members) => {
            let said = members.iter().filter(|(_, value)| !value.is_null() && **value != json!([]));
            Vec::from_iter(said.map(|(key, value)| format!("{key}={value}"))).join(" ")
        }
        other => other.to_string(),
    };
    let number = entry["number"].to_string();
    let line = format!("{number:>4}  {}  {:7}  {:10}  {detail}", word("at"), word("lock"), word("event"));
    render::text(line.trim_end()) + "\n"
}
