//! The kinds of git-ignored content: caches, build output and installed dependencies.

use std::sync::LazyLock;

use serde::{Deserialize, Deserializer};

use crate::GlobSet;
use crate::agents::SCOPES;
use crate::yaml;

pub static IGNORED: LazyLock<Ignored> = LazyLock::new(|| {
    let mut ignored: Ignored = yaml::builtin(include_str!("../data/ignored.yaml"));
    ignored.self_ignoring.extend(SCOPES.iter().flat_map(|agent| agent.ignored.clone()));
    ignored
});

/// The data file explains each list.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ignored {
    pub self_ignoring: Vec<String>,
    #[serde(deserialize_with = "at_any_depth")]
    pub caches: GlobSet,
    #[serde(deserialize_with = "at_any_depth")]
    pub outputs: GlobSet,
    #[serde(deserialize_with = "at_any_depth")]
    pub records: GlobSet,
    pub may_be_owners: Vec<String>,
    #[serde(deserialize_with = "at_any_depth")]
    pub rebuilt: GlobSet,
    #[serde(deserialize_with = "at_any_depth")]
    pub lasting: GlobSet,
    pub build_markers: Vec<String>,
    #[serde(deserialize_with = "at_any_depth")]
    pub journals: GlobSet,
    pub compiled_endings: Vec<String>,
    pub built_from: Vec<BuiltFrom>,
    #[serde(deserialize_with = "at_any_depth")]
    pub dependencies: GlobSet,
    pub dependency_markers: Vec<String>,
    pub hold_paths: GlobSet,
    #[serde(deserialize_with = "at_any_depth")]
    pub manifests: GlobSet,
    pub runners: GlobSet,
    pub not_indexed: Vec<String>,
}

#[derive(Deserialize)]
pub struct BuiltFrom {
    pub endings: Vec<String>,
    #[serde(default)]
    pub programs: bool,
    pub sources: Vec<String>,
}

impl Ignored {
    /// Whether a folder of this name is as a rule build output, and yet may hold something of the owner's.
    pub fn is_doubtful(&self, name: &[u8]) -> bool {
        self.may_be_owners.iter().any(|folder| folder.as_bytes() == name)
    }
}

pub(crate) fn at_any_depth<'de, D: Deserializer<'de>>(deserializer: D) -> Result<GlobSet, D::Error> {
    Ok(GlobSet::at_any_depth(&Vec::<String>::deserialize(deserializer)?))
}
