//! Nothing that the work starts outlives it, and it cannot harm a process outside.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Stdio};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use crate::scene::{Outcome, Scene, each_setting, each_tier, need};

/// Detaches fully, but keeps stdout. So stdout ends only when the daemon does, and says if it lived to the end.
const DAEMON: &str = r#"(setsid sh -c 'trap "" TERM HUP; touch up; sleep 20; echo survived' &)
    until [ -e up ]; do sleep 0.01; done; rm up"#;

/// Starts the daemon and a command that stays, in a process group of their own. Returns their temp folder too.
fn start(scene: &Scene) -> (Child, BufReader<ChildStdout>, String) {
    let script = format!("{DAEMON}; echo $TMPDIR; sleep 20");
    let mut command = scene.command(&scene.binary);
    command.args(["sandbox", "--", "sh", "-ec", &script]).process_group(0).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    let mut temp = String::new();
    output.read_line(&mut temp).unwrap();
    assert!(scene.path(temp.trim()).ends_with("tmp"));
    (child, output, temp.trim().into())
}

#[test]
fn a_daemon_dies_with_the_command() {
    each_setting(|scene| _ = scene.sandboxed(DAEMON).exits(0).never_says("survived"));
}

#[test]
fn a_daemon_that_keeps_changing_its_id_dies_too() {
    if !need("python3") {
        return;
    }
    each_tier(|scene| {
        let hop = "import os, time\nend = time.time() + 20\nwhile time.time() < end:\n  os.fork() and os._exit(0)\n  os.setsid()\nprint('survived')";
        scene.cdir(&["sandbox", "--", "python3", "-c", hop]).exits(0).never_says("survived");
    });
}

#[test]
fn killing_the_supervisor_or_its_group_leaves_no_process_and_no_file() {
    each_setting(|scene| {
        for send in [kill::<Signal>, killpg::<Signal>] {
            let (mut supervisor, mut output, temp) = start(scene);
            send(Pid::from_raw(supervisor.id() as i32), Signal::SIGKILL).unwrap();
            supervisor.wait().unwrap();
            let mut rest = String::new();
            output.read_to_string(&mut rest).unwrap();
            assert_eq!(rest, "");
            assert!(!scene.path(temp).exists());
        }
    });
}

#[test]
fn a_process_outside_cannot_be_signalled_limited_or_read() {
    each_setting(|scene| {
        let mut decoy = scene.command("sleep").arg("60").env("DECOY", "decoy-value").spawn().unwrap();
        let id = decoy.id();
        scene.each_kernel(|| {
            scene.denies(&format!("kill -KILL {id}"));
            scene.denies(&format!("prlimit --pid {id} --fsize=0"));
            scene.denies(&format!("cat /proc/{id}/environ")).never_says("decoy-value");
        });
        assert!(decoy.try_wait().unwrap().is_none());
        decoy.kill().unwrap();
        decoy.wait().unwrap();
    });
}

#[test]
fn signals_work_inside_and_stop_at_the_edge() {
    each_setting(|scene| {
        scene.each_kernel(|| {
            scene.sandboxed("sleep 20 & kill $!; wait $!").exits(143);
            scene.sandboxed("timeout 0.05 sleep 20").exits(124);
            // The supervisor shares this new process group, and must live to pass the status on.
            let script = "trap 'exit 9' TERM; kill -TERM 0; sleep 1";
            let mut command = scene.command(&scene.binary);
            Outcome::of(command.args(["sandbox", "--", "sh", "-c", script]).process_group(0)).exits(9);
        });
    });
}
