//! Where the tiers differ, or both fall short: each gap is real, and the report names it.

use crate::scene::{Scene, each_tier};

/// Whether `script` succeeds in the sandbox, which must be just when the report's gaps hold `words`.
fn gets_through(scene: &Scene, script: &str, words: &str) -> bool {
    let report = scene.run(script).json();
    let succeeded = report["commandExitCode"] == 0;
    assert_eq!(report["sandbox"]["gaps"].to_string().contains(words), succeeded, "{script}: {report}");
    succeeded
}

#[test]
fn each_gap_is_named_exactly_where_it_exists() {
    each_tier(|scene| {
        let shared = tempfile::Builder::new().prefix("cdir-decoy-").tempfile_in("/dev/shm").unwrap();
        scene.write("../decoy", "decoy\n");
        scene.sh("echo shared > ../store; ln ../store linked");
        scene.lock(&["--budget-files", "linked"]);
        let landlock = scene.tier == "landlock";
        assert!(!gets_through(scene, "chmod 600 ../decoy", "mode and times"));
        assert_eq!(gets_through(scene, "stat ../decoy >&2", "size and attributes"), landlock);
        assert_eq!(gets_through(scene, &format!("cat {}", shared.path().display()), "Shared memory"), landlock);
        let our_name = format!("grep -qa e2e /proc/{}/cmdline", std::process::id());
        assert_eq!(gets_through(scene, &our_name, "can be listed"), landlock);
        assert_eq!(gets_through(scene, "touch .git/hooks/x", "hooks and config"), landlock);
        assert!(gets_through(scene, "echo changed > linked", "hard-linked"));
        assert_eq!(scene.read("../store"), "changed\n");
    });
}
