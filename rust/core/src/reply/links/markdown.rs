//! Markdown's links, images and definitions.

use super::Reader;
use crate::Span;
use crate::reply::shown::escape_at;

/// The most bytes of a label or a title that is taken for plain.
const LONGEST_LABEL: usize = 512;

#[derive(Default)]
pub(super) struct State {
    /// The destination of the last link that every renderer reads as one.
    pub certain: Span,
    /// Where the last destination ends, with its title.
    destination_end: usize,
    /// Up to here, a bracket may close an image whose label is not plain.
    image_end: usize,
    /// The first image that may take its URL from a definition.
    reference: Option<Span>,
    /// The indices of the links that are definitions.
    definitions: Vec<usize>,
}

/// Whether a label with this character may end elsewhere than at its next bracket.
fn confuses(c: char) -> bool {
    "[]`<>\\|\n\r".contains(c)
}

impl Reader<'_> {
    /// `close` is the bracket before the parenthesis.
    pub(super) fn inline_link(&mut self, close: usize) {
        let text = self.text;
        let from = text.ceil_char_boundary(close.saturating_sub(LONGEST_LABEL));
        let open = text[from..close].rfind(confuses).map(|at| from + at);
        let open = open.filter(|&at| text[at..].starts_with('['));
        let is_image = open.is_some_and(|open| self.follows(open, "!"));
        let is_loaded = is_image || close < self.markdown.image_end;
        let known = self.survey.links.len();
        let url = self.destination(close, is_loaded);
        let end = self.inline_end(url.end);
        if let Some((open, end)) = open.zip(end)
            && !text[..open].ends_with(['\\', ']'])
            && !text[open..end].contains(|c: char| c.is_control() || "|`<\\".contains(c))
            && self.survey.links.len() > known
            && open >= self.markdown.destination_end.max(self.bare.end)
            && !is_in_title(&text[open..close])
        {
            self.markdown.certain = url.clone();
        }
        let end = end.unwrap_or(url.end);
        self.markdown.destination_end = end;
        self.survey.extents.push(close..end);
        self.survey.contexts.extend(open.map(|open| open..end));
        // A title that has begun may still end the link.
        let rest = text[end..].trim_start_matches(' ');
        let is_title = rest.is_empty() || rest.starts_with('"') && !rest.contains('\n');
        if end == url.end && text.len() - end < LONGEST_LABEL && is_title {
            self.survey.extents.push(close..text.len());
        }
    }

    /// Where an inline link ends whose destination ends here, if nothing but a plain title follows.
    fn inline_end(&self, at: usize) -> Option<usize> {
        let rest = &self.text[at..self.text.floor_char_boundary(at + LONGEST_LABEL)];
        let after = match rest.strip_prefix(" \"") {
            Some(title) => title[title.find(|c| c == '"' || confuses(c))?..].strip_prefix('"')?,
            None => rest,
        };
        (after.starts_with(')')).then_some(at + rest.len() - after.len() + 1)
    }

    pub(super) fn definition(&mut self, close: usize) {
        let known = self.survey.links.len();
        let url = self.destination(close, false);
        self.survey.extents.push(close..url.end);
        if self.survey.links.len() > known {
            let found = known..self.survey.links.len();
            self.markdown.definitions.extend(found);
            self.survey.image_contexts.push(close..self.text.len());
        }
    }

    /// Reads the destination after `](` or `]:`.
    fn destination(&mut self, close: usize, is_loaded: bool) -> Span {
        let start = self.past_space(close + 2);
        let is_pointed = self.text[start..].starts_with('<');
        let start = start + usize::from(is_pointed);
        let (mut depth, mut is_escaped) = (0, false);
        let is_inline = self.text[close + 1..].starts_with('(');
        let written = self.url(start, |c| {
            let was_escaped = std::mem::replace(&mut is_escaped, false);
            is_escaped = c == '\\' && !was_escaped;
            depth += i32::from(!was_escaped) * (i32::from(c == '(') - i32::from(c == ')'));
            match is_pointed {
                true => c == '\n' || c == '>' && !was_escaped,
                false => c.is_ascii_whitespace() && c != '\x0c' || is_inline && depth < 0,
            }
        });
        let span = start..start + written.len();
        let unescaped = super::unescaped(written, escape_at);
        let url = unescaped.as_ref().map_or(written, |view| view.text());
        self.add(url, span.clone(), is_loaded);
        if url.contains('\\') {
            // Some renderers escape a backslash, which a browser takes for a slash.
            self.add(&url.replace('\\', "%5C"), span.clone(), is_loaded);
        }
        span
    }

    /// `at` is the mark before the bracket.
    pub(super) fn image(&mut self, at: usize) {
        let text = self.text;
        let mut length = 0;
        let label = self.until(at + 2, |c| {
            length += c.len_utf8();
            confuses(c) || length >= LONGEST_LABEL
        });
        let close = at + 2 + label.len();
        if text[close..].starts_with("](") {
            let is_end = |c: char| c <= ' ' || "()<\\".contains(c);
            let url = self.until(close + 2, is_end);
            if let Some(end) = self.inline_end(close + 2 + url.len()) {
                return self.survey.image_extents.push(at..end);
            }
        }
        self.markdown.reference.get_or_insert(at..close);
        self.survey.image_contexts.push(at..text.len());
        if at >= self.markdown.image_end && !is_whole_reference(&text[close..]) {
            let mut is_blank = false;
            let paragraph = self.until(at, |c| {
                let ends = is_blank && c == '\n';
                is_blank = c == '\n' || is_blank && " \t\r".contains(c);
                ends
            });
            self.markdown.image_end = at + paragraph.len();
        }
        let end = self.markdown.image_end.max(close + 1);
        self.survey.image_extents.push(at..end);
    }

    /// Labels are not compared, so any definition may be that of any image. The link is complete,
    /// and is found, where the later of the two stands.
    pub(super) fn load_definitions(&mut self) {
        let Some(image) = &self.markdown.reference else {
            return;
        };
        for &index in &self.markdown.definitions {
            let mut link = self.survey.links[index].clone();
            link.is_loaded = true;
            if link.span.start < image.start {
                link.span = image.clone();
                self.survey.links.push(link);
            } else {
                self.survey.links[index] = link;
            }
        }
    }
}

fn is_whole_reference(from_close: &str) -> bool {
    from_close.starts_with(']') && !from_close[1..].starts_with('(')
}

/// Whether a label closes a parenthesis that it did not open, as that of an earlier link.
fn is_in_title(label: &str) -> bool {
    let mut depth = 0;
    label.chars().any(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth < 0
    })
}
