//! Folding: the view of a text without Unicode disguises, on which patterns run.
//!
//! Each character folds by itself, so a text folds alike however it is cut. ASCII stays as it is.

use once_cell::race::OnceBox;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{decompose_compatible, is_combining_mark};
use wide::u8x16;

use crate::lanes::within;
use crate::lookalikes::ascii_for;

/// How many bytes are copied at once.
const STRIDE: usize = 16;
/// How many characters share a page of the table. UTF-8's last byte picks one.
const PAGE: usize = 64;
const PAGED: usize = 0x20000;

/// Kinds of rare character that a text held, so that only such texts pay for a closer look.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Oddities(u8);

impl Oddities {
    /// Characters that draw nothing, tags and variation selectors among them.
    pub const INVISIBLE: Self = Self(1);
    /// Accents that stand apart from their letter.
    pub const STACKING: Self = Self(2);
    /// Braille cells.
    pub const BRAILLE: Self = Self(4);
    /// The parts of Korean syllables, written apart.
    pub const JAMO: Self = Self(8);

    /// Whether the text held that kind.
    pub fn has(self, kind: Self) -> bool {
        self.0 & kind.0 != 0
    }

    /// Whether the text held any kind.
    pub fn any(self) -> bool {
        self.0 != 0
    }

    fn of(c: char) -> Self {
        match c {
            _ if is_invisible(c) => Self::INVISIBLE,
            _ if is_stacking_mark(c) => Self::STACKING,
            '\u{2801}'..='\u{28ff}' => Self::BRAILLE,
            '\u{1161}'..='\u{11c2}' => Self::JAMO,
            _ => Self::default(),
        }
    }
}

/// Whether the character draws nothing. U+FFFD counts, as it stands in for a lone surrogate.
pub fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{80}'..='\u{84}' | '\u{86}'..='\u{9f}' | '\u{ad}' | '\u{34f}' | '\u{61c}'
        | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}'
        | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
        | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fffd}'
        | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
}

/// Whether the character is a combining mark that belongs to no one script.
pub fn is_stacking_mark(c: char) -> bool {
    matches!(c,
        '\u{300}'..='\u{36f}' | '\u{483}'..='\u{489}' | '\u{1ab0}'..='\u{1aff}'
        | '\u{1dc0}'..='\u{1dff}' | '\u{20d0}'..='\u{20ff}' | '\u{fe20}'..='\u{fe2f}')
}

/// Marks that writers may leave out. Indic vowel signs are not among them.
fn is_optional_mark(c: char) -> bool {
    let hebrew_or_arabic = matches!(c, '\u{591}'..='\u{6ed}') && is_combining_mark(c);
    hebrew_or_arabic || matches!(c, '\u{640}' | '\u{93c}' | '\u{3099}' | '\u{309a}')
}

fn spell(c: char, out: &mut String) {
    if c.is_ascii() {
        out.push(c);
    } else if let Some(ascii) = ascii_for(c) {
        out.push_str(ascii);
    } else if !(is_invisible(c) || is_stacking_mark(c) || is_optional_mark(c)) {
        for lower in c.to_lowercase() {
            match ascii_for(lower) {
                Some(ascii) => out.push_str(&ascii.to_ascii_uppercase()),
                None => out.push(lower),
            }
        }
    }
}

/// One character's folded form.
#[derive(Clone, Copy)]
struct Entry {
    bytes: [u8; 6],
    length: u8,
    oddities: Oddities,
}

impl Entry {
    fn of(c: char) -> Self {
        let mut folded = String::new();
        if is_invisible(c) || ascii_for(c).is_some() {
            spell(c, &mut folded);
        } else {
            decompose_compatible(c, |part| spell(part, &mut folded));
        }
        // Some ligatures grow elevenfold. Leaving those be bounds the view at twice the text.
        if folded.len() > (2 * c.len_utf8()).min(6) {
            folded = c.into();
        }
        let mut bytes = [0; 6];
        bytes[..folded.len()].copy_from_slice(folded.as_bytes());
        Self {
            bytes,
            length: folded.len() as u8,
            oddities: Oddities::of(c),
        }
    }

    #[inline(always)]
    fn paged(page: usize, index: usize) -> Self {
        // Filled without a lock, so that a fork cannot leave one held.
        static PAGES: [OnceBox<[Entry; PAGE]>; PAGED / PAGE] =
            [const { OnceBox::new() }; PAGED / PAGE];
        PAGES[page].get_or_init(|| {
            let at = |n| char::from_u32((page * PAGE + n) as u32).unwrap_or_default();
            Box::new(std::array::from_fn(|n| Self::of(at(n))))
        })[index]
    }

    #[inline]
    fn get(c: char) -> Self {
        let plain = matches!(c, '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7ff}');
        match c as usize {
            code @ ..PAGED if !plain => Self::paged(code / PAGE, code % PAGE),
            _ => {
                let mut bytes = [0; 6];
                let length = c.encode_utf8(&mut bytes).len() as u8;
                let (length, oddities) = match c {
                    '\u{e0000}'..='\u{e0fff}' => (0, Oddities::INVISIBLE),
                    _ => (length, Oddities::default()),
                };
                Self {
                    bytes,
                    length,
                    oddities,
                }
            }
        }
    }
}

/// Folds `text`, using `buffer` only if it is not ASCII.
#[inline]
pub fn fold_into<'a>(text: &'a str, buffer: &'a mut Vec<u8>) -> (&'a str, Oddities) {
    if text.is_ascii() {
        return (text, Oddities::default());
    }
    fold_unicode(text, buffer)
}

/// How many bytes lead that are ASCII, or of most Chinese characters and Korean syllables. They may
/// begin and end inside one.
#[inline(always)]
fn unchanged(bytes: &[u8; STRIDE]) -> usize {
    let bytes = u8x16::from(*bytes);
    let plain = within(bytes, 0xe4, 0xe9) | within(bytes, 0xeb, 0xec);
    let others = within(bytes, 0xc2, 0xff) ^ plain;
    (others.to_bitmask() | 1 << STRIDE).trailing_zeros() as usize
}

fn fold_unicode<'a>(text: &str, buffer: &'a mut Vec<u8>) -> (&'a str, Oddities) {
    // With room to spare, every copy has a fixed size, and is one move rather than a call.
    if buffer.len() < 2 * text.len() + STRIDE {
        *buffer = vec![0; 2 * text.len() + STRIDE];
    }
    let (bytes, out) = (text.as_bytes(), &mut buffer[..]);
    let (mut at, mut length, mut seen) = (0, 0, 0);
    while let Some(mut first) = bytes.get(at).copied() {
        if !matches!(first, 0xc2..0xe0)
            && let Some(ahead) = bytes[at..].first_chunk::<STRIDE>()
        {
            let unchanged = unchanged(ahead);
            out[length..length + STRIDE].copy_from_slice(ahead);
            (at, length) = (at + unchanged, length + unchanged);
            match ahead.get(unchanged) {
                Some(&next) => first = next,
                None => continue,
            }
        }
        let mut write = |entry: Entry| {
            out[length..length + entry.bytes.len()].copy_from_slice(&entry.bytes);
            length += usize::from(entry.length);
            seen |= entry.oddities.0;
        };
        if matches!(first, 0xc2..0xe0) {
            while let Some(&[first @ 0xc2..0xe0, second]) = bytes.get(at..at + 2) {
                write(Entry::paged(
                    usize::from(first & 0x1f),
                    usize::from(second & 0x3f),
                ));
                at += 2;
            }
        } else if let Some(&[0xe0..=0xe3 | 0xef, second, third]) = bytes.get(at..at + 3) {
            let page = usize::from(first & 0x0f) << 6 | usize::from(second & 0x3f);
            write(Entry::paged(page, usize::from(third & 0x3f)));
            at += 3;
        } else if first < 0xc2 {
            out[length] = first;
            (at, length) = (at + 1, length + 1);
        } else if let Some(c) = text[at..].chars().next() {
            write(Entry::get(c));
            at += c.len_utf8();
        }
    }
    let folded =
        simdutf8::basic::from_utf8(&buffer[..length]).expect("entries hold whole characters");
    (folded, Oddities(seen))
}

/// Folds `text` into a new string.
pub fn fold(text: &str) -> String {
    fold_into(text, &mut Vec::new()).0.to_owned()
}

/// Puts Korean syllables together from their parts, which folding cannot do letter by letter.
pub fn compose(jamo: &str) -> String {
    jamo.nfc().collect()
}

/// Carries offsets of the folded view back into the text. It walks from where it last stood,
/// so ask in about the order of the text.
pub struct Unfolder<'a> {
    text: &'a str,
    ascii: bool,
    at: usize,
    folded_at: usize,
}

impl<'a> Unfolder<'a> {
    /// Starts at the beginning of the unfolded `text`.
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            ascii: text.is_ascii(),
            at: 0,
            folded_at: 0,
        }
    }

    /// Where the character ends, with its accents, that folds to the byte before this offset.
    pub fn ceiling(&mut self, folded: usize) -> usize {
        let Some(last) = folded.checked_sub(1) else {
            return 0;
        };
        let start = self.floor(last);
        let mut rest = self.text[start..].chars();
        let letter = rest.next().map_or(0, char::len_utf8);
        let accents = rest.take_while(|&c| is_stacking_mark(c) || is_optional_mark(c));
        start + letter + accents.take(32).map(char::len_utf8).sum::<usize>()
    }

    /// Where the character begins that folds to the byte at this offset.
    pub fn floor(&mut self, folded: usize) -> usize {
        if self.ascii {
            return folded.min(self.text.len());
        }
        let width = |c: char| match c.is_ascii() {
            true => 1,
            false => usize::from(Entry::get(c).length),
        };
        for c in self.text[..self.at].chars().rev() {
            if self.folded_at <= folded {
                break;
            }
            self.at -= c.len_utf8();
            self.folded_at -= width(c);
        }
        for c in self.text[self.at..].chars() {
            if self.folded_at + width(c) > folded {
                break;
            }
            self.at += c.len_utf8();
            self.folded_at += width(c);
        }
        self.at
    }
}

#[cfg(test)]
mod tests {
    use super::{Unfolder, fold};

    #[test]
    fn disguises_fold_to_plain_letters() {
        for disguised in [
            "ｐｉｎｅ",
            "𝐩𝐢𝐧𝐞",
            "ⓟⓘⓝⓔ",
            "ᴘɪɴᴇ",
            "рі\u{200b}nе",
            "pi\u{301}ñé",
        ] {
            assert_eq!(fold(disguised), "pine");
        }
    }

    #[test]
    fn russian_folds_alike_in_both_cases() {
        let alphabet = "абвгдеёжзийклмнопрстуфхцчшщъыьэюяієї";
        assert!(fold(alphabet).eq_ignore_ascii_case(&fold(&alphabet.to_uppercase())));
    }

    #[test]
    fn every_character_folds_once_and_at_most_doubles() {
        for c in '\0'..=char::MAX {
            let folded = fold(c.encode_utf8(&mut [0; 4]));
            assert!(folded.len() <= 2 * c.len_utf8(), "{c:?}");
            assert_eq!(fold(&folded), folded, "{c:?}");
        }
    }

    #[test]
    fn a_text_folds_as_its_characters_do_at_every_offset() {
        let text = "plain words, 你好世界，请看这里。안녕하세요 пример ﬁｖｅ\u{200b}😀 中文中文中文中文中文中文";
        for (at, _) in text.char_indices() {
            for part in [&text[..at], &text[at..]] {
                let each = part.chars().map(|c| fold(c.encode_utf8(&mut [0; 4])));
                assert_eq!(fold(part), each.collect::<String>());
            }
        }
    }

    #[test]
    fn spans_lead_back_in_any_order() {
        let text = "\u{200b}ｏｎｅ ﬁve\u{301}\u{200b} 😀";
        assert_eq!(fold(text), "one five 😀");
        let mut unfolder = Unfolder::new(text);
        assert_eq!(&text[unfolder.floor(5)..unfolder.ceiling(8)], "ﬁve\u{301}");
        assert_eq!(&text[unfolder.floor(0)..unfolder.ceiling(3)], "ｏｎｅ");
        assert_eq!(&text[unfolder.floor(9)..unfolder.ceiling(13)], "😀");
    }
}
