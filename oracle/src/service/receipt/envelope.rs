//! The DSSE envelope around a statement.

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT, URL_SAFE_PAD_INDIFFERENT};
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde::{Deserialize, Serialize};

use super::key;
use crate::store::Hash;

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";
const MOST_SIGNATURES: usize = 16;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    payload_type: String,
    payload: String,
    signatures: Vec<Signed>,
}

#[derive(Serialize, Deserialize)]
struct Signed {
    /// Only a hint for other tools: the signature does not cover it.
    keyid: Option<String>,
    sig: String,
}

pub fn seal(key: &SigningKey, payload: &[u8]) -> Result<String> {
    let sig = STANDARD.encode(key.sign(&signed_bytes(payload)).to_bytes());
    let signatures = vec![Signed { keyid: Some(key::id(&key.verifying_key()).to_string()), sig }];
    let envelope = Envelope { payload_type: PAYLOAD_TYPE.into(), payload: STANDARD.encode(payload), signatures };
    Ok(serde_json::to_string(&envelope)? + "\n")
}

/// The payload, and the id of the trusted key that signed it, if one did.
pub fn open(bytes: &[u8], trusted: &[VerifyingKey]) -> Result<Option<(Vec<u8>, Hash)>> {
    let envelope: Envelope = serde_json::from_str(&cdir_policies::text(bytes))?;
    ensure!(envelope.payload_type == PAYLOAD_TYPE, "its payloadType is not {PAYLOAD_TYPE}");
    ensure!(envelope.signatures.len() <= MOST_SIGNATURES, "it has more than {MOST_SIGNATURES} signatures");
    let payload = decode(&envelope.payload).context("its payload is not base64")?;
    let message = signed_bytes(&payload);
    let signatures: Vec<_> =
        envelope.signatures.iter().filter_map(|signed| Signature::from_slice(&decode(&signed.sig)?).ok()).collect();
    let signer = trusted.iter().find(|key| signatures.iter().any(|sig| key.verify_strict(&message, sig).is_ok()));
    Ok(signer.map(|signer| (payload, key::id(signer))))
}

/// DSSE's pre-authentication encoding.
fn signed_bytes(payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {PAYLOAD_TYPE} {} ", PAYLOAD_TYPE.len(), payload.len()).as_bytes(), payload].concat()
}

/// DSSE has verifiers accept both alphabets.
fn decode(text: &str) -> Option<Vec<u8>> {
    STANDARD_PAD_INDIFFERENT.decode(text).or_else(|_| URL_SAFE_PAD_INDIFFERENT.decode(text)).ok()
}
