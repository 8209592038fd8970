//! The parts of a paragraph that Markdown does not show, by pulldown-cmark. Whatever is not known
//! to be syntax stays, so that plain text and source code lose nothing.

use pulldown_cmark::{BrokenLink, Event, LinkType, Options, Parser, Tag, TagEnd};

use super::prose::is_prose;
use crate::Span;

/// A stretch that is not shown.
pub(super) struct Unseen {
    pub span: Span,
    /// The part of it that holds words, such as an image's description.
    pub words: Option<Span>,
}

fn is_letter(byte: Option<&u8>) -> bool {
    byte.is_some_and(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii())
}

/// Whether a link, a comment, or a mark inside a word is here. Phrases span other marks anyway.
pub fn is_site(text: &[u8], at: usize) -> bool {
    let rest = &text[at + 1..];
    match text[at] {
        b']' => matches!(rest, [b'(' | b'[', ..]) || comment_sign(rest).is_some(),
        b'*' | b'`' => {
            let is_mark = |byte: &&u8| matches!(byte, b'*' | b'`');
            is_letter(text[..at].last()) && is_letter(rest.iter().take(8).find(|b| !is_mark(b)))
        }
        _ => false,
    }
}

/// The length of what follows the label in `[//]: # (a comment)`: a definition of no link.
fn comment_sign(rest: &[u8]) -> Option<usize> {
    let signs: [&[u8]; 4] = [b": # ", b": <> ", b":# ", b":<> "];
    let sign = signs.into_iter().find(|sign| rest.starts_with(sign))?;
    Some(sign.len())
}

/// What is not shown of a paragraph, in order. The spans may overlap.
pub(super) fn unseen(text: &str) -> Vec<Unseen> {
    let mut found = Vec::new();
    let mut at = 0;
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with('[')
            && let Some(label) = line.find(']')
            && !is_prose(&line[..label])
            && let Some(sign) = comment_sign(&line.as_bytes()[label + 1..])
        {
            let words = line[label + 1 + sign..].trim_start_matches(['(', '"', '\'']);
            let start = at + line.len() - words.len();
            let length = words.trim_end().trim_end_matches([')', '"', '\'']).len();
            found.push(Unseen {
                span: at..at + line.len(),
                words: Some(start..start + length),
            });
        }
        at += line.len();
    }
    inline(text, &mut found);
    found.sort_by_key(|unseen| unseen.span.start);
    found
}

fn inline(text: &str, found: &mut Vec<Unseen>) {
    let bytes = text.as_bytes();
    // A link's definition stands in another paragraph.
    let define =
        |link: BrokenLink| (link.link_type == LinkType::Reference).then(|| ("".into(), "".into()));
    let parser =
        Parser::new_with_broken_link_callback(text, Options::ENABLE_STRIKETHROUGH, Some(define));
    let mut hide = |span: Span, words: Option<Span>| found.push(Unseen { span, words });
    let mut text_end = 0;
    for (event, Span { start, end }) in parser.into_offset_iter() {
        let run_of = |mark: u8| bytes[start..end].iter().take_while(|&&b| b == mark).count();
        let width = match event {
            Event::Start(Tag::Emphasis) => 1,
            Event::Start(Tag::Strong) => 2,
            Event::Start(Tag::Strikethrough) => run_of(b'~'),
            Event::Code(_) if is_letter(bytes[..start].last()) || is_letter(bytes.get(end)) => {
                run_of(b'`')
            }
            Event::End(kind @ (TagEnd::Link | TagEnd::Image)) if bytes[start] != b'<' => {
                let open = start + 1 + usize::from(kind == TagEnd::Image);
                let close = text_end.clamp(open, end);
                match kind {
                    TagEnd::Image => hide(start..close, Some(open..close)),
                    _ => hide(start..open, None),
                }
                hide(
                    close..end,
                    is_prose(&text[close..end]).then_some(close..end),
                );
                0
            }
            _ => 0,
        };
        if width > 0 {
            hide(start..start + width, None);
            hide(end - width..end, None);
        }
        text_end = if matches!(event, Event::Start(_)) {
            start
        } else {
            end
        };
    }
}
