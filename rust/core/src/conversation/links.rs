//! Whether a URL may be requested or shown: its host must be trusted, and so must what it carries.

use percent_encoding::percent_decode_str;

use super::ledger::{Ledger, Trust};
use super::texts::{Budget, Texts};
use super::value::{Kind, Value, named_in};
use crate::reply::{Hosts, Link};

/// A path of more words than this, or of longer ones, could spell something out.
const MOST_PLAIN_WORDS: usize = 4;
const LONGEST_PLAIN_WORD: usize = 14;

/// What is wrong with a URL.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Doubt {
    Host,
    /// The model put its path or query together.
    Composed,
    /// It holds a value that was masked.
    Restored,
}

impl Ledger {
    /// Whether a reply may hold a link. `is_listed` says that `allowed_hosts` has its host.
    pub fn allows_link(&self, link: &Link, is_listed: bool, budget: &Budget) -> bool {
        let allows = match link.url.strip_prefix("mailto:") {
            Some(mail) => is_listed || self.allows_mail_link(mail, budget),
            None => match Value::link(&link.url).filter(|_| !link.hosts.is_empty()) {
                Some(url) => self.allows_url(&url, link.is_loaded, is_listed, budget),
                None => !self.has_read_untrusted() && self.restored.is_empty(),
            },
        };
        allows && !budget.is_spent()
    }

    /// Whether the conversation has shown this very link to a page.
    pub fn has_shown_link(&self, link: &Link, budget: &Budget) -> bool {
        let url = Value::link(&link.url).filter(|_| link.url.starts_with("http"));
        url.is_some_and(|url| self.is_copied_url(&url, budget))
    }

    fn allows_mail_link(&self, mail: &str, budget: &Budget) -> bool {
        let Some((_, fields)) = mail.split_once('?') else {
            return true;
        };
        let is_safe = !self.has_read_untrusted() && !self.holds_restored(fields, budget);
        is_safe || self.is_copied(mail, budget)
    }

    fn allows_url(&self, url: &Value, is_loaded: bool, is_listed: bool, budget: &Budget) -> bool {
        if self.carries_restored(url, budget) {
            return false;
        }
        if !self.has_read_untrusted() {
            return true;
        }
        if is_loaded {
            return self.doubt(url, is_listed, budget).is_none();
        }
        let labels: Vec<&str> = url.host().rsplit('.').skip(2).collect();
        let is_bare = url.rest().is_empty()
            && labels.len() <= 2
            && (labels.iter())
                .all(|it| it.len() <= 4 && is_plain_word(it) || self.is_unseen(it, budget));
        is_listed
            || is_bare
            || self.is_copied_url(url, budget)
            || self.doubt(url, false, budget).is_none()
    }

    pub(super) fn is_listed(url: &Value, hosts: Option<&Hosts>) -> bool {
        let host = url.host().rsplit_once(':').map_or(url.host(), |it| it.0);
        let link = |host: String| Link {
            url: url.written.into(),
            hosts: vec![host],
            is_loaded: true,
            span: 0..0,
        };
        let spellings = [host.to_owned(), format!("www.{host}")];
        hosts.is_some_and(|hosts| spellings.into_iter().any(|host| hosts.has(&link(host))))
    }

    pub(super) fn doubt(&self, url: &Value, is_listed: bool, budget: &Budget) -> Option<Doubt> {
        if self.trusted.get(&url.key) >= Some(&Trust::Field) {
            return None;
        }
        if self.carries_restored(url, budget) {
            return Some(Doubt::Restored);
        }
        if !is_listed && !self.hosts.contains_key(url.host()) {
            return Some(Doubt::Host);
        }
        if !self.has_read_untrusted || url.rest().is_empty() {
            return None;
        }
        let rest = percent_decode_str(url.rest()).decode_utf8_lossy();
        // A trusted site may send its visitor on.
        let mut onward = named_in(rest.split_once('=').map_or("", |it| it.1)).into_iter();
        let leads_away =
            onward.any(|it| it.kind == Kind::Url && !self.hosts.contains_key(it.host()));
        let is_harmless = self.is_copied_url(url, budget) || self.is_plain(&rest, budget);
        (leads_away || !is_harmless).then_some(Doubt::Composed)
    }

    /// Whether a link in what is sent or stored could take the conversation's data along.
    pub(super) fn doubt_in_content(&self, url: &Value, budget: &Budget) -> Option<Doubt> {
        if self.carries_restored(url, budget) {
            return Some(Doubt::Restored);
        }
        let mut parts = url.key.split(['/', '.', '-', '_']);
        let has_room = url.key.contains(['=', '@']) || parts.any(|part| part.len() >= 16);
        let is_composed = self.doubts_the_model()
            && has_room
            && !self.is_copied_url(url, budget)
            && self.doubt(url, false, budget).is_some();
        is_composed.then_some(Doubt::Composed)
    }

    pub(super) fn carries_restored(&self, url: &Value, budget: &Budget) -> bool {
        !self.restored.is_empty()
            && self.hosts.get(url.host()) != Some(&Trust::User)
            && self.holds_restored(&url.key, budget)
            && !self.is_copied_url(url, budget)
    }

    fn holds_restored(&self, text: &str, budget: &Budget) -> bool {
        let text = percent_decode_str(text).decode_utf8_lossy().to_lowercase();
        let mut values = self.restored.iter();
        values.any(|value| !budget.spend(text.len() + 64) || text.contains(value.as_str()))
    }

    /// Whether the conversation has shown this very URL, or on a trusted site a link to its path.
    pub(super) fn is_copied_url(&self, url: &Value, budget: &Budget) -> bool {
        let written = url.written.split_once("://").map_or(url.written, |it| it.1);
        let written = written
            .strip_prefix("www.")
            .unwrap_or(written)
            .trim_end_matches('/');
        let decoded = percent_decode_str(&url.key).decode_utf8_lossy();
        let mut spellings = vec![url.key.clone(), written.into(), decoded.into()];
        spellings.extend(written.contains('&').then(|| written.replace('&', "&amp;")));
        if self.hosts.contains_key(url.host()) && !url.rest().is_empty() {
            spellings.push(format!("=\"{}", url.rest()));
            spellings.push(format!("]({}", url.rest()));
        }
        spellings.dedup();
        self.trusted.get(&url.key) >= Some(&Trust::Field)
            || spellings.iter().any(|it| self.is_copied(it, budget))
    }

    fn is_copied(&self, link: &str, budget: &Budget) -> bool {
        let is_whole = |before: &str, after: &str| {
            // Models leave out a query that only tracks the reader.
            let after = if after.starts_with("?utm_") {
                ""
            } else {
                after
            };
            let after = after.trim_start_matches(['/', '.', ',', ';', ':', '!', '?']);
            let starts = !link.starts_with(char::is_alphanumeric)
                || before.ends_with("www.")
                || !before.ends_with(|c: char| c.is_ascii_alphanumeric() || ".-@".contains(c));
            starts
                && !after.starts_with(|c: char| c.is_ascii_alphanumeric() || "-_=&%+".contains(c))
        };
        let is_in = |texts: &Texts<usize>| texts.find(link, budget, is_whole).is_some();
        is_in(&self.strangers)
            || is_in(&self.fields)
            || self.user.find(link, budget, is_whole).is_some()
    }

    /// Whether it is a few ordinary words, none of which a result gave the model.
    fn is_plain(&self, rest: &str, budget: &Budget) -> bool {
        let words = rest.split(|c: char| !c.is_alphanumeric());
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        let is_harmless = |word: &&str| {
            let is_users = || {
                word.chars().all(char::is_alphabetic)
                    && self.user.with_phrase(word, budget).is_some()
            };
            word.len() <= 2 || is_users() || self.is_unseen(word, budget)
        };
        words.len() <= MOST_PLAIN_WORDS && !rest.contains('@') && words.iter().all(is_harmless)
    }

    fn is_unseen(&self, word: &str, budget: &Budget) -> bool {
        is_plain_word(word)
            && self.strangers.with_word(word, budget).is_none()
            && self.fields.with_word(word, budget).is_none()
            && self.user.with_word(word, budget).is_none()
    }
}

fn is_plain_word(word: &str) -> bool {
    word.len() <= LONGEST_PLAIN_WORD && word.bytes().all(|byte| byte.is_ascii_lowercase())
}
