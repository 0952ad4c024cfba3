//! `cdir sandbox --explain`: whether a path or a host is allowed, by which rule, and how to grant it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use cdir_policies::Project;
use cdir_policies::sandbox::{
    Endpoint, Layers, NetworkPolicy, Permit, Settings, Source, UserConfig, is_credential_store, real,
};
use cdir_runner::{Access, Rules, Tier};

use crate::render;

/// A word that could be either is a host, unless a file has that name.
pub fn is_path(subject: &str) -> bool {
    !subject.contains("://")
        && (subject.contains('/') || subject.starts_with(['.', '~']) || Path::new(subject).exists())
}

/// Answers from the very rules that a command would get.
pub fn path(project: &Project, layers: &Layers, rules: &Rules, tier: Tier, subject: &str) -> Result<String> {
    let home = if subject == "~" || subject.starts_with("~/") { std::env::home_dir() } else { None };
    let given = home.map_or_else(|| PathBuf::from(subject), |home| home.join(subject[1..].trim_start_matches('/')));
    let path = real(std::path::absolute(given)?);
    let quoted = render::command(&[path.to_string_lossy().into_owned()]);
    let asker = |rule: &Path, list: fn(&Settings) -> &Vec<String>| {
        let names_rule = |settings: &Settings| list(settings).iter().any(|path| real(path) == rule);
        layers.0.iter().rfind(|(_, settings)| names_rule(settings)).map(|(by, _)| *by)
    };
    let granted = |rule: &Path, by: Option<Source>| match by {
        Some(by) => format!("{by} grants {}", rule.display()),
        None if rule == project.tree => "it is in the work tree".into(),
        None => format!("cdir grants {} by default", rule.display()),
    };
    let is_own = path.starts_with(&project.state_home) || UserConfig::path().is_some_and(|file| real(file) == path);
    let to_write = format!("--allow-write {quoted}");
    let frozen = rules.read_only.iter().find(|frozen| path.starts_with(frozen));

    let (answer, rule, grant) = match rules.access(&path)? {
        _ if tier == Tier::Off => ("readable and writable", "the sandbox is off".into(), None),
        Some((rule, Access::Write)) => match frozen {
            Some(frozen) => {
                let rule = format!("{} is obeyed later, outside the sandbox", frozen.display());
                let in_git = path.starts_with(&project.common_dir) || path.ends_with(".git");
                match tier {
                    Tier::Landlock => {
                        ("readable and writable", format!("{rule}, but landlock cannot protect it"), None)
                    }
                    _ if in_git => ("read-only", rule, None),
                    _ => ("read-only", rule, Some(format!("{to_write}; for `cdir run`, name it in budget.files"))),
                }
            }
            None => ("readable and writable", granted(&rule, asker(&rule, |s| &s.allow_write)), None),
        },
        Some((rule, Access::Read)) => ("read-only", granted(&rule, asker(&rule, |s| &s.allow_read)), Some(to_write)),
        _ if is_own => ("denied", "cdir's state and config can never be granted".into(), None),
        Some((rule, Access::Hidden)) if let Some(by) = asker(&rule, |s| &s.hide) => {
            ("denied", format!("{by} hides {}", rule.display()), Some("remove that setting".into()))
        }
        _ if is_credential_store(project, &path) => {
            let grant = format!("--allow-read {quoted}, as a flag or in your cdir config only");
            ("denied", "it belongs to a credential store".into(), Some(grant))
        }
        _ if ["/proc", "/dev"].iter().any(|own| path.starts_with(own)) => {
            ("set by the tier", "a sandbox gets /proc and the harmless devices, and no others".into(), None)
        }
        _ => ("denied", "no rule grants it".into(), Some(format!("--allow-read {quoted}, or {to_write}"))),
    };
    Ok(lines(&path.to_string_lossy(), answer, &rule, grant))
}

/// Takes `HOST[:PORT]` or a URL, and looks nothing up.
pub fn host(policy: &NetworkPolicy, tier: Tier, subject: &str) -> Result<String> {
    let (scheme, rest) = subject.split_once("://").unwrap_or(("https", subject));
    let authority = rest.split(['/', '?', '#']).next().and_then(|start| start.rsplit('@').next()).unwrap_or(rest);
    let endpoint = Endpoint::parse(authority, if scheme == "http" { 80 } else { 443 })
        .map_err(|cause| anyhow::anyhow!("{authority:?} is not a host: {cause}; start a path with ./"))?;
    let (answer, rule, grant) = match policy.judge(&endpoint) {
        _ if tier == Tier::Off => ("allowed", "the sandbox is off".into(), None),
        Ok(Permit::Listed(pattern)) => ("allowed", format!("the allow-list has {pattern}"), None),
        Ok(Permit::Port(port)) => ("allowed", format!("port {port} of this machine is granted"), None),
        Ok(Permit::Mode(mode)) => ("allowed", format!("the network is set to {mode}"), None),
        Err(refusal) => ("denied", refusal.reason, Some(refusal.allow)),
    };
    Ok(lines(&endpoint.to_string(), answer, &rule, grant))
}

fn lines(subject: &str, answer: &str, rule: &str, grant: Option<String>) -> String {
    let grant = grant.map(|grant| format!("  to grant it: {}\n", render::text(&grant))).unwrap_or_default();
    format!("{}: {answer}\n  rule: {}\n{grant}", render::text(subject), render::text(rule))
}
