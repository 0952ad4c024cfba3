//! `custom`: a promise that only a person can judge.

use anyhow::Result;
use cdir_policies::KeepKind;
use cdir_protocol::Exemption;

use super::{Check, Input, Outcomes, promise};
use crate::workspace::Workspace;

pub struct Custom;

impl Check for Custom {
    fn check(&self, input: Input, _: &mut Workspace, outcomes: &mut Outcomes) -> Result<()> {
        for keep in input.case.promises(KeepKind::Custom) {
            let claim = promise(keep.kind, keep.text.as_deref().unwrap_or_default());
            outcomes.add(claim.not_applicable(Exemption::PersonJudges, "not machine-checkable — human judges"));
        }
        Ok(())
    }
}
