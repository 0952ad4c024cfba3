//! Decides which of the mirror's files may stay for the next probe, and which products of the basis come back.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use bstr::ByteSlice;
use cdir_policies::{Project, RepoPath};

use super::basis::{BUILT, STRAY, is_written};
use super::builds::{How, Products, Situation, Warm};
use super::{Layers, Mirror};
use crate::change::snapshot::{Found, Stamp, Stamps};
use crate::store::{Entry, Kind, Snapshot};

/// A longer record lists nothing.
const LONGEST_RECORD: u64 = 64 << 20;

/// What becomes of the files in the mirror. One that does not stay goes.
#[derive(Default)]
pub struct Plan<'a> {
    /// Wanted files that are as the oracle wrote them, and build products that still hold.
    pub staying: HashSet<&'a RepoPath>,
    /// The folders among the products. A tool may count on an empty one.
    pub folders: Vec<&'a RepoPath>,
    /// Products that are put back, with their stamps in the basis.
    pub restored: Vec<(&'a RepoPath, Stamp)>,
    /// What must be written. One that is as in the basis gets the time that it had there.
    pub missing: Vec<(&'a RepoPath, &'a Entry, Option<SystemTime>)>,
    /// See [`Warm::awaited`].
    pub awaited: Vec<Vec<RepoPath>>,
}

/// What a plan is made from.
pub struct Given<'a> {
    pub layers: Layers<'a>,
    pub wanted: &'a Snapshot,
    pub ledger: &'a Stamps,
    /// The files and folders in the mirror.
    pub present: &'a [Found],
    /// `None` for a probe that builds on the work's last one.
    pub basis: Option<&'a Stamps>,
    /// No product stays but the lasting ones, if anything has changed.
    pub cold: bool,
}

/// The products that the next probe could build on.
#[derive(Default)]
struct Stock<'a> {
    /// Each with its stamp, and the place of its copy unless it is in the mirror.
    available: HashMap<&'a RepoPath, (Stamp, Option<PathBuf>)>,
    lost: Vec<&'a RepoPath>,
    /// The build left more than products.
    has_strays: bool,
    changes: Vec<(&'a RepoPath, How)>,
}

impl Mirror {
    pub(super) fn plan<'a>(&self, given: &Given<'a>) -> Plan<'a> {
        let &Given { layers, wanted, ledger, present, basis, cold } = given;
        let is_intact = |found: &&Found| ledger.content(&found.path, found.stamp).is_some();
        let intact = HashMap::from_iter(present.iter().filter(is_intact).map(|found| (&found.path, found.stamp)));
        let is_current = |path: &RepoPath, entry: &Entry| {
            intact.get(path).is_some_and(|stamp| ledger.0[path].1 == entry.hash && stamp.mode == mode(entry))
        };
        let built: Vec<&RepoPath> = match basis {
            Some(basis) => basis.0.iter().filter(|(_, (_, hash))| *hash == BUILT).map(|(path, _)| path).collect(),
            None => present.iter().map(|found| &found.path).filter(|path| !is_written(ledger, path)).collect(),
        };
        let products = self.products(layers, &built);
        let mut stock = match basis {
            Some(basis) => self.stock_of_basis(given, basis, &intact),
            None => self.stock_of_last_probe(given, &products, &is_current),
        };
        // A compiler's own output stands in for the ignored file that it replaced.
        stock.changes.retain(|(path, _)| self.is_read_by_builds(path) && !products.is_emitted(path));
        let warm = self.sort_out(&mut stock, wanted, &products, cold);

        let basis_time = basis.and_then(|basis| basis.0.values().map(|(stamp, _)| stamp.ctime_ns).max());
        let mut plan = Plan { awaited: warm.awaited, ..Plan::default() };
        for (path, entry) in wanted.iter().filter(|(path, _)| !stock.available.contains_key(path)) {
            let is_renewed = warm.renewed.contains(path);
            let then = basis.and_then(|basis| basis.0.get(path));
            let is_old =
                !is_renewed && then.is_some_and(|(stamp, hash)| (*hash, stamp.mode) == (entry.hash, mode(entry)));
            let time_then = then.map(|(stamp, _)| stamp.modified());
            let has_right_time = || match basis {
                Some(_) if entry.is_file() && self.is_input(path) => {
                    let has_old_time = time_then == Some(intact[path].modified());
                    if is_old { has_old_time } else { !has_old_time && Some(intact[path].ctime_ns) > basis_time }
                }
                _ => !is_renewed,
            };
            if is_current(path, entry) && has_right_time() {
                plan.staying.insert(path);
            } else {
                plan.missing.push((path, entry, time_then.filter(|_| is_old)));
            }
        }
        for (path, (stamp, copy)) in stock.available {
            match copy {
                _ if stamp.kind() == Kind::Folder => plan.folders.push(path),
                Some(_) => plan.restored.push((path, stamp)),
                None => _ = plan.staying.insert(path),
            }
        }
        plan
    }

    fn stock_of_basis<'a>(
        &self,
        given: &Given<'a>,
        basis: &'a Stamps,
        intact: &HashMap<&RepoPath, Stamp>,
    ) -> Stock<'a> {
        let mut stock = Stock::default();
        let is_in_place = |path: &RepoPath, then: Stamp| {
            let is_same = |now: &Stamp| (now.mode, now.size, now.modified()) == (then.mode, then.size, then.modified());
            intact.get(path).is_some_and(is_same) && !is_written(given.ledger, path)
        };
        for (path, &(stamp, hash)) in &basis.0 {
            if hash == STRAY {
                stock.has_strays = true;
            } else if hash != BUILT {
                stock.changes.extend((!given.wanted.contains_key(path)).then_some((path, How::Gone)));
            } else if stamp.kind() == Kind::Folder || is_in_place(path, stamp) {
                stock.available.insert(path, (stamp, None));
            } else if let Some(copy) = Some(self.copy_of(path, stamp)).filter(|copy| copy.symlink_metadata().is_ok()) {
                stock.available.insert(path, (stamp, Some(copy)));
            } else {
                stock.lost.push(path);
            }
        }
        for (path, entry) in given.wanted.iter() {
            match basis.0.get(path) {
                Some((stamp, hash)) if (*hash, stamp.mode) == (entry.hash, mode(entry)) => {}
                Some(_) => stock.changes.push((path, How::Edited)),
                None => stock.changes.push((path, How::New)),
            }
        }
        stock
    }

    fn stock_of_last_probe<'a>(
        &self,
        given: &Given<'a>,
        products: &Products,
        is_current: &dyn Fn(&RepoPath, &Entry) -> bool,
    ) -> Stock<'a> {
        let &Given { wanted, ledger, present, .. } = given;
        let mut stock = Stock::default();
        for Found { path, stamp } in present {
            let was_written = is_written(ledger, path);
            if was_written && ledger.content(path, *stamp).is_some() {
                continue;
            }
            if products.has(path, was_written) {
                stock.available.insert(path, (*stamp, None));
            } else {
                stock.has_strays |= !was_written && stamp.kind() != Kind::Folder && self.is_input(path);
            }
        }
        let gone = ledger.0.keys().filter(|path| is_written(ledger, path) && !wanted.contains_key(*path));
        stock.changes.extend(gone.map(|path| (path, How::Gone)));
        for (path, _) in wanted.iter().filter(|(path, entry)| !is_current(path, entry)) {
            stock.changes.push((path, if is_written(ledger, path) { How::Edited } else { How::New }));
        }
        stock
    }

    /// Leaves in `stock` the products that still hold.
    fn sort_out(&self, stock: &mut Stock, wanted: &Snapshot, products: &Products, cold: bool) -> Warm {
        let modules = HashSet::<RepoPath>::from_iter(stock.changes.iter().map(|(path, _)| module(path)));
        let folders = HashSet::<&[u8]>::from_iter(wanted.keys().flat_map(RepoPath::ancestors));
        let is_unusable = |path: &&RepoPath, (stamp, _): &mut (Stamp, _)| {
            let is_in_the_way = wanted.contains_key(*path) && !products.is_emitted(path)
                || stamp.kind() != Kind::Folder && folders.contains(path.as_bytes())
                || path.ancestors().any(|folder| wanted.contains_key(folder));
            // Python trusts bytecode whose source has the same size and the same whole second.
            is_in_the_way || path.parent().file_name() == b"__pycache__" && modules.contains(&module(path))
        };
        stock.lost.extend(stock.available.extract_if(is_unusable).map(|(path, _)| path));

        // A stamp file would vouch for output that is gone, so a loss counts as a change too.
        let has_gaps = stock.has_strays || stock.lost.iter().any(|path| !products.is_lasting(path));
        if stock.changes.is_empty() && !has_gaps {
            return Warm::default();
        }
        let read = |record: &RepoPath| match stock.available.get(record) {
            Some((stamp, copy)) if stamp.kind() == Kind::File && stamp.size <= LONGEST_RECORD => {
                fs::read(copy.clone().unwrap_or_else(|| self.at(record))).unwrap_or_default()
            }
            _ => Vec::new(),
        };
        let available = &Vec::from_iter(stock.available.keys().copied());
        let situation = Situation { changes: &stock.changes, wanted, available, lost: &stock.lost, read: &read };
        let warm = products.after(&situation, cold);
        stock.available.retain(|path, _| products.outlasts(&warm, path));
        warm
    }

    /// Whether it is in the copy, and none of git's.
    pub(super) fn is_input(&self, path: &RepoPath) -> bool {
        path.below(&self.copy).is_some_and(|in_tree| !in_tree.starts_with(b".git/"))
    }

    /// Each verdict rewrites a lock, which must not cost a build.
    fn is_read_by_builds(&self, path: &RepoPath) -> bool {
        self.is_input(path) && !self.name(path).split_str("/").any(|part| part == Project::FOLDER.as_bytes())
    }
}

/// The mode that the mirror gives a file.
pub fn mode(entry: &Entry) -> u32 {
    entry.mode & !0o7000
}

/// The same for `a/b.py` and `a/__pycache__/b.cpython-312.pyc`.
fn module(path: &RepoPath) -> RepoPath {
    let folder = Some(path.parent()).filter(|folder| folder.file_name() != b"__pycache__");
    folder.unwrap_or_else(|| path.parent().parent()).join(path.file_name().split_str(".").next().unwrap_or_default())
}
