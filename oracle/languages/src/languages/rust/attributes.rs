//! Which attributes make an item test code. Each is given as text, with or without its brackets.

/// It makes a function a test.
pub fn makes_test(attribute: &str) -> bool {
    let text = bare(attribute);
    let name = last_name(&text);
    matches!(name, "test" | "rstest" | "test_case" | "quickcheck" | "proptest")
        || name.ends_with("_test")
        || name == "cfg_attr" && (text.ends_with(",test)") || text.ends_with("::test)"))
}

/// Only a build for tests has an item of this `kind` of node with this attribute.
pub fn is_for_tests(attribute: &str, kind: &str) -> bool {
    let text = bare(attribute);
    let conditions = text.strip_prefix("cfg(all(").and_then(|rest| rest.strip_suffix("))")).unwrap_or_default();
    let mut depth = 0;
    let needs_test = conditions.split(',').any(|condition| {
        depth += condition.matches('(').count() as isize - condition.matches(')').count() as isize;
        depth == 0 && condition == "test"
    });
    // On a type, `proptest` only says how to make its values.
    let is_test = makes_test(attribute) && !matches!(kind, "struct_item" | "enum_item");
    text == "cfg(test)" || needs_test || is_test || last_name(&text) == "bench"
}

/// Without white space and brackets.
fn bare(attribute: &str) -> String {
    let text: String = attribute.split_whitespace().collect();
    let inside = text.trim_start_matches(['#', '!']).strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    inside.unwrap_or(&text).into()
}

fn last_name(attribute: &str) -> &str {
    attribute.split(['(', '=']).next().and_then(|path| path.rsplit("::").next()).unwrap_or_default()
}
