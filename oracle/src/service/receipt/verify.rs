//! Checks a receipt against a trusted key and a tree. It reads no project's state.

use anyhow::{Context, Result, ensure};
use cdir_policies::{Project, RepoPath};
use cdir_protocol::receipt::{Inspection, Part};
use ed25519_dalek::VerifyingKey;
use serde::Deserialize;
use serde_json::Value;

use super::listing::{Listing, gitlinks};
use super::statement::{PREDICATE_TYPE, STATEMENT_TYPE, TreeRules};
use super::{envelope, key};
use crate::change::git::Git;
use crate::change::snapshot::{IgnoreRules, Survey};
use crate::store::{Hash, Store};

pub fn verify(asked: &Inspection) -> Result<Vec<Part>> {
    let part = |name: &str, holds, detail: String| Part { name: name.into(), holds, detail };
    let (project, trusted) = (&asked.project, trusted_keys(asked)?);
    let users_ignores = crate::service::confine::users_ignores(project);
    super::confine(project, &asked.scratch);

    let Some((payload, signer)) = envelope::open(&asked.receipt, &trusted).context("this is not a receipt")? else {
        let detail = "no trusted key signed this: it was changed, or another key signed it (name that one with --key)";
        return Ok(vec![part("signature", false, detail.into())]);
    };
    let statement: Value = serde_json::from_slice(&payload).context("the signed payload is not JSON")?;
    ensure!(
        statement["_type"] == STATEMENT_TYPE && statement["predicateType"] == PREDICATE_TYPE,
        "the signed statement is no {PREDICATE_TYPE}; if a newer cdir wrote it, upgrade cdir"
    );
    let predicate = &statement["predicate"];
    let judged =
        Hash::deserialize(&statement["subject"][0]["digest"]["sha256"]).context("the receipt names no tree")?;
    let rules = TreeRules::deserialize(&predicate["tree"]).context("the receipt does not say how to list its tree")?;

    let git = Git::of(project)?;
    let (what, mut listing) = match &asked.commit {
        Some(name) => {
            let commit = git.resolve(name)?;
            (format!("commit {commit}"), Listing::of_commit(&git, commit, rules.autocrlf)?)
        }
        None => {
            let store = Store::open(&asked.scratch)?;
            ("the work tree".into(), work_tree(&store, project, &git, &users_ignores, rules.autocrlf)?)
        }
    };
    // A receipt cannot be part of the tree that it names. Nothing else at its path is excused.
    let written = rules.receipt.map(|place| (RepoPath::new(place.path), place.replaces));
    for (path, before) in written.into_iter().chain(asked.place.clone().map(|path| (path, None))) {
        if listing.0.get(&path).is_some_and(|line| line.is_file_with(&asked.receipt)) {
            listing.0.remove(&path);
            listing.0.extend(before.map(|line| (path, line)));
        }
    }

    let text = |pointer| predicate.pointer(pointer).and_then(Value::as_str).unwrap_or("unknown");
    let (verdict, found) = (text("/verdict"), listing.digest());
    let about = format!("{} {verdict} at {}, sandbox {}", text("/lock/id"), text("/judgedAt"), text("/sandbox/tier"));
    let about = if text("/ci/lockSource") == "self-declared" { about + ", under a self-declared lock" } else { about };
    let tree = if found == judged {
        format!("{what} is the tree that was judged")
    } else {
        let (found, judged) = (found.short(), judged.short());
        format!("{what} ({found}) is not the tree that was judged ({judged}); untracked files and locks count too")
    };
    Ok(vec![
        part("signature", true, format!("signed by key {signer}")),
        part("verdict", verdict == "verified", about),
        part("tree", found == judged, tree),
    ])
}

fn trusted_keys(asked: &Inspection) -> Result<Vec<VerifyingKey>> {
    if asked.keys.is_empty() {
        let own = key::load(false).context("name the signer's public key with --key FILE, since none is known here")?;
        return Ok(vec![own.verifying_key()]);
    }
    let keys = asked.keys.iter().map(|(name, text)| {
        key::public(text).with_context(|| {
            format!("{name} is no Ed25519 public key in PEM; the signer's `cdir receipt key` prints one")
        })
    });
    keys.collect()
}

fn work_tree(store: &Store, project: &Project, git: &Git, users_ignores: &[u8], autocrlf: bool) -> Result<Listing> {
    let (index, rules) = (git.index()?, IgnoreRules::live(project, users_ignores)?);
    let survey = Survey { project, rules: &rules, tracked: vec![&index], index: &index, watch: &[] };
    let tree = survey.take_with_nested_indexes(store)?;
    Listing::of_disk(store, &project.tree, &tree.files, &gitlinks(&index), autocrlf)
}
