//! Percent, HTML and backslash escapes, terminal colours, and control characters inside words.
//!
//! An escape that was itself escaped (`%2520`, `&amp;lt;`, `\\n`) is read in one step, so that
//! text which went through many serialisers does not count as many layers.

use firewall_rulebook::lanes::{equal, within};
use wide::u8x16;

use super::{Piece, Sink};
use crate::Span;

pub fn is_site(text: &str, at: usize) -> bool {
    escape_at(text, at, &mut String::new()).is_some()
}

pub fn read(text: &str, span: Span, sink: Sink) {
    let bytes = text.as_bytes();
    let mut said = String::new();
    let (mut done, mut at) = (span.start, span.start);
    while let Some(offset) = next_sign(&bytes[at..span.end]) {
        at += offset;
        said.clear();
        let Some(length) = escape_at(&text[..span.end], at, &mut said) else {
            at += 1;
            continue;
        };
        let start = match bytes[at] {
            b'\\' => done + text[done..at].trim_end_matches('\\').len(),
            _ => at,
        };
        sink(Piece::Same(done..start));
        sink(Piece::Changed(start..at + length, &said));
        at += length;
        done = at;
    }
    sink(Piece::Same(done..span.end));
    sink(Piece::Joint);
}

fn next_sign(bytes: &[u8]) -> Option<usize> {
    let first = |bytes: [u8; 16]| {
        let v = u8x16::from(bytes);
        let signs = within(v, b'%', b'&') | equal(v, b'\\') | within(v, 0, 8) | within(v, 14, 31);
        signs
            .any()
            .then(|| signs.to_bitmask().trailing_zeros() as usize)
    };
    let (whole, rest) = bytes.as_chunks();
    let mut blocks = whole.iter().enumerate();
    blocks
        .find_map(|(n, &block)| Some(16 * n + first(block)?))
        .or_else(|| {
            let mut last = [b' '; 16];
            last[..rest.len()].copy_from_slice(rest);
            Some(16 * whole.len() + first(last)?)
        })
}

/// Writes what the escape at this offset says, and returns its length.
fn escape_at(text: &str, at: usize, out: &mut String) -> Option<usize> {
    let rest = &text.as_bytes()[at..];
    match rest {
        [b'%', ..] => byte_escapes(rest, percent, out),
        [b'&', ..] => entity(&text[at..], out),
        [b'\\', b'x', ..] => byte_escapes(rest, backslash_x, out),
        [b'\\', b'u' | b'U', ..] => code_point(rest, out),
        [b'\\', letter, ..] => {
            out.push(match letter {
                b'n' => '\n',
                b'r' => '\r',
                b't' => '\t',
                b'"' | b'\'' | b'/' => char::from(*letter),
                _ => return None,
            });
            Some(2)
        }
        [0x1b, b'[', code @ ..] => {
            let parameters = code
                .iter()
                .take(32)
                .take_while(|b| matches!(b, b'0'..=b'?'))
                .count();
            code.get(parameters)?
                .is_ascii_alphabetic()
                .then_some(parameters + 3)
        }
        [0..=8 | 14..=31, ..] => {
            let before = text[..at].chars().next_back()?;
            let is_control = |byte: &&u8| matches!(byte, 0..=8 | 14..=31);
            before
                .is_alphanumeric()
                .then(|| rest.iter().take_while(is_control).count())
        }
        _ => None,
    }
}

fn hex(digits: &[u8]) -> Option<u32> {
    let add = |sum: u32, &digit| Some(sum << 4 | char::from(digit).to_digit(16)?);
    digits.iter().try_fold(0, add)
}

/// A byte, and the length of its escape.
type ByteEscape = fn(&[u8]) -> Option<(u8, usize)>;

fn percent(rest: &[u8]) -> Option<(u8, usize)> {
    let mut length = 3;
    let mut byte = hex(rest.strip_prefix(b"%")?.get(..2)?)?;
    while byte == u32::from(b'%')
        && let Some(inner) = rest.get(length..length + 2).and_then(hex)
    {
        (byte, length) = (inner, length + 2);
    }
    Some((byte as u8, length))
}

fn backslash_x(rest: &[u8]) -> Option<(u8, usize)> {
    Some((hex(rest.strip_prefix(b"\\x")?.get(..2)?)? as u8, 4))
}

/// One character in escaped UTF-8, or one byte as Latin-1.
fn byte_escapes(rest: &[u8], escape: ByteEscape, out: &mut String) -> Option<usize> {
    let (first, first_length) = escape(rest)?;
    let (mut bytes, mut length) = ([first; 4], first_length);
    let width = (first.leading_ones() as usize).clamp(1, 4);
    for byte in &mut bytes[1..width] {
        let (next, next_length) = escape(&rest[length..]).unwrap_or((0, 0));
        (*byte, length) = (next, length + next_length);
    }
    match str::from_utf8(&bytes[..width]) {
        Ok(character) => out.push_str(character),
        Err(_) => {
            out.push(first.into());
            length = first_length;
        }
    }
    Some(length)
}

fn code_point(rest: &[u8], out: &mut String) -> Option<usize> {
    let (mut code, mut length) = match rest {
        [_, b'U', ..] => (hex(rest.get(2..10)?)?, 10),
        [_, _, b'{', digits @ ..] => {
            let count = digits.iter().take(7).position(|&byte| byte == b'}')?;
            (hex(&digits[..count])?, count + 4)
        }
        _ => (hex(rest.get(2..6)?)?, 6),
    };
    if (0xd800..0xdc00).contains(&code) {
        let backslashes = rest[length..]
            .iter()
            .take(16)
            .take_while(|&&b| b == b'\\')
            .count();
        let low = rest[length + backslashes..]
            .strip_prefix(b"u")
            .and_then(|r| hex(r.get(..4)?));
        if let Some(low @ 0xdc00..0xe000) = low {
            code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
            length += backslashes + 5;
        }
    }
    out.push(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
    Some(length)
}

fn entity(rest: &str, out: &mut String) -> Option<usize> {
    let body = rest[1..].trim_start_matches("amp;");
    let skipped = rest.len() - body.len();
    let run = |from: usize, belongs: fn(&u8) -> bool| {
        from + body.as_bytes()[from..]
            .iter()
            .take_while(|byte| belongs(byte))
            .count()
    };
    let name = match body.as_bytes() {
        [b'#', b'x' | b'X', ..] => run(2, u8::is_ascii_hexdigit),
        [b'#', ..] => run(1, u8::is_ascii_digit),
        _ => run(0, u8::is_ascii_alphanumeric),
    };
    let closed = body[name..].starts_with(';');
    if closed || body.starts_with('#') {
        let length = name + usize::from(closed);
        let written = match skipped {
            1 => std::borrow::Cow::Borrowed(&rest[..=length]),
            _ => format!("&{}", &body[..length]).into(),
        };
        let said = htmlize::unescape_attribute(&*written);
        if said != written {
            out.push_str(&said);
            return Some(skipped + length);
        }
    }
    (skipped > 1).then(|| {
        out.push('&');
        skipped
    })
}
