//! Adds cdir's server to TOML, and takes it out. As with JSON, text is spliced, so that every other byte stays.

use std::ops::Range;

use anyhow::{Context, Result, anyhow, bail};
use cdir_policies::install::Server;
use serde_json::Value;
use toml_edit::{Document, Item};

use super::edit::Direction;
use super::entry::{self, NAME};

pub fn edit(text: &str, server: &Server, newline: &str, direction: Direction) -> Result<String> {
    // Whole lines are easier to add and cut, so a last line borrows an end.
    let borrowed = if text.is_empty() || text.ends_with('\n') { "" } else { newline };
    let mut edited = format!("{text}{borrowed}");
    let document = parse(&edited)?;
    let servers = document.get(&server.under).unwrap_or(&Item::None);
    match direction {
        Direction::In if !entry::has_server(&strings(servers), &server.under)? => {
            add(&mut edited, servers, server, newline)?;
        }
        Direction::Out if entry::is_server(&strings(servers)[NAME]) => remove(&mut edited, servers)?,
        _ => {}
    }
    parse(&edited).context("the edit would have broken it; make the change by hand")?;
    Ok(edited.strip_suffix(borrowed).unwrap_or(&edited).into())
}

fn parse(text: &str) -> Result<Document<String>> {
    Document::parse(text.to_owned()).map_err(|error| {
        // The error's own text quotes the line, which may hold a secret.
        let line = text.bytes().take(error.span().unwrap_or_default().start).filter(|byte| *byte == b'\n').count() + 1;
        anyhow!("it is not valid TOML: {} on line {line}", error.message())
    })
}

/// As much of an item as says what it runs.
fn strings(item: &Item) -> Value {
    match (item.as_table_like(), item.as_array()) {
        (Some(table), _) => table.iter().map(|(key, item)| (key, strings(item))).collect(),
        (_, Some(array)) => array.iter().map(|word| word.as_str()).collect(),
        _ => item.as_str().into(),
    }
}

fn add(text: &mut String, servers: &Item, server: &Server, newline: &str) -> Result<()> {
    // The entry holds only words, numbers and lists of words, which JSON and TOML write alike.
    let members = server.entry.as_object().into_iter().flatten();
    let pairs: Vec<_> = members.map(|(key, value)| format!("{key} = {value}").replace("\",\"", "\", \"")).collect();
    match servers {
        Item::None | Item::Table(_) => {
            let gap = if text.is_empty() { "" } else { newline };
            *text += &format!("{gap}[{}.{NAME}]{newline}{}{newline}", server.under, pairs.join(newline));
        }
        Item::Value(toml_edit::Value::InlineTable(table)) => {
            let comma = if table.is_empty() { "" } else { "," };
            let open = table.span().context("its servers have no place")?.start;
            text.insert_str(open + 1, &format!(" {NAME} = {{ {} }}{comma}", pairs.join(", ")));
        }
        _ => bail!("{} must be a table", server.under),
    }
    Ok(())
}

fn remove(text: &mut String, servers: &Item) -> Result<()> {
    let by_hand = || format!("its {NAME} server is written in a way that cannot be cut out; remove it by hand");
    let (key, ours) = servers.as_table_like().and_then(|table| table.get_key_value(NAME)).with_context(by_hand)?;
    if servers.is_inline_table() {
        let (key, value) = key.span().zip(ours.span()).with_context(by_hand)?;
        let start = text[..key.start].trim_end_matches(' ').len();
        let cut = match text[value.end..].trim_start().strip_prefix(',') {
            Some(rest) => start..text.len() - rest.len(),
            None => text[..start].strip_suffix(',').map_or(start, str::len)..value.end,
        };
        text.replace_range(cut, "");
        return Ok(());
    }
    let mut cuts = Vec::new();
    lines_of(ours, text, &mut cuts);
    cuts.sort_by_key(|cut| cut.start);
    cuts.into_iter().rev().for_each(|cut| text.replace_range(cut, ""));
    Ok(())
}

/// The lines of an item's headers and values. Comments between them are the user's.
fn lines_of(item: &Item, text: &str, cuts: &mut Vec<Range<usize>>) {
    let whole = |span: Range<usize>| {
        let start = text[..span.start].rfind('\n').map_or(0, |end| end + 1);
        start..text[span.end..].find('\n').map_or(text.len(), |end| span.end + end + 1)
    };
    let Some(table) = item.as_table() else { return cuts.extend(item.span().map(whole)) };
    if !table.is_implicit()
        && !table.is_dotted()
        && let Some(span) = table.span()
    {
        let header = whole(span.start..span.start);
        let blank = ["\r\n", "\n"].iter().find(|end| text[..header.start].ends_with(&format!("\n{end}")));
        cuts.push(header.start - blank.map_or(0, |end| end.len())..header.end);
    }
    table.iter().for_each(|(_, item)| lines_of(item, text, cuts));
}
