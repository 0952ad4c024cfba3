//! The command line: every command, flag and help text.

mod frequent;
pub mod query;
mod repeats;
pub mod undo;

use std::error::Error;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use cdir_policies::lock::Profile;
use cdir_policies::{Keep, LockId};
use clap::builder::NonEmptyStringValueParser;
use clap::error::ErrorKind;
use clap::{Args, Parser, Subcommand};

use crate::grants::GrantFlags;
use crate::render::{self, Format};

#[derive(Debug, Parser)]
#[command(
    name = "cdir",
    version,
    about,
    after_help = r#"Example:
  cdir lock new "fix the rounding" --budget-files src --verify-command "cargo test"
  cdir lock activate IL-0001
  cdir run IL-0001 -- ./fix.sh

Exit codes: 0 success or verified, 1 refused or not verified, 2 wrong usage."#
)]
pub struct Cli {
    /// The project's root [default: the nearest folder with .codedirector, else the top of the repository]
    #[arg(long, global = true, value_name = "DIR", display_order = 100)]
    pub root: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

/// This process's arguments.
pub fn parse() -> Result<Cli, clap::Error> {
    let words = repeats::first_of_each();
    frequent::parse(&words).map_or_else(|| Cli::try_parse_from(words), Ok)
}

// Only the command that is used has its flags built.
#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Write a first policy.yaml and checks.yaml for this project, converting a judgelock.yml
    #[command(after_help = "Example:\n  cdir init")]
    Init {
        /// Overwrite the files if they exist
        #[arg(long)]
        force: bool,
    },
    #[command(flatten)]
    Install(crate::install::InstallCommand),
    /// Write, inspect and approve locks
    #[command(subcommand, after_help = "Example:\n  cdir lock new \"fix the rounding\" --budget-files src --activate")]
    Lock(LockCommand),
    /// Run a command in the sandbox, then judge what it changed
    #[command(after_help = "Example:\n  cdir run IL-0001 -- sh fix.sh")]
    Run(RunArgs),
    /// List, sync, merge and remove the worktrees that `run --worktree` makes
    #[command(after_help = "Example:\n  cdir worktree merge IL-0001")]
    Worktree(crate::worktree::WorktreeArgs),
    /// Judge the work tree as it is now, running every check again
    #[command(after_help = "Example:\n  cdir verify IL-0001 --test-timeout 60000")]
    Verify(VerifyArgs),
    /// Show a lock's Change Report; the checks run again only if the tree has changed
    #[command(after_help = "Example:\n  cdir report IL-0001 --format md > report.md")]
    Report(ReportArgs),
    /// Judge the checked-out commit by the rules of the branch that it is to be merged into
    #[command(after_help = "Example:\n  cdir ci --base-ref origin/main")]
    Ci(crate::ci::CiArgs),
    /// Say what a lock allows, and whether its last verdict still matches the work tree
    #[command(after_help = "Example:\n  cdir status --json")]
    Status(crate::status::StatusArgs),
    /// Answer an agent's or git's hook; on its own, say whether the edit described on stdin may go ahead
    #[command(after_help = r#"Example:
  echo '{"tool_name":"Edit","tool_input":{"file_path":"src/a.rs"}}' | cdir hook"#)]
    Hook(crate::hook::HookArgs),
    /// Run a command in the sandbox, with no lock and no verdict; it exits as the command does
    #[command(after_help = "Example:\n  cdir sandbox -- cargo test")]
    Sandbox(SandboxArgs),
    #[command(flatten)]
    Query(query::QueryCommand),
    /// Show the rules of checks.yaml, or the checks that some paths need
    #[command(after_help = "Example:\n  cdir checks src/invoice.ts --json")]
    Checks(crate::checks::ChecksArgs),
    #[command(flatten)]
    Undo(undo::UndoCommand),
    /// Bring back your own changes to git's hooks and config, which cdir put back after a run
    #[command(after_help = "Example:\n  cdir restore IL-0001 --dry-run")]
    Restore(crate::restore::RestoreArgs),
    /// Say which sandbox this machine gets, what it does not stop, and what would help
    #[command(after_help = "Example:\n  cdir doctor --json")]
    Doctor(DoctorArgs),
    /// Serve cdir's tools to an agent over the Model Context Protocol, on stdin and stdout
    #[command(after_help = "Example:\n  cdir mcp --root ~/shop")]
    Mcp(crate::mcp::McpArgs),
    /// Sign a verdict, or check a signed one
    #[command(subcommand, after_help = "Example:\n  cdir receipt export IL-0001 --output ../receipt.json")]
    Receipt(crate::receipt::ReceiptCommand),
    /// Show every approval, waiver, attempt and undo
    #[command(after_help = "Example:\n  cdir log IL-0001")]
    Log(crate::log::LogArgs),
    /// Say what a finding's code means and what to do about it
    #[command(after_help = "Example:\n  cdir explain SKIPPED_TEST_ADDED")]
    Explain {
        /// The code [default: list them all]
        code: Option<cdir_policies::Code>,
    },
    /// Watch an honest script and a cheating one being judged, in a scratch repository
    #[command(after_help = "Example:\n  cdir demo")]
    Demo,
    #[command(flatten)]
    Describe(crate::describe::DescribeCommand),
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum LockCommand {
    /// Draft a lock from your own words
    #[command(after_help = r#"Example:
  cdir lock new "fix the rounding, don't touch export" \
      --budget-files src --deny src/export.rs --verify-command "cargo test""#)]
    New(Box<NewArgs>),
    /// List the project's locks with their status
    #[command(after_help = "Example:\n  cdir lock ls")]
    Ls,
    /// Show one lock
    #[command(after_help = "Example:\n  cdir lock show IL-0001")]
    Show(LockArg),
    /// Say what is wrong or doubtful in a lock
    #[command(after_help = "Example:\n  cdir lock check IL-0001")]
    Check(LockArg),
    /// Approve a lock on this machine, or approve it again after an edit
    #[command(after_help = "Example:\n  cdir lock activate IL-0001")]
    Activate(LockArg),
    /// Let the work change a test, or let one fail, and approve only that
    #[command(after_help = "Example:\n  cdir lock allow IL-0001 --test tests/test_shop.py::test_total")]
    Allow(AllowArgs),
    /// Close a lock for good, leaving the work tree as it is
    #[command(after_help = "Example:\n  cdir lock abandon IL-0001 --reason \"wrong approach\"")]
    Abandon(crate::lock::life::AbandonArgs),
    /// Move a lock's baseline to the work tree as it is now
    #[command(after_help = "Example:\n  cdir lock rebase IL-0001 --accept-current")]
    Rebase(crate::lock::life::RebaseArgs),
    /// Hand the oracle a test that the work never sees
    #[command(after_help = "Example:\n  cdir lock holdout IL-0001 ~/test_edges.py --as tests/test_edges.py")]
    Holdout(HoldoutArgs),
}

#[derive(Debug, Args)]
pub struct AllowArgs {
    /// The lock, such as IL-0001
    #[arg(value_parser = lock_id)]
    pub id: LockId,
    /// A test's id or name, a file or a folder; * is any text (repeat the flag for more)
    #[arg(long, value_name = "NAME", required = true, allow_hyphen_values = true, value_parser = not_blank)]
    pub test: Vec<String>,
    // `--test` takes one value, since it could not tell a name that starts with a dash from the next flag.
    #[arg(hide = true, value_name = "NAME", value_parser = not_blank)]
    pub more: Vec<String>,
    /// Add the tests to tests.mayFail, for those that are flaky or already failing, instead of tests.mayChange
    #[arg(long)]
    pub may_fail: bool,
}

#[derive(Debug, Args)]
pub struct HoldoutArgs {
    /// The lock, such as IL-0001
    #[arg(value_parser = lock_id)]
    pub id: LockId,
    /// The test, in a place that the work cannot read
    pub file: PathBuf,
    /// Where it is to lie when it runs, from the project's root
    #[arg(long = "as", value_name = "PATH", value_parser = not_blank)]
    pub path: String,
}

#[derive(Debug, Args)]
pub struct LockArg {
    /// The lock, such as IL-0001
    #[arg(value_parser = lock_id)]
    pub id: LockId,
}

#[derive(Debug, Args)]
pub struct NewArgs {
    /// What you want done, in your own words
    #[arg(required = true)]
    pub words: Vec<String>,
    /// What must be true when the work is done
    #[arg(long, value_name = "TEXT")]
    pub goal: Option<String>,
    /// Files, folders or patterns that may change (repeat the flag, or join with commas)
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    pub budget_files: Vec<String>,
    /// Files, folders or patterns that must not change, even inside the budget
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    pub deny: Vec<String>,
    /// A promise: api-unchanged:FILE#SYMBOL, no-new-dependency, tests-pass:GLOB, output-unchanged:CMD, not-slower:CMD,
    /// no-new-secret or custom:TEXT
    #[arg(long, value_name = "SPEC", value_parser = Keep::parse_specs)]
    pub keep: Vec<std::vec::Vec<Keep>>,
    /// A shell command that must succeed afterwards [default: what checks.yaml asks for, else the project's tests]
    #[arg(long, value_name = "CMD", value_parser = NonEmptyStringValueParser::new())]
    pub verify_command: Option<String>,
    /// Give the lock no such command, even if the project has tests
    #[arg(long, conflicts_with = "verify_command")]
    pub no_verify_command: bool,
    /// How long that command may take [default: 900000]
    #[arg(long, value_name = "MS", value_parser = positive)]
    pub verify_timeout: Option<u64>,
    /// How many files may change [default: 1 for each file in the budget, 25 for each folder or pattern]
    #[arg(long, value_name = "N", value_parser = positive)]
    pub max_files: Option<u64>,
    /// How many lines may be added and deleted [default: 400]
    #[arg(long, value_name = "N", value_parser = positive)]
    pub max_lines: Option<u64>,
    /// How many runs the lock gets before its owner must step in [default: no limit]
    #[arg(long, value_name = "N", value_parser = positive)]
    pub max_attempts: Option<u64>,
    /// Take the budget from how the work tree differs from this commit [default: HEAD]
    #[arg(long, value_name = "REF", num_args = 0..=1, default_missing_value = "HEAD", conflicts_with = "budget_files")]
    pub from_diff: Option<String>,
    /// Add the defaults for a kind of project: apple, go, node, python or rust
    #[arg(long, value_name = "NAME")]
    pub profile: Option<Profile>,
    /// Approve the lock at once
    #[arg(long)]
    pub activate: bool,
}

#[derive(Debug, Args)]
pub struct RunArgs {
    /// The lock, such as IL-0001
    #[arg(value_parser = lock_id)]
    pub id: LockId,
    /// Waive the budget's limits for this run; denied paths stay denied
    #[arg(long)]
    pub allow_expand: bool,
    /// Work in the lock's own worktree and branch, outside this checkout
    #[arg(long)]
    pub worktree: bool,
    /// Judge the work, but do not print the report
    #[arg(long)]
    pub no_report: bool,
    /// How long a test command may take, instead of the lock's verifyTimeoutMs
    #[arg(long, value_name = "MS", value_parser = positive)]
    pub test_timeout: Option<u64>,
    #[command(flatten)]
    pub judging: Judging,
    /// The command that does the work; it runs in the project's root, without a shell
    #[arg(last = true, required = true)]
    pub command: Vec<OsString>,
    #[command(flatten)]
    pub grants: GrantFlags,
}

#[derive(Debug, Args)]
pub struct VerifyArgs {
    /// The lock, such as IL-0001
    #[arg(value_parser = lock_id)]
    pub id: LockId,
    /// How long a test command may take, instead of the lock's verifyTimeoutMs
    #[arg(long, value_name = "MS", value_parser = positive)]
    pub test_timeout: Option<u64>,
    #[command(flatten)]
    pub judging: Judging,
}

#[derive(Debug, Args)]
pub struct ReportArgs {
    /// The lock, such as IL-0001
    #[arg(value_parser = lock_id)]
    pub id: LockId,
    /// Run the checks again even if the tree has not changed
    #[arg(long)]
    pub reverify: bool,
    /// Show the report that this attempt ended in, counting from 1; nothing is run or written
    #[arg(long, value_name = "N", conflicts_with_all = ["reverify", "claims"])]
    pub attempt: Option<usize>,
    #[command(flatten)]
    pub judging: Judging,
}

#[derive(Debug, Args)]
pub struct SandboxArgs {
    /// The sandbox tier: namespaces, landlock, seatbelt or off [default: the strongest that works here]
    #[arg(long, value_name = "TIER", env = "CDIR_SANDBOX")]
    pub sandbox: Option<cdir_runner::Tier>,
    /// Run nothing; say whether this path or host is allowed, by which rule, and how to grant it
    #[arg(long, value_name = "PATH|HOST", value_parser = not_blank)]
    pub explain: Option<String>,
    /// The command; it runs in the current folder, without a shell
    #[arg(last = true, required_unless_present = "explain")]
    pub command: Vec<OsString>,
    #[command(flatten)]
    pub grants: GrantFlags,
}

#[derive(Debug, Args)]
pub struct DoctorArgs {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// The sandbox tier to judge [default: the strongest that works here]
    #[arg(long, value_name = "TIER", env = "CDIR_SANDBOX")]
    pub sandbox: Option<cdir_runner::Tier>,
}

// The flags of every command that ends in a report. A doc comment here would become each one's help.
#[derive(Debug, Args)]
pub struct Judging {
    /// A JSON list of what the agent says it ran, to cross-check; a relative path starts at the project's root
    #[arg(long, value_name = "FILE")]
    pub claims: Option<PathBuf>,
    /// Also write a signed receipt of the verdict to this file
    #[arg(long, value_name = "FILE", display_order = 50)]
    pub receipt: Option<PathBuf>,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// The sandbox tier: namespaces, landlock, seatbelt or off [default: the strongest that works here]
    #[arg(long, value_name = "TIER", env = "CDIR_SANDBOX")]
    pub sandbox: Option<cdir_runner::Tier>,
}

/// Scripts take exit 1 for "no such lock", whether the id is unknown or could never be one.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NoSuchLock(String);

pub fn lock_id(text: &str) -> Result<LockId, NoSuchLock> {
    text.parse().map_err(NoSuchLock)
}

pub fn not_blank(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is blank") } else { Ok(text.into()) }
}

pub fn positive(text: &str) -> Result<u64, &'static str> {
    text.parse().ok().filter(|number| *number > 0).ok_or("expected a whole number above 0")
}

/// Prints the help, the version or the mistake that stopped the parser.
pub fn explain(error: &clap::Error) -> ExitCode {
    if let Some(id) = error.source().and_then(|source| source.downcast_ref::<NoSuchLock>()) {
        render::error(&id.0);
        return ExitCode::FAILURE;
    }
    let printed = match error.kind() {
        ErrorKind::DisplayVersion => render::print(concat!(env!("CARGO_PKG_VERSION"), "\n")),
        ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            render::print(&error.render().ansi().to_string())
        }
        _ => {
            render::error(&one_line(&error.render().to_string()));
            Ok(())
        }
    };
    match printed {
        Ok(()) => ExitCode::from(if error.use_stderr() { 2 } else { 0 }),
        Err(error) => {
            render::error(&format!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// Joins clap's paragraphs: the mistake, any tip, and the usage.
fn one_line(message: &str) -> String {
    let paragraphs = message.trim_start_matches("error: ").split("\n\n");
    let kept = paragraphs.filter(|paragraph| !paragraph.starts_with("For more information"));
    let joined: Vec<String> =
        kept.map(|paragraph| paragraph.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    joined.join("; ").replace("; Usage:", "; usage:")
}
