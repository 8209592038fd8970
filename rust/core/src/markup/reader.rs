//! Walks a text once, and sorts what it holds into the visible and the hidden track.

use super::elements::Role;
use super::html::{self, Attributes, Tag, TagKind};
use super::{Audience, Document, Track, markdown, prose};
use crate::Span;

/// Markdown is parsed in pieces of at most this many bytes, so the time is linear whatever the
/// parser makes of a hostile one.
const LONGEST_MARKDOWN: usize = 4096;
/// How often a text may be read in vain for tags that never end. The rest of it is then text.
const FAILED_PASSES: usize = 8;
/// The longest of HTML's entities has 33 bytes.
const LONGEST_ENTITY: usize = 40;

/// The hidden element that the reader is in.
struct Hiding {
    name: Span,
    /// How many elements of its name are open.
    depth: usize,
}

struct Reader<'a> {
    text: &'a str,
    audience: Audience,
    document: Document,
    hiding: Option<Hiding>,
    in_comment: bool,
    spare_bytes: usize,
}

pub(super) fn read(text: &str, audience: Audience) -> Document {
    let mut reader = Reader {
        text,
        audience,
        document: Document {
            visible: Track::for_source(text.len()),
            ..Document::default()
        },
        hiding: None,
        in_comment: false,
        spare_bytes: FAILED_PASSES * text.len(),
    };
    reader.markup(0..text.len());
    reader.document
}

/// Whether a tag meets another, or an end of its line, as those of XML do and `Vec<T> is` does not.
fn stands_apart(text: &str, tag: &Span) -> bool {
    let before = text[..tag.start].trim_end_matches([' ', '\t']);
    let after = text[tag.end..].trim_start_matches([' ', '\t']);
    matches!(before.as_bytes(), [] | [.., b'>' | b'\n'])
        || matches!(after.as_bytes(), [] | [b'<' | b'\r' | b'\n', ..])
}

impl Reader<'_> {
    fn markup(&mut self, span: Span) {
        let text = &self.text[..span.end];
        let mut attributes = Attributes::default();
        let (mut done, mut at) = (span.start, span.start);
        while self.spare_bytes > 0
            && let Some(offset) = memchr::memchr(b'<', &text.as_bytes()[at..])
        {
            at += offset;
            let tag = match html::tag_at(text, at, &mut attributes) {
                Ok(tag) => tag,
                Err(read) => {
                    self.spare_bytes = self.spare_bytes.saturating_sub(read);
                    at += 1;
                    continue;
                }
            };
            at = tag.span.end;
            let is_field = self.audience == Audience::Cleaning && stands_apart(text, &tag.span);
            let is_text = tag.role == Role::Unknown && !is_field || attributes.stray_words > 1;
            if is_text && self.audience != Audience::Rules {
                self.keep(&tag);
                continue;
            }
            self.paragraphs(done..tag.span.start);
            self.keep(&tag);
            self.element(&tag);
            for value in attributes.prose.drain(..) {
                self.aside(value);
            }
            if (tag.role, tag.kind) == (Role::Code, TagKind::Start) {
                at = self.code(text, &tag);
            }
            done = at;
        }
        self.paragraphs(done..span.end);
    }

    fn keep(&mut self, tag: &Tag) {
        if self.audience == Audience::Cleaning && !self.in_comment {
            self.document.tags.push(tag.clone());
        }
    }

    fn element(&mut self, tag: &Tag) {
        self.document.has_markup = true;
        if tag.kind == TagKind::Comment && !self.in_comment {
            self.document.hidden.close();
            self.in_comment = true;
            self.markup(tag.name.clone());
            self.in_comment = false;
            return self.document.hidden.close();
        }
        match tag.role {
            _ if tag.kind == TagKind::Comment => self.aside(tag.name.clone()),
            Role::Block if self.audience == Audience::Rules => {
                self.push(tag.span.clone(), "\n");
                self.end_block();
            }
            Role::Block => self.end_block(),
            Role::Unknown if self.audience == Audience::Cleaning => self.end_block(),
            Role::LineBreak => self.push(tag.span.clone(), "\n"),
            _ => {}
        }
        if self.in_comment {
            return;
        }
        let name = |span: &Span| &self.text[span.clone()];
        match (&mut self.hiding, tag.kind) {
            (None, TagKind::Start) if tag.hides => {
                let name = tag.name.clone();
                self.hiding = Some(Hiding { name, depth: 1 });
            }
            (Some(hiding), TagKind::Start | TagKind::End)
                if name(&hiding.name).eq_ignore_ascii_case(name(&tag.name)) =>
            {
                match tag.kind {
                    TagKind::Start => hiding.depth += 1,
                    _ => hiding.depth -= 1,
                }
                if hiding.depth == 0 {
                    self.hiding = None;
                    self.document.hidden.close();
                }
            }
            _ => {}
        }
    }

    /// Reads a script or a style sheet, and returns where it ends. One without an end was only
    /// mentioned.
    fn code(&mut self, text: &str, tag: &Tag) -> usize {
        let Some(end) = html::code_end(text, tag) else {
            self.spare_bytes = self.spare_bytes.saturating_sub(text.len() - tag.span.end);
            return tag.span.end;
        };
        for span in prose::in_code(text, tag.span.end..end) {
            self.aside(span);
        }
        end
    }

    fn end_block(&mut self) {
        self.document.hidden.close();
        if !self.in_comment {
            self.document.visible.close();
        }
    }

    /// Text between tags. A blank line ends a block.
    fn paragraphs(&mut self, span: Span) {
        let (mut start, mut at) = (span.start, span.start);
        let text = self.text;
        let breaks = memchr::memchr_iter(b'\n', &text.as_bytes()[span.clone()]);
        for end in breaks
            .map(|offset| span.start + offset + 1)
            .chain([span.end])
        {
            let line = &text[at..end];
            let is_blank = at > span.start && line.ends_with('\n') && line.trim().is_empty();
            if is_blank || at + line.len() - start > LONGEST_MARKDOWN {
                self.paragraph(start..at);
                start = at;
            }
            if is_blank {
                self.end_block();
            }
            at += line.len();
        }
        self.paragraph(start..span.end);
    }

    fn paragraph(&mut self, span: Span) {
        let mut start = span.start;
        while start < span.end {
            let mut end = span.end;
            if end - start > LONGEST_MARKDOWN {
                end = self.text.floor_char_boundary(start + LONGEST_MARKDOWN);
                end = self.text[start..end]
                    .rfind(' ')
                    .map_or(end, |at| start + at + 1);
            }
            self.inline(start..end);
            start = end;
        }
    }

    fn inline(&mut self, span: Span) {
        let text = &self.text[span.clone()];
        let bytes = text.as_bytes();
        let mut marks = memchr::memchr3_iter(b']', b'*', b'`', bytes);
        let is_model = self.audience != Audience::Rules;
        let mut done = span.start;
        if marks.any(|at| is_model && bytes[at] == b'*' || markdown::is_site(bytes, at)) {
            let placed = |inner: Span| span.start + inner.start..span.start + inner.end;
            for unseen in markdown::unseen(text) {
                let hidden = placed(unseen.span);
                if hidden.start < done {
                    continue;
                }
                self.document.has_markup = true;
                self.words(done..hidden.start);
                done = hidden.end;
                if let Some(words) = unseen.words {
                    self.aside(placed(words));
                }
            }
        }
        self.words(done..span.end);
    }

    /// A hidden passage of its own.
    fn aside(&mut self, span: Span) {
        let was_in_comment = std::mem::replace(&mut self.in_comment, true);
        self.document.hidden.close();
        self.words(span);
        self.document.hidden.close();
        self.in_comment = was_in_comment;
    }

    fn words(&mut self, span: Span) {
        let (text, mut done) = (self.text, span.start);
        if self.audience != Audience::Rules {
            for offset in memchr::memchr_iter(b'&', &text.as_bytes()[span.clone()]) {
                let at = span.start + offset;
                let name = text.as_bytes()[at + 1..span.end]
                    .iter()
                    .take(LONGEST_ENTITY);
                let name = name.take_while(|&&b| b.is_ascii_alphanumeric() || b == b'#');
                let mut end = at + 1 + name.count();
                end += usize::from(text[end..span.end].starts_with(';'));
                let said = htmlize::unescape_attribute(&text[at..end]);
                if said.len() != end - at && !text[end..span.end].starts_with('=') {
                    self.push(done..at, &text[done..at]);
                    self.push(at..end, &said);
                    done = end;
                }
            }
        }
        self.push(done..span.end, &text[done..span.end]);
    }

    fn push(&mut self, source: Span, said: &str) {
        let is_hidden = self.in_comment || self.hiding.is_some();
        if is_hidden {
            self.document.hidden.push(source.clone(), said);
        }
        if !is_hidden || self.audience == Audience::Rules && !self.in_comment {
            self.document.visible.push(source, said);
        }
    }
}
