//! Where in a JSON text one is. Only what came before counts, so that a stream knows it too.

use std::fmt::Write;

/// What a masked value stood in.
#[derive(Clone, Copy)]
pub(super) enum Setting {
    Text,
    /// A string of a JSON text.
    String,
    /// A number of a JSON text.
    Number,
}

/// A text counts as JSON from its `{` or `[` until something stands in it that JSON never has.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Position {
    #[default]
    Start,
    BetweenStrings,
    InString,
    AfterBackslash,
    /// In `\uXXXX`, with this many digits to come.
    InCodePoint(u8),
    NotJson,
}

impl Position {
    pub fn pass(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            if *self == Self::NotJson {
                return;
            }
            *self = self.after(byte);
        }
    }

    #[inline]
    pub fn after(self, byte: u8) -> Self {
        const BYTE_ORDER_MARK: [u8; 3] = [0xef, 0xbb, 0xbf];
        match (self, byte) {
            (Self::Start, b'{' | b'[') => Self::BetweenStrings,
            (Self::Start, _) if byte.is_ascii_whitespace() || BYTE_ORDER_MARK.contains(&byte) => {
                self
            }
            (Self::BetweenStrings, b'"') => Self::InString,
            (Self::BetweenStrings, _) if is_punctuation(byte) || is_in_bare_value(byte) => self,
            (Self::Start | Self::BetweenStrings | Self::NotJson, _) | (_, ..b' ') => Self::NotJson,
            (Self::InString, b'"') => Self::BetweenStrings,
            (Self::InString, b'\\') => Self::AfterBackslash,
            (Self::AfterBackslash, b'u') => Self::InCodePoint(4),
            (Self::InCodePoint(_), _) if !byte.is_ascii_hexdigit() => Self::NotJson,
            (Self::InCodePoint(left @ 2..), _) => Self::InCodePoint(left - 1),
            (Self::AfterBackslash, _) if !br#""\/bfnrt"#.contains(&byte) => Self::NotJson,
            _ => Self::InString,
        }
    }
}

pub(super) fn is_punctuation(byte: u8) -> bool {
    byte.is_ascii_whitespace() || b"{}[],:".contains(&byte)
}

pub(super) fn is_in_number(byte: u8) -> bool {
    byte.is_ascii_digit() || b"+-.eE".contains(&byte)
}

/// Numbers, `true`, `false` and `null`, and the `NaN` and `Infinity` that Python writes.
fn is_in_bare_value(byte: u8) -> bool {
    is_in_number(byte) || b"trufalsnNIiy".contains(&byte)
}

pub(super) fn is_number(token: &[u8]) -> bool {
    token.iter().copied().all(is_in_number)
        && serde_json::from_slice::<serde::de::IgnoredAny>(token).is_ok()
}

/// What the inside of a string says. One with a lone surrogate is taken as it is written.
pub(super) fn unescaped(spelled: &[u8]) -> Vec<u8> {
    let read = || serde_json::from_slice::<String>(&[b"\"", spelled, b"\""].concat()).ok();
    let text = spelled.contains(&b'\\').then(read).flatten();
    text.map_or_else(|| spelled.to_vec(), String::into_bytes)
}

/// The inside of a string that says this.
pub(super) fn escaped(text: &[u8]) -> Vec<u8> {
    let mut spelled = Vec::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        let quoted = serde_json::Value::from(chunk.valid()).to_string();
        spelled.extend(&quoted.as_bytes()[1..quoted.len() - 1]);
        spelled.extend(chunk.invalid());
    }
    spelled
}

/// As [`escaped`], and in ASCII alone, as Python writes it.
pub(super) fn escaped_ascii(text: &str) -> String {
    let mut spelled = String::new();
    for unit in String::from_utf8_lossy(&escaped(text.as_bytes())).encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ ..0x80) => spelled.push(byte.into()),
            _ => _ = write!(spelled, "\\u{unit:04x}"),
        }
    }
    spelled
}
