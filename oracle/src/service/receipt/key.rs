//! The signing key: from a variable, or else one file for all of a user's projects.

use std::env;
use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cdir_policies::Project;
use cdir_protocol::Cause;
use cdir_protocol::receipt::KEY_VARIABLE;
use ed25519_dalek::pkcs8::spki::der::pem::LineEnding;
use ed25519_dalek::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey, KeypairBytes};
use ed25519_dalek::{SigningKey, VerifyingKey};

use crate::store::{Hash, private_folder};

/// Beside the projects' folders, so that `gc` leaves it and every worktree shares it.
const FILE: &str = "signing-key.pem";

pub fn load(create: bool) -> Result<SigningKey> {
    if let Some(text) = env::var_os(KEY_VARIABLE) {
        return private(&text.to_string_lossy()).with_context(|| {
            format!("{KEY_VARIABLE} is no Ed25519 private key in PEM; `openssl genpkey -algorithm ed25519` makes one")
        });
    }
    let home = Project::state_home()?;
    let file = home.join(FILE);
    if !file.exists() {
        if !create {
            bail!(
                "there is no signing key. In CI, set the secret {KEY_VARIABLE} to the output of \
                 `openssl genpkey -algorithm ed25519`; on your own machine, run `cdir receipt key`"
            );
        }
        generate(&home, &file)
            .with_context(|| Cause::Unwritable.refusal(format!("cannot make the signing key {}", file.display())))?;
    }
    let text = fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
    private(&text).with_context(|| format!("{} is no Ed25519 private key; restore it, or move it away", file.display()))
}

fn generate(home: &Path, file: &Path) -> Result<()> {
    if !home.exists() {
        private_folder(home)?;
    }
    let mut pair = KeypairBytes { secret_key: [0; 32], public_key: None };
    File::open("/dev/urandom")?.read_exact(&mut pair.secret_key)?;
    let mut draft = tempfile::NamedTempFile::new_in(home)?;
    draft.write_all(pair.to_pkcs8_pem(LineEnding::LF).ok().context("it cannot be encoded")?.as_bytes())?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(file) {
        // Of several runs that start at once, the first one's key stands.
        Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => Err(lost.error.into()),
        _ => Ok(()),
    }
}

fn private(text: &str) -> Option<SigningKey> {
    SigningKey::from_pkcs8_der(&der(text)?).ok()
}

pub fn public(text: &str) -> Option<VerifyingKey> {
    VerifyingKey::from_public_key_der(&der(text)?).ok()
}

/// Secret stores fold lines or take only one, so the layout and the armour are optional.
fn der(text: &str) -> Option<Vec<u8>> {
    let body = text.split("-----").nth(2).unwrap_or(text).replace("\\n", "");
    STANDARD.decode(body.replace(char::is_whitespace, "")).ok()
}

pub fn pem(key: &VerifyingKey) -> Result<String> {
    key.to_public_key_pem(LineEnding::LF).ok().context("the public key cannot be encoded")
}

pub fn id(key: &VerifyingKey) -> Hash {
    Hash::of(key.as_bytes())
}
