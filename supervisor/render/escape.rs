//! Keeps text from outside as text, in a terminal, in a CI log, in Markdown and in JSON.

/// CI runners obey this anywhere in a line of their log.
const RUNNER_COMMAND: &str = "##[";

/// Characters that a terminal obeys, or that reorder or hide what is around them.
fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// One line for a terminal, with each unsafe character spelt out, such as `\n` or `\u{1b}`.
pub fn text(raw: &str) -> String {
    let mut shown = String::with_capacity(raw.len());
    for c in raw.chars() {
        if is_unsafe(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown.replace(RUNNER_COMMAND, r"##\u{5b}")
}

/// Like [`text`], for what starts a line: there GitHub's runner also obeys `::command::`.
pub fn whole_line(raw: &str) -> String {
    let line = text(&raw.replace('\t', "    "));
    let is_command = line.trim_start().strip_prefix("::").is_some_and(|rest| rest.contains("::"));
    if is_command { line.replacen(':', r"\u{3a}", 1) } else { line }
}

/// The lines of `raw`, each safe for a terminal.
pub fn lines(raw: &str) -> Vec<String> {
    raw.lines().map(whole_line).collect()
}

/// Each of `lines` as [`text`], with a newline after it.
pub fn page(lines: &[String]) -> String {
    lines.iter().map(|line| text(line) + "\n").collect()
}

/// A command's output as its user would have seen it, without colours and overwritten progress lines.
pub fn output(raw: &str) -> Vec<String> {
    let plain = anstream::adapter::strip_str(raw).to_string();
    let last_written = plain.trim_end().lines().filter_map(|line| line.trim_end().rsplit('\r').next());
    last_written.map(whole_line).collect()
}

/// One line of Markdown prose that reads as `raw`. It must not be the start of its line.
pub fn markdown(raw: &str) -> String {
    // GitHub makes links and mentions after it has undone backslashes. Only a code span stops that.
    let is_link =
        |word: &str| word.contains(['@', '#']) || word.contains("://") || word.to_lowercase().contains("www.");
    let escaped = |word: &str| {
        let special = |c| "\\`*_[]<>&~|$".contains(c);
        word.chars().flat_map(|c| special(c).then_some('\\').into_iter().chain([c])).collect()
    };
    let line = text(raw);
    let words: Vec<String> =
        line.split(' ').map(|word| if is_link(word) { code(word) } else { escaped(word) }).collect();
    words.join(" ")
}

/// A Markdown code span that reads as `raw`.
pub fn code(raw: &str) -> String {
    let ticks = "`".repeat(longest_ticks(raw) + 1);
    let pad = if raw.is_empty() || raw.contains('`') || raw.starts_with(' ') { " " } else { "" };
    format!("{ticks}{pad}{}{pad}{ticks}", text(raw))
}

/// A code fence that none of `lines` can close.
pub fn fence(lines: &[String]) -> String {
    "`".repeat(lines.iter().map(|line| longest_ticks(line) + 1).fold(3, usize::max))
}

fn longest_ticks(raw: &str) -> usize {
    raw.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// The same JSON, with `\u` escapes for the unsafe characters that JSON allows raw. They occur only in strings.
pub fn json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if c != '\n' && is_unsafe(c) { safe += &format!("\\u{:04x}", c as u32) } else { safe.push(c) }
    }
    safe.replace(RUNNER_COMMAND, r"##\u005b")
}

/// A command's words as one would type them into a shell.
pub fn command(words: &[String]) -> String {
    let is_plain =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=:,+@%".contains(c));
    let quoted = |word: &String| if is_plain(word) { word.clone() } else { cdir_policies::shell_quoted(word) };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_makes_no_markup_link_or_mention() {
        assert_eq!(markdown("![a](b) <i> **c** &lt;"), r"!\[a\](b) \<i\> \*\*c\*\* \&lt;");
        assert_eq!(markdown("ask @owner at https://example.invalid"), "ask `@owner` at `https://example.invalid`");
    }

    #[test]
    fn code_cannot_be_closed_from_inside() {
        assert_eq!(code("a``b"), "``` a``b ```");
        assert_eq!(fence(&["````".into()]), "`````");
    }

    #[test]
    fn output_loses_its_colours_and_overwritten_lines() {
        assert_eq!(output("10%\r99%\r\n\u{1b}[31mFAIL\u{1b}[0m\tx\u{202e}\n"), ["99%", r"FAIL    x\u{202e}"]);
    }
}
