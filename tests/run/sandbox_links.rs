//! Installed files that are hard links into a package store give the work no way to change that store.

use std::thread::sleep;
use std::time::Duration;

use crate::scene::{Scene, each_setting, each_tier};

const PLACES: &str = "node_modules/.pnpm/p@1/node_modules/p services/api/env/lib/p .tox/py/lib/p";

fn install(scene: &Scene) {
    scene.commit(&[(".gitignore", "node_modules\nenv/\n.tox\n"), ("a", "a\n"), ("services/api/app.py", "")]);
    scene.sh(&format!(
        "mkdir -p ../store {PLACES}; touch services/api/env/pyvenv.cfg .tox/py/pyvenv.cfg
        echo shared > ../store/f; chmod 754 ../store/f; touch -d @1000 ../store/f
        for place in {PLACES}; do ln ../store/f $place/f; done"
    ));
}

fn assert_store_is_whole(scene: &Scene) {
    assert_eq!(scene.sh("cat ../store/f; stat -c '%a %Y' ../store/f").stdout, "shared\n754 1000\n");
}

#[test]
fn content_and_mode_change_only_in_the_tree() {
    each_setting(|scene| {
        install(scene);
        scene.sh("chmod 555 .tox/py/lib/p");
        scene.lock(&["--budget-files", "a", "--verify-command", "grep shared node_modules/.pnpm/*/*/p/f"]);
        let work = format!(
            r#"for place in {PLACES}; do
                test "$(cat $place/f) $(stat -c '%a %Y' $place/f) $(ls -A $place)" = 'shared 754 1000 f'
                echo patched >> $place/f; chmod 666 $place/f
            done
            test $(stat -c %a .tox/py/lib/p) = 555; chmod 755 .tox/py/lib/p; echo b > a"#
        );
        scene.run(&work).verified().says("hard links of 3 installed files");
        assert_store_is_whole(scene);
        scene.run("echo c > a").verified().never_says("hard links of");
    });
}

#[test]
fn a_link_that_is_made_after_a_search_is_found_by_the_next() {
    let scene = Scene::new();
    install(&scene);
    scene.sh("mkdir -p node_modules/q/deep/er; cd node_modules/q; seq 300 | xargs touch");
    // Only a folder that has been still for a while goes on record.
    sleep(Duration::from_millis(3100));
    scene.sandboxed("true").exits(0);
    scene.sh("grep -q node_modules/q/deep/er $CDIR_STATE_DIR/*.links/folders; ln ../store/f node_modules/q/deep/er/f");
    scene.sandboxed("echo patched > node_modules/q/deep/er/f").exits(0).says("hard links of 1 installed file ");
    assert_store_is_whole(&scene);
}

#[test]
fn nothing_outside_the_dependencies_is_touched() {
    each_tier(|scene| {
        scene.sh("mkdir ../store node_modules data; touch ../store/f; ln ../store/f ../store/g; ln ../store/f data/f
            ln -s ../../store node_modules/linked; ln -s ../store vendor; mkfifo node_modules/pipe");
        scene.sandboxed("true").exits(0).never_says("hard links");
        assert_eq!(scene.sh("stat -c %h ../store/f").stdout, "3\n");
    });
}

#[test]
fn a_link_that_cannot_be_cut_stops_the_command() {
    each_tier(|scene| {
        install(scene);
        scene.sandboxed("true").exits(0);
        scene.sh("head -c 2000000 /dev/zero > ../store/large; ln ../store/large node_modules/large");
        let full_disk = "trap '' XFSZ; ulimit -f 1000; $CDIR sandbox -- touch ran";
        scene.try_sh(full_disk).refused("cannot give node_modules/large a copy of its own");
        assert_eq!(scene.sh("ls -A node_modules; test ! -e ran").stdout, ".pnpm\nlarge\n");
    });
}
