//! A lock, policy.yaml and checks.yaml as people save and type them.

use std::path::PathBuf;

use crate::scene::Scene;

const POLICY: &str = "schemaVersion: 1
deny:
  - src/données
sandbox:
  timeout: 10m
ci:
  mayChange:
    - .codedirector/checks.yaml
";
const CHECKS: &str = "schemaVersion: 1
checks:
  unit: test -d café
areas:
  - paths: [café]
    need: [unit]
";

fn project() -> (Scene, [(PathBuf, String); 3]) {
    let (scene, policy, checks) = (Scene::new(), ".codedirector/policy.yaml", ".codedirector/checks.yaml");
    scene.commit(&[("src/a", "a\n"), ("café/a", "a\n"), (policy, POLICY), (checks, CHECKS)]);
    let lock = scene.draft(&["--budget-files", "src,café", "--deny", "src/privé"]);
    let files = [lock, policy.into(), checks.into()].map(|file| (file.clone(), scene.read(file)));
    (scene, files)
}

#[test]
fn how_the_files_are_saved_does_not_change_the_verdict() {
    let ways: [fn(&str) -> String; 5] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| text.replace('\n', " \t\n\n").replace(": ", ":   "),
        |text| format!("# règles\n---\n{}", text.trim_end()),
        |text| text.replace("- src/", "-  ./src/"),
    ];
    for saved in ways {
        let (scene, files) = project();
        files.iter().for_each(|(file, text)| scene.write(file, saved(text)));
        scene.cdir(&["lock", "activate", "IL-0001"]).exits(0).says("10m");
        assert_eq!(scene.cdir(&["checks", "café/a", "--json"]).json()["command"], "test -d café");
        let run = scene.run("touch src/privé src/données café/b");
        assert_eq!(run.violations().len(), 2, "{run}");
        run.violates("DENY: src/privé").violates("DENY: src/données");
    }
}

#[test]
fn a_slip_is_refused_with_its_file_and_cause() {
    let (scene, files) = project();
    for (file, text) in &files {
        let slips: [(Vec<u8>, &str); 4] = [
            (text.replacen("\n  ", "\n\t", 1).into(), "tab"),
            (text.replace("schemaVersion", "SchemaVersion").into(), "did you mean `schemaVersion`"),
            (text.replace("schemaVersion: ", "schemaVersion:\u{a0}").into(), "no-break space"),
            ([text.as_bytes(), b"# caf\xe9\n"].concat(), "save it as UTF-8"),
        ];
        for (typed, cause) in slips {
            scene.write(file, typed);
            let name = file.file_name().unwrap().to_str().unwrap();
            scene.cdir(&["lock", "activate", "IL-0001"]).exits(1).says(name).says(cause);
        }
        scene.write(file, text);
    }
}

#[test]
fn rules_under_a_similar_name_are_not_passed_over() {
    let (scene, _) = project();
    let names = [("policy", "policy.yml"), ("policy", "Policy.yaml"), ("checks", "checks.yaml.txt")];
    for (right, wrong) in names {
        scene.sh(&format!("cd .codedirector; git mv {right}.yaml {wrong}; git commit -qm misnamed"));
        for command in [&["lock", "activate", "IL-0001"][..], &["ci", "--base-ref", "HEAD"]] {
            scene.cdir(command).exits(1).says(wrong).says(&format!("the name must be {right}.yaml"));
        }
        scene.sh(&format!("cd .codedirector; git mv {wrong} {right}.yaml; git commit -qm named"));
    }
    scene.sh("mkdir -p ~/.config/cdir; touch ~/.config/cdir/config.yml");
    scene.cdir(&["sandbox", "--", "true"]).says("the name must be config.yaml");
    scene.sh("rm ~/.config/cdir/config.yml; touch .codedirector/policy.yaml~ .codedirector/policy.yaml.orig");
    scene.cdir(&["lock", "activate", "IL-0001"]).exits(0);
}

#[test]
fn a_rule_whose_path_is_one_slip_from_a_real_one_gets_a_warning() {
    let (scene, [_, (policy, _), (checks, _)]) = project();
    scene.cdir(&["lock", "check", "IL-0001"]).exits(0).never_says("did you mean");
    scene.commit(&[("secrets/key", "")]);
    scene.write(policy, "schemaVersion: 1\ndeny:\n  - SRC/a\n  - secret/**\n  - lib, bin\n  - srv\n");
    scene.write(checks, CHECKS.replace("[café]", "[Café/*]"));
    let checked = scene.cdir(&["lock", "check", "IL-0001"]).says("one pattern with a comma").never_says("srv");
    checked.says(r#"did you mean "src/a""#).says(r#"did you mean "secrets""#).says(r#"did you mean "café""#);
}

#[test]
fn an_empty_list_is_no_entries() {
    for empty in ["", " []"] {
        let (scene, [(lock, text), (policy, _), (checks, _)]) = project();
        let (start, rest) = text.split_once("deny:\n").unwrap();
        scene.write(lock, format!("{start}deny:{empty}\n{}", rest.split_once('\n').unwrap().1));
        scene.write(policy, format!("schemaVersion: 1\ndeny:{empty}\nci:\n  mayChange:{empty}\n"));
        scene.write(checks, format!("{CHECKS}refresh:{empty}\n"));
        scene.cdir(&["lock", "activate", "IL-0001"]).exits(0);
        scene.run("touch src/privé src/données").verified();
    }
}
