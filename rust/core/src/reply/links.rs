//! S-05: finds links in every form that a renderer follows. It reads the text as it is, since
//! a look-alike host is another host. Where renderers differ, every reading counts, so it parses
//! no document: each sign that can begin a link is read by what stands around it.

mod bare;
mod css;
mod html;
mod link;
mod markdown;

use rustc_hash::FxHashSet;

use super::shown::escape_at;
use crate::Span;
use crate::markup::Track;

pub use link::{Link, LinkPolicy};

/// How much of a link is read to find its host. One whose host ends later has none that is known.
const MAX_HEAD: usize = 2048;
/// How many bytes may be read for each of the text's, and beyond that.
const WORK_PER_BYTE: usize = 32;
const SPARE_WORK: usize = 1 << 20;
/// How many documents may be escaped inside each other, as a frame's `srcdoc` is.
const MAX_DEPTH: usize = 4;

/// What was found of a text's links.
#[derive(Default)]
pub(super) struct Survey {
    pub links: Vec<Link>,
    /// What must be shown whole or not at all. One that more text could change ends with the text.
    pub extents: Vec<Span>,
    /// What is needed to read the text that follows it, up to its end.
    pub contexts: Vec<Span>,
    /// The same, but only to tell which links are loaded without a click.
    pub image_contexts: Vec<Span>,
    /// Images that may still turn out to need no definition.
    pub image_extents: Vec<Span>,
    work: usize,
}

/// The text takes too much work to read.
pub(super) struct Overworked;

struct Reader<'a> {
    text: &'a str,
    survey: Survey,
    allowance: usize,
    bare: bare::State,
    html: html::State,
    markdown: markdown::State,
}

/// Every link of a text that leads out of the page, in order. A link that renderers read in
/// several ways is there once for each. `None` if the text takes too much work to read.
pub fn links(text: &str) -> Option<Vec<Link>> {
    Some(survey(text).ok()?.links)
}

pub(super) fn survey(text: &str) -> Result<Survey, Overworked> {
    let mut survey = read(text, 0, text.len() * WORK_PER_BYTE + SPARE_WORK)?;
    // The markup's reading comes first, and knows better than the running text where a link ends.
    let (mut begun, mut loaded) = (FxHashSet::default(), FxHashSet::default());
    survey.links.retain(|link| {
        let is_first = begun.insert((link.span.start, link.hosts.clone()));
        match link.is_loaded {
            true => loaded.insert((link.span.start, link.url.clone())),
            false => is_first,
        }
    });
    survey.links.sort_by_key(|link| link.span.start);
    Ok(survey)
}

/// The links of a tool's argument. A tool may also take all of it for a URL.
pub(super) fn survey_argument(text: &str) -> Result<Vec<Link>, Overworked> {
    let mut links = survey(text)?.links;
    let whole = text.trim();
    let head = &whole[..whole.floor_char_boundary(MAX_HEAD)];
    let dotted = |rest: &str| {
        let host = rest.split(['/', ' ']).next();
        host.is_some_and(|host| host.contains('.'))
    };
    let is_url = head.strip_prefix("//").is_some_and(dotted)
        || head.split_once(':').is_some_and(|(scheme, rest)| {
            bare::is_special(&scheme.replace(['\t', '\n', '\r'], ""))
                && rest.starts_with(['/', '\\'])
        });
    if is_url {
        links.extend(Link::to(head, 0..text.len(), true).filter(|link| !link.hosts.is_empty()));
    }
    Ok(links)
}

/// Reads a text, and what it says without its escapes.
fn read(text: &str, depth: usize, allowance: usize) -> Result<Survey, Overworked> {
    let mut survey = Reader::new(text, allowance).read(Reader::sign)?;
    if let Some(view) = unescaped(text, css::escape_at) {
        let reader = Reader::new(view.text(), allowance - survey.work);
        survey.absorb(reader.read(Reader::style_sign)?, &view, text.len());
    }
    let is_framed = || {
        let mut words = text.as_bytes().windows(6);
        words.any(|word| word.eq_ignore_ascii_case(b"srcdoc"))
    };
    if text.contains('&')
        && is_framed()
        && let Some(view) = unescaped(text, entity_at)
    {
        if depth > MAX_DEPTH {
            return Err(Overworked);
        }
        let inner = read(view.text(), depth + 1, allowance - survey.work)?;
        survey.absorb(inner, &view, text.len());
    }
    if let Some(view) = (depth == 0).then(|| unescaped(text, escape_at)).flatten() {
        let inner = read(view.text(), 1, allowance - survey.work)?;
        survey.absorb(inner, &view, text.len());
    }
    Ok(survey)
}

/// In HTML, a backslash escapes nothing.
fn entity_at(text: &str, at: usize) -> Option<(usize, String)> {
    text[at..].starts_with('&').then(|| escape_at(text, at))?
}

/// `None` if the text has no such escape.
fn unescaped(text: &str, escape_at: fn(&str, usize) -> Option<(usize, String)>) -> Option<Track> {
    let (mut view, mut done) = (Track::default(), 0);
    for at in memchr::memchr2_iter(b'&', b'\\', text.as_bytes()) {
        if at >= done
            && let Some((length, said)) = escape_at(text, at)
        {
            view.push(done..at, &text[done..at]);
            view.push(at..at + length, &said);
            done = at + length;
        }
    }
    (done > 0).then(|| {
        view.push(done..text.len(), &text[done..]);
        view
    })
}

impl Survey {
    /// Adds what was found in a view of a text of this length.
    fn absorb(&mut self, inner: Self, view: &Track, length: usize) {
        let back = |span: Span| match view.source_of(span.clone()) {
            source if span.end >= view.text().len() => source.start..length,
            source => source,
        };
        self.links.extend(inner.links.into_iter().map(|link| Link {
            span: view.source_of(link.span.clone()),
            ..link
        }));
        for (own, inner) in [
            (&mut self.extents, inner.extents),
            (&mut self.contexts, inner.contexts),
            (&mut self.image_contexts, inner.image_contexts),
            (&mut self.image_extents, inner.image_extents),
        ] {
            own.extend(inner.into_iter().map(back));
        }
        self.work += inner.work;
    }
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, allowance: usize) -> Self {
        Self {
            text,
            survey: Survey::default(),
            allowance,
            bare: Default::default(),
            html: Default::default(),
            markdown: Default::default(),
        }
    }

    fn read(mut self, sign: impl Fn(&mut Self, usize, u8)) -> Result<Survey, Overworked> {
        for (at, &byte) in self.text.as_bytes().iter().enumerate() {
            if matches!(byte, b'(' | b':' | b'=' | b'.' | b'@' | b'<' | b'!') {
                sign(&mut self, at, byte);
                if self.survey.work > self.allowance {
                    return Err(Overworked);
                }
            }
        }
        self.load_definitions();
        Ok(self.survey)
    }

    fn sign(&mut self, at: usize, byte: u8) {
        match byte {
            b'(' if self.follows(at, "]") => self.inline_link(at - 1),
            b':' if self.follows(at, "]") => self.definition(at - 1),
            b'!' if self.text[at + 1..].starts_with('[') => self.image(at),
            b':' => self.after_scheme(at),
            b'.' if self.follows(at, "www") => self.www(at - 3),
            b'=' => self.attribute(at),
            b'<' => self.tag(at),
            _ => self.style_sign(at, byte),
        }
    }

    /// Whether this word, in any case, ends at the offset.
    fn follows(&self, at: usize, word: &str) -> bool {
        let before = &self.text.as_bytes()[at.saturating_sub(word.len())..at];
        before.eq_ignore_ascii_case(word.as_bytes())
    }

    /// The text from an offset up to a character.
    fn until(&mut self, from: usize, is_end: impl FnMut(char) -> bool) -> &'a str {
        let rest = &self.text[from..];
        let read = &rest[..rest.find(is_end).unwrap_or(rest.len())];
        self.survey.work += read.len();
        read
    }

    /// Where the white space from an offset ends, with the marks of a quotation's next lines.
    fn past_space(&mut self, from: usize) -> usize {
        from + self.until(from, |c| c > ' ' && c != '>').len()
    }

    /// The URL from `start` up to a character. The end of one that stays on the page is not
    /// looked for beyond its head.
    fn url(&mut self, start: usize, mut is_end: impl FnMut(char) -> bool) -> &'a str {
        let mut length = 0;
        let head = self.until(start, |c| {
            length += c.len_utf8();
            length > MAX_HEAD || is_end(c)
        });
        let end = start + head.len();
        if length <= MAX_HEAD {
            return head;
        }
        match link::reach(&htmlize::unescape(head)) {
            link::Reach::Page => head,
            link::Reach::Host => &self.text[start..end + self.until(end, is_end).len()],
            link::Reach::Unknown => {
                self.survey.links.push(Link::unreadable(head, start..end));
                head
            }
        }
    }

    fn add(&mut self, url: &str, span: Span, is_loaded: bool) {
        self.survey.work += url.len();
        self.survey.links.extend(Link::to(url, span, is_loaded));
    }
}

/// A value as Markdown hands it on from inside a quotation or a list. `None` if it is one line.
fn without_margins(value: &str) -> Option<String> {
    let lines = value.split(['\n', '\r']);
    let lines = lines.map(|line| line.trim_start_matches([' ', '\t', '>']));
    (value.contains(['\n', '\r'])).then(|| lines.collect::<Vec<_>>().join("\n"))
}
