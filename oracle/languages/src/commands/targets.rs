//! Finds the recipes that some targets of a Makefile or a justfile run. No I/O.

use std::collections::HashSet;

/// Those of `wanted`, or of the first target if it names none, with the targets that they need.
pub fn recipes(text: &str, wanted: &[String]) -> String {
    let mut rules: Vec<(Vec<&str>, Vec<&str>, Vec<&str>)> = Vec::new();
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
        if line.starts_with([' ', '\t']) {
            if let Some((.., recipe)) = rules.last_mut() {
                recipe.push(line.trim_start_matches([' ', '\t', '@', '-']));
            }
        } else {
            // Any other line ends the rule before it, and with it what is certain.
            let (names, needs) = line.split_once(':').filter(|(_, needs)| !needs.starts_with('=')).unwrap_or_default();
            rules.push((names.split_whitespace().collect(), needs.split_whitespace().collect(), Vec::new()));
        }
    }
    let mut open: Vec<&str> = wanted.iter().map(String::as_str).filter(|word| !word.contains(['=', '/'])).collect();
    open.retain(|word| !word.starts_with('-'));
    if open.is_empty() {
        open.extend(rules.iter().flat_map(|(names, ..)| names).find(|name| !name.starts_with('.')));
    }
    let mut seen = HashSet::new();
    let mut lines = Vec::new();
    while let Some(target) = open.pop() {
        if seen.insert(target) {
            for (_, needs, recipe) in rules.iter().filter(|(names, ..)| names.contains(&target)) {
                open.extend(needs);
                lines.extend(recipe.iter().copied());
            }
        }
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_named_targets_and_their_needs_run() {
        let text = "X := 1\n.PHONY: all\nall: lint\n\t@echo done\nlint:\n\truff\ntest: lint\n\tpytest\n";
        assert_eq!(recipes(text, &[]), "echo done\nruff");
        assert_eq!(recipes(text, &["-s".into(), "test".into()]), "pytest\nruff");
    }
}
