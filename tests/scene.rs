//! The one test helper: a scratch repository, home and state folder, a clean environment, and the real binary.
//!
//! ```ignore
//! each_setting(|scene| {
//!     scene.commit(&[("src/a.txt", "a\n"), ("secret.txt", "s\n")]);
//!     scene.lock(&["--budget-files", "src", "--deny", "secret.txt"]);
//!     scene.run("echo x >> secret.txt").violates("DENY: secret.txt");
//! });
//! ```

use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::fs::{PermissionsExt, lchown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{Arc, Mutex, Weak};
use std::{env, fmt, fs, thread};

use serde_json::Value;
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_cdir");
const TIERS: [&str; 2] = ["namespaces", "landlock"];
const NOBODY: u32 = 65534;

/// Runs `scenario` under both tiers, as root and as an ordinary user.
pub fn each_setting(scenario: impl Fn(&Scene)) {
    each_tier(&scenario);
    if nix::unistd::geteuid().is_root() {
        in_tiers(Some(NOBODY), &scenario);
    } else {
        say("skipped as root: the tests do not run as root");
    }
}

/// Runs `scenario` under both tiers, as the user who runs the tests.
pub fn each_tier(scenario: impl Fn(&Scene)) {
    in_tiers(None, &scenario);
}

fn in_tiers(uid: Option<u32>, scenario: &impl Fn(&Scene)) {
    for tier in TIERS {
        let scene = Scene::with(Some(tier), uid);
        // Asked of another program, so that a fault in cdir's own set-up cannot pass for a missing feature.
        if tier == "namespaces" && scene.try_sh("unshare --user --map-root-user --mount --net true").code != 0 {
            skip("this machine has no user namespaces");
            continue;
        }
        scenario(&scene);
    }
}

/// Whether `tool` is on the `PATH`. If not, the test says that it skipped, or fails under `CI=true`.
#[must_use]
pub fn need(tool: &str) -> bool {
    let found = env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(tool).is_file());
    if !found {
        skip(&format!("{tool} is not installed"));
    }
    found
}

pub fn skip(reason: &str) {
    assert!(env::var("CI").as_deref() != Ok("true"), "cannot skip under CI: {reason}");
    say(&format!("skipped: {reason}"));
}

/// Writes past the test harness, which hides what a passing test prints.
pub fn say(message: &str) {
    let line = format!("{}: {message}\n", thread::current().name().unwrap_or_default());
    io::stderr().write_all(line.as_bytes()).unwrap();
}

pub struct Scene {
    /// Holds the three folders below. The rest of it lies outside the sandbox, so decoys go here.
    pub dir: PathBuf,
    pub repo: PathBuf,
    pub home: PathBuf,
    pub state: PathBuf,
    pub binary: PathBuf,
    /// The forced tier, or `auto`.
    pub tier: &'static str,
    /// The user to drop to.
    uid: Option<u32>,
    variables: RefCell<Vec<(String, Option<OsString>)>>,
    folder: RefCell<PathBuf>,
    id: RefCell<String>,
    _scratch: (TempDir, Option<Arc<TempDir>>),
}

impl Scene {
    /// A repository with one empty commit, under the tier that cdir picks.
    pub fn new() -> Self {
        Self::with(None, None)
    }

    fn with(tier: Option<&'static str>, uid: Option<u32>) -> Self {
        let scratch = tempfile::Builder::new().prefix("cdir-test-").tempdir().unwrap();
        let dir = scratch.path().canonicalize().unwrap();
        lchown(&dir, uid, uid).unwrap();
        let reachable = uid.map(|_| reachable_binary());
        let scene = Self {
            repo: dir.join("repo"),
            home: dir.join("home"),
            state: dir.join("state"),
            binary: reachable.as_ref().map_or(BINARY.into(), |folder| folder.path().join("cdir")),
            tier: tier.unwrap_or("auto"),
            uid,
            variables: RefCell::new(tier.iter().map(|tier| ("CDIR_SANDBOX".into(), Some(tier.into()))).collect()),
            folder: RefCell::new(dir.clone()),
            id: RefCell::new("IL-0001".into()),
            dir,
            _scratch: (scratch, reachable),
        };
        // Git's upkeep runs detached, so it would change `.git` behind a test's back after each commit.
        let config = "[user]\nname = Tester\nemail = tester@example.invalid\n[init]\ndefaultBranch = main\n\
            [maintenance]\nauto = false\n[receive]\nautogc = false\n";
        scene.write(scene.home.join(".gitconfig"), config);
        scene.sh("git init -q repo && git -C repo commit -q --allow-empty -m start");
        scene.cd("repo");
        scene
    }

    /// Sets a variable for every later command.
    pub fn env(&self, name: &str, value: impl AsRef<OsStr>) {
        self.variables.borrow_mut().push((name.into(), Some(value.as_ref().into())));
    }

    pub fn unset(&self, name: &str) {
        self.variables.borrow_mut().push((name.into(), None));
    }

    /// Moves the folder in which commands start and paths are looked up. At first it is the repository.
    pub fn cd(&self, path: impl AsRef<Path>) {
        self.folder.replace(self.path(path));
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.borrow().join(path)
    }

    /// Writes a file and the folders above it, as the scene's user.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        for made in path.ancestors().take_while(|made| made.starts_with(&self.dir)) {
            lchown(made, self.uid, self.uid).unwrap();
        }
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Writes `files` and commits everything.
    pub fn commit(&self, files: &[(&str, &str)]) {
        files.iter().for_each(|(path, content)| self.write(path, content));
        self.sh("git add -A && git commit -q --allow-empty -m files");
    }

    /// A command as the scene's user, in the scene's environment. Toolchains stay where they are.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(&*self.folder.borrow()).stdin(Stdio::null());
        command.envs([("HOME", &self.home), ("CDIR_STATE_DIR", &self.state)]);
        command.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("LANG", "C.UTF-8")]);
        // The evidence about new work runs the suite many times, so only its own tests ask for it.
        command.env("CDIR_EVIDENCE_SECONDS", "0");
        // No test reaches a registry but one that it starts itself.
        command.envs([
            ("npm_config_offline", "true"),
            ("PIP_NO_INDEX", "1"),
            ("GOPROXY", "off"),
            ("CARGO_NET_OFFLINE", "true"),
        ]);
        for name in ["PATH", "RUSTUP_TOOLCHAIN", "PYENV_VERSION"] {
            command.envs(env::var_os(name).map(|value| (name, value)));
        }
        for (name, usual) in [("RUSTUP_HOME", ".rustup"), ("CARGO_HOME", ".cargo"), ("PYENV_ROOT", ".pyenv")] {
            let folder = env::var_os(name).map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(usual)));
            command.envs(folder.filter(|folder| folder.is_dir()).map(|folder| (name, folder)));
        }
        for (name, value) in self.variables.borrow().iter() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(uid) = self.uid {
            command.uid(uid).gid(uid);
        }
        command
    }

    /// Runs a script outside any sandbox. It must succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> Outcome {
        self.try_sh(script).exits(0)
    }

    /// Runs a script outside any sandbox, with the binary as `$CDIR`.
    pub fn try_sh(&self, script: &str) -> Outcome {
        Outcome::of(self.command("sh").args(["-ec", script]).env("CDIR", &self.binary))
    }

    pub fn cdir(&self, args: &[&str]) -> Outcome {
        Outcome::of(self.command(&self.binary).args(args))
    }

    /// Drafts a lock with these flags of `lock new`, and returns its file. Later calls use this lock.
    #[track_caller]
    pub fn draft(&self, flags: &[&str]) -> PathBuf {
        let made = self.cdir(&[&["lock", "new", "the job"], flags].concat()).exits(0);
        let line = made.stdout.lines().find_map(|line| line.strip_prefix("drafted ")).unwrap();
        let (id, file) = line.split_once(" → ").unwrap();
        self.id.replace(id.into());
        self.folder.borrow().ancestors().map(|root| root.join(file)).find(|file| file.exists()).unwrap()
    }

    /// Like [`Self::draft`], and approves it.
    #[track_caller]
    pub fn lock(&self, flags: &[&str]) -> PathBuf {
        self.draft(&[flags, &["--activate"]].concat())
    }

    /// The latest lock's id.
    pub fn id(&self) -> String {
        self.id.borrow().clone()
    }

    /// Runs `script` as the work of the latest lock.
    pub fn run(&self, script: &str) -> Outcome {
        self.run_with(&[], script)
    }

    pub fn run_with(&self, flags: &[&str], script: &str) -> Outcome {
        self.cdir(&[&["run", &self.id(), "--format=json"], flags, &["--", "sh", "-ec", script]].concat())
    }

    pub fn verify(&self) -> Outcome {
        self.cdir(&["verify", &self.id(), "--format=json"])
    }

    pub fn report(&self) -> Outcome {
        self.cdir(&["report", &self.id(), "--format=json"])
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("in tier {}, as uid {}", self.tier, self.uid.unwrap_or(nix::unistd::geteuid().as_raw()));
        }
    }
}

/// A folder with the binary that any user can reach. Scenes that overlap share it.
fn reachable_binary() -> Arc<TempDir> {
    static SHARED: Mutex<Weak<TempDir>> = Mutex::new(Weak::new());
    let mut shared = SHARED.lock().unwrap();
    shared.upgrade().unwrap_or_else(|| {
        let folder = Arc::new(tempfile::Builder::new().prefix("cdir-bin-").tempdir().unwrap());
        fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o755)).unwrap();
        let binary = folder.path().join("cdir");
        // Copied by another process: a child forked while this one held it open would make it "text file busy".
        if fs::hard_link(BINARY, &binary).is_err() {
            Outcome::of(Command::new("cp").arg(BINARY).arg(&binary)).exits(0);
        }
        *shared = Arc::downgrade(&folder);
        folder
    })
}

/// How a command ended. Assertions chain, and show the whole output when they fail.
pub struct Outcome {
    /// -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == code, "expected exit {code}\n{self}");
        self
    }

    /// Stdout or stderr holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "expected {text:?}\n{self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "did not expect {text:?}\n{self}");
        self
    }

    /// It exited 1 with an error that holds `text`.
    #[track_caller]
    pub fn refused(self, text: &str) -> Self {
        let error = self.stderr.split_once("cdir: error: ");
        assert!(error.is_some_and(|(_, error)| error.contains(text)), "expected the error {text:?}\n{self}");
        self.exits(1)
    }

    /// Stdout, which must be nothing but JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(json) => json,
            Err(error) => panic!("expected JSON: {error}\n{self}"),
        }
    }

    /// The first of the report's items whose subject starts with `subject`.
    #[track_caller]
    pub fn item(&self, subject: &str) -> Value {
        let items = self.json()["items"].take();
        let found =
            items.as_array().unwrap().iter().find(|item| item["subject"].as_str().unwrap().starts_with(subject));
        found.unwrap_or_else(|| panic!("no item {subject}\n{self}")).clone()
    }

    #[track_caller]
    pub fn violations(&self) -> Vec<String> {
        serde_json::from_value(self.json()["violations"].take()).unwrap()
    }

    #[track_caller]
    pub fn verified(self) -> Self {
        self.verdict("verified").exits(0)
    }

    /// Nothing is wrong, but that no file changed.
    #[track_caller]
    pub fn did_nothing(self) -> Self {
        let unknowns = self.json()["unknowns"].take();
        let cause = unknowns[0]["cause"].as_str().unwrap_or_default();
        assert!(cause.starts_with("no file changed") && unknowns[1].is_null(), "expected only no change\n{self}");
        self.incomplete()
    }

    #[track_caller]
    pub fn failed(self) -> Self {
        self.verdict("failed").exits(1)
    }

    #[track_caller]
    pub fn incomplete(self) -> Self {
        self.verdict("incomplete").exits(1)
    }

    /// It failed, and some violation starts with `start`.
    #[track_caller]
    pub fn violates(self, start: &str) -> Self {
        assert!(self.violations().iter().any(|found| found.starts_with(start)), "expected {start:?}\n{self}");
        self.failed()
    }

    /// The report lists exactly these paths as changed, in this order.
    #[track_caller]
    pub fn changed(self, paths: &[&str]) -> Self {
        let json = self.json();
        let listed: Vec<_> = json["changed"].as_array().unwrap().iter().map(|change| &change["path"]).collect();
        assert!(listed == paths.iter().collect::<Vec<_>>(), "expected the changes {paths:?}\n{self}");
        self
    }

    #[track_caller]
    fn verdict(self, verdict: &str) -> Self {
        assert!(self.json()["verdict"] == verdict, "expected the verdict {verdict}\n{self}");
        self
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit {}\n--- stdout\n{}\n--- stderr\n{}", self.code, self.stdout, self.stderr)
    }
}
