//! The calls that are under way: one for each work tree, each in a child process.

use std::collections::HashMap;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use cdir_policies::Project;
use cdir_policies::sandbox::mask_for;
use cdir_policies::secrets::{Mask, Text};
use cdir_protocol::Refusal;
use parking_lot::Mutex;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};
use tokio::sync::{Notify, watch};

use super::call_log::Entry;
use super::outcome::{End, Outcome};
use super::tools::Tool;
use super::worker::{self, Job, Message};

const OUTPUT_BYTES: usize = 4000;

/// A work tree is busy while one of these is alive.
pub type Claim = Arc<()>;

#[derive(Default)]
pub struct Trees(Mutex<HashMap<PathBuf, Tree>>);

#[derive(Default)]
struct Tree {
    claim: Weak<()>,
    latest: Option<Call>,
    background: Option<Call>,
}

impl Trees {
    pub fn claim(&self, project: &Project) -> Result<Claim> {
        let mut trees = self.0.lock();
        let tree = trees.entry(project.tree.clone()).or_default();
        let advice = match tree.background.as_ref().filter(|call| call.ended.borrow().is_none()) {
            Some(call) => format!("{} is running in the background; call run_poll or run_cancel", call.tool),
            None => "another call is under way in this work tree; wait for its result, then call again".into(),
        };
        ensure!(tree.claim.strong_count() == 0, Refusal::busy(advice));
        let claim = Claim::default();
        tree.claim = Arc::downgrade(&claim);
        Ok(claim)
    }

    /// A call with an entry of its own in the log is one in the background.
    pub fn start(&self, job: &Job, claim: Claim, entry: Option<Entry>) -> Result<Call> {
        let in_background = entry.is_some();
        let call = Call::start(job, claim, entry)?;
        let mut trees = self.0.lock();
        let tree = trees.entry(job.project.tree.clone()).or_default();
        tree.latest = Some(call.clone());
        if in_background {
            tree.background = Some(call.clone());
        }
        Ok(call)
    }

    pub fn in_background(&self, project: &Project) -> Option<Call> {
        self.0.lock().get(&project.tree)?.background.clone()
    }

    pub async fn end_all(&self) {
        let calls: Vec<Call> = self.0.lock().values().filter_map(|tree| tree.latest.clone()).collect();
        calls.iter().for_each(Call::cancel);
        for call in calls {
            call.outcome().await;
        }
    }
}

#[derive(Clone)]
pub struct Call {
    tool: Tool,
    started: Instant,
    cancelled: Arc<Notify>,
    printed: watch::Receiver<Vec<u8>>,
    /// For `printed`, once the call has told its secrets.
    mask: watch::Sender<Option<Arc<Mask>>>,
    ended: watch::Receiver<Option<Outcome>>,
}

impl Call {
    fn start(job: &Job, claim: Claim, entry: Option<Entry>) -> Result<Self> {
        let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        let socket = UnixStream::from_std(ours)?;
        let (reader, writer) = std::io::pipe()?;
        let output = pipe::Receiver::from_owned_fd(reader.into())?;
        let order = serde_json::to_string(job)? + "\n";
        let child = Command::from(worker::command()?)
            .stdin(OwnedFd::from(theirs))
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()
            .context("cannot start cdir again")?;

        let (print, printed) = watch::channel(Vec::new());
        let (end, ended) = watch::channel(None);
        let mask = watch::Sender::new(None);
        let call = Self { tool: job.tool, started: Instant::now(), cancelled: Arc::default(), printed, mask, ended };
        let this = call.clone();
        let keeping = tokio::spawn(keep_the_end(output, print));
        tokio::spawn(async move {
            let outcome = this.converse(child, socket, order).await;
            // What is left in the pipe takes no time, but a `turns` prefix that still waits may hold it open.
            _ = tokio::time::timeout(Duration::from_secs(1), keeping).await;
            let outcome = this.with_output(outcome.unwrap_or_else(|error| Outcome::failure(this.tool, &error)), true);
            entry.inspect(|entry| entry.end(&outcome));
            drop(claim);
            end.send_replace(Some(outcome));
        });
        Ok(call)
    }

    async fn converse(&self, mut child: Child, mut socket: UnixStream, order: String) -> Result<Outcome> {
        socket.write_all(order.as_bytes()).await?;
        let (reader, mut writer) = socket.split();
        let mut lines = BufReader::new(reader).lines();
        let mut reply = None;
        let mut was_cancelled = false;
        loop {
            tokio::select! {
                line = lines.next_line() => match line.ok().flatten().map(|line| serde_json::from_str(&line)) {
                    Some(Ok(Message::Secrets(secrets))) => {
                        self.mask.send_replace(Some(Arc::new(secrets.mask(Text::Output))));
                    }
                    Some(Ok(Message::Outcome(outcome))) => reply = Some(outcome),
                    Some(Err(_)) | None => break,
                },
                () = self.cancelled.notified(), if !was_cancelled => {
                    was_cancelled = true;
                    _ = writer.shutdown().await;
                }
            }
        }
        let status = child.wait().await?;
        match reply {
            Some(outcome) => Ok(outcome),
            None if was_cancelled => {
                let text =
                    format!("{} was cancelled, and all that it started has ended; nothing is verified", self.tool);
                let outcome = Outcome::page(&text, json!({ "cancelled": true }));
                Ok(Outcome { end: End::Cancelled, ..outcome }
                    .then("any edits are still in the tree; judge them with verify, or take them back with undo"))
            }
            None => Err(anyhow!("its process ended without an answer ({status}), so nothing is verified")),
        }
    }

    fn with_output(&self, outcome: Outcome, is_all: bool) -> Outcome {
        let printed = self.printed.borrow();
        let by_command = self.tool == Tool::RunLocked;
        let Some(mask) = self.mask.borrow().clone().or_else(|| is_all.then(|| mask_for(Text::Output))) else {
            return outcome;
        };
        let text = String::from_utf8_lossy(&printed);
        // The last word may be the first half of a secret.
        let text = if is_all { &text } else { text.trim_end_matches(|c: char| !c.is_whitespace()) };
        Outcome { printed: mask.text_from(text, text.len().saturating_sub(OUTPUT_BYTES)), by_command, ..outcome }
    }

    pub fn cancel(&self) {
        self.cancelled.notify_one();
    }

    pub async fn outcome(&self) -> Outcome {
        let ended = self.ended.clone().wait_for(Option::is_some).await.ok().and_then(|outcome| outcome.clone());
        ended.unwrap_or_else(|| Outcome::failure(self.tool, &anyhow!("the server lost track of it")))
    }

    pub fn so_far(&self) -> Outcome {
        let seconds = self.started.elapsed().as_secs();
        let text = format!("{} is running in the background ({seconds} s so far); there is no verdict yet", self.tool);
        let outcome = Outcome::page(&text, json!({ "running": true, "tool": self.tool, "elapsedSeconds": seconds }));
        self.with_output(outcome.then("call run_poll until it gives the result, or run_cancel to end it"), false)
    }
}

async fn keep_the_end(mut output: pipe::Receiver, printed: watch::Sender<Vec<u8>>) {
    let mut part = vec![0; 1 << 16];
    while let Ok(length @ 1..) = output.read(&mut part).await {
        printed.send_modify(|kept| {
            kept.extend_from_slice(&part[..length]);
            kept.drain(..kept.len().saturating_sub(OUTPUT_BYTES + Mask::MARGIN));
        });
    }
}
