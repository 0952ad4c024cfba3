//! The one request that an oracle started for receipts takes, and its answers. None carries bytes to be signed.

use std::path::PathBuf;

use cdir_policies::{LockId, Project, RepoPath};
use serde::{Deserialize, Serialize};

/// The variable that holds the signing key where no state is kept.
pub const KEY_VARIABLE: &str = "CDIR_SIGNING_KEY";

#[derive(Debug, Serialize, Deserialize)]
pub enum ReceiptRequest {
    /// With `create`, a machine that has no key gets one. Gets [`ReceiptReply::PublicKey`].
    Key { create: bool },
    /// `place` is where in the tree the receipt will lie. Gets [`ReceiptReply::Envelope`].
    Export { project: Project, id: LockId, which: WhichVerdict, place: Option<RepoPath> },
    /// Gets [`ReceiptReply::Checked`].
    Verify(Box<Inspection>),
}

/// One of a lock's verdicts.
#[derive(Debug, Serialize, Deserialize)]
pub enum WhichVerdict {
    Latest,
    /// Counting from 1.
    Attempt(usize),
    /// The `generated_at` of its report.
    At(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Inspection {
    pub project: Project,
    pub receipt: Vec<u8>,
    /// Where in the tree the receipt lies.
    pub place: Option<RepoPath>,
    /// The names and texts of the public keys to trust. With none, the signing key's is.
    pub keys: Vec<(String, String)>,
    /// Without one, the work tree is compared.
    pub commit: Option<String>,
    /// An empty folder, which the asker deletes afterwards.
    #[serde(with = "cdir_policies::AsOsString")]
    pub scratch: PathBuf,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ReceiptReply {
    PublicKey(String),
    Envelope(String),
    Checked(Vec<Part>),
    Refused(crate::Refusal),
}

/// The signature, the verdict or the tree.
#[derive(Debug, Serialize, Deserialize)]
pub struct Part {
    pub name: String,
    pub holds: bool,
    pub detail: String,
}
