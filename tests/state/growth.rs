//! The state stays small with no command from the user.

use std::fs;

use crate::scene::Scene;

#[test]
fn a_lock_stores_only_what_is_new_in_its_snapshots() {
    let scene = Scene::new();
    scene.sh("mkdir src; for n in $(seq 2000); do echo $n > src/a-file-with-a-long-name-$n; done");
    scene.commit(&[]);
    let size_after_a_lock = |number: u32| {
        scene.lock(&["--budget-files", "src"]);
        scene.run(&format!("echo more >> src/a-file-with-a-long-name-{number}")).verified();
        scene.commit(&[]);
        scene.sh("$CDIR log >&2; cat ../state/*/state.db* | wc -c").stdout.trim().parse::<u64>().unwrap()
    };
    let sizes = [1, 2, 3].map(size_after_a_lock);
    // One list of the files alone takes 150 KB, and a lock has several. The stat cache may come with either lock.
    assert!(sizes.windows(2).any(|pair| pair[1] < pair[0] + 150_000), "{sizes:?}");
}

#[test]
fn over_the_cap_the_least_recently_used_mirror_goes() {
    let scene = Scene::new();
    let mirrors = || {
        let listed = scene.sh("ls -d $CDIR_STATE_DIR/*.mirror/copy/*").stdout;
        let mut names = Vec::from_iter(listed.lines().map(|path| path.rsplit('/').next().unwrap().to_owned()));
        names.sort();
        names
    };
    let enter = |name: &str| scene.cd(scene.dir.join(name));
    for name in ["one", "two", "three"] {
        fs::create_dir(scene.dir.join(name)).unwrap();
        enter(name);
        scene.sh("git init -q; yes | head -c 1000000 > large; echo a > a; git add -A; git commit -qm files");
        scene.sh("$CDIR lock new x --budget-files a --verify-command 'test -s a' --activate");
        scene.sh("$CDIR run IL-0001 -- sh -c 'echo b > a'");
    }
    enter("one");
    scene.sh("$CDIR verify");
    assert_eq!(mirrors(), ["one", "three", "two"]);

    scene.env("CDIR_CACHE_MIB", "3");
    scene.sh("$CDIR verify");
    assert_eq!(mirrors(), ["one", "three"]);
    enter("two");
    scene.sh("$CDIR verify");

    scene.env("CDIR_CACHE_MIB", "lots");
    scene.cdir(&["verify"]).refused("CDIR_CACHE_MIB must be a whole number");
}
