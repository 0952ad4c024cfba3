//! `pyproject.toml` and pip's files of requirements.

use serde_json::Value;

use crate::manifest::{Format, Kind, Packages, canonical, entries, list, plain, toml, toml_lock};

pub const FORMATS: &[Format] = &[
    Format::new(r"pyproject\.toml", Kind::Declarations, |text| Some(pyproject(&toml(text)?))),
    Format::new(r"uv\.lock|poetry\.lock", Kind::Graph, toml_lock),
    REQUIREMENTS,
];

const REQUIREMENTS: Format = Format::new(
    r"([^/]*[-_.])?(requirements|constraints)([-_.][^/]*)?\.(txt|in)|requirements/[^/]*\.(txt|in)",
    Kind::Declarations,
    |text| Some(requirements(text)),
);

fn pyproject(toml: &Value) -> Packages {
    let project = &toml["project"];
    let tool = &toml["tool"];
    let uv = &tool["uv"];
    let poetry = &tool["poetry"];
    let mut found = Packages::describing(if project.is_null() { poetry } else { project });
    let mut lists = vec![("", &project["dependencies"]), ("build", &toml["build-system"]["requires"])];
    lists.extend(["dev-dependencies", "override-dependencies", "constraint-dependencies"].map(|key| (key, &uv[key])));
    for groups in [&project["optional-dependencies"], &toml["dependency-groups"], &tool["pdm"]["dev-dependencies"]] {
        lists.extend(entries(groups).map(|(group, all)| (group.as_str(), all)));
    }
    for (name, environment) in entries(&tool["hatch"]["envs"]) {
        lists.extend(["dependencies", "extra-dependencies"].map(|key| (name.as_str(), &environment[key])));
    }
    for (section, all) in lists {
        list(all).for_each(|requirement| add(&mut found, &canonical(requirement), section));
    }
    found.add_table("uv sources", &uv["sources"]);
    for key in ["index", "index-url", "extra-index-url", "find-links"] {
        found.add_setting(&format!("tool.uv.{key}"), &uv[key]);
    }
    found.add_setting("tool.poetry.source", &poetry["source"]);
    found.add_setting("tool.pdm.source", &tool["pdm"]["source"]);
    ["dependencies", "dev-dependencies"].into_iter().for_each(|key| found.add_table(key, &poetry[key]));
    entries(&poetry["group"]).for_each(|(name, group)| found.add_table(name, &group["dependencies"]));
    // Poetry lists the interpreter among the packages.
    found.pins.retain(|pin| pin.name != "python");
    let dynamic = &tool["setuptools"]["dynamic"];
    for source in entries(&dynamic["optional-dependencies"]).map(|(_, source)| source).chain([&dynamic["dependencies"]])
    {
        for file in list(&source["file"]).chain([&source["file"]]).filter_map(Value::as_str) {
            found.add("-r", file, "");
            found.includes.push((file.into(), &REQUIREMENTS));
        }
    }
    found
}

fn requirements(text: &str) -> Packages {
    let mut found = Packages::default();
    let mut joined = String::new();
    for line in text.split('\n').flat_map(|line| line.trim_end_matches('\r').split('\r')) {
        let words = Vec::from_iter(line.split_whitespace().take_while(|word| !word.starts_with('#'))).join(" ");
        joined += &words.strip_suffix('\\').map_or_else(|| format!("{words}\n"), String::from);
    }
    for line in joined.lines().filter(|line| !line.is_empty()) {
        let included = ["--requirement", "--constraint", "-r", "-c"].iter().find_map(|flag| line.strip_prefix(flag));
        found.includes.extend(included.map(|file| (file.trim_start_matches([' ', '=']).into(), &REQUIREMENTS)));
        let mut parts = line.split("--hash");
        let requirement = parts.next().unwrap_or_default();
        add(&mut found, requirement, &canonical(&parts.map(|hash| Value::from(hash.trim())).collect()));
    }
    found
}

fn add(found: &mut Packages, requirement: &str, origin: &str) {
    let requirement = requirement.trim();
    let end = requirement.find(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).unwrap_or(requirement.len());
    let (name, rest) = requirement.split_at(end);
    let rest = rest.replace(char::is_whitespace, "").replace('\'', "\"");
    let (bounds, marker) = rest.split_at(rest.find(';').unwrap_or(rest.len()));
    let mut bounds = Vec::from_iter(bounds.split(','));
    if !rest.contains('[') {
        bounds.sort_unstable();
    }
    found.add(&plain(name), bounds.join(",") + marker, origin);
}
