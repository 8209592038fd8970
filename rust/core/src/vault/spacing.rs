//! A text with one space for each run of white space, so that a name is found across a line break.

use crate::Span;

/// White space as a JSON string spells it.
const ESCAPES: [&[u8]; 6] = [br"\n", br"\r", br"\t", br"\u00a0", br"\u202f", br"\u3000"];

pub(super) struct Respaced {
    pub text: Vec<u8>,
    /// From each of these offsets on, the original is so many bytes ahead.
    shifts: Vec<(usize, usize)>,
}

impl Respaced {
    /// `None` if the text has single spaces only.
    pub fn new(original: &[u8]) -> Option<Self> {
        let (mut text, mut shifts) = (Vec::new(), Vec::new());
        let (mut at, mut copied) = (0, 0);
        while at < original.len() {
            let start = at;
            while let Some(length) = space_length(&original[at..]) {
                at += length;
            }
            if at == start {
                at += 1;
            } else if original[start..at] != *b" " {
                text.extend(&original[copied..start]);
                text.push(b' ');
                shifts.push((text.len(), at - text.len()));
                copied = at;
            }
        }
        (copied > 0).then(|| {
            text.extend(&original[copied..]);
            Self { text, shifts }
        })
    }

    /// Where a span of this text is in the original.
    pub fn original(&self, span: &Span) -> Span {
        let moved = |at: usize| {
            let passed = self.shifts.partition_point(|&(from, _)| from <= at);
            at + self.shifts[..passed].last().map_or(0, |&(_, ahead)| ahead)
        };
        moved(span.start)..moved(span.end)
    }
}

/// The length of the white space character that the bytes begin with.
#[inline]
fn space_length(bytes: &[u8]) -> Option<usize> {
    match bytes.first()? {
        b' ' | b'\t'..=b'\r' => Some(1),
        b'\\' => {
            let mut escapes = ESCAPES.iter();
            escapes.find_map(|escape| bytes.starts_with(escape).then_some(escape.len()))
        }
        0xc2 | 0xe1..=0xe3 => {
            let head = bytes[..bytes.len().min(3)].utf8_chunks().next()?.valid();
            let first = head.chars().next()?;
            first.is_whitespace().then_some(first.len_utf8())
        }
        _ => None,
    }
}
