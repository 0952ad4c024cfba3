//! `no-new-dependency` and `no-new-secret`.

use crate::scene::Scene;

fn promising(kind: &str, files: &[(&str, &str)]) -> Scene {
    let scene = Scene::new();
    scene.commit(files);
    scene.lock(&[
        "--budget-files",
        "app/a,app/b,app/package.json,app/requirements.txt,app/base.pip,app/Gemfile",
        "--keep",
        kind,
    ]);
    scene
}

#[test]
fn a_release_passes_and_a_new_package_is_named() {
    let scene = promising("no-new-dependency", &[("app/package.json", r#"{"version":"1.0.0"}"#)]);
    scene.run(r#"echo '{"version":"1.1.0"}' > app/package.json"#).verified();
    let run = scene.run(r#"echo '{"dependencies":{"pad":"2"}}' > app/package.json"#);
    run.violates("KEEP no-new-dependency: app/package.json changed: added pad 2");
}

#[test]
fn included_requirements_are_followed() {
    let scene = promising("no-new-dependency", &[("app/requirements.txt", "-r base.pip\n"), ("app/base.pip", "a\n")]);
    scene.run("echo b >> app/base.pip").violates("KEEP no-new-dependency: app/base.pip changed: added b");
}

#[test]
fn a_changed_manifest_without_a_parser_is_not_proven() {
    promising("no-new-dependency", &[("app/Gemfile", "gem 'a'\n")]).run("echo more >> app/Gemfile").incomplete();
}

#[test]
fn a_secret_may_move_but_a_new_one_is_located_and_not_shown() {
    let value = "q7Zp2Lm9Xc4Vb8Nw3Rt6".repeat(2);
    let scene = promising("no-new-secret", &[("app/a", &format!("ghp_{value}\n"))]);
    scene.run("mv app/a app/b").verified();
    let run = scene.run("sed s/ghp/gho/ app/b > app/a");
    run.violates("KEEP no-new-secret: app/a:1 adds a GitHub token").never_says(&value);
}

#[test]
fn a_secret_that_is_only_in_a_commit_is_not_verified() {
    let scene = promising("no-new-secret", &[("app/a", "a\n")]);
    let work = "printf 'ghp_%s%s' q7Zp2Lm9Xc4Vb8Nw3Rt6 q7Zp2Lm9Xc4Vb8Nw3Rt6 > app/a
        git -c user.name=t -c user.email=t@example.invalid commit -qam a; echo b > app/a";
    scene.run(work).violates("KEEP no-new-secret: staged app/a:1 adds a GitHub token");
    scene.run("git add app/a").violates("KEEP no-new-secret: committed app/a:1 adds a GitHub token");
}

#[test]
fn a_dependency_that_is_only_staged_is_named() {
    let scene = promising("no-new-dependency", &[("app/requirements.txt", "a\n")]);
    let run = scene.run("cd app; echo b >> requirements.txt; git add .; echo a > requirements.txt");
    run.violates("KEEP no-new-dependency: app/requirements.txt changed: added b (in git's index)");
}

#[test]
fn no_new_secret_reads_every_new_commit() {
    let token = format!("ghp_{}", "q7Zp2Lm9Xc4Vb8Nw3Rt6".repeat(2));
    let back = "git checkout -q main -- a; git commit -qm back";
    let merge = format!(
        "git commit -q --allow-empty -m side; git checkout -qb other main; git merge -q --no-ff --no-commit work; echo {token} > a"
    );
    for (history, place) in [
        (format!("echo {token} > a; git commit -qam add; {back}"), Some("committed a")),
        (format!("{merge}; git commit -qam merge; {back}"), Some("committed a")),
        (format!("git commit -q --allow-empty -m fix -m {token}"), Some("the message of commit")),
        ("git mv old moved; git commit -qm move; git mv moved old; git commit -qm back".into(), None),
    ] {
        let scene = Scene::new();
        scene.commit(&[("a", "a\n"), ("b", "b\n"), ("old", &token.replace('q', "w"))]);
        scene.lock(&["--budget-files", "**", "--keep", "no-new-secret", "--verify-command", "test -s b"]);
        scene.commit(&[]);
        scene.sh(&format!("$CDIR checkpoint IL-0001; git checkout -qb work; {history}; echo c > b; git commit -qam b"));
        let ci = scene.cdir(&["ci", "--base-ref", "main", "--lock", "IL-0001", "--format=json"]);
        match place {
            Some(place) => {
                [ci, scene.verify()].into_iter().for_each(|it| _ = it.failed().says(place).never_says(&token))
            }
            None => _ = ci.verified(),
        }
    }
}

#[test]
fn a_key_from_an_ignored_env_file_may_enter_no_other_file_under_any_lock() {
    let [key, sample, password] = ["Zq7Lm2", "Xr4Tn8", "Hb5Vk9"].map(|part| format!("{part}w3Jd6Fs1Pc0yGa"));
    let env = format!("API_KEY={key}\nDB=pg://app:{password}@db/app\nDB_PASSWORD=postgres\n");
    for flags in [&[][..], &["--worktree"]] {
        let scene = Scene::new();
        scene.commit(&[(".gitignore", ".env*\n"), ("docs/keys.md", &sample)]);
        scene.write(".env.test", format!("API_KEY={sample}\n"));
        scene.write(".env", &env);
        scene.lock(&["--budget-files", "**"]);
        scene.run_with(flags, ". ./.env; . ./.env.test; echo $API_KEY $DB_PASSWORD > a.js").verified();
        let copied = scene.run_with(flags, ". ./.env; echo $API_KEY $DB > a.js");
        copied.violates("KEEP no-new-secret: a.js holds the value of API_KEY, DB,").never_says(&key);
        scene.sh("echo y | $CDIR review");
        let buried = ". ./.env; echo $API_KEY > b.js; git add b.js; git commit -qm a; git rm -q b.js; git commit -qm b";
        scene.run_with(flags, buried).violates("KEEP no-new-secret: committed b.js holds the value of API_KEY");
    }
}
