//! Shows a reftable as the files in which git would otherwise keep HEAD, the refs and their logs, and turns such files
//! back into a table. So checkpoints, losses and undo know only the one format.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use cdir_policies::{Project, RepoPath};
use gix::ObjectId;
use gix::hash::Kind;

use super::repository::{HEAD, packed_refs};
use crate::change::git::reftable::{self, Parts, Stack, Value};
use crate::change::git::{Format, Odb, control};
use crate::store::{Entry, Snapshot, Store, bytes_of};

/// By these git knows the folder for its own, and an older git keeps off.
const STUBS: [(&str, &str); 2] =
    [("HEAD", "ref: refs/heads/.invalid\n"), ("refs/heads", "this repository uses the reftable format\n")];
const PACKED: &str = "packed-refs";
/// Git keeps these in files, whatever the format.
const ALWAYS_FILES: [&str; 2] = ["FETCH_HEAD", "MERGE_HEAD"];
/// The refs at the top of a git folder whose names do not end in HEAD.
const OTHER_ROOT_REFS: [&str; 5] =
    ["AUTO_MERGE", "BISECT_EXPECTED_REV", "MERGE_AUTOSTASH", "NOTES_MERGE_PARTIAL", "NOTES_MERGE_REF"];

/// A git folder that has a stack.
struct Folder {
    path: RepoPath,
    /// The one that has the config and the objects.
    shared: RepoPath,
    hash: Kind,
}

/// Git's files with each stack shown as files, and whether all could be read. One that cannot be read shows no refs,
/// and keeps its tables.
pub fn as_files(store: &Store, on_disk: &Snapshot) -> Result<(Snapshot, bool)> {
    let (mut files, mut is_whole) = (on_disk.clone(), true);
    for folder in folders(store, on_disk)? {
        // Git pays no heed to such files here, so they must not pass for refs.
        files.retain(|path, _| !folder.is_of_refs(path));
        let is_known_to_git = bytes_of(store, on_disk.get(&folder.path.join(HEAD)))?.starts_with(b"ref: refs/");
        match folder.stack(store, on_disk) {
            Ok(stack) if is_known_to_git => {
                files.retain(|path, _| !folder.is_table(path));
                files.overlay(&folder.files_of(store, &stack)?);
                files.extend(packed_tags(store, &stack)?.map(|entry| (folder.path.join(PACKED), entry)));
            }
            _ => is_whole = false,
        }
    }
    Ok((files, is_whole))
}

/// What must be on the disk, where `on_disk` is now, for [`as_files`] to give `wanted`. The `earlier` files say
/// what a tag leads to whose object has yet to come back.
pub fn as_tables(
    store: &Store,
    project: &Project,
    on_disk: &Snapshot,
    wanted: &Snapshot,
    earlier: &[Snapshot],
) -> Result<Snapshot> {
    let mut files = wanted.clone();
    for folder in folders(store, wanted)? {
        let of_refs = |files: &Snapshot| -> Snapshot {
            files.below(&folder.path).filter(|(path, _)| folder.is_of_refs(path)).collect()
        };
        let mut refs = of_refs(wanted);
        files.retain(|path, _| !refs.contains_key(path));
        let packed = bytes_of(store, refs.remove(&folder.path.join(PACKED)).as_ref())?;
        for (name, id, _) in packed_refs(&packed).filter(|(name, ..)| is_ref(name)) {
            let path = folder.path.join(name);
            if !refs.contains_key(&path) {
                refs.insert(path, Entry::file(store, &[id, b"\n"].concat())?);
            }
        }
        if !refs.contains_key(&folder.path.join(HEAD)) {
            ensure!(refs.is_empty(), "the reftable in {} cannot be read; mend it, then undo again", folder.path);
            files.overlay(&of_refs(on_disk));
            continue;
        }
        for (name, text) in STUBS {
            let (path, stub) = (folder.path.join(name), Entry::file(store, text.as_bytes())?);
            files.insert(path.clone(), on_disk.get(&path).filter(|it| it.hash == stub.hash).copied().unwrap_or(stub));
        }
        files.retain(|path, _| !folder.is_table(path));
        let mut stack = folder.stack(store, on_disk).unwrap_or_default();
        let shown = folder.files_of(store, &stack)?;
        if shown == refs {
            files
                .extend(on_disk.iter().filter(|(path, _)| folder.is_table(path)).map(|(path, it)| (path.clone(), *it)));
            continue;
        }
        let odb = Odb::at(&project.tree.join(folder.shared.as_path()).join("objects"));
        let tags = folder.tags(store, earlier)?;
        let peel = |id| odb.behind_tag(id).or(tags.get(&id).copied());
        for path in shown.differences(&refs) {
            let bytes = refs.get(path).map(|entry| bytes_of(store, Some(entry))).transpose()?;
            set(&mut stack, peel, path.relative_to(&folder.path).as_bytes(), bytes)?;
        }
        for (name, bytes) in stack.to_files(folder.hash)? {
            files.insert(folder.path.join(reftable::FOLDER).join(name), Entry::file(store, &bytes)?);
        }
    }
    Ok(files)
}

/// Makes the stack say what the file `name` would.
fn set(
    stack: &mut Stack,
    peel: impl Fn(ObjectId) -> Option<ObjectId>,
    name: &[u8],
    bytes: Option<Vec<u8>>,
) -> Result<()> {
    match (name.strip_prefix(b"logs/"), bytes) {
        (Some(name), Some(log)) => drop(stack.logs.insert(name.into(), log)),
        (Some(name), None) => drop(stack.logs.remove(name)),
        (None, None) => drop(stack.refs.remove(name)),
        (None, Some(text)) => {
            let value = match text.trim_ascii().strip_prefix(b"ref: ") {
                Some(target) => Value::Symbolic(target.into()),
                None => {
                    let id = ObjectId::from_hex(text.trim_ascii()).ok();
                    let id = id.with_context(|| format!("{} names no object", RepoPath::new(name)))?;
                    Value::Id { id, peeled: peel(id) }
                }
            };
            stack.refs.insert(name.into(), value);
        }
    }
    Ok(())
}

/// The `packed-refs` that says what the stack's tags lead to, which no loose ref can.
fn packed_tags(store: &Store, stack: &Stack) -> Result<Option<Entry>> {
    let mut packed = Vec::new();
    for (name, value) in stack.refs.iter().filter(|(name, _)| name.starts_with(b"refs/") && is_ref(name)) {
        if let Value::Id { id, peeled: Some(peeled) } = value {
            packed.extend([format!("{id} ").as_bytes(), name, format!("\n^{peeled}\n").as_bytes()].concat());
        }
    }
    (!packed.is_empty()).then(|| Entry::file(store, &packed)).transpose()
}

/// Those whose config asks for a reftable, and their linked worktrees.
fn folders(store: &Store, files: &Snapshot) -> Result<Vec<Folder>> {
    let configs = files.iter().filter(|(path, it)| path.file_name() == b"config" && it.size <= control::LARGEST);
    let mut folders = Vec::<Folder>::new();
    // A folder sorts before those inside it.
    for shared in configs.map(|(path, _)| path.parent()).collect::<BTreeSet<_>>() {
        let config = shared.join("config");
        let format = Format::of(&bytes_of(store, files.get(&config))?).unwrap_or_default();
        let is_inside = |outer: &Folder| outer.is_of_refs(&config) || outer.is_table(&config) || outer.path == shared;
        if !format.has_reftable || folders.iter().any(is_inside) {
            continue;
        }
        let worktrees = shared.join("worktrees");
        let above = files.below(&worktrees).flat_map(|(path, _)| path.ancestors().map(RepoPath::new));
        let linked: BTreeSet<_> = above.filter(|folder| folder.parent() == worktrees).collect();
        let all = [shared.clone()].into_iter().chain(linked);
        folders.extend(all.map(|path| Folder { path, shared: shared.clone(), hash: format.hash }));
    }
    Ok(folders)
}

impl Folder {
    fn stack(&self, store: &Store, on_disk: &Snapshot) -> Result<Stack> {
        Stack::read(self.hash, Parts::RefsAndLogs, |name| {
            let entry = on_disk.get(&self.path.join(reftable::FOLDER).join(name));
            store.bytes(entry.filter(|it| it.is_file() && it.size <= reftable::LARGEST).context("no such table")?.hash)
        })
    }

    fn files_of(&self, store: &Store, stack: &Stack) -> Result<Snapshot> {
        let refs = stack.refs.iter().filter(|(name, _)| is_ref(name)).map(|(name, value)| {
            let text = match value {
                Value::Id { id, .. } => format!("{id}\n").into_bytes(),
                Value::Symbolic(target) => [b"ref: ", &target[..], b"\n"].concat(),
            };
            (self.path.join(name), text)
        });
        let logs = stack.logs.iter().filter(|(name, _)| is_ref(name));
        let logs = logs.map(|(name, log)| (self.path.join("logs").join(name), log.clone()));
        store.transaction(|| refs.chain(logs).map(|(path, bytes)| Ok((path, Entry::file(store, &bytes)?))).collect())
    }

    /// What each tag leads to. The oldest word stands.
    fn tags(&self, store: &Store, earlier: &[Snapshot]) -> Result<BTreeMap<ObjectId, ObjectId>> {
        let (mut tags, id) = (BTreeMap::new(), |hex: &[u8]| ObjectId::from_hex(hex).ok());
        for files in earlier.iter().rev() {
            let packed = bytes_of(store, files.get(&self.path.join(PACKED)))?;
            tags.extend(packed_refs(&packed).filter_map(|(_, tag, peeled)| id(tag).zip(id(peeled?))));
        }
        Ok(tags)
    }

    fn is_of_refs(&self, path: &RepoPath) -> bool {
        path.below(&self.path).is_some_and(|name| {
            name == PACKED.as_bytes() || name.starts_with(b"refs/") || name.starts_with(b"logs/") || is_root_ref(name)
        })
    }

    fn is_table(&self, path: &RepoPath) -> bool {
        path.below(&self.path).and_then(|name| name.strip_prefix(reftable::FOLDER.as_bytes())?.first()) == Some(&b'/')
    }
}

/// A name becomes a path, and the work may have written it.
fn is_ref(name: &[u8]) -> bool {
    is_root_ref(name) || name.starts_with(b"refs/") && gix::refs::FullName::try_from(name.as_bstr()).is_ok()
}

fn is_root_ref(name: &[u8]) -> bool {
    let is_among = |names: &[&str]| names.iter().any(|it| it.as_bytes() == name);
    let is_plain = name.iter().all(|byte| byte.is_ascii_uppercase() || b"_-".contains(byte));
    name == HEAD || is_plain && name.ends_with(b"_HEAD") && !is_among(&ALWAYS_FILES) || is_among(&OTHER_ROOT_REFS)
}
