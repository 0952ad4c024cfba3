//! Cargo, and the `[[package]]` lockfile that uv and Poetry share with it.

use serde_json::Value;

use super::formats::{Packages, canonical, entries, list};

const SECTIONS: [&str; 5] =
    ["dependencies", "dev-dependencies", "dev_dependencies", "build-dependencies", "build_dependencies"];

pub fn manifest(toml: &Value) -> Packages {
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

pub fn lock(toml: &Value) -> Option<Packages> {
    let mut found = Packages::default();
    let is_poetry = toml["metadata"].get("content-hash").is_some();
    for package in list(&toml["package"]) {
        let (name, source) = (package["name"].as_str()?, &package["source"]);
        let is_local = ["editable", "virtual", "directory"].iter().any(|key| source.get(key).is_some());
        let is_outside =
            entries(source).any(|(_, path)| canonical(path).starts_with(['/']) || canonical(path).contains(".."));
        if (source.is_null() && !is_poetry) || (is_local && !is_outside) {
            continue;
        }
        let files = list(&package["wheels"]).chain(list(&package["files"])).chain([&package["sdist"]]);
        let files = files.map(|file| Value::from(canonical(&file["url"]) + &canonical(&file["hash"]))).collect();
        let origin = [source, &package["checksum"], &files].map(canonical).join(" ");
        found.add(name, canonical(&package["version"]), origin);
        let optional = entries(&package["optional-dependencies"]).flat_map(|(_, extra)| list(extra));
        let listed = list(&package["dependencies"]).chain(optional);
        found.add_needs(name, listed.filter_map(|need| need.as_str().or(need["name"].as_str())?.split(' ').next()));
        found.add_needs(name, entries(&package["dependencies"]).map(|(need, _)| need));
    }
    Some(found)
}
