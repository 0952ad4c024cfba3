//! The one place where the bytes of a file become text.

use std::borrow::Cow;

/// `bytes` as text, without a byte order mark. They are read as UTF-8 unless the mark says UTF-16, and what cannot be
/// decoded becomes U+FFFD. So two different files can give the same text: compare and write back bytes, not this.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The byte order mark that `text` opens with, if any, and the rest. For a file that is edited in place.
pub fn split_bom(text: &str) -> (&str, &str) {
    text.split_at(encoding_rs::Encoding::for_bom(text.as_bytes()).map_or(0, |(_, length)| length))
}
