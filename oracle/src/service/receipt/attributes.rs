//! What a tree's own `.gitattributes` say about line endings and LFS.

use std::collections::HashMap;

use bstr::ByteSlice;
use cdir_policies::RepoPath;
use gix::glob::pattern::Case;
use gix::glob::{Pattern, wildmatch};

#[derive(Default)]
pub struct Attributes(HashMap<RepoPath, Vec<(Pattern, Vec<String>)>>);

#[derive(Clone, Copy, PartialEq)]
pub enum Text {
    Always,
    /// Unless it looks binary.
    Auto,
    Never,
}

impl Attributes {
    pub fn add(&mut self, folder: RepoPath, file: &[u8]) {
        let file = cdir_policies::text(file);
        let lines = file.lines().map(str::trim).filter(|line| !line.starts_with('#'));
        let rules = lines.filter_map(|line| {
            let (pattern, rest) = match line.strip_prefix('"') {
                Some(quoted) => quoted.split_once('"')?,
                None => line.split_once([' ', '\t'])?,
            };
            let pattern = Pattern::from_bytes(pattern.as_bytes()).filter(|pattern| !pattern.is_negative())?;
            Some((pattern, rest.split_whitespace().map(String::from).collect()))
        });
        self.0.insert(folder, rules.collect());
    }

    /// Whether git converts the file's line endings, and whether LFS keeps it.
    pub fn of(&self, path: &RepoPath, autocrlf: bool) -> (Text, bool) {
        let mut folders: Vec<_> = path.ancestors().map(RepoPath::new).chain([RepoPath::default()]).collect();
        folders.reverse();
        let (mut text, mut eol, mut lfs) = (None, false, false);
        for folder in &folders {
            let (Some(rules), Some(inside)) = (self.0.get(folder), path.below(folder)) else { continue };
            let name = inside.rfind_byte(b'/').map(|slash| slash + 1);
            let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
            let matching = rules.iter().filter(|(pattern, _)| {
                pattern.matches_repo_relative_path(inside.as_bstr(), name, Some(false), Case::Sensitive, mode)
            });
            for word in matching.flat_map(|(_, words)| words) {
                match word.as_str() {
                    "text" => text = Some(Text::Always),
                    "text=auto" => text = Some(Text::Auto),
                    "-text" | "binary" => text = Some(Text::Never),
                    "!text" => text = None,
                    "eol=lf" | "eol=crlf" => eol = true,
                    "-eol" | "!eol" => eol = false,
                    word if word.trim_start_matches(['-', '!']).split('=').next() == Some("filter") => {
                        lfs = word == "filter=lfs";
                    }
                    _ => {}
                }
            }
        }
        (text.or(eol.then_some(Text::Always)).unwrap_or(if autocrlf { Text::Auto } else { Text::Never }), lfs)
    }
}
