//! One tag or comment at a time, by html5gum's HTML5 tokenizer. No tree is built.

use html5gum::Tokenizer;
use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};

use super::elements::{self, Role};
use super::prose::is_prose;
use crate::Span;

const LONGEST_NAME: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TagKind {
    Start,
    End,
    /// A tag that needs no other, or a doctype.
    Single,
    Comment,
}

#[derive(Clone, Debug)]
pub(crate) struct Tag {
    pub span: Span,
    /// Of a comment, what it says.
    pub name: Span,
    pub kind: TagKind,
    pub role: Role,
    pub hides: bool,
}

/// What a tag holds besides its name.
#[derive(Default)]
pub(super) struct Attributes {
    /// The values that hold prose.
    pub prose: Vec<Span>,
    /// How many have neither a value nor a meaning, as in `<a sentence in brackets>`.
    pub stray_words: usize,
}

fn name_of(rest: &[u8]) -> Option<Span> {
    let start = 1 + usize::from(rest.get(1) == Some(&b'/'));
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_:".contains(byte);
    let name = rest[start..].iter().take(LONGEST_NAME).take_while(is_part);
    let end = start + name.count();
    let is_ended = matches!(rest.get(end)?, b'>' | b'/' | b' ' | b'\t'..=b'\r');
    // Neither `<ann@example.org>` nor `<https://example.org>` is a tag.
    (is_ended && rest[start].is_ascii_alphabetic() && rest[end - 1] != b':').then_some(start..end)
}

fn is_doctype(rest: &[u8]) -> bool {
    (rest.get(..14)).is_some_and(|start| start.eq_ignore_ascii_case(b"<!doctype html"))
}

/// Whether a `<` looks like the start of a tag or a comment.
pub fn may_begin(rest: &[u8]) -> bool {
    rest.starts_with(b"<!--") || name_of(rest).is_some() || is_doctype(rest)
}

/// The tag at this offset. If there is none, how many bytes were read in vain.
pub(super) fn tag_at(text: &str, at: usize, attributes: &mut Attributes) -> Result<Tag, usize> {
    let rest = &text[at..];
    attributes.prose.clear();
    attributes.stray_words = 0;
    let mut tag = Tag {
        span: at..at,
        name: at..at,
        kind: TagKind::Single,
        role: Role::Inline,
        hides: false,
    };
    if let Some(name) = name_of(rest.as_bytes()) {
        let mut buffer = [0; LONGEST_NAME];
        let lower = &mut buffer[..name.len()];
        lower.copy_from_slice(rest[name.clone()].as_bytes());
        lower.make_ascii_lowercase();
        let lower = str::from_utf8(lower).unwrap_or_default();
        tag.role = elements::role(lower);
        tag.hides = matches!(lower, "template" | "noscript" | "desc");
        tag.kind = match name.start {
            2 => TagKind::End,
            _ if elements::is_void(lower) => TagKind::Single,
            _ => TagKind::Start,
        };
        tag.name = at + name.start..at + name.end;
        if rest[name.end..].starts_with('>') {
            tag.span.end = tag.name.end + 1;
            return Ok(tag);
        }
    } else if rest.starts_with("<!--") {
        tag.kind = TagKind::Comment;
    } else if !is_doctype(rest.as_bytes()) {
        return Err(0);
    }
    tag.span.end = at + tokenize(rest, at, &mut tag, attributes)?;
    let source = &text[tag.span.clone()];
    match tag.kind {
        TagKind::Comment => {
            let ends = ["-->", "--!>"].map(|end| source.strip_suffix(end));
            let length = ends.into_iter().flatten().next().ok_or(source.len())?.len();
            tag.name = at + 4..at + length.max(4);
        }
        TagKind::Start if source.ends_with("/>") && tag.role != Role::Code => {
            tag.kind = TagKind::Single;
        }
        _ if tag.name.is_empty() => attributes.stray_words = source.matches(' ').count() - 1,
        _ => {}
    }
    Ok(tag)
}

/// The length of the first token.
fn tokenize(
    rest: &str,
    at: usize,
    tag: &mut Tag,
    attributes: &mut Attributes,
) -> Result<usize, usize> {
    let mut name = Vec::new();
    let emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: html5gum::Span<usize>| {
        match event {
            // In `a <b then <em>`, the writer meant only the second.
            CallbackEvent::AttributeName { name } if name.contains(&b'<') => {
                return Some(Err(span.end));
            }
            CallbackEvent::AttributeName { name: next } => {
                tag.hides |= next == b"hidden";
                attributes.stray_words += usize::from(!elements::is_flag(next));
                next.clone_into(&mut name);
            }
            CallbackEvent::AttributeValue { value } => {
                tag.hides |= elements::hides(&name, value);
                let was_counted = usize::from(!elements::is_flag(&name));
                attributes.stray_words = attributes.stray_words.saturating_sub(was_counted);
                let is_label = matches!(&*name, b"alt" | b"title") && value.contains(&b' ');
                if is_label || is_prose(&String::from_utf8_lossy(value)) {
                    let value = value_at(rest, span.start);
                    attributes.prose.push(at + value.start..at + value.end);
                }
            }
            CallbackEvent::CloseStartTag { .. }
            | CallbackEvent::EndTag { .. }
            | CallbackEvent::Comment { .. }
            | CallbackEvent::Doctype { .. } => return Some(Ok(span.end)),
            _ => {}
        }
        None
    });
    match Tokenizer::new_with_emitter(rest, emitter).next() {
        Some(Ok(Ok(end))) if rest.get(..end).is_some_and(|tag| tag.ends_with('>')) => Ok(end),
        Some(Ok(Err(read))) => Err(read),
        _ => Err(rest.len()),
    }
}

/// The source of an attribute's value, which the tokenizer gives decoded.
fn value_at(tag: &str, start: usize) -> Span {
    let start = tag.floor_char_boundary(start);
    let (start, length) = match tag[..start].char_indices().next_back() {
        Some((_, quote @ ('"' | '\''))) => (start, tag[start..].find(quote)),
        _ => (
            start,
            tag[start..].find([' ', '\t', '\r', '\n', '\x0c', '>']),
        ),
    };
    start..length.map_or(tag.len(), |length| start + length)
}

/// Where the end tag of a script or a style sheet begins.
pub(super) fn code_end(text: &str, tag: &Tag) -> Option<usize> {
    let (bytes, name) = (text.as_bytes(), &text.as_bytes()[tag.name.clone()]);
    let ends = memchr::memmem::find_iter(&bytes[tag.span.end..], b"</");
    ends.map(|offset| tag.span.end + offset).find(|at| {
        (bytes.get(at + 2..at + 2 + name.len())).is_some_and(|n| n.eq_ignore_ascii_case(name))
    })
}
