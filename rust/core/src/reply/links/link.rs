//! A link, and where a browser would take it.

use percent_encoding::percent_decode_str;
use url::{Host, ParseError, Url};

use crate::Span;

/// A link that leads out of the page.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// As a browser would request it, or as it is written if it cannot be parsed.
    pub url: String,
    /// Its host, or the domains that a `mailto:` writes to. A script has none, and nor has a URL
    /// that cannot be parsed.
    pub hosts: Vec<String>,
    /// Whether it may be requested without a click, as an image is.
    pub is_loaded: bool,
    /// Where it is written.
    pub span: Span,
}

/// Decides which links a reply may hold. A stream asks about a link several times, and about its
/// beginning while it is incomplete, so the answer must depend on nothing but the question.
pub trait LinkPolicy: Send + Sync {
    /// `is_listed` says that there are allowed hosts, and that the link leads to one. A link to
    /// any other host is refused without asking.
    fn allows(&self, link: &Link, is_listed: bool) -> bool;

    /// Whether the model was shown this very link, which may then hold a secret.
    fn was_shown(&self, _link: &Link) -> bool {
        false
    }
}

impl Link {
    /// `None` if the URL stays on the page, or goes to no host, as `tel:` does.
    pub(super) fn to(written: &str, span: Span, is_loaded: bool) -> Option<Self> {
        let trimmed = written.trim_matches(is_padding);
        let parsed = match Url::parse(trimmed) {
            Err(ParseError::RelativeUrlWithoutBase) if names_a_host(trimmed) => {
                Url::parse(&format!("https:{trimmed}"))
            }
            Err(ParseError::RelativeUrlWithoutBase) => return None,
            parsed => parsed,
        };
        let Ok(url) = parsed else {
            return Some(Self {
                is_loaded,
                ..Self::unreadable(written, span)
            });
        };
        let hosts = match url.scheme() {
            // These can fetch anything.
            "javascript" | "vbscript" => Vec::new(),
            "data" if url.path().starts_with("image/") => return None,
            "data" => Vec::new(),
            "mailto" => Some(mail_domains(&url)).filter(|domains| !domains.is_empty())?,
            _ => vec![host_name(url.host_str()?)],
        };
        Some(Self {
            url: url.into(),
            hosts,
            is_loaded,
            span,
        })
    }

    /// Whether an `@` comes before its host.
    pub(super) fn has_login(&self) -> bool {
        let authority = self.url.split('/').nth(2);
        authority.is_some_and(|authority| authority.contains('@'))
    }

    pub(super) fn unreadable(written: &str, span: Span) -> Self {
        Self {
            url: written.into(),
            hosts: Vec::new(),
            is_loaded: true,
            span,
        }
    }
}

fn host_name(name: &str) -> String {
    let host = Host::parse(name.strip_suffix('.').unwrap_or(name));
    host.map_or_else(|_| name.into(), |host| host.to_string())
}

fn mail_domains(url: &Url) -> Vec<String> {
    let mut lists = vec![percent_decode_str(url.path()).decode_utf8_lossy()];
    let copies = url.query_pairs().filter(|(name, _)| {
        let name = name.to_ascii_lowercase();
        name.ends_with("to") && name != "in-reply-to" || name.ends_with("cc")
    });
    lists.extend(copies.map(|(_, list)| list));
    let domains = lists.iter().flat_map(|list| list.split('@').skip(1));
    let names = domains.filter_map(|rest| rest.split([',', ';', '>', ' ']).next());
    names.map(host_name).collect()
}

/// Whether a URL without a scheme begins with two slashes, as the parser sees it.
fn names_a_host(url: &str) -> bool {
    let mut chars = significant(url);
    matches!(
        [chars.next(), chars.next()],
        [Some('/' | '\\'), Some('/' | '\\')]
    )
}

/// A browser trims ASCII's white space and controls off a URL, and markdown-it all white space.
fn is_padding(c: char) -> bool {
    c <= ' ' || c.is_whitespace() || c == '\u{feff}'
}

fn significant(url: &str) -> impl Iterator<Item = char> {
    let url = url.trim_start_matches(is_padding);
    url.chars().filter(|c| !"\t\n\r".contains(*c))
}

/// What the beginning of a URL settles.
pub(super) enum Reach {
    /// It stays on the page.
    Page,
    /// Its host is complete.
    Host,
    Unknown,
}

pub(super) fn reach(head: &str) -> Reach {
    let head: String = significant(head).collect();
    let rest = head.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "+-.".contains(c));
    let authority = match rest.strip_prefix(':') {
        _ if head.starts_with("data:image/") => return Reach::Page,
        Some(rest) => rest,
        None if names_a_host(&head) => rest,
        // An entity that the head ends in may be a slash or a colon.
        None if rest.len() < 2 || rest.trim_start_matches(['/', '\\']).starts_with('&') => {
            return Reach::Unknown;
        }
        None => return Reach::Page,
    };
    let authority = authority.trim_start_matches(['/', '\\']);
    match authority.split_once(['/', '?', '#']) {
        Some((host, _)) if !host.ends_with('&') => Reach::Host,
        _ => Reach::Unknown,
    }
}
