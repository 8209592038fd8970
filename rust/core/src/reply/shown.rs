//! A reply as a renderer shows it: without emphasis, tags, escapes and links' destinations.
//!
//! A stream must know this before a paragraph ends. So a mark goes if it could be markup, by what
//! stands next to it, and no pairs are matched.

use firewall_rulebook::fold::fold;

use crate::Span;
use crate::markup::{Role, Track, role};

/// The most bytes of one tag, comment, label or destination.
const LONGEST_MARKUP: usize = 1024;
/// The longest of HTML's entities has 33 bytes.
const LONGEST_ENTITY: usize = 40;

/// What is shown of a folded text.
pub(super) struct Shown {
    track: Track,
    /// The markup that may hold white space.
    pub extents: Vec<Span>,
    /// Where the first markup begins that the text ends in.
    pub unfinished: Option<usize>,
}

/// What a sign begins.
enum Markup {
    None,
    Unfinished,
    /// Its length, and what is shown for it.
    Whole(usize, &'static str),
}

impl Shown {
    /// `None` if the text has no markup.
    pub fn of(text: &str) -> Option<Self> {
        let mut shown = Self {
            track: Track::default(),
            extents: Vec::new(),
            unfinished: None,
        };
        let (bytes, mut done, mut at) = (text.as_bytes(), 0, 0);
        let is_sign = |byte: &u8| b"*_`~\\&<[]".contains(byte);
        while let Some(offset) = bytes[at..].iter().position(is_sign) {
            at += offset;
            let mut replace = |length: usize, said: &str| {
                shown.track.push(done..at, &text[done..at]);
                shown.track.push(at..at + length, said);
                done = at + length;
            };
            if let Some((length, said)) = escape_at(text, at) {
                replace(length, &fold(&said));
            } else {
                match markup_at(bytes, at) {
                    Markup::None => {}
                    Markup::Unfinished => shown.unfinished = shown.unfinished.or(Some(at)),
                    Markup::Whole(length, said) => {
                        replace(length, said);
                        shown.extents.extend((length > 2).then_some(at..done));
                    }
                }
            }
            at = done.max(at + 1);
        }
        if done == 0 && shown.unfinished.is_none() {
            return None;
        }
        shown.track.push(done..text.len(), &text[done..]);
        Some(shown)
    }

    pub fn text(&self) -> &str {
        self.track.text()
    }

    pub fn source_of(&self, span: Span) -> Span {
        self.track.source_of(span)
    }
}

/// The length of an entity or of Markdown's escape at this offset, and what it says.
pub(super) fn escape_at(text: &str, at: usize) -> Option<(usize, String)> {
    match text.as_bytes()[at..] {
        [b'\\', sign, ..] if sign.is_ascii_punctuation() => Some((2, char::from(sign).into())),
        [b'&', ref rest @ ..] => {
            // A number may have any count of zeros before it.
            let is_number = rest.starts_with(b"#");
            let name = rest[usize::from(is_number)..].iter();
            let name = name.take(if is_number {
                usize::MAX
            } else {
                LONGEST_ENTITY
            });
            let name = name.take_while(|byte| byte.is_ascii_alphanumeric());
            let mut length = 1 + usize::from(is_number) + name.count();
            length += usize::from(text[at + length..].starts_with(';'));
            let said = htmlize::unescape_attribute(&text[at..at + length]);
            let is_key = !is_number && text[at + length..].starts_with('=');
            let is_closed = text[..at + length].ends_with(';');
            (said != text[at..at + length] && (is_closed || !is_key)).then(|| (length, said.into()))
        }
        _ => None,
    }
}

fn markup_at(text: &[u8], at: usize) -> Markup {
    let rest = &text[at..text.len().min(at + LONGEST_MARKUP)];
    let ended = |length: Option<usize>, said| match length {
        Some(0) => Markup::None,
        Some(length) => Markup::Whole(length, said),
        None if at + rest.len() == text.len() => Markup::Unfinished,
        None => Markup::None,
    };
    let between = |test: fn(&u8) -> bool| {
        text[..at].last().is_some_and(test) && rest.get(1).is_some_and(test)
    };
    match rest {
        [b'_', ..] if between(u8::is_ascii_alphanumeric) => Markup::None,
        [b'*', ..] if between(u8::is_ascii_digit) && is_product(text, at) => Markup::None,
        [b'*' | b'_' | b'`', ..] => Markup::Whole(1, ""),
        [b'~', b'~', ..] => Markup::Whole(2, ""),
        [b'[', label @ ..] if text[..at].last().is_some_and(|b| !b.is_ascii_whitespace()) => {
            let end = label.iter().position(|byte| b"[]\n".contains(byte));
            ended(end.map(|end| label[end..].starts_with(b"](").into()), "")
        }
        [b']', b'(', ..] => ended(destination_length(rest), ""),
        [b'<', b'!', b'-', b'-', ..] => {
            let end = memchr::memmem::find(&rest[2..], b"-->");
            ended(end.map(|end| end + 5), "")
        }
        [b'<', b'/', name @ ..] | [b'<', name @ ..] => {
            let length = name.iter().take_while(|b| b.is_ascii_alphanumeric());
            let (name, after) = name.split_at(length.count());
            let is_ended = |byte: &u8| byte.is_ascii_whitespace() || b"/>".contains(byte);
            if !name.first().is_some_and(u8::is_ascii_alphabetic)
                || !after.first().is_none_or(is_ended)
            {
                return Markup::None;
            }
            let name = String::from_utf8_lossy(name).to_ascii_lowercase();
            let parts = matches!(role(&name), Role::Block | Role::LineBreak) || name == "sup";
            ended(tag_length(rest), if parts { " " } else { "" })
        }
        _ => Markup::None,
    }
}

/// Whether a star between digits is the only one of its word.
fn is_product(text: &[u8], at: usize) -> bool {
    fn has_star<'a>(side: impl Iterator<Item = &'a u8>) -> bool {
        let mut word = side.take(64).take_while(|byte| !byte.is_ascii_whitespace());
        word.any(|&byte| byte == b'*')
    }
    !has_star(text[..at].iter().rev()) && !has_star(text[at + 1..].iter())
}

/// Zero if this is no destination, and `None` if it does not end.
fn destination_length(rest: &[u8]) -> Option<usize> {
    let mut depth = 0;
    for (at, byte) in rest.iter().enumerate().skip(1) {
        match byte {
            b'\n' | b']' => return Some(0),
            b'(' => depth += 1,
            b')' if depth == 1 => return Some(at + 1),
            b')' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Zero if this is no tag, and `None` if it does not end.
fn tag_length(rest: &[u8]) -> Option<usize> {
    let mut quote = None;
    for (at, &byte) in rest.iter().enumerate().skip(1) {
        match (quote, byte) {
            (None, b'>') => return Some(at + 1),
            (None, b'<') => return Some(0),
            (None, b'"' | b'\'') => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => {}
        }
    }
    None
}
