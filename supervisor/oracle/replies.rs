//! Takes out of a reply what its asker expects. A refusal, or any other reply, is an error.

use anyhow::{Result, bail};
use cdir_policies::lock::{Miss, Started};
use cdir_policies::secrets::Secrets;
use cdir_policies::{LockId, RepoPath};
use cdir_protocol::control::{PutBacks, Restoration};
use cdir_protocol::query::Answer;
use cdir_protocol::undo::{Latest, Plan, UndoReply};
use cdir_protocol::{
    CopiedFile, Course, Gate, JudgedPaths, KeptReports, LeftBehind, LockStatus, Log, NeedsPerson, Proposal, Reply,
    Report, Standing, Whereabouts,
};

pub const UNEXPECTED: &str = "the oracle answered another question than the one it was asked";

pub trait FromReply: Sized {
    fn from_reply(reply: Reply) -> Result<Self>;
}

macro_rules! replies {
    ($($type:ty: $pattern:pat => $value:expr,)*) => {$(
        impl FromReply for $type {
            #[allow(unreachable_patterns)]
            fn from_reply(reply: Reply) -> Result<Self> {
                match reply {
                    Reply::Refused(refusal) => Err(refusal.into()),
                    $pattern => Ok($value),
                    _ => bail!(UNEXPECTED),
                }
            }
        }
    )*};
}

replies! {
    Reply: reply => reply,
    (): Reply::Done => (),
    bool: Reply::HasWork(has_work) => has_work,
    Answer: Reply::Answer(answer) => *answer,
    Course: Reply::Course(course) => *course,
    JudgedPaths: Reply::JudgedPaths(paths) => paths,
    KeptReports: Reply::Reports(reports) => *reports,
    Log: Reply::Log(log) => log,
    NeedsPerson: Reply::NeedsPerson(why) => why,
    Option<Report>: Reply::Obstacle(report) => report.map(|report| *report),
    Option<Gate>: Reply::Gate(gate) => gate,
    Option<LockStatus>: Reply::Status(status) => status.map(|status| *status),
    Plan: Reply::Undo(UndoReply::Plan(plan)) => plan,
    Proposal: Reply::Proposal(proposal) => proposal,
    PutBacks: Reply::PutBack(files) => files,
    Report: Reply::Report(report) => *report,
    Restoration: Reply::Restoration(restoration) => restoration,
    Secrets: Reply::Secrets(secrets) => secrets,
    Option<Latest>: Reply::Undo(UndoReply::Latest(latest)) => latest,
    Vec<RepoPath>: Reply::Undo(UndoReply::Paths(paths)) => paths,
    usize: Reply::Undo(UndoReply::Files(count)) => count,
    Vec<CopiedFile>: Reply::Files(files) => files,
    Vec<Whereabouts>: Reply::Whereabouts(all) => all,
    Vec<LeftBehind>: Reply::LeftBehind(left) => left,
    Vec<(LockId, RepoPath)>: Reply::Holdouts(paths) => paths,
    Vec<Miss>: Reply::Misses(misses) => misses,
    Vec<Standing>: Reply::Standings(standings) => standings,
    Vec<Started>: Reply::Started(started) => started,
    Vec<String>: Reply::Problems(lines) | Reply::Undo(UndoReply::Notes(lines)) => lines,
    Vec<u8>: Reply::Undo(UndoReply::Bytes(bytes)) | Reply::Patch(bytes) => bytes,
}
