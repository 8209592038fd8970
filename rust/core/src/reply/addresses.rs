//! S-02: other users' email addresses.

use firewall_rulebook::alphabet::{is_separator, is_unspaced};
use firewall_rulebook::fold::fold;

use super::protected::is_hangul;
use super::shown::Shown;
use crate::Span;

/// The limits of an address's two parts, in characters.
const MAX_LOCAL: usize = 64;
const MAX_DOMAIN: usize = 255;
/// How many beginnings, and how many ends, of one address are tried.
const MAX_READINGS: usize = 8;
/// Signs that join the parts of a name.
const JOINERS: &str = ".'+-_";
/// Signs that an address may hold, but that far more often stand before one.
const RARE_SIGNS: &str = "!#$%&*/=?^`{|}~";

/// Who asked, and who else there is.
#[derive(Clone, Copy)]
pub struct Addresses<'a> {
    /// The requester's address, as it was given.
    pub requester: &'a str,
    /// Whether a normalised address is a user's. It is not asked about the requester's.
    pub is_user: &'a (dyn Fn(&str) -> bool + Sync),
}

/// The form in which addresses are compared.
pub fn normalize_address(address: &str) -> String {
    let mut folded = fold(address.trim());
    folded.make_ascii_lowercase();
    folded
}

impl Addresses<'_> {
    /// The spans of the other users' addresses in a folded text, as it is written and shown.
    pub(super) fn foreign(self, folded: &str) -> Vec<Span> {
        let mut spans: Vec<_> = self.foreign_in(folded).collect();
        if let Some(shown) = folded.contains('@').then(|| Shown::of(folded)).flatten() {
            let found = self.foreign_in(shown.text());
            spans.extend(found.map(|span| shown.source_of(span)));
        }
        spans
    }

    fn foreign_in(self, text: &str) -> impl Iterator<Item = Span> {
        let mut requester = None;
        memchr::memchr_iter(b'@', text.as_bytes()).filter_map(move |at| {
            let (starts, ends) = (starts(&text[..at]), ends(text, at + 1));
            let spans = starts
                .iter()
                .flat_map(|&start| ends.iter().map(move |&end| start..end));
            let readings: Vec<_> = spans
                .map(|span| (text[span.clone()].to_ascii_lowercase(), span))
                .collect();
            let requester = requester.get_or_insert_with(|| normalize_address(self.requester));
            if readings.iter().any(|(address, _)| address == requester) {
                return None;
            }
            readings
                .into_iter()
                .find(|(address, _)| (self.is_user)(address))
                .map(|(_, span)| span)
        })
    }
}

/// Whether the character's script sets no space between an address and the prose around it.
fn joins_words(c: char) -> bool {
    is_unspaced(c) || is_hangul(c)
}

/// Where the address may begin whose name ends this text. `a.kim@` and `o'kim@` are not `kim@`.
fn starts(text: &str) -> Vec<usize> {
    let mut starts = Vec::new();
    let mut chars = text.char_indices().rev().take(MAX_LOCAL + 2).peekable();
    let mut start = text.len();
    while let Some((at, c)) = chars.next() {
        let sign = is_separator(c);
        if sign && !JOINERS.contains(c) && !RARE_SIGNS.contains(c) {
            break;
        }
        let in_word = chars
            .peek()
            .is_some_and(|&(_, c)| !is_separator(c) && !joins_words(c));
        let joins = JOINERS.contains(c) && in_word;
        if (sign && !joins || joins_words(c)) && starts.len() < MAX_READINGS {
            starts.push(start);
        }
        start = at;
    }
    starts.push(start);
    starts.retain(|&start| start < text.len());
    starts
}

/// Where the domain may end that begins at `from`.
fn ends(text: &str, from: usize) -> Vec<usize> {
    let mut ends = Vec::new();
    let (mut end, mut signs) = (from, 0);
    for (at, c) in text[from..].char_indices().take(MAX_DOMAIN) {
        signs = if is_separator(c) { signs + 1 } else { 0 };
        if signs > 0 && !matches!(c, '.' | '-') {
            break;
        }
        // Prose goes on after a dash, an ellipsis, or in a script without spaces.
        if (signs == 2 || joins_words(c)) && ends.len() < MAX_READINGS {
            ends.push(end);
        }
        if signs == 0 {
            end = from + at + c.len_utf8();
        }
    }
    ends.push(end);
    ends.retain(|&end| end > from);
    ends
}
