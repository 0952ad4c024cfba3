//! Machines that offer less than this one, imitated by a seccomp filter around cdir.

use serde_json::Value;

use crate::scene::{Outcome, Scene, need};

/// Installs a filter that fails the given system calls, then runs the rest of its arguments.
const HOST: &str = r#"
import ctypes, errno, os, platform, struct, sys
x86 = platform.machine() == "x86_64"
unshare, clone, mount, clone3 = (272, 56, 165, 435) if x86 else (97, 220, 40, 435)
def op(code, k, yes=0, no=0): return struct.pack("HBBI", code, yes, no, k)
def fail(calls, error): return [part for call in calls for part in (op(0x15, call, 0, 1), op(6, 0x50000 | error))]
namespace_flags = [op(0x15, clone, 0, 3), op(0x20, 16), op(0x45, 0x10000000, 0, 1), op(6, 0x50000 | errno.EPERM)]
rules = {
    "docker": fail([unshare, 438], errno.EPERM) + fail([clone3], errno.ENOSYS) + namespace_flags,
    "no-namespaces": fail([unshare], errno.EPERM) + fail([clone3], errno.ENOSYS) + namespace_flags,
    "ubuntu": fail([mount, 428, 429, 430, 431, 432, 442], errno.EPERM),
    "no-landlock": fail([444, 445, 446], errno.ENOSYS),
    "landlock-does-nothing": fail([446], 0),
    "no-reading-memory": fail([310 if x86 else 270], errno.EPERM),
    "no-deleting": fail([87] if x86 else [35], errno.EPERM),
}[sys.argv[1]]
code = [op(0x20, 0)] + rules + [op(6, 0x7FFF0000)]
buffer = ctypes.create_string_buffer(b"".join(code))
libc = ctypes.CDLL(None)
assert libc.prctl(38, 1, 0, 0, 0) == 0
assert libc.prctl(22, 2, struct.pack("HP", len(code), ctypes.addressof(buffer)), 0, 0) == 0
os.execv(sys.argv[2], sys.argv[2:])
"#;

pub fn on(host: &str, scene: &Scene, args: &[&str]) -> Outcome {
    Outcome::of(scene.command("python3").args(["-c", HOST, host]).arg(&scene.binary).args(args))
}

fn works(doctor: &Value, name: &str) -> bool {
    doctor["mechanisms"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap()["works"] == true
}

#[test]
fn without_namespaces_the_run_gets_landlock_and_says_so() {
    if !need("python3") {
        return;
    }
    for host in ["no-namespaces", "ubuntu", "docker"] {
        let scene = Scene::new();
        scene.env("CDIR_MAX_LANDLOCK_ABI", "4");
        scene.write("../decoy", "decoy\n");
        scene.lock(&["--budget-files", "a", "--verify-command", "test -e a"]);
        let work = [
            "run",
            "IL-0001",
            "--format=json",
            "--",
            "sh",
            "-c",
            "touch a && chmod +x a && ! chmod 666 ../decoy && ! cat ../decoy",
        ];
        let report = on(host, &scene, &work).verified().json();
        assert_eq!(report["sandbox"]["tier"], "landlock");
        assert_eq!(report["sandbox"]["gaps"].to_string().contains("own servers do not work"), host == "docker");
        on(host, &scene, &["sandbox", "--", "true"]).exits(0).says("weaker landlock sandbox");
        on(host, &scene, &["sandbox", "--sandbox", "namespaces", "--", "true"]).refused("does not work here");

        let doctor = on(host, &scene, &["doctor", "--json"]).exits(0).never_says("sysctl").json();
        assert_eq!((&doctor["tier"], &doctor["tiers"][0]["works"]), (&"landlock".into(), &false.into()));
        assert_eq!(works(&doctor, "connection broker"), host != "docker");
        assert!(works(&doctor, "Landlock") && (host == "ubuntu" || !works(&doctor, "user namespaces")));
    }
}

#[test]
fn without_landlock_nothing_runs_unless_the_sandbox_is_turned_off() {
    if !need("python3") {
        return;
    }
    let scene = Scene::new();
    on("no-landlock", &scene, &["lock", "new", "job", "--budget-files", "a", "--activate"]).exits(0);
    on("no-landlock", &scene, &["run", "IL-0001", "--", "touch", "a"]).refused("no sandbox works here");
    assert!(!scene.path("a").exists());
    on("no-landlock", &scene, &["doctor"]).exits(1).says("✗ Landlock").says("Linux 6.2");
    on("no-landlock", &scene, &["run", "IL-0001", "--sandbox", "off", "--", "touch", "a"])
        .exits(0)
        .says("not protected");
}

#[test]
fn doctor_needs_no_repository_and_names_the_gaps() {
    let scene = Scene::new();
    scene.cd(&scene.home);
    scene.cdir(&["doctor"]).exits(0).says("This machine gets the").says("What it does not stop").says("hard-linked");
    scene.cdir(&["doctor", "--sandbox", "seatbelt"]).exits(1);
}
