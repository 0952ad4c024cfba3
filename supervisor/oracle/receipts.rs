//! Asks an oracle that takes one request about receipts. No other process is given the signing key.

use std::ffi::OsString;
use std::sync::OnceLock;

use anyhow::Result;
use cdir_protocol::Channel;
use cdir_protocol::receipt::{KEY_VARIABLE, ReceiptReply, ReceiptRequest};

use super::{lost, spawn};

pub const ROLE: &str = "__oracle-receipt";

/// The value of [`KEY_VARIABLE`].
pub static KEY: OnceLock<OsString> = OnceLock::new();

/// Call it before any thread or process is started. CI gives a secret that it withholds as an empty text.
pub fn hold_key() {
    if let Some(key) = cdir_runner::take_secret(KEY_VARIABLE).filter(|key| !key.is_empty()) {
        KEY.get_or_init(|| key);
    }
}

pub fn ask(request: &ReceiptRequest) -> Result<ReceiptReply> {
    let (socket, mut process) = spawn(ROLE, |command| command.envs(KEY.get().map(|key| (KEY_VARIABLE, key))))?;
    let reply = Channel::open(socket).and_then(|mut channel| channel.send(request).and_then(|()| channel.receive()));
    _ = process.wait();
    match reply.map_err(lost)? {
        ReceiptReply::Refused(refusal) => Err(refusal.into()),
        reply => Ok(reply),
    }
}
