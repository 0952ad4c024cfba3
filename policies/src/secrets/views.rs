//! A text with one kind of escape undone, and the way back to its own offsets.

use std::ops::Range;

use bstr::ByteSlice;

/// Reads the escape at the start of a text: its length, and what it stands for.
type Reader = fn(&[u8]) -> Option<(usize, Vec<u8>)>;

/// The byte that opens an escape, and its reader.
pub(super) type Escape = (u8, Reader);

const BACKSLASH: Escape = (b'\\', backslash);
pub(super) const PERCENT: Escape = (b'%', |text| Some((3, vec![hex(text.get(1..3)?)? as u8])));

/// Outermost first. JSON inside JSON is common in logs.
pub(super) const ESCAPES: [Escape; 5] = [(0x1b, colour), BACKSLASH, BACKSLASH, (b'&', entity), PERCENT];

pub(super) struct View {
    pub text: Vec<u8>,
    /// Where each escape lies in `text`, and in the text that it was made from.
    escapes: Vec<(Range<usize>, Range<usize>)>,
}

impl View {
    /// `None` if `outer` has no such escape.
    pub fn of(outer: &[u8], (opener, read): Escape) -> Option<Self> {
        let (mut text, mut escapes, mut copied) = (Vec::new(), Vec::new(), 0);
        for at in outer.find_iter(&[opener]) {
            if at >= copied
                && let Some((length, meaning)) = read(&outer[at..])
            {
                text.extend_from_slice(&outer[copied..at]);
                copied = at + length;
                escapes.push((text.len()..text.len() + meaning.len(), at..copied));
                text.extend(meaning);
            }
        }
        (!escapes.is_empty()).then(|| Self { text: [&text, &outer[copied..]].concat(), escapes })
    }

    /// What `span`, which is not empty, was made from.
    pub fn outer(&self, span: Range<usize>) -> Range<usize> {
        self.source(span.start).start..self.source(span.end - 1).end
    }

    fn source(&self, byte: usize) -> Range<usize> {
        let at = match self.escapes[..self.escapes.partition_point(|(inner, _)| inner.start <= byte)].last() {
            Some((inner, outer)) if inner.contains(&byte) => return outer.clone(),
            Some((inner, outer)) => outer.end + (byte - inner.end),
            None => byte,
        };
        at..at + 1
    }
}

pub(super) fn undone(text: &str, escape: Escape) -> String {
    View::of(text.as_bytes(), escape).map_or_else(|| text.into(), |view| view.text.to_str_lossy().into_owned())
}

pub(super) fn without_backslashes(text: &str) -> String {
    undone(text, BACKSLASH)
}

/// Test runners colour the part of a string that differs, and a report drops the colours.
fn colour(text: &[u8]) -> Option<(usize, Vec<u8>)> {
    let last = text.strip_prefix(b"\x1b[")?.iter().take(64).position(|byte| (0x40..=0x7e).contains(byte))?;
    Some((last + 3, Vec::new()))
}

fn backslash(text: &[u8]) -> Option<(usize, Vec<u8>)> {
    let byte = match *text.get(1)? {
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'x' => return Some((4, vec![hex(text.get(2..4)?)? as u8])),
        b'u' => {
            let unit = |at: usize| hex(text.get(at..)?.strip_prefix(b"\\u")?.get(..4)?).map(|unit| unit as u16);
            let found = char::decode_utf16([unit(0)?].into_iter().chain(unit(6))).next()?.ok()?;
            return Some((6 * found.len_utf16(), found.to_string().into()));
        }
        byte if byte.is_ascii_punctuation() || byte == b' ' => byte,
        _ => return None,
    };
    Some((2, vec![byte]))
}

fn entity(text: &[u8]) -> Option<(usize, Vec<u8>)> {
    let end = text.iter().take(10).position(|byte| *byte == b';')?;
    let found = match &text[1..end] {
        b"amp" => '&',
        b"lt" => '<',
        b"gt" => '>',
        b"quot" => '"',
        b"apos" => '\'',
        [b'#', b'x', digits @ ..] => char::from_u32(hex(digits)?)?,
        [b'#', digits @ ..] => char::from_u32(digits.to_str().ok()?.parse().ok()?)?,
        _ => return None,
    };
    Some((end + 1, found.to_string().into()))
}

fn hex(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |number, digit| Some(number * 16 + char::from(*digit).to_digit(16)?))
}
