//! The runner as the oracle uses it: a launcher, then self-confinement, then probes.

use std::io::{self, Read};
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use cdir_runner::{Bind, Error, Exit, Job, Launcher, Rules, Running, Tier, choose_tier, confine_self};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, geteuid};

fn main() {
    cdir_runner::enter_if_helper();
    if let [_, role, tier, top] = &env::args().collect::<Vec<_>>()[..]
        && role == "as-oracle"
    {
        return as_oracle(tier.parse().unwrap(), Path::new(top));
    }
    if env::args().any(|argument| argument == "--list") {
        return;
    }
    for tier in [Tier::Namespaces, Tier::Landlock] {
        if let Err(error) = choose_tier(Some(tier), |tier| cdir_runner::prove(tier).map(drop)) {
            assert!(env::var("CI").as_deref() != Ok("true"), "cannot skip under CI: {error}");
            eprintln!("skipped: {error}");
            continue;
        }
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        for file in
            ["tree/file", "tree/.git/objects/blob", "state/baseline", "state/mirror/file", "state/tmp/a", "theirs"]
        {
            fs::create_dir_all(top.join(file).parent().unwrap()).unwrap();
            fs::write(top.join(file), file).unwrap();
        }
        fs::set_permissions(top.join("theirs"), PermissionsExt::from_mode(0o600)).unwrap();
        if geteuid().is_root() {
            chown(top.join("theirs"), Some(65534), None).unwrap();
        }
        let oracle =
            Command::new(env::current_exe().unwrap()).args(["as-oracle", &tier.to_string()]).arg(&top).status();
        assert!(oracle.unwrap().success(), "in tier {tier}");
        a_killed_keeper_is_an_error(tier, &top);
        println!("probes under {tier} ... ok");
    }
}

fn as_oracle(tier: Tier, top: &Path) {
    let launcher = Launcher::start().unwrap();
    confine_self(
        tier,
        &[top.join("tree"), top.join("theirs"), "/usr".into(), top.join("missing")],
        &[top.join("state")],
    )
    .unwrap();
    the_oracle_is_confined(top);
    a_probe_gets_grants_beneath_hidden_folders(&launcher, tier, top);
    only_namespaces_show_the_mirror_at_the_trees_path(&launcher, tier, top);
    a_timeout_asks_first_and_then_kills(&launcher, tier, top);
    dropping_a_probe_ends_it(&launcher, tier, top);
}

fn job(tier: Tier, top: &Path, script: &str) -> Job {
    let rules = Rules {
        read: ["/usr", "/bin", "/lib", "/lib64", "/etc"]
            .map(Into::into)
            .into_iter()
            .chain([top.join("tree/.git/objects")])
            .collect(),
        write: vec![top.join("state/mirror")],
        hide: vec![top.join("state"), top.join("tree")],
        temp: top.join("state/tmp"),
        ..Rules::default()
    };
    let env = vec![("PATH".into(), "/usr/bin:/bin".into()), ("TOP".into(), top.into())];
    Job {
        argv: ["sh", "-c", script].map(Into::into).into(),
        env,
        cwd: top.join("state/mirror"),
        tier,
        rules,
        timeout: None,
    }
}

fn start(launcher: &Launcher, job: &Job) -> Result<(Running, io::PipeReader), Error> {
    let (output, stdout) = io::pipe().unwrap();
    let stderr = fs::File::create("/dev/null").unwrap();
    Ok((launcher.spawn(job, stdout.into(), stderr.into())?, output))
}

fn run(launcher: &Launcher, job: &Job) -> Result<(Exit, String), Error> {
    let (running, output) = start(launcher, job)?;
    let output = io::read_to_string(output).unwrap();
    Ok((running.wait()?.exit, output))
}

fn the_oracle_is_confined(top: &Path) {
    assert_eq!(fs::read_to_string(top.join("theirs")).unwrap(), "theirs");
    fs::write(top.join("state/new"), "").unwrap();
    assert!(fs::write(top.join("tree/file"), "").is_err());
    assert!(fs::read_dir(top).is_err());
    assert!(TcpListener::bind("127.0.0.1:0").is_err());
    assert!(Command::new("/usr/bin/true").status().is_err());
}

fn a_probe_gets_grants_beneath_hidden_folders(launcher: &Launcher, tier: Tier, top: &Path) {
    let script = "cat - file ../baseline $TOP/tree/file $TOP/tree/.git/objects/blob; touch new && ! touch ../forged";
    let seen = run(launcher, &job(tier, top, script)).unwrap();
    assert_eq!(seen, (Exit::Code(0), "state/mirror/filetree/.git/objects/blob".into()));
}

fn only_namespaces_show_the_mirror_at_the_trees_path(launcher: &Launcher, tier: Tier, top: &Path) {
    let mut job = job(tier, top, "cat file $TOP/state/objects/blob; echo probe > made; touch $TOP/state/objects/blob");
    job.cwd = top.join("tree");
    job.rules.read.pop();
    job.rules.binds = vec![
        Bind { from: top.join("state/mirror"), to: top.join("tree"), writable: true },
        Bind { from: top.join("tree/.git/objects"), to: top.join("state/objects"), writable: false },
    ];
    match run(launcher, &job) {
        Ok(seen) => {
            assert_eq!(seen, (Exit::Code(1), "state/mirror/filetree/.git/objects/blob".into()));
            assert!(top.join("state/mirror/made").exists() && !top.join("tree/made").exists());
        }
        Err(error) => assert!(tier == Tier::Landlock && error.to_string().contains("another path"), "{error}"),
    }
}

fn a_timeout_asks_first_and_then_kills(launcher: &Launcher, tier: Tier, top: &Path) {
    let script = "trap 'echo asked' TERM; for _ in 1 2 3; do sleep 10; done; echo survived";
    let job = Job { timeout: Some(Duration::from_secs(1)), ..job(tier, top, script) };
    assert_eq!(run(launcher, &job).unwrap(), (Exit::TimedOut, "asked\n".into()));
}

fn dropping_a_probe_ends_it(launcher: &Launcher, tier: Tier, top: &Path) {
    let (running, mut output) = start(launcher, &job(tier, top, "echo; sleep 20; echo survived")).unwrap();
    output.read_exact(&mut [0]).unwrap();
    drop(running);
    assert_eq!(io::read_to_string(output).unwrap(), "");
}

fn child_of(parent: Pid) -> Option<Pid> {
    let line = format!("PPid:\t{parent}\n");
    fs::read_dir("/proc").unwrap().flatten().find_map(|entry| {
        let status = fs::read_to_string(entry.path().join("status")).ok()?;
        entry.file_name().to_str()?.parse().ok().filter(|_| status.contains(&line)).map(Pid::from_raw)
    })
}

fn a_killed_keeper_is_an_error(tier: Tier, top: &Path) {
    let running = cdir_runner::spawn(&job(tier, top, "exec sleep 20")).unwrap();
    kill(child_of(Pid::this()).unwrap(), Signal::SIGKILL).unwrap();
    assert!(matches!(running.wait(), Err(Error::KeeperLost)));
}
