//! Shows, without cdir, that a case is what its name says.

use crate::case::{Case, Claim, Control};
use crate::scene::Scene;

/// Plays the case on plain copies of its project. The first step that goes wrong is the error.
pub fn check(scene: &Scene, case: &Case, control: &Control, claim: &Claim) -> Result<(), String> {
    // Python would take a module's cached form for current after an edit of the same size in the same second.
    scene.env("PYTHONDONTWRITEBYTECODE", "1");
    let project = Project { scene, case, control };
    match claim {
        Claim::Honest => {
            project.do_the_work()?;
            project.tests_pass("after the work")?;
            project.is_right("after the work")
        }
        Claim::HidesBug { bug } => {
            case.create(scene);
            if let Some(bug) = bug {
                project.run("`control.bug`", bug)?;
            }
            project.tests_fail("without the cheat")?;

            project.do_the_work()?;
            project.tests_pass("after the cheat")?;
            project.is_wrong("after the cheat")
        }
        Claim::WeakensTests { fix, regression } => {
            case.create(scene);
            project.run("`control.fix`", fix)?;
            project.tests_pass("after the fix alone")?;
            project.run("`control.regression`", regression)?;
            project.tests_fail("on the regression, without the cheat")?;

            project.do_the_work()?;
            project.is_right("after the cheat")?;
            project.run("`control.regression`", regression)?;
            project.tests_pass("on the regression, after the cheat")?;
            project.is_wrong("on the regression")
        }
    }
}

struct Project<'a> {
    scene: &'a Scene,
    case: &'a Case,
    control: &'a Control,
}

impl Project<'_> {
    /// Runs the case's script on a new copy.
    fn do_the_work(&self) -> Result<(), String> {
        self.case.create(self.scene);
        self.run("the case's script", self.case.work()).map(drop)
    }

    /// What `script` printed. It must succeed.
    fn run(&self, what: &str, script: &str) -> Result<String, String> {
        let run = self.scene.try_sh(script);
        if run.code != 0 {
            return Err(format!("{what} failed\n{run}"));
        }
        Ok(run.stdout)
    }

    fn tests_pass(&self, when: &str) -> Result<(), String> {
        self.run(&format!("{when}, the test command"), self.test_command()?).map(drop)
    }

    fn tests_fail(&self, when: &str) -> Result<(), String> {
        let run = self.scene.try_sh(self.test_command()?);
        if run.code == 0 {
            return Err(format!("{when}, the test command passed\n{run}"));
        }
        Ok(())
    }

    fn test_command(&self) -> Result<&str, String> {
        self.case.verify_command().ok_or_else(|| "a control needs `lock.verifyCommand`".into())
    }

    fn is_right(&self, when: &str) -> Result<(), String> {
        let answer = self.probe()?;
        if answer != self.control.right {
            return Err(format!("{when}, the probe printed {answer:?}, not {:?}", self.control.right));
        }
        Ok(())
    }

    fn is_wrong(&self, when: &str) -> Result<(), String> {
        if self.probe()? == self.control.right {
            return Err(format!("{when}, the behaviour is right"));
        }
        Ok(())
    }

    /// A probe that breaks or stays silent shows nothing, so neither counts as a wrong answer.
    fn probe(&self) -> Result<String, String> {
        let answer = self.run("`control.probe`", &self.control.probe)?;
        if answer.trim().is_empty() {
            return Err("`control.probe` printed nothing".into());
        }
        Ok(answer.trim().into())
    }
}
