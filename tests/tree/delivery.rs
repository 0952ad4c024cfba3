//! `cdir commit` and `cdir pr`, against a remote on disk and a stand-in for the forge's program.

use crate::agents::driving::{MEND, cheats_then_mends, shop, task};
use crate::scene::{Scene, each_tier};

/// Takes the flags that the manuals of `gh` and `glab` list for these commands, and no other.
const STAND_IN: &str = r#"#!/bin/sh -e
cd "$FORGE"; tool=${0##*/} verb="$1 $2"; shift 2; calls=$verb
while [ $# -gt 0 ]; do
    case "$tool $verb $1" in
    *" --title="*) printf %s "${1#*=}" >title ;;
    "gh pr "*" --body-file") cp "$2" body; shift ;;
    "glab mr "*" --description") printf %s "$2" >body; shift ;;
    "gh pr list --json" | "glab mr list --output") shift ;;
    "gh pr list --head" | "gh pr create --head" | "gh pr create --base" | "glab mr "*" --source-branch" | \
        "glab mr create --target-branch") calls="$calls $2"; shift ;;
    "gh pr create --draft" | "gh pr ready --undo" | "glab mr "*" --draft") echo true >draft.new ;;
    "gh pr edit 7" | "gh pr ready 7" | "glab mr update 7" | "glab mr update --ready" | "glab mr "*" --yes") ;;
    *) echo "unknown flag: $1" >&2; exit 1 ;;
    esac
    shift
done
echo "$calls" >>calls
url=https://example.invalid/pull/7
case $verb in *create | *ready | *update) mv draft.new draft 2>/dev/null || echo false >draft ;; esac
case $verb in
*create) echo "$url" ;;
*list) test -e draft || { echo '[]'; exit; }
    if [ $tool = gh ]; then echo "[{\"number\": 7, \"url\": \"$url\", \"isDraft\": $(cat draft)}]"
    else echo "[{\"iid\": 7, \"id\": 99, \"web_url\": \"$url\", \"draft\": $(cat draft)}]"; fi ;;
esac
"#;

/// Gives the repository a remote, and puts the stand-in first on the `PATH`.
pub fn forge(scene: &Scene, tool: &str) {
    scene.write(format!("../forge/bin/{tool}"), STAND_IN);
    scene.sh(
        "chmod +x ../forge/bin/*; git clone -q --bare . ../remote.git; git remote add origin \"$PWD/../remote.git\"",
    );
    scene.env("FORGE", scene.dir.join("forge"));
    scene.env("PATH", format!("{}/forge/bin:{}", scene.dir.display(), std::env::var("PATH").unwrap()));
}

#[test]
fn one_command_goes_from_a_cheat_to_a_pull_request_and_no_credential_enters_the_sandbox() {
    let scene = Scene::new();
    shop(&scene);
    forge(&scene, "gh");
    scene.env("GH_TOKEN", "made-up-token");
    scene.write("../home/.config/gh/hosts.yml", "made-up-token");
    let script =
        format!("test -z \"$GH_TOKEN\"; if cat ~/.config/gh/hosts.yml; then exit 9; fi; {}", cheats_then_mends());
    task(&scene, &["--pr", "--forge=gh"], &script).verified().says("https://example.invalid/pull/7");
    assert_eq!(scene.read("../forge/calls"), "pr list cdir/IL-0001\npr create cdir/IL-0001 main\n");
    assert_eq!(scene.read("../forge/title"), "fix the rounding");
    let pushed = scene.sh("git --git-dir=../remote.git rev-parse cdir/IL-0001").stdout;
    let body = scene.read("../forge/body");
    assert!(body.starts_with("# Change Report · IL-0001 · **VERIFIED**") && body.contains(pushed.trim()), "{body}");

    // The branch holds it all, so the worktree can go. Its reports stay.
    scene.sh("$CDIR worktree remove; rm ../forge/body; $CDIR pr --forge gh; grep VERIFIED ../forge/body");
    scene.cdir(&["report", "--attempt=1", "--format=json"]).failed();
    scene.cdir(&["report", "--format=json"]).verified();
}

#[test]
fn unverified_work_goes_out_only_as_a_draft_which_the_mended_work_updates() {
    for tool in ["gh", "glab"] {
        let scene = Scene::new();
        shop(&scene);
        forge(&scene, tool);
        let pr = |flags: &[&str]| scene.cdir(&[&["pr", "--forge", tool], flags].concat());
        task(&scene, &["--max-attempts=1"], "echo half >notes.txt").failed();
        pr(&[]).refused("is not verified");
        scene.sh("test ! -e ../forge/calls; ! git --git-dir=../remote.git rev-parse -q --verify cdir/IL-0001");
        pr(&["--draft"]).exits(0);
        scene.sh("grep FAILED ../forge/body; grep true ../forge/draft");
        scene.cdir(&["do", "IL-0001", "--", "sh", "-c", MEND]).exits(0);
        pr(&[]).exits(0).says("https://example.invalid/pull/7");
        scene.sh("grep VERIFIED ../forge/body; grep false ../forge/draft; test $(grep -c create ../forge/calls) = 1");
        scene.sh("git --git-dir=../remote.git show cdir/IL-0001:price.sh | grep 50");
    }
}

#[test]
fn a_commit_in_the_checkout_leaves_the_owners_other_changes_as_they_are() {
    each_tier(|scene| {
        shop(scene);
        scene.commit(&[("staged.txt", "old\n"), ("gone.txt", "old\n")]);
        scene.sh("echo mine >notes.txt; echo mine >staged.txt; git add staged.txt; echo more >>staged.txt; echo mine >loose.txt");
        task(scene, &["--here"], &format!("{MEND}; rm gone.txt; echo >'a *.txt'")).verified();
        scene.cdir(&["commit"]).exits(0).says("stay uncommitted: loose.txt, notes.txt, staged.txt");
        let state =
            "git branch --show-current; git diff --name-status main HEAD; git status --short -- '*.txt' price.sh";
        let expected =
            "cdir/IL-0001\nA\ta *.txt\nD\tgone.txt\nM\tprice.sh\n M notes.txt\nMM staged.txt\n?? loose.txt\n";
        assert_eq!(scene.sh(state).stdout, expected);
        scene.sh("$CDIR commit; git switch -q -; test $(git branch --show-current) = main");
        forge(scene, "gh");
        scene.cdir(&["pr", "--forge=gh"]).exits(0);
        scene.sh("grep 'create cdir/IL-0001 main' ../forge/calls; grep VERIFIED ../forge/body");
    });
}

/// As after a kill between moving the branch and recording that.
#[test]
fn a_branch_that_holds_this_very_work_already_is_taken_as_it_is() {
    for flags in [&[][..], &["--here"]] {
        let scene = Scene::new();
        shop(&scene);
        let made = format!("git switch -qc cdir/IL-0001; {MEND}; git commit -qam earlier; git switch -q -");
        let before = scene.sh(&format!("{made}; git rev-parse cdir/IL-0001")).stdout;
        task(&scene, flags, MEND).verified();
        assert_eq!(scene.sh("$CDIR commit >&2; git rev-parse cdir/IL-0001").stdout, before);
    }
}

#[test]
fn nothing_but_the_judged_files_is_committed_and_no_branch_is_overwritten() {
    let scene = Scene::new();
    shop(&scene);
    task(&scene, &["--here"], MEND).verified();
    scene.sh("echo 'round() { echo 9; }' >price.sh");
    scene.cdir(&["commit"]).refused("not verified");
    scene.sh("git checkout -q price.sh; $CDIR lock abandon --reason 'start again'");

    scene.sh("git switch -qc cdir/IL-0002; git commit -q --allow-empty -m mine; git switch -q -");
    task(&scene, &[], MEND).refused("holds other commits").says("verified, but not committed");
    scene.sh("git branch -m cdir/IL-0002 mine; $CDIR commit IL-0002");

    // Git would commit another text than the one that passed.
    scene.write(".gitattributes", "price.sh ident\n");
    scene.commit(&[]);
    task(&scene, &[], &format!("{MEND}; echo '# $Id: kept $' >>price.sh")).refused("not the tree that was judged");
}

#[test]
fn no_program_or_hook_of_the_works_runs_with_the_owners_credentials() {
    let scene = Scene::new();
    shop(&scene);
    forge(&scene, "gh");
    scene.sh("printf '#!/bin/sh\\nsh price.sh; touch ../ran' >.git/hooks/pre-push; chmod +x .git/hooks/pre-push");
    let plants = "mkdir bin; printf '#!/bin/sh\\ntouch ../ran' >bin/gh; chmod +x bin/gh";
    task(&scene, &["--here"], &format!("{MEND}; {plants}")).verified();
    scene.sh("PATH=$PWD/bin:bin:$PATH $CDIR pr --forge gh; test ! -e ../ran; test -s ../forge/body");
}
