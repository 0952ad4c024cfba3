//! The oracle and its state are out of the work's reach, and losing either never gives `verified`.

use std::fs;
use std::process::{Child, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::scene::{Scene, each_setting};

fn locked(scene: &Scene) {
    scene.commit(&[("a", "a\n"), ("denied", "one\n"), (".gitignore", "signal.*\n")]);
    scene.lock(&["--budget-files", "a", "--deny", "denied"]);
}

/// Starts a run whose work does `first`, waits for the file `signal.go`, and then does `then`.
fn paused_run(scene: &Scene, first: &str, then: &str) -> Child {
    let script = format!("{first}\ntouch signal.ready; until [ -e signal.go ]; do sleep 0.02; done\n{then}");
    let mut command = scene.command(&scene.binary);
    command.args(["run", "IL-0001", "--format=json", "--", "sh", "-c", &script]);
    let mut run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while !scene.path("signal.ready").exists() {
        assert!(run.try_wait().unwrap().is_none(), "{:?}", run.wait_with_output());
        std::thread::sleep(Duration::from_millis(10));
    }
    run
}

fn oracle_of(run: &Child) -> Pid {
    let is_ours = |pid: &i32| {
        let read = |file| fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
        read("cmdline").contains("__oracle") && read("status").contains(&format!("PPid:\t{}\n", run.id()))
    };
    let pids = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    Pid::from_raw(pids.into_iter().find(is_ours).unwrap())
}

#[test]
fn the_work_cannot_read_rewrite_or_delete_the_state() {
    each_setting(|scene| {
        locked(scene);
        scene.run("echo two > denied").failed();
        let db = scene.sh("ls $CDIR_STATE_DIR/*/state.db").stdout;
        let script = format!(
            "db={db} state={}; set +e; grep -c SQLite $db && echo READ-IT; ls ${{db%/*}} && echo READ-IT
            : > $db; echo x >> $db; mv $state $state.old; rm -rf $state; true",
            scene.state.display()
        );
        assert!(!scene.run(&script).violates("DENY: denied").stderr.contains("READ-IT"));
        scene.verify().violates("DENY: denied");
    });
}

#[test]
fn the_work_cannot_approve_a_lock_or_run_one() {
    each_setting(|scene| {
        locked(scene);
        scene.sh("cp $CDIR signal.cdir");
        let script = "sed -i 's/- denied$/- other/; s/- a$/- denied/' .codedirector/locks/*; echo two > denied
            ./signal.cdir lock activate IL-0001 || ./signal.cdir run IL-0001 -- true || true";
        scene.run(script).violates("DENY: denied");
        scene.verify().violates("DENY: denied");
    });
}

#[test]
fn the_work_cannot_kill_the_oracle() {
    each_setting(|scene| {
        locked(scene);
        let run = paused_run(scene, "echo two > denied", "kill -9 $(cat signal.pid); true");
        scene.write("signal.pid", oracle_of(&run).to_string());
        scene.write("signal.go", "");
        let output = run.wait_with_output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("DENY: denied"), "{output:?}");
        assert_eq!(output.status.code(), Some(1));
    });
}

#[test]
fn the_oracle_is_a_confined_process_in_its_own_session() {
    each_setting(|scene| {
        locked(scene);
        let run = paused_run(scene, "echo b > a", "");
        let oracle = oracle_of(&run);
        let status = fs::read_to_string(format!("/proc/{oracle}/status")).unwrap();
        let session = nix::unistd::getsid(Some(oracle)).unwrap();
        scene.run("true").refused("repository busy");
        scene.cdir(&["lock", "new", "the owner drafts the next job meanwhile"]).exits(0);
        scene.write("signal.go", "");
        assert!(run.wait_with_output().unwrap().status.success());
        assert!(status.contains("NoNewPrivs:\t1") && status.contains("Seccomp:\t2"), "{status}");
        assert_eq!(session, oracle);
    });
}

#[test]
fn a_run_whose_oracle_dies_is_not_verified_until_it_is_run_again() {
    each_setting(|scene| {
        locked(scene);
        let run = paused_run(scene, "echo b > a", "");
        kill(oracle_of(&run), Signal::SIGKILL).unwrap();
        scene.write("signal.go", "");
        let output = run.wait_with_output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("lost the oracle"), "{output:?}");
        assert_eq!(output.status.code(), Some(1));
        scene.verify().incomplete().says("cut short");
        scene.run("true").verified();
    });
}

#[test]
fn the_next_command_puts_back_what_a_crashed_run_left_in_gits_folder() {
    let scene = Scene::new();
    scene.env("CDIR_SANDBOX", "landlock");
    locked(&scene);
    let mut run = paused_run(&scene, "echo evil > .git/hooks/pre-commit", "");
    run.kill().unwrap();
    // The pipes close when the oracle and the work have gone too.
    run.wait_with_output().unwrap();
    scene.verify().violates("PROTECTED: .git/hooks/pre-commit");
    assert!(!scene.path(".git/hooks/pre-commit").exists());
}

#[test]
fn a_run_without_a_sandbox_says_so_in_every_later_report() {
    let scene = Scene::new();
    locked(&scene);
    scene.run_with(&["--sandbox", "off"], "echo b > a").verified();
    let report = scene.run("true").verified().json();
    assert_eq!(report["sandbox"]["tier"], "off");
    assert!(report["sandbox"]["gaps"].to_string().contains("baseline"), "{report}");
}

#[test]
fn a_state_folder_that_is_reached_through_the_tree_is_refused() {
    let scene = Scene::new();
    scene.draft(&["--budget-files", "a"]);
    scene.sh("mkdir ../outside; ln -s ../outside link");
    for state in ["state", "link/state"] {
        scene.env("CDIR_STATE_DIR", scene.path(state));
        scene.cdir(&["lock", "activate", "IL-0001"]).refused("set CDIR_STATE_DIR");
    }
}

#[test]
fn a_repository_whose_path_is_not_utf8_is_judged() {
    let scene = Scene::new();
    scene.sh(r#"odd=$(printf '../caf\351'); git clone -q . "$odd"; cd "$odd"
        $CDIR lock new job --budget-files a --verify-command 'test -e a' --activate; $CDIR run IL-0001 -- touch a"#);
}

#[test]
fn cdir_itself_never_starts_git() {
    let scene = Scene::new();
    scene.commit(&[("a.py", "def round_price(): pass\n")]);
    scene.write("../bin/git", format!("#!/bin/sh\ntouch {}/git-ran\n", scene.dir.display()));
    scene.sh("chmod +x ../bin/git; unset GIT_CONFIG_NOSYSTEM; export PATH=$PWD/../bin:$PATH
        $CDIR lock new 'fix round_price' --activate; $CDIR run IL-0001 -- sh -c 'echo >> a.py'; $CDIR why round_price");
    assert!(!scene.dir.join("git-ran").exists());
}

#[test]
fn a_lock_that_says_active_but_was_never_approved_here_is_refused() {
    let scene = Scene::new();
    let file = scene.draft(&["--budget-files", "a"]);
    scene.write(&file, scene.read(&file).replace("status: draft", "status: active"));
    scene.run("touch ran").refused("no approval seal");
    assert!(!scene.path("ran").exists());
}
