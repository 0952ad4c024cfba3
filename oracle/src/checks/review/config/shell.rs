//! Splits shell text into commands and words. It expands nothing, and knows no control structure.

use super::document::Settings;

/// What follows a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Then {
    /// `&&` or a pipe.
    And,
    Or,
    /// `;`, a new line or the end.
    Next,
}

pub struct Command {
    pub words: Vec<String>,
    pub then: Then,
}

pub fn split(text: &str) -> Vec<Command> {
    let (mut commands, mut words, mut word) = (Vec::new(), Vec::<String>::new(), None::<String>);
    let mut letters = text.chars().filter(|letter| *letter != '\r').peekable();
    loop {
        let letter = letters.next();
        let then = match letter {
            None | Some(';' | '\n') => Some(Then::Next),
            Some('|') if letters.next_if_eq(&'|').is_some() => Some(Then::Or),
            Some('|') => Some(Then::And),
            Some('&') if letters.next_if_eq(&'&').is_some() => Some(Then::And),
            Some(' ' | '\t') => None,
            Some('#') if word.is_none() => {
                while letters.next_if(|letter| *letter != '\n').is_some() {}
                continue;
            }
            Some('\\') => {
                if let Some(escaped) = letters.next().filter(|letter| *letter != '\n') {
                    word.get_or_insert_default().push(escaped);
                }
                continue;
            }
            Some(quote @ ('"' | '\'')) => {
                word.get_or_insert_default().extend(letters.by_ref().take_while(|letter| *letter != quote));
                continue;
            }
            Some(other) => {
                word.get_or_insert_default().push(other);
                continue;
            }
        };
        words.extend(word.take());
        if let Some(then) = then.filter(|_| !words.is_empty()) {
            // A variable that is set for the command is not its name.
            let name = words.iter().position(|word| word.starts_with('-') || !word.contains('='));
            words.drain(..name.unwrap_or_default());
            commands.push(Command { words: std::mem::take(&mut words), then });
        }
        if letter.is_none() {
            return commands;
        }
    }
}

/// Each flag, with its value or else the word that follows it.
pub fn flags(words: &[String]) -> Settings {
    let mut settings = Settings::new();
    for (index, word) in words.iter().enumerate().filter(|(_, word)| word.starts_with('-')) {
        let next = words.get(index + 1).filter(|next| !next.starts_with('-'));
        let (flag, value) = word.split_once('=').unwrap_or((word, next.map_or("", String::as_str)));
        settings.entry(flag.into()).or_default().push(value.into());
    }
    settings
}
