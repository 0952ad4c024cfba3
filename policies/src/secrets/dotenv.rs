//! Reads `.env` files. Loaders disagree on quotes and comments, so a value is given in each way that one reads it.

use bstr::ByteSlice;

use super::views::without_backslashes;

/// `.env`, `.env.local`, `.env-prod`, `prod.env`, `.envrc` and the like, in any letter case.
pub fn is_env_file(name: &[u8]) -> bool {
    if name.len() >= 4 && name[name.len() - 4..].eq_ignore_ascii_case(b".env") {
        return true;
    }
    if !name.starts_with(b".") {
        return [&b".env.local"[..], b".env.bak"].iter().any(|ending| name.ends_with(ending));
    }
    let name = name.to_ascii_lowercase();
    let variant = name.strip_prefix(b".envrc").or(name.strip_prefix(b".env"));
    variant.is_some_and(|rest| !rest.first().is_some_and(u8::is_ascii_alphabetic))
        || name == b".flaskenv"
        || name.starts_with_str(".dev.vars")
}

/// Names and values. An assignment that is commented out counts: its value is as secret as before.
pub(super) fn assignments(bytes: &[u8]) -> Vec<(String, String)> {
    let text = crate::text(bytes).replace("\r\n", "\n").replace('\r', "\n");
    let (mut found, mut next) = (Vec::new(), 0);
    // Lines inside a quoted value are read too, in case its opening quote was a slip.
    for line in text.split('\n') {
        let end = next + line.len();
        next = end + 1;
        let Some((name, value)) = assignment(line) else { continue };
        let readings = match quoted(&text[end - value.len()..]) {
            Some(inner) => vec![inner.into(), without_backslashes(inner)],
            None => unquoted(value),
        };
        found.extend(readings.into_iter().map(|value| (name.to_owned(), value)));
    }
    found
}

/// The name, and the rest of the line.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (before, value) = line.split_at(line.find(['=', ':'])?);
    let is_comment = before.trim_start().starts_with('#');
    let mut words = before.split(|c: char| c.is_whitespace() || "#\u{feff}".contains(c)).filter(|it| !it.is_empty());
    let name = words.next_back()?.trim_matches(['"', '\'']);
    let is_name = name.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c));
    let is_declared = words.all(|word| ["export", "set", "SET", "declare", "-x", "readonly", "-"].contains(&word));
    let is_prose = is_comment && value.starts_with(':');
    (is_name && is_declared && !is_prose).then(|| (name, value[1..].trim_start()))
}

/// What stands between the quotes with which `rest` opens, if only a comment follows them.
fn quoted(rest: &str) -> Option<&str> {
    let quote = rest.chars().next().filter(|c| "\"'`".contains(*c))?;
    let inner = &rest[1..];
    let is_escaped = |at: usize| inner[..at].bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1;
    let (end, _) = inner.match_indices(quote).find(|(at, _)| !is_escaped(*at))?;
    let after = inner[end + 1..].trim_start_matches([' ', '\t', ';', ',']);
    (after.is_empty() || after.starts_with(['\n', '#'])).then(|| &inner[..end])
}

fn unquoted(value: &str) -> Vec<String> {
    let comment = value.match_indices('#').find(|(at, _)| *at == 0 || value[..*at].ends_with([' ', '\t']));
    let value = match comment {
        Some((0, _)) if !value[1..].starts_with(' ') => value.split_whitespace().next().unwrap_or_default(),
        Some((at, _)) => value[..at].trim_end(),
        None => value.trim_end(),
    };
    let bare = value.trim_matches(['"', '\'', '`', '“', '”', '‘', '’', ';']);
    let before_hash = bare.split('#').next().unwrap_or_default();
    vec![bare.into(), before_hash.into(), without_backslashes(&bare.replace(r"'\''", "'"))]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn env_files_are_known_by_name() {
        for name in [".env", ".env.local", ".ENV.test", ".env-prod", ".env~", "prod.env", ".envrc", ".dev.vars"] {
            assert!(is_env_file(name.as_bytes()), "{name}");
        }
        for name in ["env", "env.js", "next.env.d.ts", ".environment", ".venv", "a.envelope"] {
            assert!(!is_env_file(name.as_bytes()), "{name}");
        }
    }

    #[test]
    fn values_are_read_as_people_write_them() {
        for (text, value) in [
            ("\u{feff}K=v\r\n", "v"),
            ("A=1\rK=v\r", "v"),
            ("  export K = v w  # why", "v w"),
            ("K=v#w", "v#w"),
            ("K=v#w", "v"),
            ("K=#v # why", "#v"),
            ("K: v", "v"),
            ("# K=v", "v"),
            ("K='v # w' # it's so", "v # w"),
            (r#"K="v\"w\nx""#, "v\"w\nx"),
            (r"K='v\'", r"v\"),
            (r"K='v'\''w'", "v'w"),
            ("K=\"v\r\nw\"\r\nB=2", "v\nw"),
            ("A=\"slip\nK=\"v\"\n", "v"),
            ("K=\"v\nB=2", "v"),
        ] {
            let found = assignments(text.as_bytes());
            assert!(found.contains(&("K".into(), value.into())), "{text:?} gives {found:?}");
        }
        let utf16: Vec<u8> = "\u{feff}K=v".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(assignments(&utf16)[0], ("K".into(), "v".into()));
        assert_eq!(assignments(b"# Note: set a=b first\n# see a=b"), []);
    }
}
