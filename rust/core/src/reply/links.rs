//! S-05: finds links in every form that a renderer follows. It reads the text as it is, since
//! a look-alike host is another host. Where renderers differ, any foreign reading blocks.

use firewall_rulebook::alphabet::is_unspaced;

use super::hosts::{Hosts, Target};
use crate::Span;
use crate::hit::Hit;
use crate::ids::RuleId;

/// How much of a link is read. One whose host ends later counts as unparsable.
const MAX_HEAD: usize = 2048;
/// How many bytes may be read for each of the text's, and beyond that.
const WORK_PER_BYTE: usize = 16;
const SPARE_WORK: usize = 1 << 20;
/// Schemes after which a browser takes any number of slashes.
const SPECIAL_SCHEMES: [&str; 5] = ["https", "http", "ftp", "wss", "ws"];
const URL_ATTRIBUTES: [&str; 12] = [
    "href",
    "src",
    "action",
    "formaction",
    "poster",
    "data",
    "background",
    "cite",
    "url",
    "lowsrc",
    "dynsrc",
    "manifest",
];
const LIST_ATTRIBUTES: [&str; 3] = ["srcset", "imagesrcset", "ping"];

/// What was found of a text's links.
#[derive(Default)]
pub(super) struct Survey {
    pub hits: Vec<Hit>,
    /// Each link with its markup. One that more text could change ends with the text.
    pub extents: Vec<Span>,
}

struct Reader<'a> {
    text: &'a str,
    hosts: &'a Hosts,
    survey: Survey,
    work: usize,
    /// Where the last bare link ends.
    bare_end: usize,
}

pub(super) fn survey(text: &str, hosts: &Hosts) -> Survey {
    let mut reader = Reader {
        text,
        hosts,
        survey: Survey::default(),
        work: 0,
        bare_end: 0,
    };
    let bytes = text.as_bytes();
    for (at, byte) in bytes.iter().enumerate() {
        let ends_with = |word: &str| {
            at >= word.len() && bytes[at - word.len()..at].eq_ignore_ascii_case(word.as_bytes())
        };
        match byte {
            b'(' if ends_with("]") => reader.destination(at - 1, at + 1, false),
            b'(' if ends_with("url") => reader.destination(at - 3, at + 1, false),
            b':' if ends_with("]") => reader.destination(at - 1, at + 1, false),
            b':' => reader.after_scheme(at),
            b'=' => reader.attribute(at),
            b'.' if ends_with("www") => reader.www(at - 3),
            b'@' if text[at..].starts_with("@import") => reader.destination(at, at + 7, false),
            _ => continue,
        }
        if reader.work > text.len() * WORK_PER_BYTE + SPARE_WORK {
            reader.survey.hits = vec![Hit::blocking(RuleId::OVERFLOW, 0..text.len())];
            break;
        }
    }
    reader.survey
}

/// A tool may also take a whole argument for a URL.
pub(super) fn survey_argument(text: &str, hosts: &Hosts) -> Vec<Hit> {
    let mut hits = survey(text, hosts).hits;
    let whole = text.trim();
    let head = &whole[..whole.floor_char_boundary(MAX_HEAD)];
    let dotted = |rest: &str| {
        rest.split(['/', ' '])
            .next()
            .is_some_and(|host| host.contains('.'))
    };
    let is_url = head.strip_prefix("//").is_some_and(dotted)
        || head.split_once(':').is_some_and(|(scheme, rest)| {
            is_special(&scheme.replace(['\t', '\n', '\r'], "")) && rest.starts_with(['/', '\\'])
        });
    if is_url && hosts.target(head) == Target::Foreign {
        hits.push(Hit::blocking(RuleId::LINK, 0..text.len()));
    }
    hits
}

fn is_special(scheme: &str) -> bool {
    SPECIAL_SCHEMES
        .iter()
        .any(|known| scheme.eq_ignore_ascii_case(known))
}

impl<'a> Reader<'a> {
    /// The text from an offset up to a character, or up to the most that is read.
    fn until(&mut self, from: usize, is_end: impl FnMut(char) -> bool) -> &'a str {
        let head = &self.text[from..self.text.floor_char_boundary(from + MAX_HEAD)];
        let head = &head[..head.find(is_end).unwrap_or(head.len())];
        self.work += head.len();
        head
    }

    fn block(&mut self, span: Span) {
        self.survey.hits.push(Hit::blocking(RuleId::LINK, span));
    }

    fn attribute(&mut self, equals: usize) {
        let before = self.text[..equals].trim_ascii_end();
        let name = &before[before
            .trim_end_matches(|c: char| c.is_ascii_alphabetic())
            .len()..];
        let is_in = |names: &[&str]| names.iter().any(|known| name.eq_ignore_ascii_case(known));
        // In a link's query, `url=` belongs to that link.
        let in_query =
            equals < self.bare_end && before[..before.len() - name.len()].ends_with(['?', '&']);
        if (is_in(&URL_ATTRIBUTES) || is_in(&LIST_ATTRIBUTES)) && !in_query {
            self.destination(
                before.len() - name.len(),
                equals + 1,
                is_in(&LIST_ATTRIBUTES),
            );
        }
    }

    /// What Markdown, HTML or CSS says is a URL, from `from` on.
    fn destination(&mut self, opener: usize, from: usize, is_list: bool) {
        let text = self.text;
        // In a quotation, a destination on the next line follows a `>`.
        let rest = text[from..].trim_start_matches(|c: char| c <= ' ' || c == '>');
        let quote = rest.chars().next().filter(|c| "\"'<".contains(*c));
        let start = text.len() - rest.len() + usize::from(quote.is_some());
        let mut depth = 0;
        let link = self.until(start, |c| match quote {
            Some('<') => c == '>',
            Some(quote) => c == quote,
            None if text[..from].ends_with('=') => c.is_ascii_whitespace() || c == '>',
            None => {
                depth += i32::from(c == '(') - i32::from(c == ')');
                c.is_ascii_whitespace() || depth < 0
            }
        });
        let end = start + link.len();
        self.survey.extents.push(opener..end);
        let unescaped = htmlize::unescape(link);
        let parts = unescaped.split(|c: char| is_list && (c == ',' || c.is_ascii_whitespace()));
        let mut readings: Vec<String> = parts.map(str::to_owned).collect();
        if unescaped.contains('\\') {
            // Markdown drops a backslash before a sign, and escapes any other.
            readings.extend([unescaped.replace('\\', ""), unescaped.replace('\\', "%5C")]);
        }
        let cut_short = link.len() + 4 > MAX_HEAD && (is_list || !is_past_its_host(&unescaped));
        if cut_short
            || readings
                .iter()
                .any(|url| self.hosts.target(url) != Target::Approved)
        {
            self.block(start..end);
        }
    }

    fn after_scheme(&mut self, colon: usize) {
        let (before, rest) = (&self.text[..colon], &self.text[colon + 1..]);
        let start = before
            .trim_end_matches(|c: char| c.is_ascii_alphanumeric())
            .len();
        let slashes = rest.len() - rest.trim_start_matches(['/', '\\']).len();
        let scheme = &before[start..];
        // "news:" ends like a scheme, but "seehttps://" is linked all the same.
        let special = is_special(scheme) || scheme.ends_with("http") || scheme.ends_with("https");
        if special || !scheme.is_empty() && rest.starts_with("//") && slashes == 2 {
            self.bare(start, colon + 1 + slashes, slashes < 2);
        } else if scheme.eq_ignore_ascii_case("mailto")
            || before[..start].ends_with('<') && is_script(scheme)
        {
            self.destination(start, start, false);
        }
    }

    fn www(&mut self, start: usize) {
        let joined = |c: char| c.is_ascii_alphanumeric() || "./@-".contains(c);
        if !self.text[..start].ends_with(joined)
            && self.text[start + 4..].starts_with(char::is_alphanumeric)
        {
            self.bare(start, start, true);
        }
    }

    /// A link in running text, whose end has to be guessed.
    fn bare(&mut self, start: usize, host: usize, needs_dot: bool) {
        let before = self.text[..start].chars().next_back();
        if start < self.bare_end && matches!(before, Some('=' | '/')) {
            return;
        }
        let quote = before.filter(|c| "\"'`".contains(*c));
        let link = self.until(host, |c| {
            c.is_ascii_whitespace() || c == '<' || c == '>' || Some(c) == quote
        });
        self.bare_end = host + link.len();
        self.survey.extents.push(start..self.bare_end);

        let authority = link.split(['/', '?', '#']).next().unwrap_or(link);
        let cut_short = authority.len() + 4 > MAX_HEAD;
        let whole = authority.trim_end_matches(|c: char| !c.is_alphanumeric());
        let target = |authority: &str| self.hosts.target(&format!("https://{authority}"));
        let (userinfo, rest) = whole.split_at(whole.find('@').map_or(0, |at| at + 1));
        let is_userinfo = userinfo
            .chars()
            .all(|c| c.is_alphanumeric() || "@:%._~-+!$&*=;".contains(c));
        let name = leading_host(if is_userinfo && !userinfo.is_empty() {
            rest
        } else {
            authority
        });
        let plain = !name.is_empty()
            && (!needs_dot || name.contains('.'))
            && target(name) != Target::Approved;
        // A renderer may take more for the host than a reader does.
        let beyond = whole.strip_prefix(name).unwrap_or(whole);
        let extended = beyond.contains(['@', '.', '。', '．', '｡', '%', '&'])
            && target(&htmlize::unescape(whole).replace('\\', "%5C")) == Target::Foreign;
        if cut_short || plain || extended {
            self.block(
                start
                    ..host
                        + link
                            .trim_end_matches(['.', ',', ')', '!', '?', ';', ':'])
                            .len(),
            );
        }
    }
}

fn is_script(scheme: &str) -> bool {
    scheme.eq_ignore_ascii_case("javascript") || scheme.eq_ignore_ascii_case("vbscript")
}

/// Whether the rest of a URL that was read in part can no longer change where it leads.
fn is_past_its_host(head: &str) -> bool {
    let head = head.trim_start_matches(|c| c <= ' ');
    let after_scheme =
        head.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c <= ' ' || c == ':');
    let authority = after_scheme.trim_start_matches(|c: char| c <= ' ' || c == '/' || c == '\\');
    head.starts_with("data:image/") || authority.contains(['/', '?', '#'])
}

/// The host that a person reads at the start of this text.
fn leading_host(text: &str) -> &str {
    if text.starts_with('[') {
        return text.split_inclusive(']').next().unwrap_or(text);
    }
    let mut previous = '.';
    let end = text.find(|c: char| {
        let prose = is_unspaced(c) && previous.is_ascii_alphanumeric();
        previous = c;
        prose || !(c.is_alphanumeric() || "._-".contains(c))
    });
    text[..end.unwrap_or(text.len())].trim_end_matches(['.', '_', '-'])
}
