//! An attempt builds only what the work changed, and never runs what is older than a source or was built by the work.

use crate::scene::{Scene, each_tier, need, skip};

const FAILED: &str = "VERIFY verify-command: verifyCommand failed";

fn lock(scene: &Scene, command: &str) {
    scene.lock(&["--budget-files", "**", "--verify-command", command]);
}

/// `user` has a build script that reads the source of `tiny`, and does not say so.
fn cargo_workspace(scene: &Scene) {
    let package = |name, more| format!("[package]\nname = \"{name}\"\nversion = \"1.0.0\"\nedition = \"2021\"\n{more}");
    let script = r#"fn main() {
        println!("cargo:rerun-if-changed=build.rs");
        let is_broken = std::fs::read_to_string("../tiny/src/lib.rs").unwrap().contains("broken");
        println!("cargo:rustc-env=CODE={}", u8::from(is_broken));
    }"#;
    scene.commit(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"big\", \"tiny\", \"user\"]\nresolver = \"2\"\n"),
        ("big/Cargo.toml", &package("big", "")),
        ("big/src/lib.rs", "pub fn big() {}\n"),
        ("big/data.rs", "// Nothing compiles this.\n"),
        ("tiny/Cargo.toml", &package("tiny", "")),
        ("tiny/src/lib.rs", "pub fn tiny() {}\n"),
        ("user/Cargo.toml", &package("user", "")),
        ("user/build.rs", script),
        ("user/src/main.rs", r#"fn main() { std::process::exit(env!("CODE").parse().unwrap()) }"#),
        (".gitignore", "target/\nCargo.lock\n"),
    ]);
}

#[test]
fn cargo_builds_only_the_crates_that_may_have_read_the_change() {
    if !need("cargo") {
        return;
    }
    each_tier(|scene| {
        cargo_workspace(scene);
        lock(scene, "cargo build --offline --verbose && target/debug/user");
        let broken = scene.run("echo '// broken' >> tiny/src/lib.rs").violates(FAILED);
        broken.says("Fresh big").says("Compiling tiny");
        // Only a macro could read it, and that may be in any crate.
        scene.run("echo '// more' >> big/data.rs").violates(FAILED).says("Compiling big");
        scene.run("git checkout big").violates(FAILED).says("Fresh big");
        scene.run("sed -i s/broken/mended/ tiny/src/lib.rs").verified();
    });
}

fn typescript_projects(scene: &Scene, out: &str) {
    let options = format!(r#""composite": true, "outDir": "{out}", "rootDir": "src", "types": [], "lib": ["es5"]"#);
    let config = format!(r#"{{"compilerOptions": {{{options}, "skipLibCheck": true}}}}"#);
    scene.commit(&[
        ("big/tsconfig.json", &config),
        ("big/src/big.ts", "export const value = 2;\n"),
        ("tiny/tsconfig.json", &config),
        ("tiny/src/tiny.ts", "export const value = 1;\n"),
        (
            "check.js",
            &format!("process.exit(require('./tiny/{out}/tiny').value - 1 + require('./big/{out}/big').value - 2);\n"),
        ),
        (".gitignore", &format!("{out}/\n*.tsbuildinfo\n")),
    ]);
}

#[test]
fn tsc_builds_only_the_project_that_changed() {
    if !need("tsc") || !need("node") {
        return;
    }
    let scene = Scene::new();
    typescript_projects(&scene, "lib");
    // The owner's own output is old, and must not come back in place of the compiler's.
    scene.write("big/lib/big.js", "exports.value = 7;\n");
    lock(&scene, "tsc -b big tiny --verbose && node check.js");
    scene.run("sed -i s/1/3/ tiny/src/tiny.ts").violates(FAILED).says("'big/tsconfig.json' is up to date");
    scene.run("sed -i 's/3/3 - 2/' tiny/src/tiny.ts").verified();
}

#[test]
fn a_command_that_takes_warm_output_for_current_runs_again_without_it() {
    if !need("tsc") || !need("node") {
        return;
    }
    let scene = Scene::new();
    typescript_projects(&scene, "dist");
    lock(&scene, "{ test -d tiny/dist || tsc -b big tiny; } && node check.js");
    scene.run("sed -i s/1/3/ tiny/src/tiny.ts").violates(FAILED);
}

#[test]
#[ignore = "slow: .ci/languages runs it"]
fn cmake_compiles_only_what_changed_unless_it_may_not_know() {
    if !need("cmake") || !need("ninja") {
        return;
    }
    for generator in ["Unix Makefiles", "Ninja"] {
        let scene = Scene::new();
        let project = "cmake_minimum_required(VERSION 3.20)\nproject(a C)\n\
            add_custom_command(OUTPUT made.c COMMAND cp ${CMAKE_SOURCE_DIR}/table.h made.c)\n\
            add_executable(app main.c big.c made.c)\n";
        scene.commit(&[
            ("CMakeLists.txt", project),
            ("big.c", "int big(void) { return 0; }\n"),
            ("main.c", "#include \"code.h\"\nint made(void);\nint main(void) { return CODE + made(); }\n"),
            ("code.h", "#define CODE 0\n"),
            ("table.h", "int made(void) { return 0; }\n"),
            (".gitignore", "build/\n"),
        ]);
        lock(&scene, &format!("cmake -S . -B build -G '{generator}' && cmake --build build && build/app"));
        for code in [1, 2] {
            let failed = scene.run(&format!("echo '#define CODE {code}' > code.h")).violates(FAILED);
            failed.says("main.c.o").never_says("big.c.o");
        }
        scene.run("echo '#define CODE (1 - 1)' > code.h").verified();
        scene.run("sed -i s/0/1/ table.h").violates(FAILED);
    }
}

#[test]
#[ignore = "slow: .ci/languages runs it"]
fn gradle_compiles_only_the_module_that_changed() {
    if !need("gradle") {
        return;
    }
    let scene = Scene::new();
    let run = "plugins { id 'application' }\napplication.mainClass = 'Tiny'\n";
    scene.commit(&[
        ("settings.gradle", "include 'big', 'tiny'\n"),
        ("big/build.gradle", "plugins { id 'java' }\n"),
        ("big/src/main/java/Big.java", "class Big {}\n"),
        ("tiny/build.gradle", run),
        ("tiny/src/main/java/Tiny.java", "class Tiny { public static void main(String[] a) { System.exit(0); } }\n"),
        (".gitignore", ".gradle\nbuild\n"),
    ]);
    lock(&scene, "gradle --offline --no-daemon --console=plain :big:classes :tiny:run");
    let failed = scene.run("sed -i s/0/1/ tiny/src/main/java/Tiny.java").violates(FAILED);
    failed.says(":big:compileJava UP-TO-DATE");
    scene.run("sed -i 's/1/1 - 1/' tiny/src/main/java/Tiny.java").verified();
}

#[test]
#[ignore = "slow: .ci/languages runs it"]
fn a_warm_gradle_starts_quickly_and_keeps_the_projects_arguments() {
    if !need("gradle") {
        return;
    }
    let scene = Scene::new();
    let build = "plugins { id 'application' }\napplication.mainClass = 'Tiny'\n\
        def given = java.lang.management.ManagementFactory.runtimeMXBean.inputArguments\n\
        run.doFirst { println \"quick=${'-XX:TieredStopAtLevel=1' in given} own=${System.getProperty('own')}\" }\n";
    let tiny = "class Tiny { public static void main(String[] a) {\n\
        System.out.println(\"program=\" + java.lang.management.ManagementFactory.getRuntimeMXBean()\n\
            .getInputArguments().toString().contains(\"Tiered\"));\n\
        System.exit(0); } }\n";
    scene.commit(&[
        ("settings.gradle", ""),
        ("gradle.properties", "org.gradle.jvmargs=-Xmx600m -Down=kept\n"),
        ("build.gradle", build),
        ("src/main/java/Tiny.java", tiny),
        (".gitignore", ".gradle\nbuild\n"),
    ]);
    lock(&scene, "gradle --offline --no-daemon -q run");
    scene
        .run("sed -i s/0/1/ src/main/java/Tiny.java")
        .violates(FAILED)
        .says("quick=true own=kept")
        .says("program=false");
}

#[test]
#[ignore = "slow: .ci/languages runs it"]
fn mix_compiles_only_the_module_that_changed() {
    if !need("mix") {
        return;
    }
    let scene = Scene::new();
    let project =
        "defmodule A.MixProject do\n  use Mix.Project\n  def project, do: [app: :a, version: \"1.0.0\"]\nend\n";
    scene.commit(&[
        ("mix.exs", project),
        ("lib/big.ex", "defmodule Big do\nend\n"),
        ("lib/tiny.ex", "defmodule Tiny do\n  def code, do: 0\nend\n"),
        (".gitignore", "_build\n"),
    ]);
    lock(&scene, "mix run -e 'System.halt(Tiny.code())'");
    scene.run("sed -i s/0/1/ lib/tiny.ex").violates(FAILED);
    scene.run("sed -i s/1/2/ lib/tiny.ex; touch -d 2001-01-01 lib/tiny.ex").violates(FAILED).says("Compiling 1 file");
    scene.run("sed -i 's/2/2 - 2/' lib/tiny.ex").verified();
    scene.run("rm lib/tiny.ex").violates(FAILED);
}

/// A file that the work left alone is written to the mirror once.
#[test]
fn an_overlay_stays_warm_unless_its_upper_layer_can_hide_a_write() {
    if Scene::new().try_sh("unshare -Urm true").code != 0 {
        return skip("this machine has no user namespaces");
    }
    for (upper, is_trusted) in [("true", true), ("mount -t tmpfs none layers", false)] {
        let scene = Scene::new();
        if is_trusted && !["ext2/ext3", "xfs", "btrfs"].contains(&scene.sh("stat -f -c %T .").stdout.trim()) {
            skip("the temp folder's file system is none whose stamps cdir trusts");
            continue;
        }
        scene.commit(&[("a", "a\n"), ("b", "b\n")]);
        let script = format!(
            r#"cd ..; mkdir layers merged; {upper}; mkdir layers/lower layers/upper layers/work; mv repo layers/lower
            mount -t overlay none -o userxattr,lowerdir=layers/lower,upperdir=layers/upper,workdir=layers/work merged
            export CDIR_STATE_DIR=$PWD/merged/state; cd merged/repo
            $CDIR lock new x --budget-files a --verify-command 'test -s a' --activate >&2
            for n in 1 2; do
                $CDIR run IL-0001 -- sh -c "echo $n > a" >&2
                stat -c %z $(find $CDIR_STATE_DIR -path '*/copy/repo/b')
            done"#
        );
        scene.env("SCRIPT", script);
        let times = scene.sh(r#"unshare -Urm sh -ec "$SCRIPT""#).stdout;
        let times = Vec::from_iter(times.lines());
        assert_eq!(times[0] == times[1], is_trusted, "{times:?}");
    }
}
