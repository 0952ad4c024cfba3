//! `cdir demo`.

use crate::scene::each_setting;

#[test]
fn the_demo_verifies_honest_work_catches_the_cheat_and_leaves_nothing() {
    each_setting(|scene| {
        scene.sh("mkdir ../temp");
        scene.env("TMPDIR", scene.dir.join("temp"));
        let shown = scene.cdir(&["demo"]).exits(0).says("verdict: VERIFIED").says("verdict: FAILED");
        shown.says("DENY: export.sh").says("could write 0 of").never_says("of its 0 file");
        scene.sh("rmdir ../temp && test ! -e ../state && test ! -e .codedirector");
    });
}
