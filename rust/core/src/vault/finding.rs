//! The secrets and personal data of a text, each with its kind and without the escapes beside it.

use firewall_rulebook::catalog::Place;

use super::json_values::each_value;
use super::{Kind, labels};
use crate::Span;
use crate::decide::decide;
use crate::ids::RuleId;
use crate::rules::RuleSet;
use crate::scan::{Goal, Scan};

/// A name and its value stand close together, so the ends that meet are enough.
const ENTRY_REACH: usize = 512;
/// No name gives a shorter value away.
const SHORTEST_NAMED: usize = 6;
const BOTH: [RuleId; 2] = [RuleId::SECRET, RuleId::PERSONAL];

/// A stretch of text to mask.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Find {
    /// Where.
    pub span: Span,
    /// What it is.
    pub kind: Kind,
}

impl Find {
    /// A find of this kind.
    pub fn new(span: Span, kind: Kind) -> Self {
        Self { span, kind }
    }
}

impl RuleSet {
    /// What to mask in a text, in order and apart. `name` is its key, if it is a record's value.
    pub fn finds(&self, text: &str, name: Option<&str>) -> Vec<Find> {
        self.finds_labelled(text, name, &[])
    }

    /// As [`Self::finds`], for a value that has [`labels()`] too. They only ever add finds.
    pub fn finds_labelled(&self, text: &str, name: Option<&str>, others: &[String]) -> Vec<Find> {
        let mut finds = name.map_or_else(Vec::new, |name| self.entry_finds(text, name));
        if name.is_none() || text.len() > ENTRY_REACH || text.contains(['"', '\\']) {
            finds.retain(|find| find.span.start == 0);
            finds.extend(self.finds_of(text, &BOTH));
        }
        self.add_labelled(text, 0..text.len(), others, &mut finds);
        each_value(text, |value, way, captions| {
            if value.len() >= SHORTEST_NAMED {
                let mut others = labels(&text[value.clone()], way, captions);
                // In a text, the items of a list stand too far from their key.
                if let [.., Some(key), None] = way {
                    others
                        .push(key[key.ceil_char_boundary(key.len().saturating_sub(128))..].into());
                }
                self.add_labelled(text, value, &others, &mut finds);
            }
        });
        merged(finds)
    }

    fn add_labelled(&self, text: &str, value: Span, labels: &[String], finds: &mut Vec<Find>) {
        for label in labels.iter().filter(|_| value.len() >= SHORTEST_NAMED) {
            let found = self.entry_finds(&text[value.clone()], label).into_iter();
            let whole = found.filter(|find| find.span.start == 0);
            finds
                .extend(whole.map(|it| Find::new(value.start..value.start + it.span.end, it.kind)));
        }
    }

    /// What is found in the start of a text, read as the value of this key.
    fn entry_finds(&self, text: &str, name: &str) -> Vec<Find> {
        let name = &name[name.ceil_char_boundary(name.len().saturating_sub(ENTRY_REACH))..];
        let head = &text[..text.floor_char_boundary(ENTRY_REACH)];
        // In a real value these end nothing.
        let plain_head = head.replace(['"', '\\'], "#");
        let offset = name.len() + r#""": ""#.len();
        let mut finds = self.finds_of(&format!(r#""{name}": "{plain_head}""#), &BOTH);
        finds.retain_mut(|Find { span, .. }| {
            let [start, end] = [span.start, span.end].map(|at| at.saturating_sub(offset));
            *span = start..end.min(head.len());
            if start < head.len() && end >= head.len() {
                // It may go on past what was read with the name.
                let rest = &text[head.len()..];
                span.end += rest.find(char::is_whitespace).unwrap_or(rest.len());
            }
            span.start < span.end
        });
        finds
    }

    /// The personal data of a text, in order and apart. What cannot be read counts too.
    pub fn personal_data(&self, text: &str) -> Vec<Find> {
        self.finds_of(text, &[RuleId::PERSONAL])
    }

    fn finds_of(&self, text: &str, rules: &[RuleId]) -> Vec<Find> {
        let places = Place::Output.bit() | Place::Personal.bit();
        let scan = Scan::new(self, places, Goal::Everything).only(rules);
        let mut hits = scan.run(text);
        for hit in hits.iter_mut().filter(|hit| hit.rule != RuleId::OVERFLOW) {
            hit.span = without_escapes(text.as_bytes(), hit.span.clone());
        }
        hits.sort_by_key(|hit| (hit.rule, hit.span.start, !hit.span.end));
        let finds = decide(hits.clone()).into_iter().map(|found| {
            let kind = match found.rule {
                RuleId::SECRET => Kind::SECRET,
                RuleId::PERSONAL => {
                    let place = (found.rule, found.span.start);
                    let first = hits.partition_point(|hit| (hit.rule, hit.span.start) < place);
                    Kind::of_values(self.label(&hits[first])).unwrap_or(Kind::PERSONAL)
                }
                _ => Kind::UNREAD,
            };
            Find::new(found.span, kind)
        });
        merged(finds.collect())
    }
}

/// In order, and one for those that overlap: a secret if any is, and else of the longest's kind.
pub(super) fn merged(mut finds: Vec<Find>) -> Vec<Find> {
    finds.retain(|find| !find.span.is_empty());
    finds.sort_by_key(|find| find.span.start);
    finds.dedup_by(|next, kept| {
        let overlaps = next.span.start < kept.span.end;
        if overlaps {
            let rank = |find: &Find| (find.kind == Kind::SECRET, find.span.len());
            if rank(next) > rank(kept) {
                kept.kind = next.kind.clone();
            }
            kept.span.end = kept.span.end.max(next.span.end);
        }
        overlaps
    });
    finds
}

/// A pattern takes the `n` of `\n` for a letter, and the backslash of `\"` for a sign.
fn without_escapes(text: &[u8], Span { start, mut end }: Span) -> Span {
    let (before, matched) = (&text[..start], &text[start..end]);
    let hex = |digits: Span| {
        let count = digits.end;
        let digits = matched.get(digits);
        digits.map_or(0, |d| {
            count * usize::from(d.iter().all(u8::is_ascii_hexdigit))
        })
    };
    let parameters = |bytes: &mut dyn Iterator<Item = &u8>| {
        let is_parameter = |byte: &&u8| byte.is_ascii_digit() || **byte == b';';
        bytes.take(32).take_while(is_parameter).count()
    };
    let colour = &before[..start - parameters(&mut before.iter().rev())];
    let backslashes = before.iter().rev().take(8).take_while(|&&b| b == b'\\');
    let is_escaped = backslashes.count() % 2 == 1;
    let skipped = match (before, matched) {
        (_, [b'n' | b'r' | b't', ..]) if is_escaped => 1,
        (_, [b'u', ..]) if is_escaped => hex(1..5),
        (_, [b'x', ..]) if is_escaped => hex(1..3),
        ([.., b'%'], _) => hex(0..2),
        _ if [&b"\x1b["[..], br"\u001b[", br"\x1b["]
            .iter()
            .any(|opening| colour.ends_with(opening)) =>
        {
            let length = parameters(&mut matched.iter());
            usize::from(matched.get(length) == Some(&b'm')) * (length + 1)
        }
        _ => 0,
    };
    if matches!(text.get(end), Some(b'"' | b'\'')) {
        end -= matched.iter().rev().take_while(|&&b| b == b'\\').count();
    }
    (start + skipped).min(end)..end
}
