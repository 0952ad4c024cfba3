//! A lock's life after its approval: abandoning, rebasing, closing, past attempts and the log.

use crate::scene::{Outcome, Scene, need};

const FIRST: &str = "IL-0001";

fn report(scene: &Scene, flags: &[&str]) -> Outcome {
    scene.cdir(&[&["report", FIRST, "--format=json"], flags].concat())
}

fn abandon(scene: &Scene, id: &str) -> Outcome {
    scene.cdir(&["lock", "abandon", id, "--reason", " wrong: \"way\" # é "])
}

fn rebase(scene: &Scene) -> Outcome {
    scene.cdir(&["lock", "rebase", FIRST, "--accept-current"])
}

#[test]
fn an_abandoned_lock_stays_so_whatever_its_file_says() {
    let scene = Scene::new();
    let file = scene.lock(&["--budget-files", "a"]);
    scene.run("touch a").verified();
    scene.write(&file, scene.read(&file) + "# mine\n");
    scene.cdir(&["lock", "abandon", FIRST]).exits(2);
    abandon(&scene, FIRST).exits(0).says("still in the tree: a\n");
    let text = scene.read(&file);
    assert!(text.contains("status: abandoned") && text.ends_with("# mine\n"), "{text}");
    assert_eq!(report(&scene, &[]).json()["view"], "attempt");
    assert_eq!(scene.read(&file), text);

    scene.write(&file, text.replace("status: abandoned", "status: active"));
    scene.cdir(&["lock", "show", FIRST]).says("· abandoned\n").says("abandoned: wrong: \"way\" # é\n");
    for outcome in [scene.run("touch b"), scene.verify(), rebase(&scene), scene.cdir(&["lock", "activate", FIRST])] {
        outcome.refused("is abandoned");
    }
    abandon(&scene, FIRST).refused("already abandoned");
    scene.cdir(&["lock", "new", "next", "--budget-files", "b"]).exits(0).never_says(FIRST);
}

#[test]
fn a_draft_can_be_abandoned_in_any_layout_and_no_other_lock_is_billed() {
    let scene = Scene::new();
    scene.lock(&["--budget-files", "a"]);
    scene.run("touch a").verified();
    let block = "assumptions:\n- text: x # why\n  source: user\n  confirmed: true\n";
    for layout in ["", "assumptions: [{text: x, source: user, confirmed: true}]\n", block] {
        let file = scene.draft(&["--budget-files", "b"]);
        let text = scene.read(&file).replace("assumptions: []\n", layout).replace('\n', "\r\n");
        scene.write(&file, format!("\u{feff}{text}"));
        abandon(&scene, &scene.id()).exits(0);
        scene.cdir(&["lock", "show", &scene.id()]).says("abandoned: wrong");
        scene.verify().refused("is abandoned");
    }
    report(&scene, &[]).verified().changed(&["a"]);
}

#[test]
fn a_rebase_accepts_the_tree_and_attempts_keep_their_numbers() {
    let scene = Scene::new();
    scene.lock(&["--budget-files", "a", "--verify-command", "true"]);
    scene.run("touch b; exit 3").violates("OUT-OF-BUDGET: b");
    scene.run("exit 3").violates("OUT-OF-BUDGET: b");
    scene.cdir(&["lock", "rebase", FIRST]).exits(2);
    rebase(&scene).exits(0);
    assert_eq!(report(&scene, &[]).did_nothing().changed(&[]).json()["checksFrom"]["reason"], "baseline-moved");
    assert_eq!(scene.run("touch a").verified().changed(&["a"]).json()["attemptId"], "IL-0001-3");

    let logged = scene.cdir(&["log"]).stdout;
    let first = report(&scene, &["--attempt", "1"]).violates("OUT-OF-BUDGET: b").json();
    assert!(first["view"] == "attempt" && first["attemptId"] == "IL-0001-1", "{first}");
    report(&scene, &["--attempt", "4"]).refused("no attempt 4");
    report(&scene, &["--attempt", "0"]).refused("no attempt 0");
    scene.sh("grep -q 'status: verified' .codedirector/locks/*");
    assert_eq!(scene.cdir(&["log"]).stdout, logged);
}

#[test]
fn a_later_lock_closes_an_earlier_one_until_it_is_rebased() {
    let scene = Scene::new();
    let file = scene.lock(&["--budget-files", "a"]);
    scene.run("touch a").verified();
    scene.lock(&["--budget-files", "b"]);
    assert_eq!(report(&scene, &[]).verified().json()["view"], "current");
    scene.run("touch b").verified();

    assert_eq!(report(&scene, &[]).verified().changed(&["a"]).json()["closedBy"]["lockId"], "IL-0002");
    scene.cdir(&["report", FIRST]).says("Closed by IL-0002");
    for args in [&["verify", FIRST][..], &["report", FIRST, "--reverify"], &["run", FIRST, "--", "true"]] {
        scene.cdir(args).refused("closed by IL-0002");
    }
    assert!(scene.read(&file).contains("status: verified"));
    rebase(&scene).exits(0);
    scene.cdir(&["run", FIRST, "--", "rm", "a"]).exits(0);
    scene.verify().refused("closed by IL-0001");
}

#[test]
fn uncommitted_work_is_blamed_on_the_last_lock_that_changed_it() {
    let scene = Scene::new();
    scene.lock(&["--budget-files", "a,b"]);
    scene.run("touch a b").verified();
    scene.lock(&["--budget-files", "z"]);
    scene.run("echo x > b; touch c d e f g").failed();
    let new = || scene.cdir(&["lock", "new", "next", "--budget-files", "z"]).exits(0);
    for outcome in [new(), scene.cdir(&["lock", "activate", "IL-0003"]).exits(0)] {
        outcome
            .says("IL-0002 (failed) left changes in the tree: b, c, d, e, f and 1 more;")
            .says("IL-0001 is verified but not committed: a;");
    }
    scene.commit(&[]);
    new().never_says("warning");
}

#[test]
fn a_report_says_whether_its_checks_were_reused_and_still_checks_the_seal() {
    let scene = Scene::new();
    let file = scene.lock(&["--budget-files", "a", "--verify-command", "test -e a"]);
    let ran = scene.run("touch a").verified().json()["checksFrom"].take();
    let from = |flags: &[&str]| report(&scene, flags).json()["checksFrom"].take();
    let again = from(&[]);
    assert!(ran["reused"] == false && again["reused"] == true && again["at"] == ran["at"] && again["attempt"] == 1);
    assert_eq!(from(&["--reverify"])["reason"], "reverify");
    scene.write("a", "more");
    assert_eq!(from(&[])["reason"], "tree-changed");
    scene.write(&file, scene.read(&file).replace("maxLines: 400", "maxLines: 999"));
    report(&scene, &[]).refused("seal mismatch");
}

#[test]
fn runs_end_at_max_attempts_until_the_owner_allows_more() {
    let scene = Scene::new();
    let file = scene.lock(&["--budget-files", "a", "--max-attempts", "1"]);
    scene.run("exit 1").failed();
    scene.run("touch a").refused("ask the owner");
    assert!(!scene.path("a").exists());
    scene.write(&file, scene.read(&file).replace("maxAttempts: 1", "maxAttempts: 2"));
    scene.run("touch a").refused("seal mismatch");
    scene.cdir(&["lock", "activate", FIRST]).exits(0);
    scene.run("touch a").verified();
}

#[test]
fn the_log_lists_decisions_and_shows_damage() {
    if !need("python3") {
        return;
    }
    let scene = Scene::new();
    scene.cdir(&["log", FIRST]).refused("no such lock");
    scene.lock(&["--budget-files", "a"]);
    scene.run("touch a").verified();
    scene.cdir(&["lock", "allow", FIRST, "--test", "t"]).exits(0);
    scene.lock(&["--budget-files", "b"]);
    let log = scene.cdir(&["log", FIRST, "--json"]).exits(0).never_says("IL-0002").json();
    let mut events = log["entries"].as_array().unwrap().iter().map(|entry| &entry["event"]);
    for wanted in ["approved", "baseline", "run", "verdict", "waiver", "approved"] {
        assert!(events.any(|event| event == wanted), "{wanted} in {log}");
    }
    scene.cdir(&["log"]).says("attempt=1").says("IL-0002  approved");
    scene.cdir(&["log", "--verify"]).exits(0).says("intact");

    let sql =
        "import glob, sqlite3, sys; sqlite3.connect(glob.glob('../state/*/state.db')[0]).executescript(sys.argv[1])";
    for (damage, flaw) in [
        ("DELETE FROM log WHERE id > 4", "the entries from 5 on were removed"),
        ("DELETE FROM log WHERE id = 3", "entry 3 was removed"),
        ("UPDATE log SET entry = 'x' WHERE id = 1", "entry 1 was changed"),
    ] {
        Outcome::of(scene.command("python3").args(["-c", sql, damage])).exits(0);
        scene.cdir(&["log", "--verify"]).refused(flaw);
        scene.cdir(&["log"]).exits(0).says(flaw);
    }
}
