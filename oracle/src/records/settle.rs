//! The commands with which the owner settles what a verdict leaves open.

use std::time::Duration;

use cdir_policies::lock::Waiver;
use cdir_policies::shell_quoted;

use crate::records::Case;

/// Judges the same work again.
pub fn again(case: &Case) -> String {
    match case.approval.ci.as_ref().map(|terms| &terms.ask) {
        None => format!("cdir verify {}", case.id),
        Some(ask) if ask.work_tree => {
            let command = ask.verify_command.as_deref().map(|it| format!(" --verify-command {}", shell_quoted(it)));
            format!("cdir verify --base {}{}", shell_quoted(&ask.base_ref), command.unwrap_or_default())
        }
        Some(ask) => {
            let lock = ask.lock.map(|id| format!(" --lock {id}")).unwrap_or_default();
            format!("cdir ci --base-ref {}{lock}", shell_quoted(&ask.base_ref))
        }
    }
}

/// For a check that did not end within `timeout`.
pub fn with_more_time(case: &Case, timeout: Duration) -> String {
    match &case.approval.ci {
        // There the base's lock sets the limit.
        Some(terms) if !terms.ask.work_tree => again(case),
        _ => format!("{} --test-timeout {}", again(case), timeout.saturating_mul(4).as_millis()),
    }
}

/// Without a lock, the likely cause is that the work was committed on the base itself.
pub fn no_change(case: &Case) -> String {
    match &case.approval.ci {
        Some(terms) if terms.ask.work_tree => "cdir verify --base HEAD~1".into(),
        Some(_) => again(case),
        None => run(case),
    }
}

/// For what only the owner can accept.
pub fn review(case: &Case) -> String {
    format!("cdir review {}", case.id)
}

/// Makes an attempt, and takes a baseline if there is none.
pub fn run(case: &Case) -> String {
    format!("cdir run {} -- <command>", case.id)
}

/// For a cause that the owner removes by editing the lock, the policy or the checks.
pub fn approve(case: &Case) -> String {
    match case.approval.ci {
        None => format!("cdir lock activate {} && {}", case.id, again(case)),
        Some(_) => again(case),
    }
}

/// Adds these names to one of the lock's lists.
pub fn allow<'a>(case: &Case, names: impl IntoIterator<Item = &'a String>, waiver: Waiver) -> String {
    let (start, flag) = match (&case.approval.ci, waiver) {
        (None, Waiver::MayChange) => (format!("cdir lock allow {}", case.id), "--test"),
        (None, Waiver::MayFail) => (format!("cdir lock allow {} --may-fail", case.id), "--test"),
        (None, Waiver::Files) => (format!("cdir lock allow {}", case.id), "--file"),
        (None, Waiver::AllowRead) => (format!("cdir lock allow {}", case.id), "--read"),
        (None, Waiver::AllowPorts) => (format!("cdir lock allow {}", case.id), "--port"),
        (None, Waiver::ShareEnv) => (format!("cdir lock allow {}", case.id), "--env"),
        (Some(_), Waiver::MayChange) => (again(case), "--allow-test"),
        (Some(_), Waiver::MayFail) => (again(case), "--allow-failing-test"),
        // Only the base's policy can grant those.
        (Some(_), _) => return again(case),
    };
    names.into_iter().fold(start, |command, name| format!("{command} {flag} {}", shell_quoted(name)))
}

/// Goes on after a change to the set-up.
pub fn start_or_again(case: &Case) -> String {
    if case.is_preflight { run(case) } else { again(case) }
}

/// The same under the strongest sandbox.
pub fn in_namespaces(case: &Case) -> String {
    match case.is_preflight {
        true => format!("cdir run {} --sandbox namespaces -- <command>", case.id),
        false => format!("{} --sandbox namespaces", again(case)),
    }
}
