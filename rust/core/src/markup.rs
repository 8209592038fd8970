//! A text as passages: the blocks that a person sees and, each by itself, what only a model
//! reads. HTML, Markdown and plain text take one path, since real texts mix them.

mod elements;
mod html;
pub(crate) mod json;
mod markdown;
mod prose;
mod reader;
mod track;

use crate::Span;

pub(crate) use elements::{Role, role};
pub(crate) use html::{Tag, TagKind};
pub(crate) use track::Track;

/// How many times a JSON string may hold JSON in turn. Deeper ones are read as text.
pub(crate) const MAX_JSON_DEPTH: usize = 4;

/// A block of a text, a comment, an attribute, or a string of JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Passage {
    /// Where it stands in the source. That of a visible block may hold those of hidden ones.
    pub span: Span,
    /// What it says.
    pub text: String,
}

/// Whom a text is read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Audience {
    /// The rules read the source too, and decode escapes themselves. So every tag goes, entities
    /// stay, and hidden elements also stay in their sentence.
    Rules,
    /// It reads nothing else, so a tag that may mean something stays as text.
    Model,
    /// The same, but the fields of XML are blocks.
    Cleaning,
}

/// What a text holds.
#[derive(Default)]
pub(crate) struct Document {
    /// What a person sees.
    pub visible: Track,
    /// Comments, hidden elements, attributes and prose in scripts.
    pub hidden: Track,
    /// In order. They are kept only for cleaning.
    pub tags: Vec<Tag>,
    pub has_markup: bool,
}

impl Document {
    pub fn read(text: &str, audience: Audience) -> Self {
        reader::read(text, audience)
    }
}

/// Whether markup that could hide or split a phrase has one of `<`, `]`, `*` or a backtick here.
pub(crate) fn is_site(text: &str, at: usize) -> bool {
    match text.as_bytes()[at] {
        b'<' => html::may_begin(&text.as_bytes()[at..]),
        b']' | b'*' | b'`' => markdown::is_site(text.as_bytes(), at),
        _ => false,
    }
}

/// Every passage of a text, in order of their starts.
pub fn passages(text: &str) -> Vec<Passage> {
    let mut found = Vec::new();
    collect(text, 0, &mut found);
    found.sort_by_key(|passage| passage.span.start);
    found
}

fn collect(text: &str, depth: usize, found: &mut Vec<Passage>) {
    if depth < MAX_JSON_DEPTH
        && let Some(strings) = json::strings(text)
    {
        for string in strings {
            let (said, known) = (string.unescape(text), found.len());
            collect(said.text(), depth + 1, found);
            for passage in &mut found[known..] {
                passage.span = said.source_of(passage.span.clone());
            }
        }
        return;
    }
    let document = Document::read(text, Audience::Model);
    for track in [&document.visible, &document.hidden] {
        found.extend(track.blocks().iter().map(|block| Passage {
            span: block.source.clone(),
            text: track.text()[block.said.clone()].into(),
        }));
    }
}

#[cfg(test)]
mod tests;
