//! What `.ci/release` packs: the archive with its completions and man pages, the wheel and the npm packages.

use crate::registry::Registry;
use crate::scene::{Scene, need};
use crate::usage::commands;

/// Becomes `$PROGRAM`. Compressing cdir's own debug build three times would take half a minute.
const STAND_IN: &str = "#include <stdlib.h>\n#include <unistd.h>\n\
    int main(int count, char **words) { return execv(getenv(\"PROGRAM\"), words); }\n";

/// A scene in the home folder, with the stand-in as `./cdir`.
fn packer() -> Option<Scene> {
    if !["cc", "readelf", "python3", "npm"].into_iter().all(need) {
        return None;
    }
    let scene = Scene::new();
    scene.cd(&scene.home);
    scene.env("TOP", env!("CARGO_MANIFEST_DIR"));
    scene.env("PROGRAM", &scene.binary);
    scene.env("npm_config_update_notifier", "false");
    scene.write("cdir.c", STAND_IN);
    scene.sh("cc cdir.c -o cdir");
    Some(scene)
}

/// Builds a `./cdir` that needs this version of glibc and no other. It does not run.
fn needing_glibc(scene: &Scene, version: &str) {
    scene.write("versions", format!("GLIBC_{version} {{ global: f; }};"));
    scene.sh(
        "echo 'void f(void) {}' | cc -xc - -shared -nostdlib -Wl,--version-script=versions,-soname=libc.so.6 -o c.so
        echo 'void f(void); void _start(void) { f(); }' | cc -nostdlib -o cdir -xc - -xnone c.so",
    );
}

#[test]
fn the_unpacked_archive_runs_the_demo_and_documents_every_command() {
    let Some(scene) = packer() else { return };
    scene.sh(r#"tar -xzf "$("$TOP/.ci/release" "my dist" cdir)" --strip-components=1; cmp cdir bin/cdir"#);
    scene.sh("bin/cdir demo").says("verdict: VERIFIED").says("attempt 2 of 3");
    scene.sh(r#"cmp share/doc/cdir/LICENSE "$TOP/LICENSE"; diff -r share/cdir/schemas "$TOP/schemas""#);
    for (name, _) in commands(&scene, &[]) {
        let page = scene.read(format!("share/man/man1/cdir-{}.1", name.replace(' ', "-")));
        assert!(page.contains("Example"), "{page}");
    }
    // The flags of a command are built only when it is used, and must be here all the same.
    for file in ["man/man1/cdir-run.1", "zsh/site-functions/_cdir", "fish/vendor_completions.d/cdir.fish"] {
        assert!(scene.read(format!("share/{file}")).replace('\\', "").contains("allow-expand"), "{file}");
    }
    let complete = "source share/bash-completion/completions/cdir; COMP_WORDS=(cdir lock new --budget); COMP_CWORD=3; \
                    _cdir cdir --budget new; echo $COMPREPLY";
    scene.sh(&format!("bash -c '{complete}'")).says("--budget-files");
}

#[test]
fn man_pages_that_cannot_be_written_are_an_error() {
    let scene = Scene::new();
    scene.write("taken", "");
    scene.cdir(&["man", "taken"]).refused("cannot write man pages in taken");
}

#[test]
fn the_archive_is_packed_with_the_flags_that_the_tar_of_macos_has() {
    let Some(scene) = packer() else { return };
    let tar = "#!/bin/sh\ncase $* in --version) echo bsdtar 3.5.3;; *--owner*) exit 1;; *) echo \"$*\";; esac\n";
    scene.write("bin/tar", tar);
    scene.sh(r#"chmod +x bin/tar; cat "$(PATH=$PWD/bin:$PATH "$TOP/.ci/release" dist cdir)""#).says("--uid 0 --gid 0");
}

#[test]
fn the_wheel_installs_the_binary_itself() {
    let Some(scene) = packer().filter(|_| need("uv")) else { return };
    scene.sh(r#""$TOP/.ci/release" dist cdir; uv tool install --offline dist/*.whl; cmp cdir .local/bin/cdir"#);
    scene.sh(".local/bin/cdir --version").says(env!("CARGO_PKG_VERSION"));
}

#[test]
fn a_wheel_is_tagged_with_the_glibc_that_its_binary_needs() {
    let Some(scene) = packer() else { return };
    let pack = r#"python3 "$TOP/packaging/pack.py" cdir 1.2.3 ."#;
    for (version, tag) in [("2.3.4", "2_28"), ("ABI_DT_RELR", "2_36")] {
        needing_glibc(&scene, version);
        scene.sh(&format!("{pack}; ls *.whl; rm *.whl")).says(&format!("-1.2.3-py3-none-manylinux_{tag}_"));
    }
    needing_glibc(&scene, "PRIVATE");
    scene.try_sh(pack).exits(1).says("cannot tell which systems run the binary");
    scene.sh("cc -shared -xc /dev/null -o libodd.so; cc cdir.c -o cdir -L. -Wl,--no-as-needed -lodd");
    scene.try_sh(pack).exits(1).says("needs libodd.so");
}

#[test]
fn a_release_build_that_needs_a_newer_glibc_is_not_packed() {
    let Some(scene) = packer() else { return };
    // Any C library that has `gettid` calls it 2.30.
    scene.write("new.c", "int gettid(void);\nint (*kept)(void) = gettid;\n");
    let build = "#!/bin/sh\nto=top/target/portable/$(uname -m)-unknown-linux-gnu/dist\nmkdir -p $to\ncc cdir.c new.c -o $to/cdir\n";
    scene.write("bin/cargo-zigbuild", build);
    scene.sh(r#"chmod +x bin/*; mkdir top; cp -r "$TOP/.ci" "$TOP/packaging" top"#);
    scene.try_sh("PATH=$PWD/bin:$PATH top/.ci/release dist").exits(1).says("but must run on 2.28");
    assert!(!scene.path("dist").exists());
}

#[test]
fn the_npm_package_becomes_the_binary() {
    let Some(scene) = packer() else { return };
    for scope in ["", "@acme"] {
        scene.env("CDIR_NPM_SCOPE", scope);
        scene
            .sh(r#"rm -rf dist 'my npm'; "$TOP/.ci/release" dist cdir; npm install -g --prefix 'my npm' ./dist/*.tgz"#);
        // With the same process id, it has the same signals, terminal and exit code.
        let same = r#"export PROGRAM=/bin/sh; exec 'my npm/bin/cdir' -c 'test $$ = "$0" && exit 7' $$"#;
        scene.try_sh(same).exits(7);
    }
}

#[test]
fn the_npm_package_pulls_nothing_that_a_stranger_could_publish() {
    let Some(scene) = packer() else { return };
    let registry = Registry::start(&scene);
    for platform in ["linux-x64", "linux-arm64", "darwin-arm64"] {
        registry.npm(&format!("cdir-cli-{platform}"), 1);
    }
    // The mock's packages have one version.
    scene.sh(r#"python3 "$TOP/packaging/pack.py" cdir 1.0.0 .; npm install --prefix app ./cdir-cli-1.0.0.tgz"#);
    assert_eq!(scene.sh("ls app/node_modules").stdout, "cdir-cli\n");
    scene.try_sh("app/node_modules/.bin/cdir").exits(127).says("which holds the binary, is missing");
}
