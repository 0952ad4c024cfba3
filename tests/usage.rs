//! The command line: help, version, mistakes and exit codes.

use crate::scene::{Outcome, Scene};

#[test]
fn the_version_is_bare() {
    assert_eq!(Scene::new().cdir(&["--version"]).exits(0).stdout.trim(), env!("CARGO_PKG_VERSION"));
}

#[test]
fn every_command_has_an_example_in_its_help() {
    fn visit(scene: &Scene, path: &[&str]) -> usize {
        let help = scene.cdir(&[path, &["--help"]].concat()).exits(0).says("Example").stdout;
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
        let names = listed.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help");
        1 + names.map(|name| visit(scene, &[path, &[name]].concat())).sum::<usize>()
    }
    assert!(visit(&Scene::new(), &[]) >= 10);
}

#[test]
fn no_command_at_all_shows_the_help_and_exits_2() {
    assert!(Scene::new().cdir(&[]).exits(2).stdout.contains("Usage: cdir"));
}

#[test]
fn a_usage_mistake_is_one_line_and_exits_2() {
    let scene = Scene::new();
    for (args, hint) in [
        (&["run", "IL-0001"][..], "-- <COMMAND>"),
        (&["lock", "new", "x", "--budget-file", "a"], "--budget-files"),
        (&["lock", "new", "x", "--keep", "test-pass:a"], "did you mean `tests-pass`?"),
        (&["lock", "new", "x", "--profile", "aple"], "did you mean `apple`?"),
        (&["lock", "new", "x", "--max-files", "0"], "above 0"),
        (&["report", "IL-0001", "--format=xml"], "terminal, md, json"),
        (&["lock", "activat"], "'activate'"),
        (&["\u{1b}]0;title\u{7}\u{9b}31m"], "unrecognized"),
    ] {
        let stderr = scene.cdir(args).exits(2).says("cdir: error: ").says(hint).stderr;
        assert!(!stderr.trim_end().contains(char::is_control), "{stderr:?}");
    }
}

#[test]
fn an_unknown_or_malformed_id_exits_1() {
    let scene = Scene::new();
    scene.cdir(&["lock", "show", "IL-0007"]).refused("IL-0007: no such lock");
    scene.cdir(&["lock", "show", "7"]).refused("ids look like IL-0001");
    scene.cdir(&["run", "il-0001", "--", "true"]).refused("ids look like IL-0001");
}

#[test]
fn outside_a_repository_it_says_so() {
    let scene = Scene::new();
    scene.cd(&scene.home);
    scene.cdir(&["lock", "ls"]).refused("is not in a git repository");
}

#[test]
fn the_root_is_found_from_below_or_given() {
    let scene = Scene::new();
    scene.commit(&[("src/a.txt", "")]);
    scene.draft(&[]);
    scene.cd("src");
    scene.cdir(&["lock", "ls"]).says("IL-0001");
    scene.cd(&scene.dir);
    scene.cdir(&["lock", "ls", "--root", "repo"]).says("IL-0001");
}

#[test]
fn a_closed_pipe_is_taken_calmly() {
    let scene = Scene::new();
    scene.draft(&[]);
    let (_, writer) = std::io::pipe().unwrap();
    let outcome = Outcome::of(scene.command(&scene.binary).args(["lock", "show", "IL-0001"]).stdout(writer));
    assert_eq!(outcome.exits(0).stderr, "");
}
