//! Receipts: what is signed, which trees match it, and who can get at the key.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::scene::{Outcome, Scene, each_setting, need, skip};

const FILE: &str = "../r.json";
const WORK: &str = "echo two > a.txt";

fn locked(scene: &Scene, verify_command: &str) {
    scene.commit(&[("a.txt", "one\n")]);
    scene.lock(&["--budget-files", "a.txt", "--verify-command", verify_command]);
}

fn signed(scene: &Scene) {
    locked(scene, "grep -q two a.txt");
    scene.run_with(&["--receipt", FILE], WORK).verified();
}

fn check(scene: &Scene, flags: &[&str]) -> Outcome {
    scene.cdir(&[&["receipt", "verify", FILE], flags].concat())
}

fn check_head(scene: &Scene) -> Outcome {
    check(scene, &["--commit", "HEAD"])
}

fn payload(envelope: &str) -> String {
    let envelope: Value = serde_json::from_str(envelope).unwrap();
    String::from_utf8(STANDARD.decode(envelope["payload"].as_str().unwrap()).unwrap()).unwrap()
}

fn statement(envelope: &str) -> Value {
    serde_json::from_str(&payload(envelope)).unwrap()
}

fn turn_failed_into_verified(scene: &Scene) {
    let (text, old) = (scene.read(FILE), payload(&scene.read(FILE)));
    let new = old.replace(r#""verdict":"failed""#, r#""verdict":"verified""#);
    assert_ne!(old, new);
    scene.write(FILE, text.replace(&STANDARD.encode(old), &STANDARD.encode(new)));
}

/// A key that lies in no file, with its public half in `../ci.pub`.
fn key_for_ci(scene: &Scene) -> String {
    let made = r#"CDIR_STATE_DIR=../k "$CDIR" receipt key > ../ci.pub; cat ../k/signing-key.pem; rm -r ../k"#;
    scene.sh(&made.replace("../k", scene.dir.join("k").to_str().unwrap())).stdout
}

#[test]
fn committing_the_same_content_keeps_a_receipt_valid_and_any_change_does_not() {
    let scene = Scene::new();
    scene.sh("echo : > run.sh; chmod 700 run.sh; ln -s a.txt link; echo out > .gitignore");
    signed(&scene);
    scene.write("out", "ignored");
    check(&scene, &[]).exits(0).says("signature: ok").says("verdict: ok · IL-0001 verified").says("tree: ok");
    check_head(&scene).exits(1).says("signature: ok").says("tree: FAILED");
    scene.commit(&[]);
    check_head(&scene).exits(0);
    for change in [
        "echo twO > a.txt",
        r"printf 'two\r\n' > a.txt",
        "chmod -x run.sh",
        "ln -sf run.sh link",
        "rm link; printf a.txt > link",
        "mv a.txt b.txt",
        "touch new",
        "cp ../r.json json.py",
        "sed -i s/a.txt/b.txt/ .codedirector/locks/*.yaml",
    ] {
        scene.sh(change);
        check(&scene, &[]).exits(1).says("tree: FAILED");
        scene.commit(&[]);
        check_head(&scene).exits(1).says("tree: FAILED");
        check(&scene, &["--commit", "HEAD~1"]).exits(0);
        scene.sh("git reset -q --hard HEAD~1");
    }
}

#[test]
fn the_digest_is_the_documented_one() {
    let scene = Scene::new();
    scene.write(".git/info/exclude", ".codedirector\n");
    signed(&scene);
    let listed = scene.sh(r"printf '100644 %s a.txt\0' $(sha256sum < a.txt | cut -c-64) | sha256sum").stdout;
    assert_eq!(statement(&scene.read(FILE))["subject"][0]["digest"]["sha256"], listed[..64]);
}

#[test]
fn a_clone_verifies_with_the_public_key_alone_and_keeps_no_state() {
    let scene = Scene::new();
    signed(&scene);
    scene.commit(&[]);
    scene.sh(r#""$CDIR" receipt key > ../signer.pub; git clone -q . ../clone; rm -rf ../state"#);
    scene.cd("../clone");
    check(&scene, &[]).refused("--key FILE");
    check(&scene, &["--key", "../signer.pub"]).exits(0);
    scene.write("../saved.pub", format!("\u{feff}{}", scene.read("../signer.pub").replace('\n', "\r\n")));
    check(&scene, &["--key", "../saved.pub", "--commit", "origin/main"]).exits(0);
    assert!(!scene.state.exists());

    scene.cdir(&["receipt", "key"]).exits(0).says("BEGIN PUBLIC KEY");
    check(&scene, &[]).exits(1).says("signature: FAILED").never_says("ok");
    check(&scene, &["--key", "../state/signing-key.pem"]).refused("no Ed25519 public key");
    scene.cdir(&["receipt", "verify", "a.txt"]).refused("this is not a receipt");
}

#[test]
fn each_verdict_is_signed_as_it_was_and_outlives_gc() {
    let scene = Scene::new();
    locked(&scene, "grep -q two a.txt");
    scene.cdir(&["receipt", "export", "IL-0001"]).refused("no verdict to sign");
    scene.run_with(&["--receipt", FILE], "echo bad > a.txt").failed();
    check(&scene, &[]).exits(1).says("verdict: FAILED").says("tree: ok");
    let failed = scene.read(FILE);
    turn_failed_into_verified(&scene);
    check(&scene, &[]).exits(1).says("signature: FAILED");

    scene.run(WORK).verified();
    scene.write("a.txt", "never judged\n");
    scene.cdir(&["gc"]).exits(0);
    assert_eq!(scene.cdir(&["receipt", "export", "IL-0001", "--attempt", "1"]).exits(0).stdout, failed);
    scene.cdir(&["receipt", "export", "IL-0001", "-o", FILE]).exits(0);
    check(&scene, &[]).exits(1).says("verdict: ok").says("tree: FAILED");
    scene.sh(WORK);
    check(&scene, &[]).exits(0);
}

#[test]
fn securesystemslib_accepts_the_envelope_and_rejects_a_changed_one() {
    let Ok(python) = std::env::var("CDIR_DSSE_PYTHON") else { return skip("CDIR_DSSE_PYTHON is not set") };
    let scene = Scene::new();
    scene.write(".codedirector/policy.yaml", "schemaVersion: 1\n");
    locked(&scene, "grep -q two a.txt");
    scene.run_with(&["--receipt", FILE], "echo bad > a.txt").failed();
    scene.sh(r#""$CDIR" receipt key > ../signer.pub"#);
    let script = include_str!("receipts_dsse.py");
    let theirs = || Outcome::of(scene.command(&python).args(["-c", script, FILE, "../signer.pub"]));

    let statement = theirs().exits(0).json();
    let predicate = &statement["predicate"];
    assert_eq!(statement["_type"], "https://in-toto.io/Statement/v1");
    assert_eq!(predicate["baseline"]["commit"], scene.sh("git rev-parse HEAD").stdout.trim());
    assert_eq!(predicate["policy"]["sha256"], scene.sh("sha256sum .codedirector/policy.yaml").stdout[..64]);
    assert_eq!(predicate["verifyCommand"], "grep -q two a.txt");
    assert_eq!(predicate["sandbox"]["tier"], scene.report().json()["sandbox"]["tier"]);
    assert!(predicate["results"].as_array().unwrap().iter().any(|result| result["result"] == "violated"));
    turn_failed_into_verified(&scene);
    theirs().exits(1).says("VerificationError");
}

#[test]
fn a_receipt_may_lie_in_the_tree_and_replace_an_older_one() {
    let scene = Scene::new();
    scene.write("receipt.json", "an older one\n");
    locked(&scene, "true");
    scene.run_with(&["--receipt", "receipt.json"], WORK).verified();
    scene.cdir(&["receipt", "verify", "receipt.json"]).exits(0);
    scene.sh("cp receipt.json ../r.json");
    scene.commit(&[]);
    check_head(&scene).exits(0);
    scene.write("receipt.json", "something else\n");
    check(&scene, &[]).exits(1).says("tree: FAILED");
}

#[test]
fn a_symlink_that_the_work_made_does_not_redirect_the_receipt() {
    let scene = Scene::new();
    scene.commit(&[("out/keep", "")]);
    scene.lock(&["--budget-files", "out"]);
    scene.run_with(&["--receipt", "out/r.json"], "rm -r out; ln -s ../home out").refused("a symlink in the work tree");
    assert!(!scene.home.join("r.json").exists());
}

#[test]
fn what_git_converts_matches_in_both_forms() {
    let scene = Scene::new();
    scene.write(".gitattributes", "*.bat eol=crlf\n*.bin filter=lfs -text\n");
    scene.write("tools/go.bat", "echo\r\n");
    scene.write("big.bin", "large\r\n");
    // Stands in for git-lfs, and writes the pointer that it would.
    let pointer = r"cat >/dev/null; printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 7\n'";
    scene.write("../clean.sh", format!("{pointer} $(sha256sum < big.bin | cut -c-64)"));
    scene.sh("git config filter.lfs.clean 'sh ../clean.sh'");
    signed(&scene);
    scene.commit(&[]);
    assert_eq!(scene.sh("git cat-file blob HEAD:tools/go.bat").stdout, "echo\n");
    scene.sh("git cat-file blob HEAD:big.bin").says("oid sha256:");
    check_head(&scene).exits(0);
    scene.commit(&[("big.bin", "LARGE\r\n")]);
    check_head(&scene).exits(1).says("tree: FAILED");

    let scene = Scene::new();
    scene.sh(r"git config --global core.autocrlf input; printf 'x\r\n' > dos.txt");
    signed(&scene);
    scene.commit(&[]);
    scene.sh("git config --global --unset core.autocrlf");
    check_head(&scene).exits(0);
}

#[test]
fn a_submodule_counts_by_its_commit_unless_its_files_differ_from_it() {
    let scene = Scene::new();
    scene.sh("git init -q ../lib; cd ../lib; echo 1 > f; git add f; git commit -qm one");
    scene.sh("git -c protocol.file.allow=always submodule -q add ../lib lib");
    signed(&scene);
    scene.commit(&[]);
    check_head(&scene).exits(0);
    scene.sh(r#"git clone -q . ../clone; cd ../clone; "$CDIR" receipt verify ../r.json"#);
    scene.write("lib/f", "2\n");
    check(&scene, &[]).exits(1).says("tree: FAILED");

    scene.lock(&["--budget-files", "a.txt"]);
    scene.run_with(&["--receipt", FILE], "echo three > a.txt").verified();
    check(&scene, &[]).exits(0);
    scene.commit(&[]);
    check_head(&scene).exits(1).says("tree: FAILED");
}

#[test]
fn a_receipt_holds_no_path_host_or_secret() {
    let scene = Scene::new();
    scene.env("SHOP_TOKEN", "hidden-one");
    let (dir, machine) = (scene.dir.display(), scene.sh("uname -n").stdout.trim().to_owned());
    let line = format!(
        ": src/kept.rs {dir}/x -I/hidden/a '/hidden/b hidden' P=/hidden:/hidden https://hidden.invalid/x hidden-one \
         API_KEY='hidden two' --password hidden db.hidden.invalid:443 me@hidden:repo {machine}"
    );
    locked(&scene, &line);
    let flags = ["--receipt", FILE, "--allow-host", "*.hidden.invalid"];
    scene.run_with(&flags, &format!("{WORK}; {line}")).verified();
    let text = payload(&scene.read(FILE));
    for private in ["hidden", &dir.to_string(), &format!(" {machine}")] {
        assert!(!text.contains(private), "{private} in {text}");
    }
    assert!(text.contains(": src/kept.rs [path]"), "{text}");
}

#[test]
fn in_ci_a_missing_or_broken_key_stops_before_anything_runs() {
    let scene = Scene::new();
    locked(&scene, "true");
    let key = key_for_ci(&scene);
    scene.env("CI", "true");
    scene.run_with(&["--receipt", FILE], WORK).refused("set the secret CDIR_SIGNING_KEY");
    scene.env("CDIR_SIGNING_KEY", "");
    scene.run_with(&["--receipt", FILE], WORK).refused("there is no signing key");
    scene.env("CDIR_SIGNING_KEY", "mistyped");
    scene.run_with(&["--receipt", FILE], WORK).refused("no Ed25519 private key").never_says("mistyped");
    scene.env("CDIR_SIGNING_KEY", key.lines().nth(1).unwrap());
    scene.run_with(&["--receipt", "../absent/r.json"], WORK).refused("its folder does not exist");
    scene.run_with(&["--sandbox", "off"], WORK).refused("with the sandbox off");
    assert_eq!(scene.read("a.txt"), "one\n");

    scene.run_with(&["--receipt", FILE], WORK).verified();
    check(&scene, &["--key", "../ci.pub"]).exits(0);
    assert!(!scene.state.join("signing-key.pem").exists());
}

#[test]
fn the_gate_signs_the_branch_with_a_key_that_it_was_given() {
    let scene = Scene::new();
    let checks = "schemaVersion: 1\nchecks:\n  unit: grep -q two a.txt\nareas:\n  - paths: [a.txt]\n    need: [unit]\n";
    scene.commit(&[("a.txt", "one\n"), (".codedirector/checks.yaml", checks)]);
    scene.sh("git checkout -qb work");
    scene.commit(&[("a.txt", "two\n")]);
    let gate = || scene.cdir(&["ci", "--base-ref", "main", "--receipt", FILE]);
    gate().refused("there is no signing key");
    scene.env("CDIR_SIGNING_KEY", key_for_ci(&scene));
    gate().exits(0);
    check(&scene, &["--key", "../ci.pub", "--commit", "work"]).exits(0);
    check(&scene, &["--key", "../ci.pub", "--commit", "main"]).exits(1).says("tree: FAILED");
    let predicate = &statement(&scene.read(FILE))["predicate"];
    assert_eq!(predicate["ci"]["baseTip"], scene.sh("git rev-parse main").stdout.trim());
    assert!(predicate.to_string().contains("grep -q two a.txt"), "{predicate}");
}

#[test]
fn no_flag_or_lock_passes_the_key_on() {
    let scene = Scene::new();
    let lock = scene.draft(&["--budget-files", "a.txt"]);
    scene.run_with(&["--env", "CDIR_SIGNING_KEY"], WORK).exits(2).says("never passed on");
    scene.write(&lock, scene.read(&lock) + "sandbox:\n  env: [CDIR_SIGNING_KEY]\n");
    scene.cdir(&["lock", "activate", "IL-0001"]).exits(1).says("never passed on");
}

#[test]
fn neither_the_work_nor_a_check_can_read_the_key() {
    each_setting(|scene| {
        scene.cdir(&["receipt", "key"]).exits(0);
        scene.env("CDIR_SIGNING_KEY", key_for_ci(scene));
        scene.env("VISIBLE", "yes");
        // Its own process, its parent, and the shell that started cdir.
        let look = format!(
            "seen=$(for p in self $PPID $(cat pids); do cat /proc/$p/environ || :; done 2>/dev/null | tr '\\0' ' '; \
             cat {}/signing-key.pem || :); case $seen in *PRIVATE?KEY*) exit 9;; *VISIBLE=yes*) ;; *) exit 8;; esac",
            scene.state.display()
        );
        scene.write("look.sh", look);
        scene.write("pids", "");
        scene.commit(&[("a.txt", "one\n")]);
        scene.lock(&["--budget-files", "a.txt", "--verify-command", "sh look.sh"]);
        // The calling shell keeps the key in its environment, as a CI's shell does.
        scene.sh(
            r#"echo $$ > pids; "$CDIR" run IL-0001 --receipt ../r.json -- sh -ec 'sh look.sh; echo two > a.txt'; :"#,
        );
        check(scene, &["--key", "../ci.pub"]).exits(0);
        scene.try_sh("sh look.sh").exits(9);
    });
}

#[test]
fn a_turn_command_finds_the_key_in_none_of_cdirs_processes() {
    if !need("pgrep") {
        return;
    }
    let scene = Scene::new();
    scene.env("CDIR_SIGNING_KEY", key_for_ci(&scene));
    let turn = r#"look() { cat /proc/$1/environ; for p in $(pgrep -P $1); do look $p; done; }
        look $PPID > "$HOME/seen" 2>/dev/null; "$@""#;
    scene.write("../home/turn.sh", turn);
    scene.write(".codedirector/checks.yaml", "schemaVersion: 1\nturns: sh ~/turn.sh\n");
    signed(&scene);
    let seen = scene.read("../home/seen");
    assert!(seen.contains("CDIR_STATE_DIR=") && !seen.contains("PRIVATE KEY"), "{seen}");
}

#[test]
fn inside_a_run_nothing_is_signed() {
    let scene = Scene::new();
    locked(&scene, "true");
    let asks = "cdir verify IL-0001 --receipt r.json || cdir receipt export IL-0001 || cdir receipt key";
    scene.run(asks).failed().changed(&[]).says("gets no receipt").says("`cdir receipt` reads cdir's state");
}
