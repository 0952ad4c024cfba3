//! Keeps what many symbols have in common from being spelled out in the surface of each.

use sha2::{Digest, Sha256};

const LONGEST: usize = 8000;

/// What stands for a long `text`, and changes whenever it does.
pub fn digest_if_long(text: &str) -> Option<String> {
    (text.len() > LONGEST).then(|| {
        let digest = String::from_iter(Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")));
        format!("({} bytes with the digest {digest})", text.len())
    })
}

pub fn abridged(text: String) -> String {
    digest_if_long(&text).unwrap_or(text)
}
