//! Seeded file and git operations, against a naive comparison of the whole tree. `CDIR_TEST_ROUNDS` sets how many.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{env, fs};

use crate::scene::Scene;

const PATHS: [&str; 7] = ["src", "src/a", "src/b", "doc/c", "notes", "link", "'é b'"];
const OPERATIONS: [&str; 16] = [
    "rm -rf P; echo N > P",
    "echo N >> P",
    "rm -rf P; mkdir -p P; echo N > P/inner",
    "rm -rf P; ln -s nowhere P",
    "rm -rf P",
    "mv P movedN",
    "test -f P && chmod 751 P",
    "test -f P && cp -p P ../old && tr a-z b-za < ../old > P && touch -r ../old P",
    "echo P >> .gitignore",
    "git add -A -- . :!.codedirector",
    "git commit -qam N",
    "git reset -q --hard",
    "git stash -q",
    "git clean -qfd -e .codedirector",
    "git checkout -qb bN",
    "git update-index --assume-unchanged P",
];

/// Each file's mode and content, or a link's target.
fn everything(top: &Path) -> BTreeMap<String, (u32, Vec<u8>)> {
    let (mut pending, mut files) = (vec![top.to_owned()], BTreeMap::new());
    while let Some(path) = pending.pop() {
        let (meta, name) = (path.symlink_metadata().unwrap(), path.strip_prefix(top).unwrap().to_str().unwrap());
        if !meta.is_dir() {
            let target = fs::read_link(&path).map(|target| target.into_os_string().into_encoded_bytes());
            files.insert(name.into(), (meta.mode(), target.or_else(|_| fs::read(&path)).unwrap()));
        } else if ![".git", ".codedirector"].contains(&name) {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        }
    }
    files
}

fn rounds() -> u64 {
    env::var("CDIR_TEST_ROUNDS").map_or(6, |rounds| rounds.parse().unwrap())
}

/// So many lines, each of which may fail.
fn script(seed: u64, length: usize, operations: &[&str], paths: &[&str]) -> String {
    let mut seed = seed.wrapping_mul(0x9e3779b97f4a7c15);
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % limit
    };
    let steps = (0..length).map(|step| {
        let operation = operations[below(operations.len())].replace('P', paths[below(paths.len())]);
        format!("({}) || true\n", operation.replace('N', &step.to_string()))
    });
    steps.collect()
}

#[test]
fn after_undo_the_work_is_gone_and_all_that_the_owner_did_is_there() {
    let destructive = [
        "git clean -qxfd -e .codedirector",
        "git stash drop -q",
        "git stash clear",
        "git stash pop -q",
        "git branch -qD side",
        "git tag -d v1",
        "git commit -q --amend -m N",
        "git reflog expire --expire=now --all; git gc -q --prune=now",
        "sed -i 1s/$/N/ long",
    ];
    // A run cannot write outside the tree.
    let usual = OPERATIONS.iter().filter(|operation| !operation.contains("../"));
    let operations: Vec<&str> = usual.chain(&destructive).copied().collect();
    let paths = [&PATHS[..], &[".env.local", "private", "private/db"]].concat();
    for round in 0..rounds() {
        let scene = Scene::new();
        if round % 2 == 0 {
            scene.env("CDIR_SANDBOX", "landlock");
        }
        scene.commit(&[("src/a", "a\n"), ("src/b", "b\n"), ("doc/c", "c\n"), (".gitignore", ".env*\nprivate/\n")]);
        scene.sh(
            "seq 30 > long; git add long; git commit -qm long; git tag -a v1 -m v1; mkdir private; echo d > private/db",
        );
        scene.sh("git branch side $(git commit-tree -m side -p HEAD HEAD^{tree}); echo key > .env.local");
        scene.sh("for n in 1 2; do echo $n > src/b; git stash -q; done; echo staged > src/a; git add src/a; echo mine > notes");
        scene.lock(&["--budget-files", "."]);
        scene.sh("cp -a . ../twin");

        let mut scripts = [script(round + 100, 8, &operations, &paths), script(round + 200, 8, &operations, &paths)];
        if round % 3 == 0 {
            scripts[1] += "rm -rf .git || true\n";
        }
        for (number, work) in scripts.iter().enumerate() {
            assert!(scene.run(work).json()["commandExitCode"] == 0, "round {round}\n{scripts:#?}");
            let edits =
                format!("sed -i {}0s/$/mine/ long; echo {number} | tee own{number} > .env.{number}", number + 1);
            scene.sh(&format!("{edits}; cd ../twin; {edits}"));
        }
        let undone = scene.cdir(&["undo", "IL-0001"]);
        assert!(undone.code == 0, "round {round}\n{scripts:#?}\n{undone}");
        let git =
            "git ls-files -sv; cat .git/HEAD; git for-each-ref; git stash list --format=%H; git fsck --no-dangling";
        let [ours, twins] =
            [".", "../twin"].map(|top| (everything(&scene.path(top)), scene.sh(&format!("cd {top}; {git}")).stdout));
        assert_eq!(ours, twins, "round {round}\n{scripts:#?}\n{undone}");
    }
}

#[test]
fn the_reported_change_is_the_real_one_and_undo_takes_it_back() {
    for round in 0..rounds() {
        let script = script(round, 12, &OPERATIONS, &PATHS);
        let scene = Scene::new();
        scene.commit(&[("src/a", "a\n"), ("src/b", "b\n"), ("doc/c", "c\n")]);
        scene.sh("echo staged > src/a; git add src/a; echo more >> src/a; echo mine > notes; ln -s src/a link");
        scene.lock(&["--budget-files", "."]);
        let git = || scene.sh("git ls-files -sv; cat .git/HEAD; git rev-parse HEAD").stdout;
        let (before, git_before) = (everything(&scene.repo), git());
        scene.sh(&format!("$CDIR checkpoint IL-0001\n{script}"));
        let after = everything(&scene.repo);

        let paths = before.keys().chain(after.keys());
        let real: BTreeSet<_> =
            paths.filter(|path| before.get(*path) != after.get(*path)).map(String::as_str).collect();
        let report = scene.verify().json();
        let changes = report["changed"].as_array().unwrap().iter();
        let in_tree = changes.filter(|change| change["layers"].as_array().unwrap().contains(&"tree".into()));
        let reported: BTreeSet<_> = in_tree.map(|change| change["path"].as_str().unwrap()).collect();
        assert_eq!(reported, real, "round {round}\n{script}");

        scene.cdir(&["undo", "IL-0001"]).exits(0);
        assert_eq!((everything(&scene.repo), git()), (before, git_before), "round {round}\n{script}");
    }
}
