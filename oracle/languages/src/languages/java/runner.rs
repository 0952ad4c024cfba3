//! JUnit and TestNG, through Maven's reports or a listener in Gradle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use cdir_policies::RepoPath;

use crate::files::{folders_above, stem};
use crate::runner::classes::{class_and_method, defines, without_case};
use crate::runner::{Chosen, Exists, Outcome, QuickStart, Reported, Reports, Runner, TestId, Top, Variables, argument};
use crate::xml::{self, Element};

const NAME: &str = "jvm";
const JVM_ARGUMENTS: &str = "org.gradle.jvmargs";
const FIRST_TIER_ONLY: &str = "-XX:TieredStopAtLevel=1";

pub const RUNNER: Runner = Runner {
    name: NAME,
    plugins: &[("jvm/init.gradle", include_str!("plugins/init.gradle"))],
    environment,
    quick_start: Some(QuickStart { warm: ".gradle", settings: "gradle.properties", apply: quick_start }),
    selection,
    reports: Some(Reports {
        beside: "pom.xml",
        patterns: &["target/surefire-reports/TEST-*.xml", "target/failsafe-reports/TEST-*.xml"],
    }),
    read,
    reported: |test| test.package == NAME,
    without_case,
    defines: Some(defines),
    extensions: &["java", "kt"],
    commands,
    ..Runner::PLAIN
};

/// Rows of a class and a method. Leaving out one case of a method would take the others along.
fn selection(chosen: &Chosen, _: &Top) -> String {
    let is_whole = |test: &TestId| test.name.trim_end_matches("()") == without_case(&test.name);
    let tests = chosen.tests.iter().filter(|test| test.package == NAME && (chosen.only || is_whole(test)));
    let rows = BTreeSet::from_iter(tests.map(|test| class_and_method(test)));
    chosen.table(rows.into_iter().map(|(class, method)| format!("{class}\t{method}")))
}

/// Maven takes the JVM's properties as its own. `test` replaces the project's patterns, so it can leave nothing out.
fn environment(plugins: &Path, variables: &mut Variables) {
    let selection = std::fs::read_to_string(plugins.join("jvm.selection")).unwrap_or_default();
    let Some(rows) = selection.strip_prefix("only\n").filter(|rows| !rows.is_empty() && rows.len() < 50_000) else {
        return;
    };
    let plain = |name: &str| name.replace(|it: char| !it.is_ascii_alphanumeric() && !"._".contains(it), "?");
    let pattern = |(class, method): (&str, &str)| format!("{}#{}*", plain(class), plain(method));
    let tests = Vec::from_iter(rows.lines().filter_map(|row| row.split_once('\t')).map(pattern)).join(",");
    let options = format!("-Dtest={tests} -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false");
    variables.prepend("MAVEN_OPTS", options, " ");
}

/// A warm build is over before the optimising compiler of Gradle's own JVM pays. The tests have a JVM of their own.
fn quick_start(properties: &str, all: &[String], variables: &mut Variables) {
    // The variable holds for every build that the command starts.
    let suits_all =
        |own: &&str| all.iter().all(|text| own_jvm_arguments(text).is_some_and(|its| ["", own].contains(&its)));
    if let Some(own) = own_jvm_arguments(properties).filter(suits_all) {
        let options = format!("{FIRST_TIER_ONLY} \"-D{JVM_ARGUMENTS}={FIRST_TIER_ONLY} {own}\"");
        variables.prepend("GRADLE_OPTS", options, " ");
    }
}

/// What the project gives Gradle's JVM. `None` unless that is plain enough to be handed on through a shell.
fn own_jvm_arguments(properties: &str) -> Option<&str> {
    let is_plain = |text: &&str| text.chars().all(|it| it.is_ascii_alphanumeric() || " -+:=.,/_".contains(it));
    let mut settings = properties.lines().map(str::trim).filter(|line| !line.starts_with(['#', '!']));
    let Some(line) = settings.rfind(|line| line.contains(JVM_ARGUMENTS)) else { return Some("") };
    line.strip_prefix(JVM_ARGUMENTS)?.trim_start().strip_prefix(['=', ':']).map(str::trim).filter(is_plain)
}

fn read(logs: &[String], _: &Top) -> Reported {
    let id =
        |class: &str, method: &str| TestId::without_file(NAME, format!("{class}::{method}").trim_end_matches("::"));
    let mut tests = Vec::new();
    for log in logs {
        if !log.trim_start().starts_with('<') {
            for row in log.lines().map(|line| Vec::from_iter(line.splitn(3, '\t'))) {
                let outcome = match row[0] {
                    "SUCCESS" => Outcome::Passed,
                    "SKIPPED" => Outcome::Skipped,
                    _ => Outcome::Failed,
                };
                tests.extend(row.get(1).zip(row.get(2)).map(|(class, method)| (id(class, method), outcome)));
            }
        } else if let Some(report) = xml::parse(log) {
            let case =
                |case: &Element| (id(case.attribute("classname"), case.attribute("name")), Outcome::in_junit(case));
            tests.extend(report.all("testcase").into_iter().map(case));
        } else {
            tests.push((id("(malformed report)", ""), Outcome::Broken));
        }
    }
    // These stand for a class that could not be set up, and are gone once it can.
    for (test, outcome) in tests.iter_mut().filter(|(_, outcome)| *outcome == Outcome::Failed) {
        let (class, method) = class_and_method(test);
        if method == class || ["", "initializationError", "classMethod", "executionError"].contains(&method) {
            *outcome = Outcome::Broken;
        }
    }
    tests
}

fn commands(files: &[RepoPath], exists: Exists) -> Result<Vec<String>, RepoPath> {
    let classes = || files.iter().map(|path| argument(&stem(path)));
    let program =
        |wrapper: &str, plain: &str| if exists(&wrapper.into()) { format!("./{wrapper}") } else { plain.into() };
    if exists(&"pom.xml".into()) {
        let options = "-DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false";
        return Ok(vec![format!(
            "{} -B test {options} -Dtest={}",
            program("mvnw", "mvn"),
            Vec::from_iter(classes()).join(",")
        )]);
    }
    let is_module =
        |folder: &RepoPath| ["build.gradle", "build.gradle.kts"].iter().any(|name| exists(&folder.join(name)));
    let mut tasks = BTreeMap::<String, String>::new();
    for (path, class) in files.iter().zip(classes()) {
        let module = folders_above(path).find(is_module).ok_or(path.clone())?;
        let task = format!(":{}", module.join("test")).replace('/', ":");
        *tasks.entry(argument(&task)).or_default() += &format!(" --tests {class}");
    }
    let tasks = Vec::from_iter(tasks.iter().map(|(task, tests)| format!("{task}{tests}")));
    Ok(vec![format!("{} {}", program("gradlew", "gradle"), tasks.join(" "))])
}

#[test]
fn gradle_starts_quickly_only_where_its_own_arguments_can_be_kept() {
    let two = "org.gradle.jvmargs=-Xmx1g\r\n org.gradle.jvmargs = -Xmx2g -Da=b\r\n";
    for (root, other, expected) in [
        ("a=b\n# org.gradle.jvmargs=-Xmx1g\n", "", Some("")),
        (two, "a=b", Some("-Xmx2g -Da=b")),
        (two, "org.gradle.jvmargs=-Xmx4g", None),
        ("org.gradle.jvmargs=-Xmx2g \\\n  -Da=b\n", "", None),
        ("org.gradle.jvmargs=-Da=\"$(b)\"\n", "", None),
    ] {
        let mut variables = Variables { all: BTreeMap::new(), exports: String::new() };
        quick_start(root, &[root.into(), other.into()], &mut variables);
        let expected = expected.map(|own| format!("{FIRST_TIER_ONLY} \"-D{JVM_ARGUMENTS}={FIRST_TIER_ONLY} {own}\""));
        assert_eq!(variables.all.into_values().next(), expected.map(Into::into), "{root}");
    }
}
