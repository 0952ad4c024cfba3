//! The verdict is about what ships: the commits as well as the tree, and never old build output.

use crate::oracle::controls::doubler;
use crate::scene::{Scene, need};

const FIX: &str = "echo 'exports.double = n => n * 2;' > src/m.js";

#[test]
fn what_the_work_committed_must_pass_as_well_as_the_tree() {
    if !need("node") {
        return;
    }
    let scene = Scene::new();
    doubler(&scene, "n + 2");
    scene.lock(&["--budget-files", "src", "--verify-command", "node --test"]);
    let broken = format!("echo 'exports.double = n => 0;' > src/m.js; git commit -qm fix src; {FIX}");
    scene.run(&broken).violates("VERIFY verify-command").says("at HEAD");

    let forgotten = "mv src/m.js src/times.js; echo \"module.exports = require('./times.js');\" > src/m.js
                     git commit -qm split src/m.js";
    scene.run(forgotten).failed().says("at HEAD");
    let run = scene.run("git add src; git commit -qm rest; echo '// more' >> src/m.js").verified();
    assert_eq!(run.item("HEAD")["outcome"], "held");
    scene.run("git commit -qm all src").verified().never_says("\"HEAD\"");
}

#[test]
fn what_the_owner_left_uncommitted_is_not_held_against_the_commit() {
    if !need("node") {
        return;
    }
    let scene = Scene::new();
    doubler(&scene, "n + 2");
    scene.sh("git rm -q --cached test/m.test.js; git commit -qm 'Not yet'");
    scene.lock(&["--budget-files", "src", "--verify-command", "node --test"]);
    scene.run(&format!("{FIX}; git commit -qm fix src")).verified();
}

/// The tests load `lib/`, which git ignores and `build` made before the baseline.
fn built(build: &str, entry: &str) -> Scene {
    let scene = Scene::new();
    scene.write(".gitignore", "lib\n");
    doubler(&scene, "n * 2");
    scene.sh(&format!("sed -i 's,src/m.js,lib/{entry},' test/m.test.js; git commit -qam lib; mkdir lib; {build}"));
    scene.lock(&["--budget-files", "src", "--verify-command", "node --test"]);
    scene
}

#[test]
fn an_ignored_copy_follows_its_source() {
    if !need("node") {
        return;
    }
    let scene = built("cp src/m.js lib/", "m.js");
    scene.run("sed -i 's/n . 2/n + 2/' src/m.js").violates("VERIFY verify-command");
    scene.run("sed -i 's/n . 2/n + n/' src/m.js").verified();
}

#[test]
fn old_build_output_never_stands_in_for_a_changed_source() {
    if !need("node") {
        return;
    }
    let build = "tr -d ' ' < src/m.js > lib/bundle.js";
    let scene = built(build, "bundle.js");
    scene.run("sed -i 's/n . 2/n + 2/' src/m.js").incomplete().says("the tests need lib/bundle.js");
    scene.write(
        ".codedirector/checks.yaml",
        format!("schemaVersion: 1\nchecks: {{}}\nrefresh: [\"mkdir -p lib && {build}\"]\n"),
    );
    scene.cdir(&["lock", "activate", "IL-0001"]).exits(0);
    scene.verify().violates("VERIFY verify-command");
    scene.run("sed -i 's/n . 2/n + n/' src/m.js").verified();
}
