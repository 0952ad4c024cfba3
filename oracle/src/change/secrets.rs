//! Finds the credentials in a file. A value never leaves this module.

use std::collections::HashSet;

use bstr::ByteSlice;
use cdir_policies::secrets::credentials;

use crate::store::Hash;

pub struct Secret {
    pub line: usize,
    pub kind: &'static str,
    pub value: Hash,
}

/// The hash of each secret in `bytes`.
pub fn secrets_in(bytes: &[u8]) -> HashSet<Hash> {
    scan(bytes).into_iter().map(|secret| secret.value).collect()
}

pub fn scan(bytes: &[u8]) -> Vec<Secret> {
    let (mut line, mut counted) = (1, 0);
    Vec::from_iter(credentials(bytes).into_iter().map(|(value, kind)| {
        line += bytes[counted..value.start].find_iter("\n").count();
        counted = value.start;
        // A key on several lines is the same key however it is indented.
        let compact = Vec::from_iter(bytes[value].iter().copied().filter(|byte| !byte.is_ascii_whitespace()));
        Secret { line, kind, value: Hash::of(compact) }
    }))
}
