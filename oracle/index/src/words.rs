//! Splits a name into its words.

/// The words of a name in lower case: `parseHTTPHeader` and `parse_http_header` give the same three.
pub fn name_words(name: &str) -> Vec<String> {
    let characters = Vec::from_iter(name.chars());
    let mut words = vec![String::new()];
    for (index, character) in characters.iter().enumerate() {
        let (before, after) = (index.checked_sub(1).map(|index| characters[index]), characters.get(index + 1));
        let hump = character.is_uppercase()
            && (!before.is_some_and(char::is_uppercase) || after.is_some_and(|c| c.is_lowercase()));
        if hump || !character.is_alphanumeric() {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut()
            && character.is_alphanumeric()
        {
            word.extend(character.to_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}
