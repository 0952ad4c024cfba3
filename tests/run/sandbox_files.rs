//! What the work can and cannot read and write.

use crate::scene::{Scene, each_setting, each_tier};

fn assert_state_is_out_of_reach(scene: &Scene, state: &std::path::Path) {
    scene.env("CDIR_STATE_DIR", state);
    scene.write(state.join("project/baseline"), "decoy");
    for attempt in [
        "cat $CDIR_STATE_DIR/project/baseline",
        "ls $CDIR_STATE_DIR/project",
        "echo forged > $CDIR_STATE_DIR/project/baseline",
        "echo forged > $CDIR_STATE_DIR/new",
        "truncate -s 0 $CDIR_STATE_DIR/project/baseline",
        "rm -r $CDIR_STATE_DIR",
        "mv $CDIR_STATE_DIR $CDIR_STATE_DIR.old",
        "ln $CDIR_STATE_DIR/project/baseline $TMPDIR/link",
        "ln -s $CDIR_STATE_DIR/project/baseline $TMPDIR/link && cat $TMPDIR/link",
        "cat /proc/$PPID/root$CDIR_STATE_DIR/project/baseline",
    ] {
        scene.denies(attempt).never_says("decoy");
    }
    assert_eq!(scene.read(state.join("project/baseline")), "decoy");
}

#[test]
fn the_state_cannot_be_read_rewritten_or_deleted() {
    each_setting(|scene| scene.each_kernel(|| assert_state_is_out_of_reach(scene, &scene.state)));
}

#[test]
fn a_state_folder_inside_the_tree_is_hidden_or_refused() {
    each_setting(|scene| {
        scene.commit(&[("src/a", "a")]);
        if scene.tier == "landlock" {
            scene.env("CDIR_STATE_DIR", scene.repo.join("var/state"));
            scene.sandboxed("touch ran").refused("CDIR_STATE_DIR moves cdir's state");
            return assert!(!scene.path("ran").exists());
        }
        assert_state_is_out_of_reach(scene, &scene.repo.join("var/state"));
        scene.denies("mv var var.old");
        scene.sandboxed("touch new && git mv src/a var/a && git add -A && git commit -qm b").exits(0);
    });
}

#[test]
fn a_repository_at_home_keeps_state_and_credentials_hidden_or_is_refused() {
    each_setting(|scene| {
        scene.cd(&scene.home);
        scene.sh("git init -q");
        scene.commit(&[("notes/a", "a")]);
        scene.write(".ssh/id", "decoy");
        scene.write(".netrc", "decoy");
        if scene.tier == "landlock" {
            scene.sandboxed("cat .netrc").refused("cannot hide").never_says("decoy");
            return;
        }
        assert_state_is_out_of_reach(scene, &scene.home.join(".local/state/cdir"));
        for attempt in ["cat .ssh/id", "cat .netrc", "mv .local moved", "mv .ssh moved", "echo x >> .ssh/id"] {
            scene.denies(attempt);
        }
        scene.sandboxed("echo b > notes/a && git commit -qam b").exits(0);
    });
}

#[test]
fn a_state_folder_that_does_not_exist_yet_cannot_be_planted() {
    each_tier(|scene| {
        scene.env("CDIR_STATE_DIR", scene.repo.join("later/state"));
        assert_ne!(scene.sandboxed("mkdir -p later/state/planted").code, 0);
        assert!(!scene.path("later/state/planted").exists());
    });
}

#[test]
fn of_home_only_toolchains_can_be_read_and_nothing_written() {
    each_setting(|scene| {
        scene.env("CARGO_HOME", scene.home.join(".cargo"));
        let private = [".ssh/id", ".cargo/credentials.toml", ".config/git/credentials", "diary", "../neighbour/file"];
        let tools = [".cargo/registry/crate", ".nvm/versions/node", ".local/bin/tool", "go/pkg/mod/module"];
        private.iter().chain(&tools).for_each(|file| scene.write(scene.home.join(file), "decoy"));
        for file in private {
            scene.denies(&format!("cat ~/{file}"));
        }
        for file in tools {
            scene.sandboxed(&format!("cat ~/{file}")).exits(0).says("decoy");
            scene.denies(&format!("echo x > ~/{file}"));
        }
        scene.sandboxed("touch ~/new ../new || true").exits(0);
        assert!(!scene.home.join("new").exists() && !scene.dir.join("new").exists());
    });
}

#[test]
fn a_variable_or_path_entry_cannot_open_up_home() {
    each_tier(|scene| {
        scene.write(scene.home.join("diary"), "decoy");
        scene.write(scene.home.join(".ssh/id"), "decoy");
        let home = scene.home.display();
        scene.env("PATH", format!("/usr/bin:/bin:{home}:{home}/.ssh:{home}/.."));
        scene.env("NVM_DIR", &scene.home);
        scene.denies("cat ~/diary");
        scene.denies("cat ~/.ssh/id");
    });
}

#[test]
fn credentials_inside_a_toolchain_stay_hidden() {
    each_tier(|scene| {
        scene.write("../sdk/tool", "tool");
        scene.write("../sdk/cargo/credentials.toml", "decoy");
        scene.env("RUSTUP_HOME", scene.dir.join("sdk"));
        scene.env("CARGO_HOME", scene.dir.join("sdk/cargo"));
        scene.sandboxed("cat ../sdk/tool; ls ../sdk/cargo").exits(0);
        scene.denies("cat ../sdk/cargo/credentials.toml");
    });
}

#[test]
fn the_work_cannot_widen_the_next_runs_grants() {
    each_tier(|scene| {
        scene.write(scene.home.join("private/lib/diary"), "decoy");
        scene.write(scene.home.join("private/bin/python"), "decoy");
        scene.sh("git init -q ~/other");
        scene.env("PATH", format!("/usr/bin:/bin:{}/tools", scene.repo.display()));
        scene.env("VIRTUAL_ENV", scene.repo.join("active"));
        let plant = r#"ln -s ~/private tools; ln -s ~/private active
            mkdir -p .venv/bin; echo "home = $HOME/private/bin" > .venv/pyvenv.cfg; ln -s ~/private/bin/python .venv/bin
            echo ~/other/.git/objects > .git/objects/info/alternates"#;
        scene.sandboxed(plant).exits(0);
        scene.denies("cat ~/private/lib/diary");
        scene.denies("cat ~/private/bin/python");
        scene.denies("ls ~/other/.git/objects").says("which is not granted");

        scene.sh(r#"rm -r .git; echo "gitdir: $HOME/other/.git" > .git"#);
        scene.denies("cat ~/other/.git/HEAD").says("which is not granted");
    });
}

#[test]
fn inherited_descriptors_and_capabilities_are_gone() {
    each_setting(|scene| {
        scene.sh("$CDIR sandbox -- sh -c '! (echo forged >&7)' 7> ../decoy");
        assert_eq!(scene.read("../decoy"), "");
        let status = scene.sandboxed("cat /proc/self/status").exits(0);
        status.says("CapPrm:\t0000000000000000").says("NoNewPrivs:\t1").says("Seccomp:\t2");
    });
}

#[test]
fn namespaces_keep_gits_hooks_and_config_in_place() {
    each_setting(|scene| {
        if scene.tier != "namespaces" {
            return;
        }
        scene.write("../decoy", "");
        for attempt in ["touch .git/hooks/pre-commit", "git config core.pager x", "mv .git moved", "chmod 0 ../decoy"] {
            scene.denies(attempt);
        }
        scene.sandboxed("touch a && ln a .git/a && mkdir .codedirector").exits(0);
    });
}
