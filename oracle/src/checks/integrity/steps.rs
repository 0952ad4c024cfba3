//! A verify command that is exactly a chain of named checks runs as named steps, so that a failure names its step.

use cdir_policies::Checks;
use cdir_protocol::{Step, StepOutcome};

const MARK: &str = "::cdir step ";

/// Each step's name and command.
#[derive(Clone, Default)]
pub struct Steps(Vec<(String, String)>);

impl Steps {
    pub fn of(command: &str, checks: Option<&Checks>) -> Self {
        let (mut steps, mut rest) = (Vec::new(), format!(" && {}", command.trim()));
        while !rest.is_empty() {
            let forms = checks.iter().flat_map(|checks| &checks.checks).flat_map(|check| {
                let bare = Some(check.run.trim().to_owned()).filter(|run| !run.contains([';', '|', '#', '\n']));
                let forms = [bare, Some(format!("( {} )", check.run.trim()))];
                forms.into_iter().flatten().map(|run| (check.name.clone(), run))
            });
            let fits = |(_, run): &(String, String)| format!("{rest} && ").starts_with(&format!(" && {run} && "));
            let Some(step) = forms.filter(fits).max_by_key(|(_, run)| run.len()) else { return Self::default() };
            rest.drain(..step.1.len() + " && ".len());
            steps.push(step);
        }
        Self(if steps.len() > 1 { steps } else { Vec::new() })
    }

    /// The same chain, announcing each step.
    pub fn script(&self) -> Option<String> {
        let steps: Vec<String> = self.0.iter().map(|(name, run)| format!("echo '{MARK}{name}' >&2 && {run}")).collect();
        (!steps.is_empty()).then(|| steps.join(" && "))
    }

    pub fn subject(&self) -> Option<String> {
        let names: Vec<&str> = self.0.iter().map(|(name, _)| name.as_str()).collect();
        (!names.is_empty()).then(|| format!("{} checks: {}", names.len(), names.join(", ")))
    }

    pub fn outcomes(&self, output: &str, exit_code: Option<i32>) -> Vec<Step> {
        let last = self.0.iter().rposition(|(name, _)| output.contains(&format!("{MARK}{name}\n")));
        let outcome = |index: usize| match (last.map(|last| index.cmp(&last)), exit_code) {
            (Some(std::cmp::Ordering::Less), _) => StepOutcome::Passed,
            (Some(std::cmp::Ordering::Equal), None) => StepOutcome::Stopped,
            (Some(std::cmp::Ordering::Equal), Some(0)) if index + 1 < self.0.len() => StepOutcome::Ended,
            (Some(std::cmp::Ordering::Equal), Some(0)) => StepOutcome::Passed,
            (Some(std::cmp::Ordering::Equal), Some(_)) => StepOutcome::Failed,
            _ => StepOutcome::NotStarted,
        };
        let steps = self.0.iter().enumerate();
        steps.map(|(index, (name, _))| Step { name: name.clone(), outcome: outcome(index) }).collect()
    }
}
