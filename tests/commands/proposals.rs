//! `lock new` proposes a scope from words or from a change, and abstains when it cannot.

use crate::scene::Scene;

fn shop() -> Scene {
    let scene = Scene::new();
    scene.commit(&[
        ("package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("shop/__init__.py", ""),
        ("shop/money.py", "def round_price(cents):\n    return cents\n"),
        ("shop/cart.py", "from .money import round_price\n\ndef total(items):\n    return round_price(sum(items))\n"),
        ("shop/export.py", "from .money import round_price\n\ndef to_pdf(n):\n    return round_price(n)\n"),
        ("shop/jobs.py", "class ImagePipeline:\n    def run(self):\n        pass\n"),
        (
            "tests/test_money.py",
            "import pytest\nfrom shop.money import round_price\n\ndef test_it():\n    assert round_price(1) == 1\n",
        ),
    ]);
    scene
}

fn drafted(scene: &Scene, args: &[&str]) -> String {
    scene.cdir(&[&["lock", "new"], args].concat()).exits(0);
    scene.sh("cat $(ls .codedirector/locks/* | tail -1)").stdout
}

#[test]
fn words_give_the_code_its_callers_its_tests_and_the_test_command() {
    let scene = shop();
    let lock = drafted(&scene, &["fix the rounding, don't touch export"]);
    assert!(lock.contains("files:\n    - shop/cart.py\n    - shop/money.py\n    - tests/test_money.py\n"), "{lock}");
    assert!(
        lock.contains("deny:\n  - shop/export.py\n") && lock.contains("verifyCommand: python3 -m pytest"),
        "{lock}"
    );
    scene.cdir(&["lock", "activate", "IL-0001"]).exits(0);
}

#[test]
fn code_without_tests_gets_room_for_them() {
    let lock = drafted(&shop(), &["speed up ImagePipeline.run"]);
    assert!(lock.contains("files:\n    - shop/jobs.py\n    - tests\n"), "{lock}");
}

#[test]
fn words_that_match_nothing_well_give_an_empty_budget_and_the_reason() {
    let scene = shop();
    for words in ["please fix them", "run the 10-line thing", "yes"] {
        let lock = drafted(&scene, &[words]);
        assert!(lock.contains("files: []") && lock.contains("low confidence"), "{lock}");
    }
}

#[test]
fn a_change_that_exists_gives_its_files() {
    let scene = shop();
    scene.cdir(&["lock", "new", "job", "--from-diff"]).refused("nothing has changed");
    scene.sh("git checkout -qb work; echo >> shop/cart.py; git commit -qam one; rm shop/jobs.py; seq 900 > new.txt");
    let lock = drafted(&scene, &["job", "--from-diff"]);
    assert!(lock.contains("files:\n    - new.txt\n    - shop/jobs.py\n") && !lock.contains("maxLines: 400"), "{lock}");
    for start in ["main", "HEAD~1", scene.sh("git rev-parse --short main").stdout.trim()] {
        assert!(
            drafted(&scene, &["job", "--from-diff", start])
                .contains("- new.txt\n    - shop/cart.py\n    - shop/jobs.py\n")
        );
    }
    scene.cdir(&["lock", "new", "job", "--from-diff", "nowhere"]).refused("nowhere");
}

#[test]
fn a_profile_adds_its_promises_and_finds_the_command() {
    let lock = drafted(&shop(), &["job", "--budget-files", "shop", "--profile", "python"]);
    assert!(["no-new-dependency", "uv.lock", "python3 -m pytest"].iter().all(|part| lock.contains(part)), "{lock}");
}

#[test]
fn check_refuses_unknown_symbols_and_a_command_that_reaches_nothing_in_the_budget() {
    let scene = shop();
    scene.draft(&[
        "--budget-files",
        "shop",
        "--verify-command",
        "cargo test",
        "--keep",
        "api-unchanged:shop/jobs.py#run",
    ]);
    scene
        .cdir(&["lock", "check", "IL-0001"])
        .exits(1)
        .says("did you mean `ImagePipeline.run`")
        .says("budget's Python files");
}
