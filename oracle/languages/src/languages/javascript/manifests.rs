//! npm, pnpm and yarn.

use serde_json::Value;

use crate::manifest::{Format, Kind, Packages, canonical, entries, json, list, yaml};

pub const FORMATS: &[Format] = &[
    Format::new(r"package\.json", Kind::Declarations, |text| Some(manifest(&json(text)?))),
    Format::new(r"package-lock\.json|npm-shrinkwrap\.json", Kind::Graph, |text| npm_lock(&json(text)?)),
    Format::new(r"pnpm-lock\.yaml", Kind::Graph, |text| pnpm_lock(&yaml(text)?)),
    Format::new(r"pnpm-workspace\.yaml", Kind::Declarations, |text| Some(pnpm_workspace(&yaml(text)?))),
    Format::new(r"yarn\.lock", Kind::Graph, yarn_lock),
];

const SECTIONS: [&str; 4] = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

fn manifest(json: &Value) -> Packages {
    let mut found = Packages::describing(json);
    for section in SECTIONS.into_iter().chain(["overrides", "resolutions"]) {
        found.add_table(section, &json[section]);
    }
    for name in list(&json["bundleDependencies"]).chain(list(&json["bundledDependencies"])) {
        found.add(&canonical(name), "(bundled)", "");
    }
    found.pins.extend(pnpm_workspace(&json["pnpm"]).pins);
    found
}

fn pnpm_workspace(settings: &Value) -> Packages {
    let mut found = Packages::default();
    for section in ["catalog", "overrides", "patchedDependencies", "packageExtensions", "configDependencies"] {
        found.add_table(section, &settings[section]);
    }
    entries(&settings["catalogs"]).for_each(|(name, catalog)| found.add_table(name, catalog));
    found
}

fn needed(package: &Value) -> impl Iterator<Item = &String> {
    SECTIONS.into_iter().chain(["requires"]).flat_map(|section| entries(&package[section])).map(|(name, _)| name)
}

/// Splits `@scope/name@rest`.
fn split(id: &str) -> (&str, &str) {
    id.match_indices('@').find(|(at, _)| *at > 0).map_or((id, ""), |(at, _)| (&id[..at], &id[at + 1..]))
}

fn npm_lock(json: &Value) -> Option<Packages> {
    let mut found = Packages::default();
    let mut open: Vec<(&str, &Value)> = match json.get("packages") {
        // A key outside `node_modules` is the project or a member of its workspace.
        Some(all) => {
            all.as_object()?.iter().filter_map(|(key, v)| Some((key.rsplit_once("node_modules/")?.1, v))).collect()
        }
        None => entries(&json["dependencies"]).map(|(name, package)| (name.as_str(), package)).collect(),
    };
    while let Some((name, package)) = open.pop() {
        if package["link"] == true && package["resolved"].as_str().is_some_and(|to| json["packages"][to].is_object()) {
            found.add(name, "(link)", canonical(&package["resolved"]));
            continue;
        }
        let origin = ["name", "resolved", "integrity"].map(|key| canonical(&package[key])).join(" ");
        found.add(name, canonical(&package["version"]), origin);
        found.add_needs(name, needed(package));
        let nested = entries(&package["dependencies"]).filter(|(_, nested)| nested.is_object());
        open.extend(nested.map(|(name, nested)| (name.as_str(), nested)));
    }
    Some(found)
}

fn pnpm_lock(yaml: &Value) -> Option<Packages> {
    let slashed = canonical(yaml.get("lockfileVersion")?).starts_with('5');
    let name_and_version = |key: &str| {
        let id = key.trim_start_matches('/').split('(').next().unwrap_or_default();
        let (name, version) = if slashed && let Some(parts) = id.rsplit_once('/') { parts } else { split(id) };
        (name.to_string(), version.to_string())
    };
    let mut found = Packages::default();
    for (key, package) in entries(&yaml["packages"]) {
        let (name, version) = name_and_version(key);
        found.add(&name, version, canonical(&package["resolution"]));
    }
    for (key, package) in ["packages", "snapshots", "importers"].into_iter().flat_map(|part| entries(&yaml[part])) {
        found.add_needs(&name_and_version(key).0, needed(package));
        // An alias is locked under the name of the package that it stands for.
        for (alias, target) in SECTIONS.into_iter().flat_map(|section| entries(&package[section])) {
            let target = target.as_str().or(target["version"].as_str()).unwrap_or_default();
            found.add_needs(alias, [name_and_version(target).0]);
        }
    }
    Some(found)
}

fn berry_lock(yaml: &Value) -> Option<Packages> {
    let mut found = Packages::default();
    for (key, package) in entries(yaml).filter(|(key, _)| *key != "__metadata") {
        let resolution = package["resolution"].as_str()?;
        let (name, source) = split(resolution);
        if !source.starts_with("workspace:") {
            found.add(name, canonical(&package["version"]), format!("{source} {}", canonical(&package["checksum"])));
            found.add_needs(name, needed(package));
            key.split(", ").for_each(|alias| found.add_needs(split(alias).0, [name]));
        }
    }
    Some(found)
}

fn yarn_lock(text: &str) -> Option<Packages> {
    if text.lines().any(|line| line == "__metadata:") {
        return berry_lock(&yaml(text)?);
    }
    let mut blocks: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')) {
        if line.starts_with(' ') {
            blocks.last_mut()?.1.push(line);
        } else {
            blocks.push((line.trim_end().strip_suffix(':')?, Vec::new()));
        }
    }
    let mut found = Packages::default();
    for (heading, lines) in blocks {
        let (nested, fields): (Vec<_>, Vec<_>) = lines.into_iter().partition(|line| line.starts_with("    "));
        let field = |key| fields.iter().rev().find_map(|line| Some(line.trim().strip_prefix(key)?.trim_matches('"')));
        let origin = ["resolved ", "integrity "].map(|key| field(key).unwrap_or_default()).join(" ");
        let needs = nested.iter().filter_map(|line| Some(line.split_whitespace().next()?.trim_matches('"')));
        for name in heading.split(',').map(|id| split(id.trim().trim_matches('"')).0) {
            found.add(name, field("version ")?, &origin);
            found.add_needs(name, needs.clone());
        }
    }
    Some(found)
}
