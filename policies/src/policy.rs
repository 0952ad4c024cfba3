//! `.codedirector/policy.yaml`: the rules that hold for every lock of a project.

use serde::Deserialize;

use crate::yaml::{self, FileError, SchemaVersion};
use crate::{Glob, GlobSet};

/// The default is what a project without the file gets.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Policy {
    pub schema_version: SchemaVersion,
    /// Paths that no lock may change. Each is a valid [`Glob`].
    #[serde(default, deserialize_with = "globs")]
    pub deny: Vec<String>,
}

impl Policy {
    /// Relative to the project's root.
    pub const FILE: &str = ".codedirector/policy.yaml";

    pub fn parse(text: &str, file: &str) -> Result<Self, FileError> {
        let policy: Self = yaml::parse(text, file)?;
        GlobSet::new(&policy.deny).map_err(|error| FileError::new(file, format!("deny cannot be used: {error}")))?;
        Ok(policy)
    }
}

/// Checks each pattern as it is read, so that an error has its line.
fn globs<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(try_from = "String")]
    struct Valid(String);

    impl TryFrom<String> for Valid {
        type Error = String;

        fn try_from(text: String) -> Result<Self, String> {
            Glob::new(&text).map_err(|error| format!("{text:?} is not a valid pattern: {error}"))?;
            Ok(Self(text))
        }
    }

    Ok(yaml::list::<D, Valid>(deserializer)?.into_iter().map(|valid| valid.0).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_policy_lists_denied_paths() {
        assert_eq!(
            Policy::parse("schemaVersion: 1\ndeny: [dist, '**/*.pem']", "p").unwrap().deny,
            ["dist", "**/*.pem"]
        );
        assert_eq!(Policy::parse("schemaVersion: 1\ndeny:\n  # - dist\n", "p").unwrap(), Policy::default());
    }

    #[test]
    fn a_bad_policy_is_refused_with_its_line() {
        let refusal = |text| Policy::parse(text, "p").unwrap_err().to_string();
        assert_eq!(refusal("schemaVersion: 1\ndney: [a]"), "p:2: unknown key `dney`; did you mean `deny`?");
        let absolute = refusal("schemaVersion: 1\ndeny:\n  - a\n  - /etc\n");
        assert!(absolute.starts_with("p:4: \"/etc\" is not a valid pattern: it is absolute"), "{absolute}");
    }
}
