//! Base64, hex, binary and decimal codes. A run is decoded in every alignment, and whatever
//! comes out as text is read; hashes, ids and images come out as noise.

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};

use super::legible::{SHORTEST_TEXT, is_control, legible, printable};
use super::{Piece, Sink};
use crate::span::{Span, long_runs};

const SHORTEST_RUN: usize = 16;
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    NO_PAD.with_decode_allow_trailing_bits(true),
);

/// Reads the runs that begin in a span, and returns where the last one ends.
pub fn read(text: &str, span: Span, sink: Sink) -> usize {
    let mut scratch = Vec::new();
    let solid_end = read_solid(text.as_bytes(), span.clone(), &mut scratch, sink);
    let codes_end = read_codes(text.as_bytes(), span, &mut scratch, sink);
    solid_end.max(codes_end)
}

fn is_base64(byte: u8) -> bool {
    // A table, as no branch on the bytes of an image can be predicted.
    const TABLE: [bool; 256] = {
        let (mut table, mut n) = ([false; 256], 0_u8);
        while n < 128 {
            table[n as usize] = n.is_ascii_alphanumeric() || matches!(n, b'+' | b'/' | b'-' | b'_');
            n += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

fn run_end(text: &[u8], from: usize, belongs: impl Fn(u8) -> bool) -> usize {
    from + text[from..]
        .iter()
        .take_while(|&&byte| belongs(byte))
        .count()
}

fn read_solid(text: &[u8], span: Span, decoded: &mut Vec<u8>, sink: Sink) -> usize {
    let mut digits = Vec::new();
    let mut at = span.start;
    let reach = text.len().min(span.end + SHORTEST_RUN);
    while at < span.end {
        let Some(run) = long_runs(text, at..reach, SHORTEST_RUN, is_base64).next() else {
            return run_end(text, span.end, is_base64);
        };
        let start = run.start;
        at = run_end(text, run.end, is_base64);
        digits.clear();
        digits.extend_from_slice(&text[start..at]);
        // A full line may go on in the next.
        let mut line = at - start;
        while line >= 2 * SHORTEST_RUN && matches!(text.get(at), Some(b'\r' | b'\n')) {
            let next = run_end(text, at, |byte| byte.is_ascii_whitespace());
            let end = run_end(text, next, is_base64);
            let ends_line = matches!(
                text.get(end),
                None | Some(b'\r' | b'\n' | b'=' | b'"' | b'`')
            );
            if end == next || !(ends_line || end - next >= SHORTEST_RUN) {
                break;
            }
            digits.extend_from_slice(&text[next..end]);
            (at, line) = (end, end - next);
        }
        let padding = text[at..].iter().take(2).take_while(|&&byte| byte == b'=');
        decode_solid(&mut digits, start..at + padding.count(), decoded, sink);
    }
    at
}

fn decode_solid(digits: &mut [u8], source: Span, decoded: &mut Vec<u8>, sink: Sink) {
    let mut hex_digits = 0;
    let is_hex = |part: &[u8]| {
        part.iter()
            .fold(true, |all, byte| all & byte.is_ascii_hexdigit())
    };
    let has_hex = digits.chunks_exact(SHORTEST_TEXT).any(is_hex);
    let runs =
        digits[..usize::from(has_hex) * digits.len()].split(|byte| !byte.is_ascii_hexdigit());
    for run in runs.filter(|run| run.len() >= 2 * SHORTEST_TEXT) {
        hex_digits += run.len();
        let binary = run.iter().all(|byte| matches!(byte, b'0' | b'1'));
        let (radix, width) = if binary { (2, 8) } else { (16, 2) };
        for skipped in [0, 1] {
            decoded.clear();
            decoded.extend(
                run[skipped..]
                    .chunks_exact(width)
                    .filter_map(|d| code(d, radix)),
            );
            let is_number = !binary && run.iter().all(u8::is_ascii_digit);
            if emit_text(decoded, &source, is_number, sink) {
                break;
            }
        }
    }
    let has = |test: fn(&u8) -> bool| digits.iter().any(test);
    if hex_digits + 2 >= digits.len()
        || !has(u8::is_ascii_uppercase)
        || !has(u8::is_ascii_lowercase)
    {
        return;
    }
    for digit in digits.iter_mut() {
        *digit = match *digit {
            b'-' => b'+',
            b'_' => b'/',
            other => other,
        };
    }
    for skipped in 0..4 {
        let aligned = &digits[skipped..];
        let whole = &aligned[..aligned.len() - usize::from(aligned.len() % 4 == 1)];
        decoded.clear();
        if BASE64.decode_vec(whole, decoded).is_ok() && emit_text(decoded, &source, false, sink) {
            break;
        }
    }
}

fn code(digits: &[u8], radix: u32) -> Option<u8> {
    let add = |sum: u32, &digit| Some(sum * radix + char::from(digit).to_digit(radix)?);
    u8::try_from(digits.iter().try_fold(0, add)?).ok()
}

/// One way to write a byte.
type Form = fn(&[u8]) -> Option<u8>;

/// Reads bytes that are written one by one: `49 67`, `0x49, 0x67`, `73 103` or `01001001`.
fn read_codes(text: &[u8], span: Span, decoded: &mut Vec<u8>, sink: Sink) -> usize {
    let forms: [Form; 3] = [
        |word| match word {
            [b'0', b'x', digits @ ..] | digits if digits.len() == 2 => code(digits, 16),
            _ => None,
        },
        |word| matches!(word.len(), 2 | 3).then(|| code(word, 10))?,
        |word| matches!(word.len(), 6..=8).then(|| code(word, 2))?,
    ];
    let is_word = |byte: u8| byte.is_ascii_alphanumeric();
    let word_from = |from: usize, limit: usize| {
        let start = run_end(&text[..limit], from, |byte| !is_word(byte));
        start..run_end(text, start, is_word)
    };
    let mut done = [span.start; 3];
    let mut at = span.start;
    while at < span.end {
        let first = word_from(at, span.end);
        at = first.end;
        // A code has two to eight digits, and its last is one in any form.
        if !(2..=8).contains(&first.len())
            || !(text[first.start].is_ascii_hexdigit() & text[at - 1].is_ascii_hexdigit())
        {
            continue;
        }
        for (form, done) in forms.iter().zip(&mut done) {
            let mut word = first.clone();
            decoded.clear();
            while word.start >= *done
                && let Some(byte) = form(&text[word.clone()])
            {
                decoded.push(byte);
                *done = word.end;
                word = word_from(word.end, text.len().min(word.end + 4));
            }
            if decoded.len() >= SHORTEST_TEXT {
                emit_text(decoded, &(first.start..*done), true, sink);
            }
        }
    }
    done.into_iter().fold(at, usize::max)
}

/// Hands on the stretches of text among decoded bytes, and says whether that was all of them.
/// Numbers are printable by chance, and base64 is not.
fn emit_text(decoded: &[u8], source: &Span, are_numbers: bool, sink: Sink) -> bool {
    let mut emitted = 0;
    let mut emit = |said: &str| {
        if said.len() >= SHORTEST_TEXT && is_varied(said) {
            sink(Piece::Changed(source.clone(), said));
            sink(Piece::Joint);
            emitted += said.len();
        }
    };
    let is_text = |said: &&str| match said.matches(is_control).count() {
        0 => !are_numbers,
        // UTF-16, or words with controls in them.
        controls => {
            let rest = || said.replace(is_control, "");
            let length = said.len() - controls;
            controls <= length && legible(&rest()).first() == Some(&(0..length))
                || !are_numbers && controls * 16 <= length
        }
    };
    match str::from_utf8(decoded).ok().filter(is_text) {
        Some(whole) => emit(whole),
        None => printable(decoded, &mut |said| {
            let is_sure = !are_numbers && said.len() >= 4 * SHORTEST_TEXT;
            match is_sure {
                true => emit(said),
                false => legible(said).into_iter().for_each(|part| emit(&said[part])),
            }
        }),
    }
    emitted + 2 >= decoded.len()
}

/// `3333` is hex for `33`, and so on without end.
fn is_varied(said: &str) -> bool {
    let seen = said
        .bytes()
        .fold(0_u64, |seen, byte| seen | 1 << (byte % 64));
    seen.count_ones() >= 2
}
