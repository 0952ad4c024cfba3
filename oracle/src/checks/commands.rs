//! The lock's test command, and the one that a branch declares for itself.

use anyhow::Result;
use cdir_protocol::{Claim, Source};

use super::integrity::{Purpose, Suite};
use super::{Check, Input, Outcomes, Sources};
use crate::records::{Case, settle};
use crate::workspace::Workspace;

pub struct VerifyCommand;

impl Check for VerifyCommand {
    fn check(&self, input: Input, workspace: &mut Workspace, outcomes: &mut Outcomes) -> Result<()> {
        if let Some(suite) = Suite::of(input.case, input.timeout_ms) {
            suite.examine(input, workspace, outcomes)?;
        } else if !input.case.holdouts.is_empty() {
            let claim = Claim::new(Source::TestIntegrity, "held-out tests");
            outcomes
                .add(claim.unknown("the lock has no verifyCommand to run them; add one", settle::approve(input.case)));
        }
        Ok(())
    }

    fn runs_commands(&self, case: &Case, _: &Sources) -> Result<bool> {
        Ok(Suite::of(case, None).is_some())
    }
}

pub struct DeclaredCommand;

impl Check for DeclaredCommand {
    fn check(&self, input: Input, workspace: &mut Workspace, outcomes: &mut Outcomes) -> Result<()> {
        let Some(command) = declared(input.case) else { return Ok(()) };
        let purpose = Purpose::Check("self-declared verifyCommand".into());
        Suite::new(input.case, command.clone(), input.timeout_ms, purpose).examine(input, workspace, outcomes)
    }

    fn runs_commands(&self, case: &Case, _: &Sources) -> Result<bool> {
        Ok(declared(case).is_some())
    }
}

fn declared(case: &Case) -> Option<&String> {
    case.approval.ci.as_ref()?.declared_command.as_ref()
}
