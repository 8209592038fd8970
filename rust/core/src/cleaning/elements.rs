//! Which tags of a page belong together, and what encloses a place.

use super::touched;
use crate::Span;
use crate::markup::{Role, Tag, TagKind};

/// How many enclosing elements are looked at, which keeps the time linear.
const DEEPEST: usize = 32;

/// A start tag with its end tag, or a comment.
pub struct Element {
    pub inner: Span,
    pub is_hidden: bool,
    pub is_block: bool,
    /// Whether blocks or line breaks divide it.
    pub has_parts: bool,
    is_closed: bool,
    parent: Option<usize>,
}

pub struct Elements<'a> {
    text: &'a str,
    tags: &'a [Tag],
    /// In order of their starts.
    all: Vec<Element>,
    /// For each tag, where the other tag of its element begins.
    partners: Vec<Option<usize>>,
}

impl<'a> Elements<'a> {
    pub fn new(text: &'a str, tags: &'a [Tag]) -> Self {
        let (mut all, mut partners) = (Vec::<Element>::new(), vec![None; tags.len()]);
        // Each is a tag and its element.
        let mut open = Vec::<(usize, usize)>::new();
        let name = |tag: &Tag| &text[tag.name.clone()];
        for (index, tag) in tags.iter().enumerate() {
            let parent = open.last().map(|&(_, element)| element);
            let is_block = !matches!(tag.role, Role::Inline | Role::LineBreak);
            let is_comment = tag.kind == TagKind::Comment;
            if tag.role != Role::Inline && tag.kind != TagKind::End {
                for &(_, element) in open.iter().rev().take(DEEPEST) {
                    all[element].has_parts = true;
                }
            }
            if tag.kind == TagKind::End {
                let mut nearest = open.iter().rev().take(DEEPEST);
                let is_start = |&(start, _): &_| name(&tags[start]).eq_ignore_ascii_case(name(tag));
                if let Some(back) = nearest.position(is_start) {
                    let (start, element) = open[open.len() - 1 - back];
                    open.truncate(open.len() - 1 - back);
                    (all[element].inner.end, all[element].is_closed) = (tag.span.start, true);
                    partners[start] = Some(tag.span.start);
                    partners[index] = Some(tags[start].span.start);
                }
            } else if tag.kind != TagKind::Single {
                open.extend((!is_comment).then_some((index, all.len())));
                all.push(Element {
                    inner: match is_comment {
                        true => tag.name.clone(),
                        false => tag.span.end..tag.span.end,
                    },
                    is_hidden: tag.hides || is_comment,
                    is_block,
                    has_parts: ["body", "html"]
                        .iter()
                        .any(|n| name(tag).eq_ignore_ascii_case(n)),
                    is_closed: is_comment,
                    parent,
                });
            }
        }
        Self {
            text,
            tags,
            all,
            partners,
        }
    }

    /// The elements that hold the byte at this offset, the innermost first.
    pub fn around(&self, at: usize) -> impl Iterator<Item = &Element> {
        let last = self
            .all
            .partition_point(|element| element.inner.start <= at);
        let outwards = std::iter::successors(last.checked_sub(1), |&n| self.all[n].parent);
        let outwards = outwards.take(DEEPEST).map(|index| &self.all[index]);
        outwards.filter(move |element| element.is_closed && at < element.inner.end)
    }

    /// The tags that a span touches.
    pub fn tags_in(&self, span: &Span) -> &'a [Tag] {
        &self.tags[touched(self.tags, span, |tag| &tag.span)]
    }

    /// The span, widened so that it cuts no tag in two.
    pub fn with_whole_tags(&self, span: Span) -> Span {
        let tags = self.tags_in(&span);
        let start = tags.first().map_or(span.start, |tag| tag.span.start);
        let end = tags.last().map_or(span.end, |tag| tag.span.end);
        start.min(span.start)..end.max(span.end)
    }

    /// The tags of a span whose partners stand outside it, without attributes.
    pub fn unpaired(&self, span: &Span, is_honest: impl Fn(&Tag) -> bool) -> String {
        let mut kept = String::new();
        for index in touched(self.tags, span, |tag| &tag.span) {
            let tag = &self.tags[index];
            let is_inside = span.start <= tag.span.start && tag.span.end <= span.end;
            if is_inside
                && self.partners[index].is_some_and(|at| !span.contains(&at))
                && is_honest(tag)
            {
                kept.extend([&self.text[tag.span.start..tag.name.end], ">"]);
            }
        }
        kept
    }
}
