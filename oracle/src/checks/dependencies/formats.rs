//! Which files are manifests, and what reading one gives.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use cdir_policies::{RepoPath, yaml};
use regex::bytes::{Regex, RegexSet};
use serde::Deserialize;
use serde_json::Value;

use super::{apple, cargo, go, node, python};

#[derive(Deserialize)]
struct Table {
    formats: Vec<(Format, String)>,
    samples: String,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| yaml::builtin(include_str!("manifests.yaml")));
static NAMES: LazyLock<RegexSet> = LazyLock::new(|| {
    RegexSet::new(TABLE.formats.iter().map(|(_, name)| format!("(?-u)(^|/)({name})$"))).expect("built-in patterns")
});
pub static SAMPLES: LazyLock<Regex> = LazyLock::new(|| Regex::new(&TABLE.samples).expect("a built-in pattern"));

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    PackageJson,
    NpmLock,
    PnpmLock,
    PnpmWorkspace,
    YarnLock,
    Cargo,
    TomlLock,
    Pyproject,
    Requirements,
    GoMod,
    GoSum,
    Swift,
    SwiftResolved,
    Podfile,
    PodLock,
    Cartfile,
    CartResolved,
    /// Known to hold dependencies, with no parser here.
    Opaque,
}

impl Format {
    pub fn of(path: &RepoPath) -> Option<Self> {
        NAMES.matches(path.as_bytes()).iter().next().map(|row| TABLE.formats[row].0)
    }

    pub fn is_lockfile(self) -> bool {
        self.has_graph() || matches!(self, Self::SwiftResolved | Self::CartResolved)
    }

    /// Whether it records which package needs which.
    pub fn has_graph(self) -> bool {
        matches!(self, Self::NpmLock | Self::PnpmLock | Self::YarnLock | Self::TomlLock | Self::PodLock)
    }

    /// `None` if the text is not of this format.
    pub fn parse(self, text: &str) -> Option<Packages> {
        let text = text.trim_start_matches('\u{feff}');
        if text.contains('\0') {
            return None;
        }
        let json = || serde_json::from_str(text).ok().filter(Value::is_object);
        let toml = || toml::from_str::<Value>(text).ok();
        match self {
            Self::PackageJson => Some(node::manifest(&json()?)),
            Self::NpmLock => node::npm_lock(&json()?),
            Self::PnpmLock => node::pnpm_lock(&large_yaml(text)?),
            Self::PnpmWorkspace => Some(node::pnpm_workspace(&large_yaml(text)?)),
            Self::YarnLock if text.lines().any(|line| line == "__metadata:") => node::berry_lock(&large_yaml(text)?),
            Self::YarnLock => node::yarn_lock(text),
            Self::Cargo => Some(cargo::manifest(&toml()?)),
            Self::TomlLock => cargo::lock(&toml()?),
            Self::Pyproject => Some(python::pyproject(&toml()?)),
            Self::Requirements => Some(python::requirements(text)),
            Self::GoMod => go::module(text),
            Self::GoSum => go::sums(text),
            Self::Swift => apple::swift(text),
            Self::SwiftResolved => apple::swift_resolved(&json()?),
            Self::Podfile => Some(apple::podfile(text)),
            Self::PodLock => apple::pod_lock(&large_yaml(text)?),
            Self::Cartfile | Self::CartResolved => apple::cartfile(text),
            Self::Opaque => Some(Packages { unread: text.into(), ..Packages::default() }),
        }
    }
}

/// Lockfiles outgrow the limits on the YAML that people write.
fn large_yaml(text: &str) -> Option<Value> {
    let options = serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! { max_nodes: 4_000_000, max_events: 8_000_000, max_depth: 32 },
    };
    serde_saphyr::from_str_with_options(text, options).ok()
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pin {
    pub name: String,
    pub version: String,
    /// Compared and never shown: the section, address or checksum.
    pub origin: String,
}

#[derive(Clone, Debug, Default)]
pub struct Packages {
    pub pins: BTreeSet<Pin>,
    /// In a lockfile, what each package needs, by [`plain`] name.
    pub needs: BTreeMap<String, Vec<String>>,
    /// The name and version of the project that the manifest describes.
    pub own: Option<(String, String)>,
    /// Files of requirements that it takes in.
    pub includes: Vec<String>,
    /// Code that may bring in dependencies, and that only running it would explain.
    pub unread: String,
}

impl Packages {
    pub fn add(&mut self, name: &str, version: impl Into<String>, origin: impl Into<String>) {
        self.pins.insert(Pin { name: name.into(), version: version.into(), origin: origin.into() });
    }

    /// Adds a map from names to a version or a table.
    pub fn add_table(&mut self, section: &str, table: &Value) {
        for (name, spec) in entries(table) {
            let version = spec.as_str().or(spec["version"].as_str()).unwrap_or_default();
            let rest = entries(spec).filter(|(key, _)| *key != "version").map(|(key, value)| (key, canonical(value)));
            let alternatives = spec.is_array().then(|| canonical(spec));
            self.add(name, version, format!("{section} {:?} {alternatives:?}", BTreeMap::from_iter(rest)));
        }
    }

    /// Adds a setting that steers what is installed.
    pub fn add_setting(&mut self, name: &str, value: &Value) {
        if !value.is_null() {
            self.add(name, "", canonical(value));
        }
    }

    pub fn add_needs(&mut self, name: &str, needed: impl IntoIterator<Item = impl AsRef<str>>) {
        self.needs.entry(plain(name)).or_default().extend(needed.into_iter().map(|name| plain(name.as_ref())));
    }

    pub fn describing(project: &Value) -> Self {
        let own = project["name"].as_str().zip(project["version"].as_str());
        Self { own: own.map(|(name, version)| (name.into(), version.into())), ..Self::default() }
    }
}

/// A name as manifests and lockfiles agree on it.
pub fn plain(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}

pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The same text whatever the order of keys and of lists of words. The order of tables, such as indexes, matters.
pub fn canonical(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Object(map) => format!("{:?}", BTreeMap::from_iter(map.iter().map(|(key, v)| (key, canonical(v))))),
        Value::Array(all) if all.iter().all(Value::is_string) => {
            format!("{:?}", BTreeSet::from_iter(all.iter().map(canonical)))
        }
        Value::Array(all) => format!("{:?}", Vec::from_iter(all.iter().map(canonical))),
        other => other.to_string(),
    }
}
