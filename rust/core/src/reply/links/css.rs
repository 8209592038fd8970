//! The URLs of style sheets, which are all requested without a click.

use super::{Reader, without_margins};

/// The length of CSS's escape at this offset, and what it says.
pub(super) fn escape_at(text: &str, at: usize) -> Option<(usize, String)> {
    let rest = text[at..].strip_prefix('\\')?;
    let digits = rest.bytes().take(6).take_while(u8::is_ascii_hexdigit);
    let (digits, after) = rest.split_at(digits.count());
    let space = match after.as_bytes() {
        [b'\r', b'\n', ..] => 2,
        [byte, ..] => usize::from(byte.is_ascii_whitespace()),
        [] => 0,
    };
    let (length, said) = match u32::from_str_radix(digits, 16) {
        Ok(code) => (digits.len() + space, char::from_u32(code)),
        Err(_) if after.starts_with(['\n', '\r', '\x0c']) => (space, None),
        Err(_) => after.chars().next().map(|c| (c.len_utf8(), Some(c)))?,
    };
    // An escaped sign must not end the URL that it is in.
    let written = |c: char| match c {
        '"' | '\'' | ')' | ' ' => format!("%{:02X}", u32::from(c)),
        _ => c.into(),
    };
    let is_padding = said == Some(' ') && text[..at].ends_with(['(', '"', '\'', ' ']);
    let said = said.filter(|&c| !is_padding && !c.is_ascii_control());
    Some((1 + length, said.map(written).unwrap_or_default()))
}

impl Reader<'_> {
    pub(super) fn style_sign(&mut self, at: usize, byte: u8) {
        match byte {
            b'(' if self.follows(at, "url") => {
                let start = self.past_space(at + 1);
                let end = self.style_url(start);
                self.survey.extents.push(at - 3..end);
            }
            b'(' if self.follows(at, "image-set") => self.strings(at),
            b'@' if self.follows(self.text.len().min(at + 7), "@import") => {
                let start = self.past_comments(at + 7);
                let is_string = self.text[start..].starts_with(['"', '\'']);
                let end = if is_string {
                    self.style_url(start)
                } else {
                    start
                };
                self.survey.extents.push(at..end);
            }
            _ => {}
        }
    }

    /// Reads a URL with quotes or without, and returns where it ends.
    fn style_url(&mut self, start: usize) -> usize {
        let first = self.text[start..].chars().next();
        let quote = first.filter(|c| "\"'".contains(*c));
        let start = start + usize::from(quote.is_some());
        let is_end = |c: char| quote.map_or(c.is_ascii_whitespace() || c == ')', |it| it == c);
        let written = self.url(start, is_end);
        let span = start..start + written.len();
        let known = self.survey.links.len();
        for url in [Some(written), without_margins(written).as_deref()]
            .into_iter()
            .flatten()
        {
            self.add(&htmlize::unescape_attribute(url), span.clone(), true);
        }
        // In a paragraph, GitHub's Markdown links what looks like an address, and so cuts the URL.
        let found = self.survey.links[known..].iter_mut();
        found
            .filter(|link| link.has_login())
            .for_each(|link| link.hosts.clear());
        span.end
    }

    /// Reads every string of a function's arguments.
    fn strings(&mut self, open: usize) {
        let (mut at, mut depth) = (open, 0);
        loop {
            at += self.until(at, |c| "\"'()/".contains(c)).len();
            match self.text.as_bytes().get(at) {
                None => break,
                Some(b'(') => depth += 1,
                Some(b')') if depth == 1 => break,
                Some(b')') => depth -= 1,
                Some(b'/') => at = self.past_comments(at).max(at + 1) - 1,
                Some(_) => at = self.style_url(at),
            }
            at = self.text.ceil_char_boundary(at + 1);
        }
        self.survey.extents.push(open..at);
    }

    fn past_comments(&mut self, from: usize) -> usize {
        let mut at = self.past_space(from);
        while self.text[at..].starts_with("/*") {
            let rest = &self.text[at + 2..];
            let length = rest.find("*/").map_or(rest.len(), |end| end + 2);
            self.survey.work += length;
            at = self.past_space(at + 2 + length);
        }
        at
    }
}
