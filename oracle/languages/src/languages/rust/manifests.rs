//! Cargo's manifest and lockfile.

use serde_json::Value;

use crate::manifest::{Format, Kind, Packages, entries, toml, toml_lock};

pub const FORMATS: &[Format] = &[
    Format::new(r"Cargo\.toml", Kind::Declarations, |text| Some(manifest(&toml(text)?))),
    Format::new(r"Cargo\.lock", Kind::Graph, toml_lock),
];

const SECTIONS: [&str; 5] =
    ["dependencies", "dev-dependencies", "dev_dependencies", "build-dependencies", "build_dependencies"];

fn manifest(toml: &Value) -> Packages {
    let mut found = Packages::describing(&toml["package"]);
    let targets = entries(&toml["target"]).map(|(target, table)| (target.replace(' ', ""), table));
    for (place, table) in targets.chain([(String::new(), toml), ("workspace".into(), &toml["workspace"])]) {
        for section in SECTIONS {
            let mut specs = table[section].clone();
            for (name, spec) in specs.as_object_mut().into_iter().flatten() {
                found.add_needs(name, spec["package"].as_str());
                // The path says which code it is; the version beside it follows that crate's own.
                if let Some(spec) = spec.as_object_mut().filter(|spec| spec.contains_key("path")) {
                    spec.remove("version");
                }
            }
            found.add_table(&format!("{place} {}", section.replace('_', "-")), &specs);
        }
    }
    entries(&toml["patch"]).for_each(|(source, table)| found.add_table(&format!("patch {source}"), table));
    found.add_table("replace", &toml["replace"]);
    found
}
