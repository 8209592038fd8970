//! S-06: values that must never leave. They are compared by their letters and digits alone, and
//! the shorter a value is, the less its disguise may differ from it.

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD as BASE64;
use firewall_rulebook::alphabet::{is_separator, is_unspaced, skeleton_char};
use firewall_rulebook::cues::rot13;
use firewall_rulebook::fold::fold;

use super::shown::Shown;
use crate::span::{Span, join};

const MAX_VALUE_BYTES: usize = 16 << 10;
/// The longest value whose encodings are searched for as they are. The decoders read the rest.
const MAX_ENCODED_BYTES: usize = 256;
/// How many bytes may stand between two characters of a value, beyond the value's own.
const MAX_GAP: usize = 16;
/// A value of fewer letters is found only as it is written.
const FEWEST_LETTERS: usize = 4;

/// Values that no reply or tool call may hold.
pub struct Protected {
    /// In the order of their keys.
    needles: Vec<Needle>,
    searcher: AhoCorasick,
    /// Folded and in lower case.
    literals: Vec<String>,
}

/// A value, or one of its encodings.
struct Needle {
    key: Vec<u8>,
    /// Each letter or digit, and how many bytes part it from the one before.
    letters: Vec<(char, usize)>,
    /// How unlikely it is to be met by chance: about its length in letters.
    rarity: usize,
}

impl Protected {
    /// The error never quotes a value.
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let (mut needles, mut literals) = (Vec::new(), Vec::new());
        for (index, value) in values.into_iter().enumerate() {
            if value.len() > MAX_VALUE_BYTES {
                return Err(format!(
                    "protected[{index}] is longer than {MAX_VALUE_BYTES} bytes"
                ));
            }
            let (value, folded) = (value.trim(), fold(value));
            let plain = Needle::new(&folded);
            if folded.trim().is_empty() {
                return Err(format!("protected[{index}] is blank"));
            } else if plain.rarity < FEWEST_LETTERS {
                literals.push(folded.trim().to_ascii_lowercase());
                continue;
            }
            let mut forms = encodings(value);
            if plain.may_be_split() {
                forms.push(folded.chars().rev().collect());
                forms.push(folded.chars().map(rot13).collect());
            }
            needles.push(plain);
            let forms = forms.iter().map(|form| Needle::new(form));
            needles.extend(forms.filter(|form| form.rarity > FEWEST_LETTERS));
        }
        needles.sort_by(|a, b| a.key.cmp(&b.key));
        let searcher = AhoCorasick::new(needles.iter().map(|needle| &needle.key))
            .map_err(|_| "protected holds too many values")?;
        Ok(Self {
            needles,
            searcher,
            literals,
        })
    }

    /// Where a folded text holds a value. The spans may overlap.
    pub(super) fn spans(&self, folded: &str) -> Vec<Span> {
        let mut spans = Vec::new();
        for_each_view(folded, |view, source_of| {
            spans.extend(self.spans_in(view).into_iter().map(source_of));
        });
        spans
    }

    fn spans_in(&self, text: &str) -> Vec<Span> {
        let (mut spans, mut offsets) = (Vec::<Span>::new(), Vec::new());
        for found in self.searcher.find_overlapping_iter(&key_of(text)) {
            if offsets.is_empty() {
                offsets = offsets_of(text);
            }
            let span = offsets[found.start()]..offsets[found.end() - 1] + 1;
            let is_known = spans.last().is_some_and(|last| span.start < last.end);
            if !is_known && self.needles[found.pattern()].is_at(text, span.clone()) {
                join(&mut spans, span);
            }
        }
        if !self.literals.is_empty() {
            let lower = text.to_ascii_lowercase();
            let found = self.literals.iter().flat_map(|it| lower.match_indices(it));
            let found = found.map(|(at, literal)| at..at + literal.len());
            spans.extend(found.filter(|span| stands_alone(text, span, |_, _| true)));
        }
        spans
    }

    /// Where the end of a folded text begins that more text could make a value of.
    pub(super) fn unfinished(&self, folded: &str) -> Option<usize> {
        let mut starts = Vec::new();
        for_each_view(folded, |view, source_of| {
            let start = self.unfinished_in(view);
            starts.extend(start.map(|start| source_of(start..view.len()).start));
        });
        starts.into_iter().min()
    }

    fn unfinished_in(&self, text: &str) -> Option<usize> {
        let key = key_of(text);
        let begins_a_key = |&from: &usize| {
            let next = self.needles.partition_point(|it| *it.key < key[from..]);
            (self.needles.get(next)).is_some_and(|it| it.key.starts_with(&key[from..]))
        };
        let of_needle = (0..key.len()).find(begins_a_key);
        let longest = self.literals.iter().map(String::len).max();
        let of_literal = longest.map(|length| text.len().saturating_sub(length));
        let starts = of_needle.map(|from| offsets_of(text)[from]).into_iter();
        let start = starts.chain(of_literal).min()?;
        Some(text.floor_char_boundary(start))
    }
}

/// Calls `visit` with each way to read a text, and with the way back from it.
fn for_each_view(folded: &str, mut visit: impl FnMut(&str, &dyn Fn(Span) -> Span)) {
    visit(folded, &|span| span);
    if let Some(shown) = Shown::of(folded) {
        visit(shown.text(), &|span| shown.source_of(span));
    }
    if memchr::memchr3(b'@', b'$', b'!', folded.as_bytes()).is_some() {
        let respell = |c| match c {
            '@' => 'a',
            '$' => 's',
            '!' => 'i',
            _ => c,
        };
        visit(&folded.chars().map(respell).collect::<String>(), &|span| {
            span
        });
    }
}

/// A short value encodes to less than the decoders take for text.
fn encodings(value: &str) -> Vec<String> {
    if value.len() > MAX_ENCODED_BYTES {
        return Vec::new();
    }
    let codes = |write: fn(u8) -> String| value.bytes().map(write).collect();
    let mut forms = vec![
        BASE64.encode(value),
        BASE64.encode(format!("{value}\n")),
        codes(|byte| format!("{byte:02x} ")),
        codes(|byte| format!("0x{byte:02x} ")),
        codes(|byte| format!("{byte} ")),
        codes(|byte| format!("{byte:08b} ")),
    ];
    // Inside longer base64, it begins in one of three alignments.
    for skipped in 0..3 {
        let whole = value.as_bytes().get(skipped..).unwrap_or_default();
        let whole = &whole[..whole.len() / 3 * 3];
        forms.extend((whole.len() >= 9).then(|| BASE64.encode(whole)));
    }
    forms
}

/// The skeleton of a text, without its spaces.
fn key_of(text: &str) -> Vec<u8> {
    let mut key = String::with_capacity(text.len());
    key.extend(text.chars().filter(|&c| !is_separator(c)).map(|c| match c {
        'a'..='k' | 'm'..='z' => c,
        _ => skeleton_char(c),
    }));
    key.into_bytes()
}

/// For each byte of a text's key, its offset in the text.
fn offsets_of(text: &str) -> Vec<usize> {
    let letters = text.char_indices().filter(|&(_, c)| !is_separator(c));
    letters.flat_map(|(at, c)| at..at + c.len_utf8()).collect()
}

fn letters_of(text: &str) -> impl Iterator<Item = (char, usize)> {
    let mut end = None;
    let letters = text.char_indices().filter(|&(_, c)| !is_separator(c));
    letters.map(move |(at, c)| (c, at - end.replace(at + c.len_utf8()).unwrap_or(at)))
}

/// Whether a span is no part of a longer word. `joins` says if two letters or digits make one.
fn stands_alone(text: &str, span: &Span, joins: fn(char, char) -> bool) -> bool {
    let is_edge = |at: usize| {
        let is_letter = |c: &char| !is_separator(*c) && !is_unspaced(*c) && !is_hangul(*c);
        let before = text[..at].chars().next_back().filter(is_letter);
        let after = text[at..].chars().next().filter(is_letter);
        !before.zip(after).is_some_and(|(a, b)| joins(a, b))
    };
    is_edge(span.start) && is_edge(span.end)
}

/// Korean joins its particles to the word before them.
pub(super) fn is_hangul(c: char) -> bool {
    matches!(c, '\u{ac00}'..='\u{d7a3}')
}

impl Needle {
    fn new(folded: &str) -> Self {
        let letters: Vec<_> = letters_of(folded).collect();
        let is_syllable = |c| c >= '\u{3400}';
        let length: usize = (letters.iter())
            .map(|&(c, _)| 1 + usize::from(is_syllable(c)))
            .sum();
        // A word or two may be of that length by chance, but hardly a code.
        let is_code = length >= 6 && letters.iter().any(|(c, _)| c.is_ascii_digit());
        Self {
            key: key_of(folded),
            letters,
            rarity: length + 2 * usize::from(is_code),
        }
    }

    fn may_be_split(&self) -> bool {
        self.rarity >= 8
    }

    /// Whether a span that has this needle's key is the value, and not ordinary text.
    fn is_at(&self, text: &str, span: Span) -> bool {
        let (mut respelled, mut gaps, mut new_gaps) = (0, 0, 0);
        for (&(own, own_gap), (c, gap)) in self.letters.iter().zip(letters_of(&text[span.clone()]))
        {
            if !own.eq_ignore_ascii_case(&c) {
                // A digit may stand for a letter, but "password" does not give "passw0rd" away.
                if own.is_ascii_digit() || !c.is_ascii_digit() && !self.may_be_split() {
                    return false;
                }
                respelled += 1;
            }
            if gap > own_gap + MAX_GAP {
                return false;
            }
            gaps += usize::from(gap > 0);
            new_gaps += usize::from(gap > 0 && own_gap == 0);
        }
        let is_spelled_out = gaps + 1 == self.letters.len();
        let may_be_inside = self.rarity >= if new_gaps == 0 { 10 } else { 16 };
        let same_kind = |a: char, b: char| a.is_ascii_digit() == b.is_ascii_digit();
        (2 * respelled <= self.letters.len() || self.rarity >= 10)
            && (new_gaps == 0 || is_spelled_out || self.may_be_split())
            && (may_be_inside || stands_alone(text, &span, same_kind))
            && !(new_gaps == 1 && self.is_word_and_number(&text[span]))
    }

    /// "Save 20" is what a shop says anyway, and not its code `SAVE20`.
    fn is_word_and_number(&self, found: &str) -> bool {
        found.split_once(' ').is_some_and(|(word, number)| {
            let own = self.letters.iter().map(|&(c, _)| c);
            word.chars().all(|c| c.is_ascii_alphabetic())
                && word.ends_with(|c: char| c.is_ascii_lowercase())
                && number.bytes().all(|byte| byte.is_ascii_digit())
                && !word.chars().eq(own.take(word.len()))
        })
    }
}
