//! Takes secrets, absolute paths and host names out of the commands that a receipt quotes.

use std::cmp::Reverse;
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use cdir_policies::sandbox::{is_secret, redact};
use cdir_policies::secrets::MARK;
use regex::{Captures, Regex};

/// `NAME=VALUE` or `--flag VALUE`.
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([\w-]+=|--[\w-]+\s+)((?:"[^"]*"|'[^']*'|[^\s;&|'"-])(?:"[^"]*"|'[^']*'|[^\s;&|'"])*)"#)
        .expect("the pattern is valid")
});

static PLACES: LazyLock<[(Regex, &str); 5]> = LazyLock::new(|| {
    [
        (r#"[A-Za-z][\w+.-]*://[^\s'"]*"#, "[url]"),
        (r#"[\w.-]+@[A-Za-z][\w-]*(?:(?:\.[\w-]+)+|:[^\s'"]*)|\b\d{1,3}(?:\.\d{1,3}){3}\b"#, "[host]"),
        (r#""/[^"]*"|'/[^']*'"#, "[path]"),
        (r#"(^|[\s=:,;|&<>(\[{@'"`])(-[A-Za-z]+)?/(?:\\.|[^\s'"`;|&<>)])+"#, "${1}${2}[path]"),
        (r#":-/[^\s}]+"#, ":-[path]"),
    ]
    .map(|(pattern, mark)| (Regex::new(pattern).expect("the patterns are valid"), mark))
});

pub struct Scrubber {
    /// Folders that may hold spaces, which no pattern could tell from the end of a word.
    folders: Vec<String>,
    hosts: Regex,
}

impl Scrubber {
    /// A host may have a port, or start with `*.`.
    pub fn new(mut folders: Vec<String>, hosts: &[String]) -> Result<Self> {
        folders.retain(|folder| folder.contains(' '));
        folders.sort_by_key(|folder| Reverse(folder.len()));
        let names = hosts.iter().map(|host| host.rsplit_once(':').map_or(&**host, |(name, _)| name));
        let mut names: Vec<_> = names.map(|name| name.trim_matches(['*', '.', '[', ']'])).collect();
        names.retain(|name| !name.is_empty());
        names.sort_by_key(|name| Reverse(name.len()));
        let names: Vec<_> = names.into_iter().chain(["localhost"]).map(regex::escape).collect();
        let hosts = Regex::new(&format!(r"(?i-u)\b(?:[\w-]+\.)*(?:{})(?:\.[\w-]+)*\b", names.join("|")))?;
        Ok(Self { folders, hosts })
    }

    pub fn text(&self, text: &str) -> String {
        let mut text = without_secrets(text);
        for folder in &self.folders {
            text = text.replace(folder, "/folder");
        }
        for (pattern, mark) in PLACES.iter() {
            text = pattern.replace_all(&text, *mark).into_owned();
        }
        self.hosts.replace_all(&text, "[host]").into_owned()
    }

    /// One argument, in which a space ends nothing.
    pub fn word(&self, word: &str) -> String {
        match word.split_once("=/") {
            _ if word.starts_with('/') => "[path]".into(),
            Some((flag, _)) if !flag.contains(' ') => format!("{}=[path]", self.text(flag)),
            _ => self.text(word),
        }
    }
}

/// Also finds the value of a secret's flag or variable inside a shell line.
pub fn without_secrets(text: &str) -> String {
    fn settings(text: &str, depth: usize) -> String {
        let replaced = SETTING.replace_all(text, |found: &Captures| {
            let name = found[1].trim_end().trim_end_matches('=');
            let is_masked = depth == 0 || is_secret(name.as_ref(), "".as_ref());
            format!("{}{}", &found[1], if is_masked { MARK.into() } else { settings(&found[2], depth - 1) })
        });
        replaced.into_owned()
    }
    settings(&redact(text), 8)
}

/// Without its domain. Call it before the process is confined.
pub fn machine_name() -> Result<String> {
    let asked = Command::new("/bin/sh").args(["-c", "command -p uname -n"]).env_clear().output();
    let output = asked.context("cannot ask for this machine's name, which a receipt must not hold")?;
    ensure!(output.status.success(), "`uname -n` failed, so this machine's name cannot be kept out of a receipt");
    Ok(String::from_utf8_lossy(&output.stdout).trim().split('.').next().unwrap_or_default().into())
}
