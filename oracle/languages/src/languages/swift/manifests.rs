//! SwiftPM, CocoaPods and Carthage.

use serde_json::Value;

use crate::manifest::{Format, Kind, Packages, canonical, entries, json, list, yaml};
use crate::pattern::Pattern;

pub const FORMATS: &[Format] = &[
    Format::new(r"Package(@swift-[0-9.]+)?\.swift", Kind::Declarations, swift),
    Format::new(r"Package\.resolved", Kind::Pins, |text| swift_resolved(&json(text)?)),
    Format::new(r"Podfile", Kind::Declarations, |text| Some(podfile(text))),
    Format::new(r"Podfile\.lock", Kind::Graph, |text| pod_lock(&yaml(text)?)),
    Format::new(r"Cartfile(\.private)?", Kind::Declarations, cartfile),
    Format::new(r"Cartfile\.resolved", Kind::Pins, cartfile),
];

static SWIFT_TOKEN: Pattern = Pattern::fixed(r#"(?s)"(?:[^"\\\n]|\\.)*"|//[^\n]*|/\*.*?\*/|\w+|\S"#);
static RUBY_TOKEN: Pattern = Pattern::fixed(r#""[^"]*"|'[^']*'|#.*|:\w+|\w+:|=>|[\w!]+|\S"#);
const POD_SETTINGS: [&str; 7] =
    ["platform", "target", "end", "use_frameworks!", "use_modular_headers!", "inhibit_all_warnings!", "inherit!"];

fn repository(address: &str) -> &str {
    address.trim_end_matches('/').rsplit('/').next().unwrap_or_default().trim_end_matches(".git")
}

fn swift(text: &str) -> Option<Packages> {
    let mut tokens = Vec::from_iter(SWIFT_TOKEN.find_iter(text).map(|token| token.as_str()));
    tokens.retain(|token| !token.starts_with("//") && !token.starts_with("/*"));
    let mut found = Packages::default();
    let mut rest = &tokens[..];
    let mut is_computed = false;
    while let Some(start) = rest.windows(3).position(|next| matches!(next, [".", "package" | "binaryTarget", "("])) {
        rest = &rest[start + 2..];
        let mut depth = 0;
        let end = rest.iter().position(|token| {
            depth += i32::from(*token == "(") - i32::from(*token == ")");
            depth == 0
        })?;
        let call = &rest[..=end];
        let is_variable = |near: &[&str]| near[1].starts_with(char::is_alphabetic) && near[0] != "." && near[2] != ":";
        is_computed |= call.windows(3).any(is_variable) || call.iter().any(|token| token.contains("\\("));
        let mut strings = call.iter().filter(|token| token.starts_with('"')).map(|token| token.trim_matches('"'));
        let name = repository(strings.next().unwrap_or_default());
        found.add(name, Vec::from_iter(strings).join(" "), call.concat().replace(",)", ")"));
        rest = &rest[end..];
    }
    // Then code elsewhere in the file decides which of the calls count, or what they say.
    if is_computed || (!found.pins.is_empty() && tokens.contains(&"if")) {
        found.unread = tokens.join(" ");
    }
    Some(found)
}

fn swift_resolved(json: &Value) -> Option<Packages> {
    let mut found = Packages::default();
    for pin in json.get("pins").unwrap_or(&json["object"]["pins"]).as_array()? {
        let either = |new, old| canonical(pin.get(new).unwrap_or(&pin[old]));
        let address = either("location", "repositoryURL");
        let state = &pin["state"];
        let name = if address.is_empty() { either("identity", "package") } else { repository(&address).into() };
        found.add(&name, canonical(&state["version"]), format!("{address} {}", canonical(&state["revision"])));
    }
    Some(found)
}

fn podfile(text: &str) -> Packages {
    let mut found = Packages::default();
    for line in text.lines() {
        let tokens = RUBY_TOKEN.find_iter(line).map(|token| token.as_str()).filter(|token| !token.starts_with('#'));
        let tokens = Vec::from_iter(tokens);
        let is_literal = |token: &&str| {
            (token.starts_with(['"', '\'', ':']) && !token.contains("#{"))
                || token.ends_with(':')
                || [",", "=>", "[", "]", "do", "true", "false"].contains(token)
        };
        let Some((first, arguments)) = tokens.split_first() else { continue };
        let words = Vec::from_iter(arguments.iter().filter(|t| **t != ",").map(|t| t.trim_matches(['"', '\''])));
        match (*first, &words[..]) {
            ("pod", [name, rest @ ..]) => found.add(name, rest.join(" "), ""),
            ("source", _) => found.add("source", words.join(" "), ""),
            _ => {}
        }
        let is_known = ["pod", "source"].contains(first) || POD_SETTINGS.contains(first);
        if !is_known || !arguments.iter().all(is_literal) {
            found.unread += &(tokens.join(" ") + "\n");
        }
    }
    found
}

fn pod_lock(yaml: &Value) -> Option<Packages> {
    let mut found = Packages::default();
    yaml.as_object()?;
    for pod in list(&yaml["PODS"]) {
        let (id, needs) =
            entries(pod).next().map(|(id, needs)| (id.as_str(), needs)).or(pod.as_str().map(|id| (id, pod)))?;
        let (name, version) = id.split_once(' ')?;
        let root = name.split('/').next()?;
        let external = &yaml["EXTERNAL SOURCES"][root];
        if let Some(path) = external.get(":path") {
            found.add(name, "(local)", canonical(path));
        } else {
            let repo = entries(&yaml["SPEC REPOS"]).find(|(_, pods)| list(pods).any(|pod| pod == root));
            let origin = [external, &yaml["CHECKOUT OPTIONS"][root], &yaml["SPEC CHECKSUMS"][root]].map(canonical);
            found.add(name, version.trim_matches(['(', ')']), format!("{origin:?} {:?}", repo.map(|(repo, _)| repo)));
        }
        found.add_needs(name, list(needs).filter_map(|need| need.as_str()?.split(' ').next()));
    }
    Some(found)
}

fn cartfile(text: &str) -> Option<Packages> {
    let mut found = Packages::default();
    for line in text.lines() {
        match Vec::from_iter(line.split_whitespace().take_while(|word| !word.starts_with('#')))[..] {
            [] => {}
            [kind @ ("github" | "git" | "binary"), name, ref version @ ..] => {
                found.add(name.trim_matches('"'), version.concat().trim_matches('"'), kind);
            }
            _ => return None,
        }
    }
    Some(found)
}
