//! The hosts that links may lead to.

use rustc_hash::FxHashSet;
use url::Host;

use super::links::Link;

/// An allowlist of hosts.
#[derive(Debug, Default)]
pub struct Hosts {
    exact: FxHashSet<String>,
    parents: FxHashSet<String>,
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

    /// Whether a link leads to these hosts, and to no other.
    pub fn has(&self, link: &Link) -> bool {
        let is_allowed = |host: &String| {
            let mut parents = host.match_indices('.').map(|(at, _)| &host[at + 1..]);
            self.exact.contains(host) || parents.any(|parent| self.parents.contains(parent))
        };
        !link.hosts.is_empty() && link.hosts.iter().all(is_allowed)
    }
}

fn canonical(name: &str) -> Option<String> {
    let host = Host::parse(name.strip_suffix('.').unwrap_or(name)).ok()?;
    Some(host.to_string())
}
