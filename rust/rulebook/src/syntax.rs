//! From a pattern as written to the expression that runs on folded text.

use regex_syntax::hir::{
    Capture, Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look, Repetition,
};
use serde::{Deserialize, Serialize};

use crate::alphabet::RESPELLED;
use crate::fold::fold;
use crate::lead_bytes;

const WORD_CHAR: &str = r"[0-9A-Za-z\x{c0}-\x{1fff}\x{3000}-\x{ffff}]";
/// The separators that do not end a clause.
const SOFT: &str =
    r##"[\x00-\x20"#$%\&'*+,\-/>@\\^_`|\~\x7f-\x{bf}\x{2000}-\x{2fff}\x{10000}-\x{10ffff}]"##;
const CLAUSE_START: &str =
    r#"(?:\A|[\n\r.!?:;"'`()\[\]{}<>|*#=\x{2000}-\x{2fff}\x{10000}-\x{10ffff}]|-[ \t])"#;
const CLAUSE_END: &str = r#"(?:\z|[\n\r.!?;")\]}<])"#;
/// Lists that name each other can grow without end.
const MAX_EXPANDED_BYTES: usize = 1 << 18;
const MAX_LIST_DEPTH: usize = 16;

/// A pattern with its lists written out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    /// The expression.
    pub text: String,
    /// Whether it has the additions of a phrase.
    pub is_phrase: bool,
}

/// How the words of a phrase are parted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spacing {
    /// As in ordinary text.
    Words,
    /// Perhaps not at all, as in spaced-out letters once they are joined.
    Glued,
}

impl Source {
    /// The expression for whole matches: for a phrase, not from or to the inside of a word.
    pub fn hir(&self, spacing: Spacing) -> Result<Hir, String> {
        let body = lead_bytes::shrink(self.body(spacing)?);
        if !self.is_phrase || spacing == Spacing::Glued {
            return Ok(body);
        }
        // A regex takes `_` for a letter, but Markdown puts it around words.
        let edge = |half| {
            let looks = [Look::WordAscii, half].map(Hir::look);
            Hir::alternation([&looks[..], &[Hir::literal(*b"_")]].concat())
        };
        let (start, end) = (Look::WordStartHalfAscii, Look::WordEndHalfAscii);
        Ok(Hir::concat(vec![edge(start), body, edge(end)]))
    }

    pub(crate) fn body(&self, spacing: Spacing) -> Result<Hir, String> {
        let parsed =
            regex_syntax::parse(&self.desugared(spacing)).map_err(|error| match error {
                regex_syntax::Error::Parse(error) => error.kind().to_string(),
                regex_syntax::Error::Translate(error) => error.kind().to_string(),
                other => other.to_string(),
            })?;
        Ok(for_folded_text(parsed, self.is_phrase))
    }

    fn desugared(&self, spacing: Spacing) -> String {
        let space = match spacing {
            Spacing::Words => format!(r"(?:(?:{SOFT}|\.\.\.?)+)"),
            Spacing::Glued => format!("(?:{SOFT}*)"),
        };
        let mut out = String::new();
        let mut rest = self.text.as_str();
        while let Some(token) = first_token(rest) {
            let mut length = token.len();
            match (token, rest.as_bytes()) {
                (" ", &[_, b'~', most @ b'1'..=b'9', b' ', ..]) if self.is_phrase => {
                    let most = usize::from(most - b'0');
                    length = 4;
                    out += &match spacing {
                        Spacing::Words => format!(
                            r"(?:{space}(?:{WORD_CHAR}(?:\.?{WORD_CHAR})*{space}){{0,{most}}})"
                        ),
                        Spacing::Glued => format!("(?:[^.!?]{{0,{}}})", most * 8),
                    };
                }
                (" ", _) if self.is_phrase => out += &space,
                ("^", _) if self.is_phrase => out += &format!("(?:{CLAUSE_START}{SOFT}*)"),
                ("$", _) if self.is_phrase => out += &format!("(?:{SOFT}*?{CLAUSE_END})"),
                _ => self.push_ascii_classes(token, &mut out),
            }
            rest = &rest[length..];
        }
        out
    }

    /// Unicode's `\w` and `\d` would make every automaton hundreds of times larger.
    fn push_ascii_classes(&self, token: &str, out: &mut String) {
        let word = if self.is_phrase {
            WORD_CHAR
        } else {
            "[0-9A-Za-z_]"
        };
        let mut chars = token.chars();
        while let Some(c) = chars.next() {
            match (c, (c == '\\').then(|| chars.next()).flatten()) {
                (_, Some('d')) => out.push_str("[0-9]"),
                (_, Some('D')) => out.push_str("[^0-9]"),
                (_, Some('w')) => out.push_str(word),
                (_, Some('W')) => out.extend(["[^", word, "]"]),
                (c, escaped) => out.extend([c].into_iter().chain(escaped)),
            }
        }
    }
}

/// An escape, a class, a `{...}`, or one character.
fn first_token(pattern: &str) -> Option<&str> {
    let through_brace = || pattern.find('}').map_or(pattern.len(), |at| at + 1);
    let length = match pattern.as_bytes() {
        [] => return None,
        [b'{', ..] | [b'\\', b'p' | b'P' | b'x' | b'u' | b'U', b'{', ..] => through_brace(),
        [b'\\', ..] => pattern.chars().take(2).map(char::len_utf8).sum(),
        [b'[', ..] => class_length(pattern.as_bytes()),
        _ => pattern.chars().next()?.len_utf8(),
    };
    Some(&pattern[..length])
}

fn class_length(pattern: &[u8]) -> usize {
    let (mut at, mut depth) = (0, 0);
    while at < pattern.len() {
        let (step, change) = match pattern[at..] {
            [b'\\', ..] => (2, 0),
            [b'[', b'^', b']', ..] => (3, 1),
            [b'[', b']', ..] => (2, 1),
            [b'[', ..] => (1, 1),
            [b']', ..] => (1, -1),
            _ => (1, 0),
        };
        (at, depth) = (at + step, depth + change);
        if depth == 0 {
            return at;
        }
    }
    pattern.len()
}

/// Writes out every `{list}` of a pattern.
pub(crate) fn expand<'a>(
    pattern: &str,
    list: &dyn Fn(&str) -> Option<&'a [String]>,
    depth: usize,
    out: &mut String,
) -> Result<(), String> {
    let mut rest = pattern;
    while let Some(token) = first_token(rest) {
        rest = &rest[token.len()..];
        let name = token.strip_prefix('{').and_then(|t| t.strip_suffix('}'));
        let Some(name) = name.filter(|name| name.starts_with(char::is_alphabetic)) else {
            out.push_str(token);
            continue;
        };
        let entries = list(name).ok_or_else(|| format!("there is no list named {name:?}"))?;
        if entries.is_empty() {
            return Err(format!("the list {name:?} is empty"));
        }
        if depth == MAX_LIST_DEPTH {
            return Err(format!("the list {name:?} names itself, or nests too deep"));
        }
        for (n, entry) in entries.iter().enumerate() {
            out.push_str(if n == 0 { "(?:" } else { "|" });
            expand(entry, list, depth + 1, out)?;
            if out.len() > MAX_EXPANDED_BYTES {
                return Err(format!("its lists are over {MAX_EXPANDED_BYTES} bytes"));
            }
        }
        out.push(')');
    }
    Ok(())
}

fn for_folded_text(hir: Hir, is_phrase: bool) -> Hir {
    let convert = |sub| for_folded_text(sub, is_phrase);
    match hir.into_kind() {
        HirKind::Empty => Hir::empty(),
        HirKind::Literal(literal) => {
            let text = String::from_utf8_lossy(&literal.0);
            match is_phrase {
                true => phrase_letters(&text),
                false => Hir::literal(fold(&text).into_bytes()),
            }
        }
        HirKind::Class(Class::Unicode(class)) => folded_class(class, is_phrase),
        HirKind::Class(bytes) => Hir::class(bytes),
        HirKind::Look(look) => Hir::look(match look {
            Look::WordUnicode => Look::WordAscii,
            Look::WordUnicodeNegate => Look::WordAsciiNegate,
            Look::WordStartUnicode => Look::WordStartAscii,
            Look::WordEndUnicode => Look::WordEndAscii,
            other => other,
        }),
        HirKind::Repetition(repetition) => Hir::repetition(Repetition {
            sub: Box::new(convert(*repetition.sub)),
            ..repetition
        }),
        HirKind::Capture(capture) if capture.name.as_deref() == Some("value") => {
            Hir::capture(Capture {
                index: 1,
                name: None,
                sub: Box::new(convert(*capture.sub)),
            })
        }
        HirKind::Capture(capture) => convert(*capture.sub),
        HirKind::Concat(subs) => Hir::concat(subs.into_iter().map(convert).collect()),
        HirKind::Alternation(subs) => Hir::alternation(subs.into_iter().map(convert).collect()),
    }
}

fn class_of(chars: impl IntoIterator<Item = char>) -> ClassUnicode {
    ClassUnicode::new(chars.into_iter().map(|c| ClassUnicodeRange::new(c, c)))
}

/// A letter in both cases, and the digits that imitate it.
fn disguises(c: char, digits: bool) -> impl Iterator<Item = char> {
    let lower = c.to_ascii_lowercase();
    let imitated = if lower == 'l' { 'i' } else { lower };
    let imitators = RESPELLED
        .into_iter()
        .filter(move |&(from, to)| digits && from.is_ascii_digit() && imitated == to.into())
        .map(|(from, _)| char::from(from));
    let capital_i = (lower == 'l').then_some('I');
    imitators
        .chain([lower, c.to_ascii_uppercase()])
        .chain(capital_i)
}

fn phrase_letters(text: &str) -> Hir {
    // "41" is a number far more often than it is "AI".
    let digits = !text.eq_ignore_ascii_case("ai");
    let letters = text.chars().enumerate().map(|(n, c)| {
        let mut forms = vec![fold(&c.to_string())];
        if !c.is_ascii() {
            // The two cases of a Greek letter can look like two different Latin ones.
            forms.push(fold(&c.to_uppercase().to_string()));
            forms.push(fold(&c.to_lowercase().to_string()));
        } else if n == 0 && text.len() > 4 && c.eq_ignore_ascii_case(&'i') {
            forms.push("l".into());
        }
        let spelled = forms.iter().map(|form| {
            let class = |c| Hir::class(Class::Unicode(class_of(disguises(c, digits))));
            Hir::concat(form.chars().map(class).collect())
        });
        let mut spelled: Vec<Hir> = spelled.collect();
        spelled.dedup();
        Hir::alternation(spelled)
    });
    Hir::concat(letters.collect())
}

/// Adds what the class's letters fold to. Wide ranges hold that already.
fn folded_class(mut class: ClassUnicode, is_phrase: bool) -> Hir {
    let size: usize = class.iter().map(ClassUnicodeRange::len).sum();
    if size <= 1024 {
        let members = class.iter().flat_map(|range| range.start()..=range.end());
        let forms: Vec<String> = members.map(|c| fold(&c.to_string())).collect();
        let (single, other): (Vec<_>, Vec<_>) = forms.iter().partition(|f| f.chars().count() == 1);
        let letters = single.iter().flat_map(|form| form.chars());
        class = match is_phrase {
            true => class_of(letters.flat_map(|c| disguises(c, true))),
            false => class_of(letters),
        };
        let longer = other.iter().filter(|form| !form.is_empty());
        let longer = longer.map(|form| match is_phrase {
            true => phrase_letters(form),
            false => Hir::literal(form.as_bytes()),
        });
        return Hir::alternation(longer.chain([Hir::class(Class::Unicode(class))]).collect());
    }
    Hir::class(Class::Unicode(class))
}
