//! What a file's text becomes when cdir goes in or out. `None` stands for no file.

use anyhow::Result;
use cdir_policies::install::{ConfigFile, Whole};

use super::file::Place;
use super::{json, pre_commit, toml};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
}

pub fn apply(config: &ConfigFile, place: &Place, before: Option<&str>, direction: Direction) -> Result<Option<String>> {
    // A file that never names cdir is none of uninstall's business, even if it is broken.
    if direction == Direction::Out && !before.is_some_and(|text| text.contains("cdir")) {
        return Ok(before.map(Into::into));
    }
    if let Some(whole) = config.whole_text() {
        return Ok(replace(whole, before, direction));
    }
    let blank = blank(config, place);
    let text = before.unwrap_or(blank);
    let (bom, text) = cdir_policies::split_bom(text);
    let newline = if text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')) { "\r\n" } else { "\n" };
    let edited = match (&config.server, direction) {
        (_, Direction::In) if config.pre_commit => pre_commit::add(text, &place.project)?,
        (_, Direction::Out) if config.pre_commit => pre_commit::remove(text, &place.project),
        (Some(server), _) if is_toml(place) => toml::edit(text, server, newline, direction)?,
        (_, Direction::In) => json::add(text, config, newline)?,
        (_, Direction::Out) => json::remove(text, config)?,
    };
    let emptied = edited != text && edited.trim() == blank.trim();
    Ok((!emptied).then(|| format!("{bom}{edited}")))
}

/// A file of this kind with nothing in it.
pub fn blank(config: &ConfigFile, place: &Place) -> &'static str {
    if config.pre_commit {
        pre_commit::BLANK
    } else if config.whole.is_some() || is_toml(place) {
        ""
    } else {
        "{}\n"
    }
}

fn is_toml(place: &Place) -> bool {
    place.path.extension().is_some_and(|extension| extension == "toml")
}

fn replace(whole: &str, before: Option<&str>, direction: Direction) -> Option<String> {
    match (before, direction) {
        (Some(own), _) if !own.is_empty() && !own.contains(Whole::MARK) => Some(own.into()),
        (_, Direction::Out) => None,
        // Git may have checked it out with other line ends.
        (Some(same), _) if same.lines().eq(whole.lines()) => Some(same.into()),
        _ => Some(whole.into()),
    }
}
