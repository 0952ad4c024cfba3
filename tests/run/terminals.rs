//! Interactive work behaves as it does outside a sandbox, and so do the runtimes that it uses.

use crate::scene::{Scene, each_tier, need};

/// A shell with job control on a pty, and the words with which a test drives it.
const TERMINAL: &str = r#"
import fcntl, os, pty, select, signal, struct, termios
shell, terminal = pty.fork()
if not shell:
    # Tests that a script runs in the background ignore it.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execvpe("bash", ["bash", "--norc", "--noediting", "-i"], {**os.environ, "PS1": "prompt> "})
seen = b""
def send(text): os.write(terminal, text.encode())
def expect(text):
    global seen
    while text.encode() not in seen:
        assert select.select([terminal], [], [], 30)[0], f"no {text!r} in {seen!r}"
        seen += os.read(terminal, 9999)
    seen = seen.split(text.encode(), 1)[1]
expect("prompt> ")
"#;

const PROGRAM: &str = r#"
import os, select, signal, tty
terminal = os.open("/dev/tty", os.O_RDWR)
say = lambda text: os.write(terminal, text.encode() + b"\n")
signal.signal(signal.SIGWINCH, lambda *_: say("columns %d" % os.get_terminal_size(terminal).columns))
signal.signal(signal.SIGCONT, lambda *_: (tty.setcbreak(terminal), say("resumed")))
tty.setcbreak(terminal)
say("ready")
# Asleep in read, it could take a key meant for the shell before the kernel gets round to stopping it.
while select.select([terminal], [], []) and (key := os.read(terminal, 1)):
    if key == b"g": os.kill(0, signal.SIGTSTP)
    elif key == b"s": os.kill(os.getpid(), signal.SIGSTOP)
    else: say("key " + key.decode())
"#;

fn drive(scene: &Scene, steps: &str) {
    scene.write("../drive.py", [TERMINAL, steps].concat());
    scene.sh("python3 ../drive.py");
}

#[test]
fn keys_resizing_suspending_and_interrupting_work_and_the_report_still_comes() {
    if !need("python3") || !need("bash") {
        return;
    }
    each_tier(|scene| {
        scene.commit(&[("program.py", PROGRAM)]);
        scene.lock(&["--budget-files", "a"]);
        let steps = r#"
send("$CDIR run IL-0001 -- python3 program.py\n"); expect("ready")
send("x"); expect("key x")
fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 30, 111, 0, 0)); expect("columns 111")
for key in "\x1a", "g", "s":
    send(key); expect("Stopped"); expect("prompt> ")
    send("fg\n"); expect("resumed")
    send("y"); expect("key y")
send("\x03"); expect("exit 130"); expect("prompt> ")
assert termios.tcgetattr(terminal)[3] & termios.ECHO
"#;
        scene.each_kernel(|| drive(scene, steps));
    });
}

#[test]
fn the_terminal_is_given_back_after_the_work_is_killed() {
    if !need("python3") || !need("bash") {
        return;
    }
    each_tier(|scene| {
        // The inner shell takes the foreground for itself. The outer one has no job control, so it mends nothing.
        scene.write("work.sh", "stty -echo; kill -KILL $$");
        scene.write("job.sh", "$CDIR sandbox -- bash --norc -i work.sh; stty -a; stty sane && echo given back");
        drive(scene, r#"send("sh job.sh\n"); expect(" echo "); expect("given back")"#);
    });
}

#[test]
fn a_timeout_ends_the_work_and_fails_the_run() {
    each_tier(|scene| {
        scene.lock(&["--budget-files", "a"]);
        scene
            .run_with(&["--timeout", "1s"], "trap 'exit 0' TERM; sleep 60 & wait")
            .violates("TIMEOUT: ")
            .says("after 1s");
        scene.run_with(&["--timeout", "1h"], "exit 124").failed().never_says("TIMEOUT");
    });
}

#[test]
fn process_pools_and_event_loops_work() {
    if !need("python3") {
        return;
    }
    let script = "import asyncio, multiprocessing as m
with m.Pool(2) as pool, m.Manager() as manager:
    print(pool.map(abs, [-1]), manager.list([2]), asyncio.run(asyncio.to_thread(abs, -3)))";
    each_tier(|scene| _ = scene.cdir(&["sandbox", "--", "python3", "-c", script]).exits(0).says("[1] [2] 3"));
}

#[test]
fn node_runs_a_child_to_its_end() {
    if !need("node") {
        return;
    }
    let script = "console.log(require('child_process').execSync('tr a b', {input: 'aaa'}).toString())";
    each_tier(|scene| _ = scene.cdir(&["sandbox", "--", "node", "-e", script]).exits(0).says("bbb"));
}

#[test]
fn a_stopped_command_still_times_out() {
    each_tier(|scene| {
        let script = "kill -STOP $$";
        scene.cdir(&["sandbox", "--timeout", "1s", "--", "sh", "-c", script]).exits(124).says("ended after 1s");
    });
}
