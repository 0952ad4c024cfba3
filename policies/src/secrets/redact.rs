//! The secrets that this process knows, for all code that cuts or keeps text. At first they are its variables.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use super::{MARK, Mask, Secrets, Text, is_secret};

const MOST_WORDS: usize = 200;
const LONGEST_WORD: usize = 4000;

struct Known {
    secrets: Secrets,
    is_learnt: bool,
    /// One for each kind of [`Text`], made on first use.
    masks: [Option<Arc<Mask>>; 3],
}

fn known() -> MutexGuard<'static, Known> {
    static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(|| {
        Mutex::new(Known { secrets: Secrets::of_environment(), is_learnt: false, masks: [None, None, None] })
    });
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Only for a process that serves one project, as an oracle does.
pub fn learn_secrets(secrets: Secrets) {
    let mut known = known();
    if known.secrets != secrets {
        (known.secrets, known.masks) = (secrets, [None, None, None]);
    }
    known.is_learnt = true;
}

pub fn has_learnt_secrets() -> bool {
    known().is_learnt
}

pub fn known_secrets() -> Secrets {
    known().secrets.clone()
}

pub fn mask_for(text: Text) -> Arc<Mask> {
    let Known { secrets, masks, .. } = &mut *known();
    if masks[text as usize].is_none() && secrets.are_all_the_owners() {
        masks.fill(Some(Arc::new(secrets.mask(text))));
    }
    Arc::clone(masks[text as usize].get_or_insert_with(|| Arc::new(secrets.mask(text))))
}

/// `text` without the known secrets, or anything shaped like a credential.
pub fn redact(text: &str) -> String {
    mask_for(Text::Evidence).text(text)
}

/// A command line as it is kept: bounded, and also without the value of a flag such as `--api-key`.
pub fn redact_command(words: &[String]) -> Vec<String> {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let names_secret = |name: &str| is_name(name) && is_secret(name.as_ref(), "".as_ref());
    let mut kept = Vec::new();
    let mut previous = "";
    for word in words.iter().take(MOST_WORDS) {
        let mut shown = match word.split_once('=') {
            _ if previous.starts_with("--") && names_secret(previous) && !word.starts_with('-') => MARK.into(),
            Some((name, value)) if names_secret(name) && !value.contains(' ') => format!("{name}={MARK}"),
            _ => redact(word),
        };
        if shown.len() > LONGEST_WORD {
            shown.replace_range(shown.floor_char_boundary(LONGEST_WORD).., "…");
        }
        kept.push(shown);
        previous = word;
    }
    kept.extend((words.len() > MOST_WORDS).then(|| format!("… and {} more", words.len() - MOST_WORDS)));
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_known_by_their_shape() {
        let filler = "A1".repeat(20);
        for token in [format!("ghp_{filler}"), format!("sk-ant-{filler}"), format!("AKIA{}", &filler[..16])] {
            assert_eq!(redact(&format!("got {token}.")), "got [redacted].");
        }
        assert_eq!(redact("postgres://me:pw@localhost/db"), "postgres://[redacted]@localhost/db");
        assert_eq!(redact(&format!("Authorization: Bearer {filler}")), "Authorization: Bearer [redacted]");
        let plain = "task-runs-each-step-in-the-given-order at http://localhost:80/a@b";
        assert_eq!(redact(plain), plain);
    }

    #[test]
    fn a_kept_command_is_bounded_and_loses_secret_flags() {
        let words = ["agent", "--api-key", "one", "--token=two", "--model", "m"].map(String::from);
        assert_eq!(redact_command(&words).join(" "), "agent --api-key [redacted] --token=[redacted] --model m");
        let kept = redact_command(&vec!["é".repeat(LONGEST_WORD); MOST_WORDS + 2]);
        assert_eq!((kept[0].len(), &*kept[MOST_WORDS]), (LONGEST_WORD + "…".len(), "… and 2 more"));
    }
}
