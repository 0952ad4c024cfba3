//! Lays a report out as Markdown, fit to post on a pull request.

use super::escape::{self, code, markdown};
use super::outline::{Mark, Outline, Section};

pub fn page(outline: &Outline) -> String {
    let mut lines = vec![
        format!("# Change Report · {} · **{}**\n", outline.id, outline.verdict.1),
        format!("{}\n", markdown(&outline.summary)),
        format!("- **Said:** {}", markdown(&outline.said)),
    ];
    lines.extend(outline.goal.iter().map(|goal| format!("- **Goal:** {}", markdown(goal))));
    lines.extend(outline.run.iter().map(|(command, end)| format!("- **Run:** {}{end}", code(command))));
    lines.extend(outline.sections.iter().flat_map(section));
    lines.push(format!("\n{}\n", outline.counts));
    lines.join("\n")
}

fn section(section: &Section) -> Vec<String> {
    let gap = if section.rows.is_empty() { "" } else { "\n" };
    let mut lines = vec![format!("\n## {}{}{gap}", section.title, markdown(&section.aside))];
    for row in &section.rows {
        let label = if row.label.is_empty() { String::new() } else { format!("**{}** ", row.label) };
        let name = if row.name.is_empty() { String::new() } else { format!("{} — ", code(&row.name)) };
        // A plain row needs its sign only where its text would otherwise start the line, and could open a block.
        let is_bare = row.mark == Mark::Plain && (!label.is_empty() || row.text.starts_with(char::is_alphabetic));
        let sign = if is_bare { String::new() } else { format!("{} ", row.mark) };
        lines.push(format!("- {sign}{label}{name}{}", markdown(&row.text)));
        lines.extend(row.notes.iter().map(|(what, note)| format!("  - {what}: {}", code(note))));
        if let Some(output) = row.output.as_deref().map(escape::output) {
            let fence = escape::fence(&output);
            lines.push(format!("\n  {fence}text\n  {}\n  {fence}", output.join("\n  ")));
        }
    }
    if section.more > 0 {
        lines.push(format!("- … and {} more; `--format json` lists all", section.more));
    }
    lines
}
