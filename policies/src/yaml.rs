//! The one reader of the YAML that users write, and of cdir's own data files.

use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use nix::fcntl::OFlag;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_saphyr::{Error, MessageFormatter, UserMessageFormatter};

pub const MAX_BYTES: usize = 1 << 20;
const TOO_LARGE: &str = "the file is larger than the limit of 1 MiB";

/// What is wrong with a file, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}{}: {cause}", line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct FileError {
    pub file: String,
    pub line: Option<u64>,
    pub cause: String,
}

impl FileError {
    pub fn new(file: &str, cause: impl ToString) -> Self {
        Self { file: file.into(), line: None, cause: cause.to_string() }
    }
}

/// The `schemaVersion` key, which must be 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u64", into = "u64")]
pub struct SchemaVersion;

impl TryFrom<u64> for SchemaVersion {
    type Error = String;

    fn try_from(version: u64) -> Result<Self, String> {
        (version == 1).then_some(Self).ok_or_else(|| format!("schemaVersion is {version}, but this cdir reads only 1"))
    }
}

impl From<SchemaVersion> for u64 {
    fn from(_: SchemaVersion) -> u64 {
        1
    }
}

/// The text at `path`, or `None` if nothing is there. Errors call it `file`.
pub fn read(path: &Path, file: &str) -> Result<Option<String>, FileError> {
    // The work may have left a FIFO here, and opening one waits for a writer.
    match OpenOptions::new().read(true).custom_flags((OFlag::O_NONBLOCK | OFlag::O_NOCTTY).bits()).open(path) {
        Ok(opened) => read_opened(&opened).map(Some).map_err(|error| FileError::new(file, error)),
        Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => Ok(None),
        Err(error) => Err(FileError::new(file, format!("cannot read it: {error}"))),
    }
}

/// As [`read`], for a file that may be left out. Rules that were saved under a name like it must not go unread.
pub fn read_settings(path: &Path, file: &str) -> Result<Option<String>, FileError> {
    let beside = path.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    refuse_misnamed(file, beside.map(|found| found.file_name().to_string_lossy().into_owned()))?;
    read(path, file)
}

/// Fails if one of the names `beside` the settings `file` differs from its own only in case, spaces or extension.
pub fn refuse_misnamed(file: &str, beside: impl IntoIterator<Item = String>) -> Result<(), FileError> {
    let name = file.rsplit('/').next().unwrap_or(file);
    let stem = name.trim_end_matches(".yaml");
    let is_like = |other: &String| {
        let plain = other.trim().to_lowercase();
        let ending = plain.strip_prefix(stem).map(|ending| ending.trim_end_matches(".txt"));
        other != name && matches!(ending, Some(".yaml" | ".yml" | ".yaml.yaml"))
    };
    match beside.into_iter().filter(is_like).min() {
        Some(other) => Err(FileError::new(file, format!("{other:?} lies beside it unread; the name must be {name}"))),
        None => Ok(()),
    }
}

/// The text of a regular file of at most [`MAX_BYTES`].
pub fn read_opened(file: &File) -> io::Result<String> {
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    if file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_BYTES {
        return Err(io::Error::other(TOO_LARGE));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8 text; save it as UTF-8"))
}

/// Reads a user's document. Errors call it `file`.
pub fn parse<T: DeserializeOwned>(text: &str, file: &str) -> Result<T, FileError> {
    if text.len() > MAX_BYTES {
        return Err(FileError::new(file, TOO_LARGE));
    }
    // The YAML parser takes a NUL for the end of the text, which would drop the rest unseen.
    if text.contains('\0') {
        return Err(FileError::new(file, "it holds a NUL byte; save it as UTF-8 text"));
    }
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        reject_unsupported_tags: true,
        with_snippet: false,
        budget: serde_saphyr::budget! { max_nodes: 100_000, max_aliases: 100, max_depth: 32 },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 10_000 },
    };
    serde_saphyr::from_str_with_options(&crate::text(text.as_bytes()), options).map_err(|error| {
        let line = error.location().map(|location| location.line()).filter(|line| *line > 0);
        let source = line.and_then(|line| text.lines().nth(line as usize - 1)).unwrap_or_default();
        FileError { file: file.into(), line, cause: cause(error.without_snippet(), source) }
    })
}

/// Reads one of cdir's own data files. A mistake in one is a bug, so it panics.
pub fn builtin<T: DeserializeOwned>(text: &'static str) -> T {
    parse(text, "built-in data").unwrap_or_else(|error| panic!("{error}"))
}

/// For `deserialize_with`: a key with nothing under it, as when its entries are commented out, counts as left out.
pub fn or_default<'de, D: serde::Deserializer<'de>, T: Deserialize<'de> + Default>(input: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(input)?.unwrap_or_default())
}

/// Declares a value that is checked as it is read, so that an error has its line.
macro_rules! checked {
    ($name:ident($value:ty), $check:expr, from $written:ty) => {
        pub(crate) struct $name(pub $value);

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                $check(<$written>::deserialize(input)?).map(Self).map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use checked;

checked!(Text(String), not_blank, from String);

pub(crate) fn not_blank(text: String) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("a value is blank; write the text, or remove the entry") } else { Ok(text) }
}

/// A list without blank entries.
pub(crate) fn texts<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(or_default::<D, Vec<Text>>(deserializer)?.into_iter().map(|text| text.0).collect())
}

/// A list of patterns.
pub(crate) fn globs<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    fn valid(text: String) -> Result<String, String> {
        crate::Glob::new(&text).map_err(|error| format!("{text:?} is not a valid pattern: {error}"))?;
        Ok(text)
    }
    checked!(Valid(String), valid, from String);
    Ok(or_default::<D, Vec<Valid>>(deserializer)?.into_iter().map(|valid| valid.0).collect())
}

/// The variant that is written `word`, or else [`advice`].
pub(crate) fn named<T: strum::VariantArray + Copy + ToString>(word: &str) -> Result<T, String> {
    let names = Vec::from_iter(T::VARIANTS.iter().map(T::to_string));
    let found = names.iter().position(|name| name == word).map(|index| T::VARIANTS[index]);
    found.ok_or_else(|| advice(word, &Vec::from_iter(names.iter().map(String::as_str))))
}

/// `text` in double quotes, on one line.
pub(crate) fn quoted(text: &str) -> String {
    // JSON leaves these bare, but YAML forbids them or takes them for line breaks.
    let escaped =
        |c: char| match c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}') {
            true => format!("\\u{:04x}", c as u32),
            false => c.into(),
        };
    serde_json::Value::from(text).to_string().chars().map(escaped).collect()
}

/// The error in a user's terms. `source` is the line on which it lies.
fn cause(error: &Error, source: &str) -> String {
    let general = || UserMessageFormatter.format_message(error).into_owned();
    let value = source.trim_start().strip_prefix("- ").or_else(|| Some(source.split_once(": ")?.1)).unwrap_or_default();
    match error {
        _ if source.contains('\u{a0}') => "this line has a no-break space, which YAML takes for text; retype it".into(),
        _ if source.starts_with("```") => "this is a Markdown fence, not YAML; remove it".into(),
        _ if source.trim_start_matches(' ').starts_with('\t') => "this line is indented with a tab; use spaces".into(),
        Error::SerdeUnknownField { field, expected, .. } => {
            format!("unknown key `{field}`; {}", advice(field, expected))
        }
        Error::SerdeUnknownVariant { variant, expected, .. } => {
            format!("unknown value `{variant}`; {}", advice(variant, expected))
        }
        Error::SerdeMissingField { field, .. } => format!("the key `{field}` is missing"),
        Error::DuplicateMappingKey { key: Some(key), .. } => format!("the key `{key}` appears twice; keep one"),
        Error::Eof { .. } => "the file is empty, or ends too soon".into(),
        Error::MultipleDocuments { .. } => "a second YAML document starts here; keep one".into(),
        Error::NullIntoString { .. } => "a value is missing; write the text, or remove the entry".into(),
        _ if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| source.starts_with(marker)) => {
            "this is a merge conflict marker; resolve the conflict".into()
        }
        _ if value.trim_start().starts_with(['*', '!', '@', '`']) => {
            format!("{}; put a value that starts with *, !, @ or ` in quotes", general())
        }
        Error::Unexpected { expected, .. } if expected.contains("sequence") => {
            "expected a list; write each entry on a line of its own, after `- `".into()
        }
        Error::Unexpected { expected, .. } if expected.contains("mapping") => "expected `key: value` lines".into(),
        _ if value.contains(": ") => format!("{}; put text that holds `: ` in quotes", general()),
        Error::InvalidScalar { ty, .. } if ty.starts_with('u') => {
            format!("expected a whole number without sign or quotes, in `{}`", source.trim())
        }
        _ => general(),
    }
}

/// The word that was probably meant, or else all that would do.
pub fn advice(word: &str, known: &[&str]) -> String {
    let likeness = |other: &str| strsim::jaro_winkler(&word.to_lowercase(), &other.to_lowercase());
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) > 0.8 => format!("did you mean `{nearest}`?"),
        _ => format!("expected one of: {}", known.join(", ")),
    }
}
