//! The Landlock rules.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access as _, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, Scope, make_bitflags,
};
use nix::fcntl::{FcntlArg, OFlag, fcntl};

use super::plan::Plan;
use super::{DEVICES, sys};
use crate::error::Step;
use crate::layout::{Access, Layout};
use crate::{Error, Result};

type Rights = BitFlags<AccessFs>;

const READ: Rights = make_bitflags!(AccessFs::{ReadFile | ReadDir | Execute});
const DEVICE: Rights = make_bitflags!(AccessFs::{ReadFile | WriteFile | Truncate | IoctlDev});
/// Enough for semaphores and shared memory, without a list of the host's.
const SHARED_MEMORY: Rights = make_bitflags!(AccessFs::{ReadFile | WriteFile | Truncate | MakeReg | RemoveFile});
const WRITE: Rights = make_bitflags!(AccessFs::{
    ReadFile | ReadDir | Execute | WriteFile | Truncate | Refer
        | RemoveDir | RemoveFile | MakeDir | MakeReg | MakeSock | MakeFifo | MakeSym
});

pub struct FileRules {
    ruleset: RulesetCreated,
    abi: ABI,
}

impl FileRules {
    /// Denies everything that this ABI can.
    fn new(plan: Plan) -> Result<Self> {
        let abi = ABI::from(plan.abi);
        let ruleset = Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_all(abi))
            .and_then(|ruleset| if plan.scopes_signals() { ruleset.scope(Scope::from_all(abi)) } else { Ok(ruleset) })
            .and_then(Ruleset::create)
            .step("create the Landlock rules")?;
        Ok(Self { ruleset, abi })
    }

    /// For a root that holds only what is granted, in which the mounts say what is writable.
    pub fn over_mounts(plan: Plan, layout: &Layout) -> Result<Self> {
        let mut rules = Self::new(plan)?;
        rules.allow("/", READ)?;
        rules.allow("/dev", DEVICE)?;
        let writable = layout.entries.iter().filter(|(_, access)| **access == Access::Write);
        for socket in &layout.sockets {
            rules.allow(socket, AccessFs::ResolveUnix.into())?;
        }
        for path in writable.map(|(path, _)| path.as_path()).chain(["/tmp", "/dev/shm"].map(Path::new)) {
            rules.allow(path, WRITE)?;
        }
        rules.allow_standard_streams()?;
        Ok(rules)
    }

    /// For the host's own root.
    pub fn alone(plan: Plan, layout: &Layout) -> Result<Self> {
        let mut rules = Self::new(plan)?;
        rules.allow("/proc", READ)?;
        for socket in &layout.sockets {
            rules.allow(socket, AccessFs::ResolveUnix.into())?;
        }
        for device in DEVICES.into_iter().chain(["/dev/ptmx", "/dev/pts"]) {
            rules.allow(device, DEVICE)?;
        }
        if let Ok(shared_memory) = fs::canonicalize("/dev/shm") {
            rules.allow_around(&shared_memory, SHARED_MEMORY, layout)?;
        }
        for (path, access) in &layout.entries {
            match access {
                Access::Read => rules.allow_around(path, READ, layout)?,
                Access::Write => match layout.hidden_beneath(path).first() {
                    // Granted entry by entry, the folder could not be listed or added to, and git would skip files.
                    Some(hidden) => {
                        return Err(Error::Refused(format!(
                            "the landlock sandbox cannot hide {hidden:?} inside the writable {path:?}; \
                             move it out (CDIR_STATE_DIR moves cdir's state), or use --sandbox namespaces"
                        )));
                    }
                    None => rules.allow(path, WRITE)?,
                },
                Access::Hidden => {}
            }
        }
        rules.allow_standard_streams()?;
        Ok(rules)
    }

    pub fn for_oracle(plan: Plan, read: &[PathBuf], write: &[PathBuf]) -> Result<Self> {
        let mut rules = Self::new(plan)?;
        rules.allow("/dev/null", DEVICE)?;
        rules.allow("/dev/urandom", READ)?;
        for (paths, rights) in [(read, READ), (write, WRITE)] {
            for path in paths.iter().filter_map(|path| fs::canonicalize(path).ok()) {
                rules.allow(path, rights & !AccessFs::Execute)?;
            }
        }
        Ok(rules)
    }

    /// Also sets no-new-privileges.
    pub fn enforce(self) -> Result<()> {
        self.ruleset.restrict_self().map(drop).step("enforce the Landlock rules")
    }

    /// Landlock cannot deny beneath a grant. So a folder that holds something hidden is granted entry by entry.
    fn allow_around(&mut self, path: &Path, rights: Rights, layout: &Layout) -> Result<()> {
        let hidden = layout.hidden_beneath(path);
        if hidden.is_empty() {
            return self.allow(path, rights);
        }
        if hidden.contains(&path) {
            return Ok(());
        }
        // The right to list reaches all the way down, which is harmless when only files are hidden.
        if hidden.iter().all(|path| path.is_file()) {
            self.allow(path, rights & AccessFs::ReadDir)?;
        }
        let entries = fs::read_dir(path).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink())) {
            self.allow_around(&entry.path(), rights, layout)?;
        }
        Ok(())
    }

    /// Lets `/dev/stdout` and its like be opened again, in the mode in which they are open already.
    fn allow_standard_streams(&mut self) -> Result<()> {
        for stream in [io::stdin().as_fd(), io::stdout().as_fd(), io::stderr().as_fd()] {
            let file = File::from(stream.try_clone_to_owned().step("inspect the standard streams")?);
            let flags = OFlag::from_bits_retain(fcntl(&file, FcntlArg::F_GETFL).step("inspect the standard streams")?);
            let rights = match flags & OFlag::O_ACCMODE {
                OFlag::O_RDONLY => AccessFs::ReadFile.into(),
                OFlag::O_WRONLY => DEVICE & !AccessFs::ReadFile,
                _ => DEVICE,
            };
            if file.metadata().is_ok_and(|meta| meta.is_file() || meta.file_type().is_char_device()) {
                // Landlock takes no rule for a memory file, and does not restrict one either.
                let _ = self.add(&file, rights & AccessFs::from_file(self.abi));
            }
        }
        Ok(())
    }

    /// What cannot be opened, or has become a symlink, stays denied.
    fn allow(&mut self, path: impl AsRef<Path>, rights: Rights) -> Result<()> {
        let path = path.as_ref();
        let Ok(file) = sys::open_exactly(path).map(File::from) else { return Ok(()) };
        let folder = file.metadata().step(format_args!("inspect {path:?}"))?.is_dir();
        let rights = rights & if folder { AccessFs::from_all(self.abi) } else { AccessFs::from_file(self.abi) };
        if rights.is_empty() { Ok(()) } else { self.add(&file, rights).step(format_args!("grant {path:?}")) }
    }

    fn add(&mut self, file: &File, rights: Rights) -> std::result::Result<(), landlock::RulesetError> {
        (&mut self.ruleset).add_rule(PathBeneath::new(file, rights)).map(drop)
    }
}
