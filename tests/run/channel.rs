//! cdir's commands inside `cdir run`.

use std::fs;

use serde_json::Value;

use crate::scene::{Scene, each_setting, each_tier, need};

const SHOP: &str = "def total():\n    return 1\n";

fn shop(scene: &Scene, flags: &[&str]) {
    scene.commit(&[("src/shop.py", SHOP), ("src/a.txt", "bad\n"), ("b.txt", "b\n"), (".gitignore", "out/\n")]);
    scene.lock(&[&["--budget-files", "src"], flags].concat());
}

/// What the work saved in `out/`, which git ignores.
fn saved(scene: &Scene, name: &str) -> Value {
    serde_json::from_str(&scene.read(format!("out/{name}"))).unwrap()
}

#[test]
fn the_work_can_ask_what_is_in_scope_and_search_the_index() {
    each_setting(|scene| {
        shop(scene, &["--keep", "api-unchanged:src/shop.py#total"]);
        let script = "cdir lock ls; cdir lock check IL-0001; cdir checks; cdir explain >/dev/null
            echo 'def brand_new(): pass' >> src/shop.py; cd src; cdir lock show IL-0001; cdir search brand";
        scene
            .run(script)
            .verified()
            .says("IL-0001  active")
            .says("IL-0001: valid")
            .says("Budget   src")
            .says("shop.py:3  brand_new");
    });
}

#[test]
fn either_path_or_tmpdir_alone_leads_to_the_channel() {
    each_tier(|scene| {
        shop(scene, &[]);
        let script = r#"env -i PATH="$PATH" cdir search total
            env -i TMPDIR="$TMPDIR" "$(readlink "$(command -v cdir)")" search total"#;
        assert_eq!(scene.run(script).did_nothing().stderr.matches("src/shop.py:1").count(), 2);
    });
}

#[test]
fn the_channel_works_with_the_sandbox_off() {
    let scene = Scene::new();
    shop(&scene, &[]);
    scene.run_with(&["--sandbox=off"], "echo good > src/a.txt; cdir verify IL-0001").verified().says("PASSING SO FAR");
}

#[test]
fn answers_come_from_the_approved_copy_of_the_running_lock() {
    let scene = Scene::new();
    scene.commit(&[("c.txt", "c\n")]);
    scene.lock(&["--budget-files", "c.txt"]);
    shop(&scene, &[]);
    let script = "sed -i 's/maxLines: 400/maxLines: 999/' .codedirector/locks/IL-0002*
        cdir lock show IL-0002; cdir verify IL-0002 || true; cdir verify IL-0001 || cdir lock show IL-0001";
    let run = scene.run(script).failed().says("and 400 lines").says("edited since approval").says("FAILING SO FAR");
    assert_eq!(run.stderr.matches("answers for no other lock").count(), 2, "{run}");
}

#[test]
fn every_command_that_would_change_something_is_refused() {
    let scene = Scene::new();
    shop(&scene, &[]);
    let commands = [
        "lock new more",
        "lock activate IL-0001",
        "lock allow IL-0001 --test t",
        "lock holdout IL-0001 b.txt --as t.py",
        "lock abandon IL-0001 --reason no",
        "lock rebase IL-0001 --accept-current",
        "run IL-0001 -- true",
        "init",
        "undo",
        "checkpoint",
        "gc",
        "restore IL-0001",
    ];
    let script = commands.map(|command| format!("if cdir {command}; then exit 9; fi\n")).concat();
    let run = scene.run(&script).did_nothing().changed(&[]);
    assert_eq!(run.stderr.matches("is refused inside `cdir run`").count(), commands.len(), "{run}");
}

#[test]
fn a_check_so_far_follows_the_work_and_is_no_verdict() {
    each_tier(|scene| {
        shop(scene, &["--verify-command", "grep good src/a.txt"]);
        let script = "mkdir out; echo x >> b.txt; if cdir verify IL-0001 --format json > out/red; then exit 9; fi
            git checkout -q b.txt; echo good > src/a.txt; cdir report IL-0001 --format json > out/green
            cdir verify IL-0001 > out/text; grep -q 'status: active' .codedirector/locks/*; cdir lock ls | grep active
            echo bad again > src/a.txt";
        scene.run(script).violates("VERIFY");
        let (red, green) = (saved(scene, "red"), saved(scene, "green"));
        assert_eq!((&red["verdict"], &red["view"]), (&"failed".into(), &"so-far".into()));
        assert!(
            ["OUT-OF-BUDGET: b.txt", "VERIFY"].iter().all(|it| red["violations"].to_string().contains(it)),
            "{red}"
        );
        assert_eq!(green["verdict"], "passing");
        assert!(!scene.read("out/text").to_lowercase().contains("verified"));
        scene.cdir(&["log"]).exits(0).never_says("passing").never_says("verified");
    });
}

#[test]
fn a_check_so_far_leaves_nothing_for_the_verdicts_checks() {
    let scene = Scene::new();
    let command = r#"if grep plant src/a.txt; then touch "$XDG_CACHE_HOME/x"; else test -e "$XDG_CACHE_HOME/x"; fi"#;
    shop(&scene, &["--verify-command", command]);
    scene.run("echo plant > src/a.txt; cdir verify IL-0001; echo reap > src/a.txt").violates("VERIFY").says("PASSING");
}

#[test]
fn a_check_so_far_has_no_flip_and_no_held_out_tests() {
    if !need("pytest") {
        return;
    }
    let scene = Scene::new();
    let test = |name| format!("from src.shop import total\ndef {name}():\n    assert total() == 2\n");
    scene.commit(&[("tests/test_shop.py", &test("test_total"))]);
    shop(&scene, &["--verify-command", "python3 -m pytest"]);
    scene.write("../edge.py", test("test_edge").replace("== 2", "== 3"));
    scene.cdir(&["lock", "holdout", "IL-0001", "../edge.py", "--as", "tests/test_edge.py"]).exits(0);
    let script = "mkdir out; sed -i s/1/2/ src/shop.py
        cdir verify IL-0001 --format json > out/seen; cdir lock show IL-0001 >> out/seen";
    scene.run(script).failed().says("held-out tests fail").says("flipped at line");
    let seen = scene.read("out/seen");
    assert!(seen.contains("\"passing\"") && !seen.contains("test_edge") && !seen.contains("flipped"), "{seen}");
}

#[test]
fn checks_get_neither_the_channel_nor_what_the_work_writes() {
    each_tier(|scene| {
        scene.write("../shared/note", "n\n");
        let shared = scene.dir.join("shared").display().to_string();
        let command = format!(
            r#"! cat {shared}/note && ! echo "$PATH" | grep cdir-bin && ! ls "$(cat src/a.txt)" | grep channel"#
        );
        shop(scene, &["--verify-command", &command]);
        let script = r#"dirname "$TMPDIR" > src/a.txt; ls "$(cat src/a.txt)" | grep channel; cdir verify IL-0001"#;
        scene.run_with(&["--allow-write", &shared], script).verified().says("PASSING SO FAR");
    });
}

#[test]
fn the_index_leaves_out_what_is_hidden_from_the_work() {
    each_tier(|scene| {
        if scene.tier == "namespaces" {
            scene.commit(&[("private/keys.py", "def total_secret(): pass\n")]);
            shop(scene, &[]);
            scene.cdir(&["search", "total"]).says("total_secret");
            let script = "cdir search total; mv private moved || true; cdir search total";
            scene.run_with(&["--hide", "private/keys.py"], script).says("shop.py:1").never_says("total_secret");
        }
    });
}

#[test]
fn a_promised_file_is_not_read_through_a_symlink() {
    let scene = Scene::new();
    scene.commit(&[("other.py", "def elsewhere(): pass\n")]);
    shop(&scene, &["--keep", "api-unchanged:src/shop.py#total"]);
    scene.run("ln -sf ../other.py src/shop.py; cdir lock check IL-0001").says("not a readable").never_says("elsewhere");
}

#[test]
fn a_check_that_never_ends_holds_up_neither_questions_nor_the_run() {
    each_tier(|scene| {
        shop(scene, &["--verify-command", "if grep hang src/a.txt; then sleep 9999; fi"]);
        let hang = "echo hang > src/a.txt; cdir verify IL-0001 & sleep 1; cdir search total; echo fine > src/a.txt";
        scene.run(&format!("{hang}; kill $!; cdir verify IL-0001; {hang}")).verified().says("PASSING SO FAR");
    });
}

#[test]
fn clients_that_break_the_protocol_do_the_run_no_harm() {
    if !need("python3") {
        return;
    }
    let clients = r#"
import os, socket, struct, subprocess
def connect(greet=True):
    client = socket.socket(socket.AF_UNIX)
    client.connect(os.environ["TMPDIR"] + "/../channel")
    length = client.recv(4, socket.MSG_WAITALL)
    hello = length + client.recv(struct.unpack("<I", length)[0], socket.MSG_WAITALL)
    client.sendall(hello if greet else b"GET / HTTP/1.1\r\n")
    return client
connect(greet=False).close()
for frame in [struct.pack("<I", 2 << 20), struct.pack("<I", 3) + b"\x7f\x00\x00"]:
    client = connect()
    client.sendall(frame)
    print(client.makefile("rb").read())
silent = [connect() for _ in range(4)]
subprocess.run(["cdir", "search", "total"], check=True)
"#;
    each_tier(|scene| {
        scene.commit(&[("clients.py", clients)]);
        shop(scene, &[]);
        scene.run("python3 clients.py").did_nothing().says("may take 1 MiB").says("only questions").says("shop.py:1");
    });
}

#[test]
fn a_run_whose_sandbox_cannot_offer_the_channel_works_and_says_why() {
    let scene = Scene::new();
    shop(&scene, &[]);
    // Inside another broker, `landlock` can check no connection. The inner run needs a state that it can write.
    let binary = scene.binary.to_str().unwrap();
    let inner = r#"export CDIR_STATE_DIR="$TMPDIR/state"; "$0" lock activate IL-0001
        "$0" run IL-0001 --sandbox landlock -- sh -c 'touch src/new; ! cdir search total'"#;
    let run = scene.cdir(&["sandbox", "--sandbox=landlock", "--allow-read", binary, "--", "sh", "-ec", inner, binary]);
    run.exits(0).says("this run has no channel").says("cannot check connections");

    let scene = Scene::new();
    shop(&scene, &[]);
    let long = scene.dir.join("t".repeat(120));
    fs::create_dir(&long).unwrap();
    scene.env("TMPDIR", long);
    scene.run("touch src/more; ! cdir search total").verified().says("this run has no channel").says("cannot listen");
}
