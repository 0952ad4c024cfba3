//! A state folder that is full, read-only, damaged, newer, or from an earlier version.

use serde_json::json;

use crate::mcp_client::Client;
use crate::scene::{Scene, each_setting, need, skip};

fn locked() -> Scene {
    let scene = Scene::new();
    scene.commit(&[("a", "a\n")]);
    scene.lock(&["--budget-files", "a"]);
    scene
}

#[test]
fn a_damaged_store_is_named_and_the_way_out_works() {
    for damage in ["yes | head -c 9000 > $db", "truncate -s 5000 $db", "truncate -s 0 $db", "rm $db"] {
        let scene = locked();
        scene.sh(&format!("db=$(ls ../state/*/state.db); rm -f $db-*; {damage}"));
        scene.run("echo b > a").refused("state is damaged").says("move it away");
        scene.sh("mv $(dirname ../state/*/state.db) ../away; $CDIR lock activate IL-0001");
        scene.run("echo b > a").verified();
    }
}

#[test]
fn no_check_runs_on_damaged_content_and_undo_writes_none() {
    for damage in ["truncate -s 0 $object", "printf good | dd of=$object conv=notrunc", "rm $object"] {
        let scene = Scene::new();
        let big = format!("bad\n{}", "x\n".repeat(1 << 20));
        scene.commit(&[("a", "a\n"), ("big", &big)]);
        scene.lock(&["--budget-files", "a", "--verify-command", "! grep -q bad big"]);
        scene.run("echo b > a").failed();
        scene.sh(&format!("rm -r ../state/*.mirror; object=$(ls ../state/*/objects/*); {damage}"));

        scene.write("big", "edited\n");
        scene.cdir(&["undo", "IL-0001", "--to-baseline"]).refused("state is damaged").says("move it away");
        assert_eq!(scene.read("big"), "edited\n");
        // Reading the same content again repairs the copy, which then fails the check as it should.
        scene.write("big", &big);
        scene.run("echo c > a").violates("VERIFY");
    }
}

#[test]
fn damaged_content_is_stored_anew_from_a_file_that_the_stat_cache_knows() {
    let scene = Scene::new();
    scene.commit(&[("a", "a\n"), ("big", &"x\n".repeat(1 << 20))]);
    scene.lock(&["--budget-files", "a", "--verify-command", "grep -q x big"]);
    // Old enough for the stat cache.
    scene.sh("sleep 2.1");
    scene.run("echo b > a").verified();

    scene.sh("rm -r ../state/*.mirror; truncate -s 9 ../state/*/objects/*");
    scene.verify().refused("state is damaged").says("If the same command fails again");
    scene.verify().verified();
    scene.sh("cmp big ../state/*/objects/*; rm -r ../state/*.mirror ../state/*/objects/*");
    scene.verify().verified();
}

#[test]
fn an_unreadable_or_malformed_file_is_not_taken_for_damaged_state() {
    each_setting(|scene| {
        scene.commit(&[("a.py", "a = 1\n"), ("package.json", "{"), ("pyproject.toml", "["), ("go.mod", "(")]);
        scene.sh("git branch other; chmod 0 package.json pyproject.toml go.mod");
        if scene.try_sh("cat package.json").code == 0 {
            return;
        }
        scene.lock(&["--budget-files", "**", "--verify-command", "true"]);
        scene.run("echo 'a = 2' > a.py").verified().says("checks ran without them: go.mod, package.json");
        scene.run("touch a.go").incomplete().says("go.mod cannot be read; make it readable");
        scene.sh("chmod 0 .git/refs/heads/other");
        scene.cdir(&["undo", "IL-0001"]).never_says("damaged");

        scene.sh("chmod 644 package.json pyproject.toml go.mod .git/refs/heads/other");
        scene.cdir(&["lock", "abandon", "IL-0001", "--reason", "next"]).exits(0);
        let lock = scene.draft(&["--budget-files", "a.py", "--verify-command", "true"]);
        scene.write(&lock, scene.read(&lock).replace("symbols: []", "symbols: ['a.py#a']"));
        scene.cdir(&["lock", "activate", "IL-0002"]).exits(0);
        scene.run("true").did_nothing();
        scene.run("chmod 0 a.py").exits(1).says("a.py changed and cannot be read").never_says("damaged");
    });
}

#[test]
fn hooks_and_mcp_give_the_way_out_and_leave_it_to_the_owner() {
    let scene = locked();
    scene.sh("db=$(ls ../state/*/state.db); rm -f $db-*; yes | head -c 9000 > $db");
    scene.write("../payload", json!({ "tool_name": "Edit", "tool_input": { "file_path": "a" } }).to_string());
    for hook in ["hook", "hook stop"] {
        scene.try_sh(&format!("$CDIR {hook} < ../payload")).exits(2).says("tell the owner").says("move it away");
    }
    Client::new(&scene).call("status", json!({})).fails("tell the owner").fails("move it away");
}

#[test]
fn a_newer_store_asks_for_an_upgrade_and_nothing_else() {
    let scene = locked();
    // The last byte of SQLite's `user_version`.
    scene.sh("printf z | dd of=$(ls ../state/*/state.db) bs=1 seek=63 conv=notrunc");
    scene.run("true").refused("upgrade cdir").never_says("damaged");
}

#[test]
fn a_full_or_read_only_disk_is_named() {
    let scene = locked();
    if scene.try_sh("unshare -Urm true").code != 0 {
        return skip("this machine has no user namespaces");
    }
    scene.sh("cp -a ../state ../saved");
    let after = |fault: &str| {
        let disk = "mount -t tmpfs -o size=2m none ../state; cp -a ../saved/. ../state";
        scene.try_sh(&format!("unshare -Urm sh -ec '{disk}; {fault}; $CDIR run IL-0001 -- touch ran'"))
    };
    after("cat /dev/zero > ../state/fill || true").refused("Free some space");
    after("mount -o remount,ro,bind ../state").refused("Read-only file system").says("make it writable");
    assert!(!scene.path("ran").exists());
}

#[test]
fn a_disk_that_fills_during_a_run_gives_no_verdict_until_there_is_room() {
    // No room for anything; none for the stored copy of the work; room for that, but not for the mirror's copy.
    let fill = "cat /dev/zero > $XDG_CACHE_HOME/fill || true; echo b > a";
    let grow = |megabytes| format!("yes $(seq -s x 20000) | head -c {megabytes}000000 > a");
    for work in [fill.into(), grow(10), grow(5)] {
        let scene = Scene::new();
        if scene.try_sh("unshare -Urm true").code != 0 {
            return skip("this machine has no user namespaces");
        }
        scene.commit(&[("a", "a\n")]);
        scene.lock(&["--budget-files", "a", "--verify-command", "test -s a"]);
        scene.write("../work", work);
        let script = r#"cp -a ../state ../saved; mount -t tmpfs -o size=8m none ../state; cp -a ../saved/. ../state
            $CDIR run IL-0001 -- sh -c "$(cat ../work)" > ../full 2>&1 || echo "exit $?" >> ../full
            $CDIR status --json >> ../full 2>&1 || true
            mount -o remount,size=64m ../state
            $CDIR run IL-0001 --format=json -- true"#;
        scene.sh(&format!("unshare -Urm sh -ec '{script}'")).verified().changed(&["a"]);
        let full = scene.sh("cat ../full").says("exit 1").says("Free some space");
        full.never_says("VERIFIED").never_says(r#""verified": true"#);
    }
}

#[test]
fn a_state_folder_that_cannot_be_made_is_named() {
    let scene = locked();
    scene.write("../file", "");
    scene.env("CDIR_STATE_DIR", scene.dir.join("file"));
    scene.cdir(&["checkpoint"]).refused("cannot make the folder").says("set CDIR_STATE_DIR");
}

#[test]
fn the_state_of_each_version_still_works() {
    if !need("node") {
        return;
    }
    for version in [1, 2] {
        let scene = Scene::new();
        scene.env("FIXTURE", format!("{}/tests/states/{version}", env!("CARGO_MANIFEST_DIR")));
        scene.sh(r#"sh -e "$FIXTURE/../put-in-place.sh""#);
        scene.cdir(&["lock", "show", "IL-0001"]).exits(0).says("Held out");
        scene.report().verified().changed(&["a"]);
        scene.sh(r#"sh -e "$FIXTURE/../use.sh""#);
        scene.cdir(&["undo", "IL-0001", "--force"]).exits(0);
        assert_eq!(scene.read("a"), "one\n");
    }
}
