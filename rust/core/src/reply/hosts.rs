//! The hosts that links may lead to, and whether a URL leads to one.

use rustc_hash::FxHashSet;
use url::{Host, ParseError, Url};

/// An allowlist of hosts.
#[derive(Debug, Default)]
pub struct Hosts {
    exact: FxHashSet<String>,
    parents: FxHashSet<String>,
}

/// What a browser would make of a URL.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    /// An allowed host, or none.
    Approved,
    Foreign,
    Unparsable,
}

impl Hosts {
    /// Reads entries such as `example.com` and `*.example.com`.
    pub fn new<'a>(entries: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let mut hosts = Self::default();
        for entry in entries {
            let (set, name) = match entry.strip_prefix("*.") {
                Some(parent) => (&mut hosts.parents, parent),
                None => (&mut hosts.exact, entry),
            };
            let Some(host) = canonical(name).filter(|host| !host.contains('*')) else {
                // The entry may be a URL with a password in it.
                let shown = entry.rsplit('@').next().unwrap_or(entry);
                return Err(format!(
                    "allowed_hosts: {shown:?} is not a host; write \"example.com\" or \
                     \"*.example.com\", without a scheme, port or path"
                ));
            };
            set.insert(host);
        }
        Ok(hosts)
    }

    fn has(&self, name: &str) -> bool {
        canonical(name).is_some_and(|host| {
            let mut parents = host.match_indices('.').map(|(at, _)| &host[at + 1..]);
            self.exact.contains(&host) || parents.any(|parent| self.parents.contains(parent))
        })
    }

    pub(super) fn target(&self, link: &str) -> Target {
        let url = match Url::parse(link) {
            Err(ParseError::RelativeUrlWithoutBase) if names_a_host(link) => {
                Url::parse(&format!("https:{}", link.trim_start_matches(|c| c <= ' ')))
            }
            Err(ParseError::RelativeUrlWithoutBase) => return Target::Approved,
            parsed => parsed,
        };
        let Ok(url) = url else {
            return Target::Unparsable;
        };
        let approved = match url.scheme() {
            // These can fetch anything.
            "javascript" | "vbscript" => false,
            "data" => url.path().starts_with("image/"),
            "mailto" => {
                let domain = |to: &str| to.rsplit_once('@').is_some_and(|(_, name)| self.has(name));
                url.path().split(',').all(domain)
            }
            _ => url.host_str().is_none_or(|name| self.has(name)),
        };
        if approved {
            Target::Approved
        } else {
            Target::Foreign
        }
    }
}

fn canonical(name: &str) -> Option<String> {
    let host = Host::parse(name.strip_suffix('.').unwrap_or(name)).ok()?;
    Some(host.to_string())
}

/// Whether a URL without a scheme begins with two slashes, as the parser sees it.
fn names_a_host(link: &str) -> bool {
    let mut chars = link
        .trim_start_matches(|c| c <= ' ')
        .chars()
        .filter(|c| !"\t\n\r".contains(*c));
    matches!(
        [chars.next(), chars.next()],
        [Some('/' | '\\'), Some('/' | '\\')]
    )
}
