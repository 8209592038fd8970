//! How a placeholder is written: `<EMAIL_1>`, in any case, and escaped for Markdown, HTML or a URL.

use std::borrow::Cow;

use crate::Span;

pub(super) const HIGHEST_NUMBER: u32 = 999_999_999;
const LONGEST_KIND: usize = 40;
const LONGEST_NAME: usize = LONGEST_KIND + 10;
/// A Markdown escape has two inside a JSON string.
const MOST_BACKSLASHES: usize = 2;
const OPENINGS: [&str; 7] = ["<", "&lt;", "&#60;", "&#x3c;", "&amp;lt;", "%3c", r"\u003c"];
const CLOSINGS: [&str; 7] = [">", "&gt;", "&#62;", "&#x3e;", "&amp;gt;", "%3e", r"\u003e"];

/// The word in a placeholder: capitals, digits and underscores.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kind(Cow<'static, str>);

impl Kind {
    /// A credential, which a reply never gets back.
    pub const SECRET: Self = Self(Cow::Borrowed("SECRET"));
    /// Incoming text that looks like a placeholder.
    pub const LITERAL: Self = Self(Cow::Borrowed("LITERAL"));
    /// Text that was too much work to search.
    pub const UNREAD: Self = Self(Cow::Borrowed("UNREAD"));
    /// Personal data whose rule has no usable label.
    pub(super) const PERSONAL: Self = Self(Cow::Borrowed("PERSONAL"));

    /// "street address" gives `STREET_ADDRESS`.
    pub fn new(name: &str) -> Result<Self, String> {
        let word = name.to_ascii_uppercase().replace([' ', '-'], "_");
        let is_valid = word.starts_with(|c: char| c.is_ascii_alphabetic())
            && word.bytes().all(|byte| is_in_name(&byte))
            && word.len() <= LONGEST_KIND;
        is_valid.then(|| Self(word.into())).ok_or_else(|| {
            format!(
                "a kind is up to {LONGEST_KIND} ASCII letters, digits and underscores, \
                 and begins with a letter"
            )
        })
    }

    /// A kind that a caller may give to values.
    pub fn of_values(name: &str) -> Result<Self, String> {
        match Self::new(name)? {
            kind if kind == Self::LITERAL => Err("the kind LITERAL is the vault's own".into()),
            kind => Ok(kind),
        }
    }

    /// As a placeholder has it.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Something written like a placeholder.
pub(super) struct Written {
    pub span: Span,
    /// In capitals, such as `EMAIL_1`.
    pub name: String,
}

impl Written {
    pub fn parts(&self) -> (Kind, u32) {
        let (kind, number) = split(&self.name).unwrap_or_default();
        (Kind(kind.to_owned().into()), number)
    }
}

/// Why there is no placeholder at some place.
pub(super) enum Miss {
    Other,
    /// The text ends in what could become one, with this much of its name.
    Cut(String),
}

/// A quick test that most texts fail.
pub fn may_hold_placeholder(text: &[u8]) -> bool {
    memchr::memchr_iter(b'_', text).any(|at| {
        let digits = text[at + 1..].iter().take(10);
        let digits = digits.take_while(|byte| byte.is_ascii_digit()).count();
        digits > 0 && matches!(text.get(at + 1 + digits), Some(b'>' | b'&' | b'%' | b'\\'))
    })
}

pub(super) fn may_begin(byte: u8) -> bool {
    matches!(byte, b'<' | b'&' | b'%' | b'\\')
}

/// Whether a backslash after this byte escapes a placeholder, and is no part of a path.
pub(super) fn frees_backslash(before: Option<u8>) -> bool {
    before.is_none_or(|byte| byte.is_ascii_whitespace() || b"([*|".contains(&byte))
}

/// Everything in a whole text that is written like a placeholder.
pub(super) fn all(text: &[u8]) -> impl Iterator<Item = Written> {
    let mut at = if may_hold_placeholder(text) {
        0
    } else {
        text.len()
    };
    std::iter::from_fn(move || {
        loop {
            at += text[at..].iter().position(|&byte| may_begin(byte))?;
            match read(text, at, at.checked_sub(1).map(|last| text[last])) {
                Ok(written) => {
                    at = written.span.end;
                    return Some(written);
                }
                Err(_) => at += 1,
            }
        }
    })
}

/// The placeholder that begins at `start`, after the byte `before`.
pub(super) fn read(text: &[u8], start: usize, before: Option<u8>) -> Result<Written, Miss> {
    let mut reader = Reader {
        text,
        at: start,
        name: String::new(),
    };
    let leading = reader.bracket(&OPENINGS)?;
    let inner = reader.name()?.max(reader.bracket(&CLOSINGS)?);
    let is_escape = leading == 0 || leading == inner || leading == 1 && frees_backslash(before);
    match is_escape && split(&reader.name).is_some() {
        true => Ok(Written {
            span: start..reader.at,
            name: reader.name,
        }),
        false => Err(Miss::Other),
    }
}

struct Reader<'a> {
    text: &'a [u8],
    at: usize,
    name: String,
}

impl Reader<'_> {
    fn backslashes(&self) -> usize {
        let next = self.text[self.at..].iter().take(MOST_BACKSLASHES);
        next.take_while(|&&byte| byte == b'\\').count()
    }

    /// Reads one of the forms, and returns how many backslashes escaped it.
    fn bracket(&mut self, forms: &[&str]) -> Result<usize, Miss> {
        let (rest, backslashes) = (&self.text[self.at..], self.backslashes());
        match rest.get(backslashes) {
            None => return Err(Miss::Cut(std::mem::take(&mut self.name))),
            Some(&byte) if byte == forms[0].as_bytes()[0] => {
                self.at += backslashes + 1;
                return Ok(backslashes);
            }
            Some(_) => {}
        }
        for form in forms.iter().map(|form| form.as_bytes()) {
            let shared = form.len().min(rest.len());
            if rest[..shared].eq_ignore_ascii_case(&form[..shared]) {
                self.at += shared;
                return match shared == form.len() {
                    true => Ok(0),
                    false => Err(Miss::Cut(std::mem::take(&mut self.name))),
                };
            }
        }
        Err(Miss::Other)
    }

    /// Reads the name, and returns how many backslashes escaped its last underscore.
    fn name(&mut self) -> Result<usize, Miss> {
        let mut escaped_by = 0;
        while self.name.len() <= LONGEST_NAME {
            let backslashes = self.backslashes();
            match self.text.get(self.at + backslashes) {
                Some(b'_') => escaped_by = backslashes,
                Some(byte) if backslashes == 0 && is_in_name(byte) => {}
                _ => return Ok(escaped_by),
            }
            self.at += backslashes + 1;
            let letter = self.text[self.at - 1].to_ascii_uppercase();
            self.name.push(letter.into());
        }
        Err(Miss::Other)
    }
}

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

fn split(name: &str) -> Option<(&str, u32)> {
    let (kind, digits) = name.rsplit_once('_')?;
    let number = digits.parse().ok().filter(|&n| n <= HIGHEST_NUMBER)?;
    let is_kind = kind.starts_with(|c: char| c.is_ascii_alphabetic()) && kind.len() <= LONGEST_KIND;
    (is_kind && !digits.starts_with('0')).then_some((kind, number))
}
