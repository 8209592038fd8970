//! The attributes of HTML and SVG that hold URLs.

use super::{Reader, without_margins};
use crate::Span;

/// Elements that request a URL by themselves, from an attribute that elsewhere needs a click or
/// is only text.
const LOADERS: &str = "animate applet base embed feimage image link meta object param script \
    set use";

#[derive(Default)]
pub(super) struct State {
    /// Where the last tag of [`LOADERS`] ends.
    loader_end: usize,
}

/// How a value holds URLs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    One,
    /// Set apart by spaces, commas or semicolons.
    List,
    /// After a delay, as in `5; url=...`.
    Refresh,
}

/// An attribute's form, and whether it is requested without a click.
fn meaning(name: &str, in_loader: bool) -> Option<(Form, bool)> {
    Some(match &*name.to_ascii_lowercase() {
        "src" | "poster" | "background" | "lowsrc" | "dynsrc" | "manifest" => (Form::One, true),
        "srcset" | "imagesrcset" => (Form::List, true),
        "href" | "action" | "formaction" | "data" | "cite" | "url" => (Form::One, in_loader),
        "ping" => (Form::List, false),
        "codebase" | "to" | "from" | "value" if in_loader => (Form::One, true),
        "values" | "archive" if in_loader => (Form::List, true),
        "content" if in_loader => (Form::Refresh, true),
        _ => return None,
    })
}

impl Reader<'_> {
    pub(super) fn tag(&mut self, at: usize) {
        let name = self.until(at + 1, |c| !c.is_ascii_alphabetic());
        let after = at + 1 + name.len();
        if !self.text[after..].starts_with(|c: char| c <= ' ' || c == '/')
            || !LOADERS.split(' ').any(|it| it.eq_ignore_ascii_case(name))
        {
            return;
        }
        let (mut quote, mut awaits_value, mut in_value, mut in_margin) =
            (None, false, false, false);
        let inside = self.until(after, |c| {
            // A mark that begins a line may be a quotation's.
            in_margin = c == '\n' || c == '\r' || in_margin && " \t>".contains(c);
            match c {
                _ if quote.is_some() => quote = quote.filter(|&quote| quote != c),
                _ if in_margin || c.is_ascii_whitespace() => in_value = false,
                '>' => return true,
                '"' | '\'' if awaits_value => (quote, awaits_value) = (Some(c), false),
                _ if awaits_value => (in_value, awaits_value) = (true, false),
                _ => awaits_value = c == '=' && !in_value,
            }
            false
        });
        let end = after + inside.len();
        self.html.loader_end = self.html.loader_end.max(end);
        self.survey.contexts.push(at..end);
    }

    pub(super) fn attribute(&mut self, equals: usize) {
        let text = self.text;
        let mut before = text[..equals].trim_end_matches(|c| c <= ' ' || c == '>');
        if !text[before.len()..equals].contains(['\n', '\r']) {
            before = text[..equals].trim_ascii_end();
        }
        let opener = before
            .trim_end_matches(|c: char| c.is_ascii_alphabetic())
            .len();
        let meaning = meaning(&before[opener..], equals < self.html.loader_end);
        // In a link's query, `url=` belongs to that link.
        let in_query = equals < self.bare.plain_end && text[..opener].ends_with(['?', '&']);
        let Some((form, is_loaded)) = meaning.filter(|_| !in_query) else {
            return;
        };
        let start = self.past_space(equals + 1);
        let quote = text[start..].chars().next().filter(|c| "\"'".contains(*c));
        let start = start + usize::from(quote.is_some());
        let is_end = |c: char| quote.map_or(c.is_ascii_whitespace() || c == '>', |it| it == c);
        let written = match form {
            Form::One => self.url(start, is_end),
            _ => self.until(start, is_end),
        };
        let span = start..start + written.len();
        self.survey.extents.push(opener..span.end);
        for written in [Some(written), without_margins(written).as_deref()]
            .into_iter()
            .flatten()
        {
            let value = htmlize::unescape_attribute(written);
            self.value(&value, form, &span, is_loaded);
        }
    }

    fn value(&mut self, value: &str, form: Form, span: &Span, is_loaded: bool) {
        let mut add = |url: &str| self.add(url, span.clone(), is_loaded);
        match form {
            Form::One => add(value),
            Form::List => {
                // One of `srcset` ends at white space, and one of `values` at a semicolon.
                for word in value.split_ascii_whitespace() {
                    add(word.trim_matches(','));
                    word.split(',').skip(1).for_each(&mut add);
                }
                if value.contains(';') || value.contains(['\t', '\n', '\r']) {
                    value.split(';').for_each(&mut add);
                }
            }
            Form::Refresh => refresh_target(value).into_iter().for_each(add),
        }
    }
}

fn refresh_target(content: &str) -> Option<&str> {
    let content = content.trim_ascii_start();
    let rest = content.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    if rest.len() == content.len() {
        return None;
    }
    let rest = rest.trim_ascii_start();
    let rest = rest.strip_prefix([';', ',']).unwrap_or(rest);
    let url = match rest.split_once('=') {
        Some((name, url)) if name.trim_ascii().eq_ignore_ascii_case("url") => url,
        _ => rest,
    };
    let url = url.trim_ascii_start();
    match url.chars().next() {
        Some(quote @ ('"' | '\'')) => url[1..].split(quote).next(),
        _ => Some(url),
    }
}
