//! Other readings of a text: what its encoded and disguised stretches say.
//!
//! A decoder hands its reading out in pieces, each with the span that it came from. The pieces
//! are kept only as text; after a hit, the decoder runs again to lead the hit's span back.

mod ciphers;
mod escapes;
mod invisible;
mod legible;
mod markup;
mod seams;
mod spaced;
mod tokens;

use firewall_rulebook::fold::Oddities;

use crate::Span;
use crate::hit::Hit;
use crate::ids::RuleId;
use crate::search::skeleton::{Shape, Skeleton};
use crate::search::triggers::Sightings;
use crate::span::join;

pub(crate) use invisible::{is_selector, is_tag};

/// How many bytes on each side of a change are read with it.
const CONTEXT: usize = 200;
/// Stands between stretches that were apart, and ends a sentence.
const JOINT: &str = "\n;\n";
/// A match is the same as in the source only with this many bytes on each side of it.
const MARGIN: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decoder {
    /// Percent, HTML and backslash escapes, and control characters inside words.
    Escapes,
    /// Base64, hex, binary and decimal codes.
    Tokens,
    /// `@`, `$` and `!` for letters.
    Signs,
    /// L e t t e r s set apart.
    Spaced,
    /// Words run together.
    Glued,
    /// Latin words joined to another script.
    Seams,
    Rot13,
    Reversed,
    /// Unicode tags and variation selectors.
    Hidden,
    /// Invisible characters for spaces, and Korean syllables in parts.
    Reread,
    /// HTML and Markdown.
    Markup,
}

impl Decoder {
    /// Whether it can be applied to its own result.
    pub fn nests(self) -> bool {
        matches!(self, Self::Escapes | Self::Tokens)
    }

    /// Whether a person cannot read what it decodes.
    pub fn conceals(self) -> bool {
        matches!(
            self,
            Self::Tokens | Self::Rot13 | Self::Reversed | Self::Hidden
        )
    }
}

/// The decoders that led to a text.
#[derive(Clone, Copy, Default)]
pub(crate) struct Route {
    pub last: Option<Decoder>,
    used: u16,
    pub layers: u8,
    /// Whether the last decoder left all tags as they were.
    is_same_markup: bool,
}

impl Route {
    pub fn took(self, decoder: Decoder) -> bool {
        self.used & 1 << decoder as u16 != 0
    }

    /// Whether a decoder could find anything that was not found on the way here.
    fn admits(self, decoder: Decoder) -> bool {
        match decoder {
            Decoder::Markup => {
                let is_plain = self.last.is_none_or(Decoder::nests);
                is_plain && !self.took(decoder) && !self.is_same_markup
            }
            Decoder::Tokens | Decoder::Signs if self.took(Decoder::Markup) => false,
            Decoder::Glued if self.took(Decoder::Markup) => self.last == Some(Decoder::Spaced),
            _ => decoder.nests() || !self.took(decoder),
        }
    }

    pub fn through(self, decoder: Decoder, reading: &Reading) -> Self {
        Self {
            last: Some(decoder),
            used: self.used | 1 << decoder as u16,
            layers: self.layers + u8::from(decoder.nests()),
            is_same_markup: decoder == Decoder::Escapes && !reading.adds_markup,
        }
    }
}

/// What a decoder made of a text.
pub(crate) struct Reading {
    pub text: String,
    /// The span of the source from its first change to its last.
    pub changed: Span,
    /// Spans of `text`, outside which [`Plan::carry_back`] would drop any hit.
    pub novel: Vec<Span>,
    adds_markup: bool,
}

/// Part of a reading.
pub(crate) enum Piece<'a> {
    /// The source as it is.
    Same(Span),
    /// Text that has the offsets of its source.
    Aligned(usize, &'a str),
    /// What a span of the source says.
    Changed(Span, &'a str),
    /// The end of a stretch.
    Joint,
}

type Sink<'s> = &'s mut dyn FnMut(Piece);

/// A decoder, and the stretches of a text that it should read.
pub(crate) struct Plan {
    pub decoder: Decoder,
    stretches: Vec<Span>,
}

/// The decoders that a folded text calls for.
#[inline]
pub(crate) fn plan(
    text: &str,
    skeleton: &Skeleton,
    seen: &Sightings,
    route: Route,
    language: bool,
) -> Vec<Plan> {
    let plain = !skeleton.has_any_shape() && !seen.has_cues();
    let is_final = |last| matches!(last, Decoder::Glued | Decoder::Seams | Decoder::Reread);
    if plain || route.last.is_some_and(is_final) {
        return Vec::new();
    }
    let mut plans = Vec::new();
    let mut add = |decoder: Decoder, stretches: &mut dyn Iterator<Item = Span>| {
        if route.admits(decoder) {
            let mut joined = Vec::new();
            for span in stretches {
                let end = text.ceil_char_boundary(span.end.min(text.len()));
                join(&mut joined, text.floor_char_boundary(span.start)..end);
            }
            if !joined.is_empty() {
                plans.push(Plan {
                    decoder,
                    stretches: joined,
                });
            }
        }
    };
    let widened = |span: Span| span.start.saturating_sub(CONTEXT)..span.end + CONTEXT;
    let sites = |is_site: fn(&str, usize) -> bool| {
        let mut covered = 0;
        skeleton.signs().filter_map(move |at| {
            // Near the last one, a site would add little to its stretch.
            if at < covered || !is_site(text, at) {
                return None;
            }
            covered = at + CONTEXT / 4;
            Some(widened(at..covered))
        })
    };
    let tokens = skeleton.stretches(Shape::LongToken);
    if skeleton.has(Shape::Sign) {
        add(Decoder::Escapes, &mut sites(escapes::is_site));
    }
    let mut encoded = skeleton.stretches(Shape::Numbers);
    encoded.extend_from_slice(&tokens);
    encoded.sort_by_key(|span| span.start);
    add(Decoder::Tokens, &mut encoded.into_iter());
    let singles = skeleton.stretches(Shape::Singles).into_iter();
    add(
        Decoder::Spaced,
        &mut singles
            .filter(|span| spaced::has_letters(text, span))
            .map(widened),
    );
    if language {
        if skeleton.has(Shape::Sign) {
            add(Decoder::Signs, &mut sites(ciphers::is_sign_in_word));
            let first = sites(crate::markup::is_site).take(1);
            add(Decoder::Markup, &mut first.map(|at| at.start..text.len()));
        }
        if route.last == Some(Decoder::Spaced) {
            add(Decoder::Glued, &mut std::iter::once(0..text.len()));
        } else {
            add(Decoder::Glued, &mut tokens.into_iter());
        }
        if skeleton.has(Shape::Seam) {
            let stretches = skeleton.stretches(Shape::Seam).into_iter();
            let seams = stretches.flat_map(|span| seams::within(text, span));
            add(Decoder::Seams, &mut seams.map(|at| widened(at..at)));
        }
    }
    for (decoder, cues) in [
        (Decoder::Rot13, &seen.rot13),
        (Decoder::Reversed, &seen.reversed),
    ] {
        add(
            decoder,
            &mut cues.iter().map(|span| skeleton.in_text(span.clone())),
        );
    }
    plans
}

/// The decoders for what folding removes.
pub(crate) fn plan_unfolded(text: &str, oddities: Oddities, route: Route) -> Vec<Plan> {
    let invisible = oddities.has(Oddities::INVISIBLE);
    let wanted = [
        (Decoder::Hidden, invisible),
        (
            Decoder::Reread,
            oddities.has(Oddities::JAMO) || invisible && invisible::parts_words(text),
        ),
    ];
    let wanted = wanted
        .into_iter()
        .filter(|&(decoder, wanted)| wanted && !route.took(decoder));
    let plan = |(decoder, _)| Plan {
        decoder,
        stretches: std::iter::once(0..text.len()).collect(),
    };
    wanted.map(plan).collect()
}

impl Plan {
    fn pieces(&self, text: &str, sink: Sink) {
        // Some decoders follow a run past the end of its stretch.
        let mut done = 0;
        for stretch in &self.stretches {
            let span = stretch.start.max(done)..stretch.end;
            if span.start >= span.end {
                continue;
            }
            done = span.end;
            match self.decoder {
                Decoder::Tokens => done = tokens::read(text, span, sink),
                Decoder::Glued => done = spaced::read_glued(text, span, sink),
                Decoder::Escapes => escapes::read(text, span, sink),
                Decoder::Signs => ciphers::read_signs(text, span, sink),
                Decoder::Spaced => spaced::read(text, span, sink),
                Decoder::Seams => seams::read(text, span, sink),
                Decoder::Rot13 => ciphers::read_rot13(text, span, sink),
                Decoder::Reversed => ciphers::read_reversed(text, span, sink),
                Decoder::Hidden => invisible::read_hidden(text, sink),
                Decoder::Markup => markup::read(text, span, sink),
                Decoder::Reread => invisible::reread_words(text, sink),
            }
        }
    }

    /// `None` if nothing changed.
    pub fn read(&self, text: &str) -> Option<Reading> {
        let mut adds_markup = false;
        let mut reading = String::new();
        let mut changed: Option<Span> = None;
        let mut novel = Vec::new();
        let stretched: usize = self.stretches.iter().map(|span| span.len()).sum();
        self.pieces(text, &mut |piece| {
            if reading.capacity() == 0 {
                reading.reserve(stretched.min(4096) + JOINT.len());
            }
            let mut add = |reading: &mut String, said: &str| {
                let start = reading.len().saturating_sub(2 * MARGIN);
                reading.push_str(said);
                join(&mut novel, start..reading.len() + 2 * MARGIN);
            };
            let (source, said) = match piece {
                Piece::Same(span) => return reading.push_str(&text[span]),
                Piece::Joint => return add(&mut reading, JOINT),
                Piece::Aligned(start, said) => (start..start + said.len(), said),
                Piece::Changed(span, said) => (span, said),
            };
            add(&mut reading, said);
            // In JSON, the quotes of attributes and the ends of lines are escaped.
            adds_markup |= said == "<" || matches!(said, "\"" | "\n") && source.len() == 2;
            changed = Some(hull(changed.take().unwrap_or(source.clone()), source));
        });
        // The last joint would hide the end of the text from `\z`.
        reading.truncate(reading.strip_suffix(JOINT).map_or(reading.len(), str::len));
        Some(Reading {
            text: reading,
            changed: changed?,
            novel,
            adds_markup,
        })
    }

    /// Turns hits on the reading into hits on the text. Those that the text has as they are, it
    /// has judged already, with all their context.
    pub fn carry_back(&self, text: &str, reading: &str, hits: &mut Vec<Hit>) {
        if hits.is_empty() {
            return;
        }
        let mut sources = self.sources(text, hits).into_iter();
        hits.retain_mut(|hit| {
            let (Some(first), Some(last)) = (sources.next(), sources.next()) else {
                return false;
            };
            let Span { start, end } = hull(first, last);
            let source = text.floor_char_boundary(start)..text.ceil_char_boundary(end);
            let said = std::mem::replace(&mut hit.span, source.clone());
            let mostly_escapes = self.decoder == Decoder::Escapes
                && source.len() >= 2 * said.len()
                && reading[said.clone()].is_ascii();
            let limit = hit.rule == RuleId::OVERFLOW;
            if hit.rule.is_attack() && !limit && (self.decoder.conceals() || mostly_escapes) {
                hit.rule = RuleId::ENCODED;
            }
            !is_unchanged(text, source, reading, said)
        });
    }

    /// For the first and the last byte of each hit in turn, the span of text that it came from.
    fn sources(&self, text: &str, hits: &[Hit]) -> Vec<Span> {
        let ends = |hit: &Hit| [hit.span.start, hit.span.end.max(hit.span.start + 1) - 1];
        let mut wanted: Vec<(usize, usize)> = hits.iter().flat_map(ends).zip(0..).collect();
        wanted.sort_unstable();
        let mut sources = vec![text.len()..text.len(); wanted.len()];
        let mut wanted = wanted.into_iter().peekable();
        let (mut at, mut last_end) = (0, 0);
        self.pieces(text, &mut |piece| {
            let (source, length, aligned) = match piece {
                Piece::Same(span) => (span.clone(), span.len(), true),
                Piece::Aligned(start, said) => (start..start + said.len(), said.len(), true),
                Piece::Changed(span, said) => (span, said.len(), false),
                Piece::Joint => (last_end..last_end, JOINT.len(), false),
            };
            while let Some((offset, index)) = wanted.next_if(|&(offset, _)| offset < at + length) {
                let byte = source.start + offset - at;
                sources[index] = if aligned {
                    byte..byte + 1
                } else {
                    source.clone()
                };
            }
            (at, last_end) = (at + length, source.end);
        });
        sources
    }
}

fn hull(a: Span, b: Span) -> Span {
    a.start.min(b.start)..a.end.max(b.end)
}

/// Whether a match and its nearest surroundings are the same in the text and in the reading.
fn is_unchanged(text: &str, source: Span, reading: &str, said: Span) -> bool {
    let before =
        &reading[reading.floor_char_boundary(said.start.saturating_sub(MARGIN))..said.start];
    let after =
        &reading[said.end..reading.ceil_char_boundary((said.end + MARGIN).min(reading.len()))];
    text[source.clone()] == reading[said]
        && text[..source.start].ends_with(before.rsplit(JOINT).next().unwrap_or(before))
        && text[source.end..].starts_with(after.split(JOINT).next().unwrap_or(after))
}
