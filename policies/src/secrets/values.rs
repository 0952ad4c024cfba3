//! The values that are known to be secret, and how far each may be masked without harm to a report.

use std::collections::BTreeSet;
use std::env;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::is_secret;
use super::mask::{Mask, Place, Search};
use super::shapes::looks_random;
use super::views::{PERCENT, undone};
use super::{TABLE, dotenv, has_letters_and_digits};

/// A shorter value would be found in ordinary text.
const SHORTEST_SECRET: usize = 6;
/// The same, for a value that nothing but its place in a `.env` file marks as a secret.
const SHORTEST_VALUE: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Author {
    /// It is in cdir's own variables, or was there at the baseline.
    Owner,
    /// The work may have written it, in order to have something masked that speaks against it.
    Anyone,
}

/// What is to be masked. That decides which values count of those that the work may have written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Text {
    /// None counts.
    Decisive,
    /// Only a token counts, which no word, path, commit id or line of code is.
    Evidence,
    /// All count, since the work's code decides anyway what is printed. A word, phrase or path counts after its name.
    Output,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Secret {
    name: String,
    value: String,
    /// Its name or its shape says that it is a secret.
    is_marked: bool,
    author: Author,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Secrets {
    values: BTreeSet<Secret>,
    /// The `.env` files that lay past the limit.
    pub unread: Vec<String>,
}

impl Secrets {
    /// The values of this process's secret variables.
    pub fn of_environment() -> Self {
        let mut secrets = Self::default();
        for (name, value) in env::vars_os().filter(|(name, value)| is_secret(name, value)) {
            secrets.add(&name.to_string_lossy(), &value.to_string_lossy(), Author::Owner);
        }
        secrets
    }

    pub fn add_env_file(&mut self, content: &[u8], author: Author) {
        let mut assignments = dotenv::assignments(content);
        assignments.dedup();
        assignments.iter().for_each(|(name, value)| self.add(name, value, author));
    }

    /// Without the values that are part of one of `paths`, other than the owner's sure secrets. `None` if no value is.
    pub fn sparing<'a>(&self, paths: impl Iterator<Item = &'a str>) -> Option<Self> {
        let is_sure = |secret: &Secret| secret.is_marked && secret.author == Author::Owner;
        let unsure = self.values.iter().filter(|secret| !is_sure(secret));
        let search = Search::new(unsure.map(|secret| &secret.value).filter(|value| value.len() >= SHORTEST_SECRET));
        let paths: Vec<_> = paths.collect();
        let spared = search.all_in(&paths);
        let values = self.values.iter().filter(|secret| is_sure(secret) || !spared.contains(secret.value.as_bytes()));
        (!spared.is_empty()).then(|| Self { values: values.cloned().collect(), unread: self.unread.clone() })
    }

    /// Then one mask serves every kind of [`Text`].
    pub fn are_all_the_owners(&self) -> bool {
        self.values.iter().all(|secret| secret.author == Author::Owner)
    }

    pub fn mask(&self, text: Text) -> Mask {
        let placed = Vec::from_iter(self.values.iter().filter_map(|secret| Some((secret, secret.place(text)?))));
        let sure = placed.iter().filter(|(secret, place)| secret.is_marked && *place == Place::Anywhere);
        let encoded = Vec::from_iter(sure.flat_map(|(secret, _)| in_base64(&secret.value)));
        let plain = placed.iter().map(|(secret, place)| (&*secret.name, &*secret.value, *place));
        Mask::new(plain.chain(encoded.iter().map(|value| ("", &**value, Place::Anywhere))))
    }

    fn add(&mut self, name: &str, value: &str, author: Author) {
        let value = value.trim();
        let is_marked = is_secret_name(name) || is_secret("".as_ref(), value.as_ref());
        let mut keep = |value: &str, is_marked| {
            let is_switch = TABLE.switches.iter().any(|switch| value.eq_ignore_ascii_case(switch));
            if !is_switch && !is_reference(value) && value.chars().any(char::is_alphanumeric) {
                self.values.insert(Secret { name: name.into(), value: value.into(), is_marked, author });
            }
        };
        for part in secret_parts(value) {
            keep(part, true);
            keep(&undone(part, PERCENT), true);
        }
        if is_setting(name, value, is_marked) {
            return;
        }
        keep(value, is_marked);
        // As a form encodes it.
        if value.contains(' ') && !value.contains('\n') {
            keep(&value.replace(' ', "+"), is_marked);
        }
        // As a command that cdir suggests quotes it.
        keep(&value.replace('\'', r"'\''"), is_marked);
        // Whatever prints these may indent them.
        let lines = value.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_VALUE);
        lines.filter(|line| !line.starts_with("-----")).for_each(|line| keep(line, is_marked));
    }
}

impl Secret {
    fn place(&self, text: Text) -> Option<Place> {
        let Self { value, is_marked, .. } = self;
        let is_word = value.chars().all(char::is_alphabetic) && value.len() < 12;
        let is_number = value.chars().all(|c| c.is_ascii_digit()) && value.len() < 12;
        let is_phrase = !value.contains(|c: char| c.is_ascii_digit()) && value.len() < 16;
        let is_common = TABLE.common_words.iter().any(|word| value.eq_ignore_ascii_case(word));
        let place = if value.len() < SHORTEST_SECRET || is_common {
            Place::AfterName
        } else if is_word || is_number || is_phrase && !is_marked {
            Place::Alone
        } else {
            Place::Anywhere
        };
        match (self.author, text) {
            _ if !is_marked && (value.len() < SHORTEST_VALUE || is_common || is_word) => None,
            (Author::Owner, _) => Some(place),
            (Author::Anyone, Text::Decisive) => None,
            (Author::Anyone, Text::Evidence) => is_token(value).then_some(place),
            (Author::Anyone, Text::Output) if could_be_a_message(value) => Some(Place::AfterName),
            (Author::Anyone, Text::Output) => Some(place),
        }
    }
}

/// The characters that `value` alone decides, for each of the three places at which it can start in a longer text.
fn in_base64(value: &str) -> impl Iterator<Item = String> {
    let after = move |before: usize| {
        let text = BASE64_STANDARD.encode([&[0; 2][..before], value.as_bytes()].concat());
        text[(before * 4).div_ceil(3)..(before + value.len()) * 4 / 3].to_owned()
    };
    (0..3).map(after).filter(|text| text.len() >= SHORTEST_VALUE)
}

fn is_secret_name(name: &str) -> bool {
    let is_listed = |word: &str| TABLE.secret_words.iter().any(|secret| word.eq_ignore_ascii_case(secret));
    is_secret(name.as_ref(), "".as_ref()) || name.split(|c: char| !c.is_alphabetic()).any(is_listed)
}

/// Whether the variable sets something that a reader needs to see, such as a port, a folder or a host.
fn is_setting(name: &str, value: &str, is_marked: bool) -> bool {
    let last_word = name.rsplit(['_', '.', '-']).next().unwrap_or(name).to_uppercase();
    let address = value.split_once("://").map(|(_, rest)| rest.trim_end_matches('/'));
    if is_marked {
        let is_place = address.map_or_else(|| is_path(value), |rest| !rest.contains(['/', '@', '?', '#']));
        return is_place
            && (TABLE.place_words.contains(&last_word) || value.starts_with('/') && !has_random_part(value));
    }
    match address {
        Some(rest) => !rest.contains(['@', '?', '#']) && !has_random_part(rest),
        None => {
            let is_number = value.len() < 16 && value.chars().all(|c| c.is_ascii_digit() || ".,:-".contains(c));
            is_number || TABLE.setting_words.contains(&last_word) || is_path(value) && !has_random_part(value)
        }
    }
}

fn is_path(value: &str) -> bool {
    let is_ending = |ending: &str| (1..=5).contains(&ending.len()) && ending.chars().all(|c| c.is_ascii_lowercase());
    let has_ending = value.rsplit_once('.').is_some_and(|(_, ending)| is_ending(ending));
    let is_rooted = ["/", "./", "../", "~/"].iter().any(|root| value.starts_with(root));
    let has_folders = value.contains('/') && !value.contains(char::is_uppercase);
    value.chars().all(|c| c.is_alphanumeric() || "/._-~".contains(c)) && (is_rooted || has_folders || has_ending)
}

fn has_random_part(value: &str) -> bool {
    let is_random = |part: &str| {
        let humps = part.as_bytes().windows(2).filter(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase());
        looks_random(part.as_bytes())
            || humps.count() >= 4
            || part.len() >= 16 && has_letters_and_digits(part.as_bytes())
    };
    value.split(['/', '.', ':']).any(is_random)
}

fn could_be_a_message(value: &str) -> bool {
    let is_word = value.trim_end_matches([':', '.', '!']).chars().all(|c| c.is_alphabetic() || c == '_');
    value.contains(char::is_whitespace) || (is_word || is_path(value)) && !has_random_part(value)
}

fn is_token(value: &str) -> bool {
    let is_commit_id = (value.len() < 16 || value.len() == 40) && value.chars().all(|c| c.is_ascii_hexdigit());
    value.len() >= SHORTEST_VALUE
        && has_letters_and_digits(value.as_bytes())
        && value.chars().all(|c| c.is_alphanumeric() || "_-+/=.@#%!~^*$&?".contains(c))
        && !is_commit_id
        && !is_path(value)
}

/// `$OTHER` or `${OTHER}`, whose value is masked in its own right.
fn is_reference(value: &str) -> bool {
    let name = value.strip_prefix('$').map(|name| name.trim_matches(['{', '}']));
    name.is_some_and(|name| {
        name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_uppercase() || c.is_numeric() || c == '_')
    })
}

/// The secrets inside a value: a URL's password, and the secret fields of a query, a connection string or JSON.
fn secret_parts(value: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for rest in value.split("://").skip(1) {
        // People leave `/`, `#` and `@` in a password unescaped, so the last `@` ends it.
        let login = rest.split_whitespace().next().and_then(|rest| rest.rsplit_once('@')).map(|(login, _)| login);
        parts.extend(login.and_then(|login| match login.split_once(':') {
            Some((user, "")) => Some(user),
            Some((_, password)) => Some(password),
            None => has_random_part(login).then_some(login),
        }));
    }
    let fields = value.split([';', '&', '?', ',', '\n']).filter_map(|field| field.split_once(['=', ':']));
    for (name, part) in fields {
        let [name, part] = [name, part].map(|text| text.trim_matches([' ', '\t', '"', '\'', '{', '}']));
        parts.extend((is_secret_name(name) && !part.starts_with("//")).then_some(part));
    }
    parts
}
