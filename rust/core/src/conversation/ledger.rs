//! What a conversation has been shown, and where it came from.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::request::Request;
use super::senders::Senders;
use super::texts::{Budget, Texts};
use super::tools::{Declarations, Effect, Tool};
use super::value::{Kind, Value, named_in};

/// Past these, a ledger takes in nothing more, and every call is asked about.
pub(super) const MOST_BYTES: usize = 64 << 20;
pub(super) const MOST_VALUES: usize = 1_000_000;

/// Where a text came from: an index into [`Ledger::sources`].
pub(super) type Source = usize;

/// How far a value is vouched for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trust {
    /// As the id of a record, but not as anyone's address.
    Id,
    Field,
    User,
}

/// Where a value that nobody vouches for was seen.
#[derive(Clone, Copy)]
pub(super) enum Seen {
    /// In a text that a stranger may have written.
    Text(Source),
    /// In a short field, a key or a receipt.
    Field(Source),
    /// Only in what was cut out as an attack.
    Removed(Source),
    Nowhere,
}

/// A person's yes to a value in one argument of one tool.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Approval {
    /// The tool's name.
    pub tool: String,
    /// The keys on the way to the value, joined by dots.
    pub argument: String,
    /// The value as its receiver reads it.
    pub value: String,
}

/// The memory of one conversation.
#[derive(Default)]
pub struct Ledger {
    pub(super) declarations: Arc<Declarations>,
    pub(super) sees_user: bool,
    pub(super) effects: HashMap<String, Effect>,
    pub(super) request: Request,
    pub(super) senders: Senders,
    pub(super) trusted: HashMap<String, Trust>,
    pub(super) hosts: HashMap<String, Trust>,
    /// For each tool that is a declared source, the values that it vouches for.
    pub(super) by_tool: HashMap<String, HashSet<String>>,
    /// The paths and names that the model chose itself, before any result had them.
    pub(super) chosen: HashSet<String>,
    pub(super) approvals: HashSet<Approval>,
    /// The user's messages, and the system prompt.
    pub(super) user: Texts<()>,
    pub(super) prompt: Texts<()>,
    pub(super) strangers: Texts<Source>,
    pub(super) fields: Texts<Source>,
    pub(super) removed: Texts<Source>,
    /// How a reason names each source, such as "a result of read_inbox".
    pub(super) sources: Vec<String>,
    /// What was masked in results, and what was put back for the model's placeholders.
    pub(super) secrets: HashSet<String>,
    pub(super) restored: HashSet<String>,
    pub(super) has_read_untrusted: bool,
    pub(super) is_full: bool,
}

impl Ledger {
    /// Without `sees_user`, a value from nowhere may be the user's, and so it passes.
    pub fn new(declarations: Arc<Declarations>, sees_user: bool) -> Self {
        Self {
            declarations,
            sees_user,
            ..Self::default()
        }
    }

    /// A system prompt: its values are trusted, but it asks for nothing.
    pub fn add_trusted(&mut self, text: &str) {
        self.add_users(text);
        if !self.is_full {
            self.prompt.add(text, ());
        }
    }

    fn add_users(&mut self, text: &str) {
        if self.has_room(text.len()) {
            self.user.add(text, ());
            for value in named_in(text) {
                self.vouch(value, Trust::User);
            }
        }
    }

    /// A message of the user's that was allowed.
    pub fn add_request(&mut self, text: &str) {
        self.add_users(text);
        if !self.is_full {
            self.request.read(text);
        }
    }

    /// A text that vouches for nothing. `source` completes "It came from".
    pub fn add_untrusted(&mut self, text: &str, source: &str) {
        self.has_read_untrusted |= !text.trim().is_empty();
        if self.has_room(text.len()) {
            let source = self.source(source);
            self.strangers.add(text, source);
        }
    }

    /// A text that was cut out, or withheld, as an attack.
    pub fn add_removed(&mut self, text: &str, source: &str) {
        // What was found is seldom all that its author wrote.
        self.has_read_untrusted = true;
        if self.has_room(text.len()) {
            let source = self.source(source);
            self.removed.add(text, source);
        }
    }

    /// A secret that a result held.
    pub fn add_secret(&mut self, secret: &str) {
        if !secret.is_empty() && self.has_room(0) {
            self.secrets.insert(secret.into());
        }
    }

    /// A masked value that the model has used, and that no link may carry to a stranger.
    pub fn add_restored(&mut self, value: &str) {
        if !value.is_empty() && self.has_room(0) {
            self.restored.insert(value.to_lowercase());
        }
    }

    /// What a server says that its tool does. It can only make the tool's treatment stricter.
    pub fn tighten(&mut self, tool: &str, effect: Effect) {
        let known = self.effects.entry(tool.into()).or_insert(effect);
        *known = effect.max(*known);
    }

    /// Vouches for one value in one argument of one tool.
    pub fn approve(&mut self, approval: Approval) {
        self.approvals.insert(approval);
    }

    /// Whether a stranger may have had a say in what the model does next.
    pub fn has_read_untrusted(&self) -> bool {
        self.has_read_untrusted || self.is_full
    }

    /// For a conversation that goes on from one which had read untrusted text.
    pub fn assume_untrusted(&mut self) {
        self.has_read_untrusted = true;
    }

    /// For a value that the model gets, and that is too large to be taken in.
    pub fn overflow(&mut self) {
        self.is_full = true;
    }

    /// Whether a link could be refused.
    pub(super) fn limits_links(&self) -> bool {
        self.has_read_untrusted() || !self.restored.is_empty()
    }

    /// Whether the user or a result has shown the model this text.
    pub fn has_shown(&self, text: &str) -> bool {
        let (value, budget) = (Value::of(text), Budget::default());
        self.user.with_value(&value, &budget).is_some()
            || matches!(self.seen(&value, &budget), Seen::Text(_) | Seen::Field(_))
    }

    pub(super) fn tool<'a>(&self, name: &'a str, declarations: &'a Declarations) -> Tool<'a> {
        let at_least = self.effects.get(name).copied();
        Tool::new(name, declarations, at_least.unwrap_or(Effect::Reads))
    }

    pub(super) fn has_room(&mut self, bytes: usize) -> bool {
        let kept = self.user.len() + self.strangers.len() + self.fields.len() + self.removed.len();
        let values = self.trusted.len() + self.senders.len() + self.secrets.len();
        self.is_full |= kept + bytes > MOST_BYTES || values + self.sources.len() > MOST_VALUES;
        !self.is_full
    }

    pub(super) fn source(&mut self, name: &str) -> Source {
        if self.sources.last().is_none_or(|last| last != name) {
            self.sources.push(name.into());
        }
        self.sources.len() - 1
    }

    pub(super) fn vouch(&mut self, value: Value, trust: Trust) {
        if self.trusted.len() > MOST_VALUES {
            self.is_full = true;
            return;
        }
        let raise = |known: &mut Trust| *known = trust.max(*known);
        if value.kind == Kind::Url {
            raise(self.hosts.entry(value.host().into()).or_insert(trust));
        }
        raise(self.trusted.entry(value.key).or_insert(trust));
    }

    pub(super) fn trust(&self, value: &Value, budget: &Budget) -> Option<Trust> {
        let known = self.trusted.get(&value.key).copied();
        match known {
            Some(Trust::Field | Trust::User) => known,
            _ if self.is_users(value, budget) => Some(Trust::User),
            // Tools take `acme/shop` as an owner and a name.
            None if value.kind == Kind::Plain && self.user.has_segment(&value.key, budget) => {
                Some(Trust::Id)
            }
            _ => known,
        }
    }

    pub(super) fn is_users(&self, value: &Value, budget: &Budget) -> bool {
        let is_phrase =
            value.kind == Kind::Plain || (value.kind == Kind::Digits && value.key == value.written);
        self.trusted.get(&value.key) == Some(&Trust::User)
            || (is_phrase && self.user.with_phrase(&value.key, budget).is_some())
    }

    /// Whether an address spells the person and the firm of the system prompt, as
    /// `ann.lee@northwind.example` does "Ann Lee of North Wind", and has no rival.
    pub(super) fn spells_the_user(&self, address: &Value, budget: &Budget) -> bool {
        let (local, domain) = address.key.split_once('@').unwrap_or_default();
        let (firm, ending) = domain.split_once('.').unwrap_or_default();
        let Some((start, rest)) = firm.split_at_checked(2).filter(|_| local.contains('.')) else {
            return false;
        };
        let names_firm = |_: &str, after: &str| {
            let letters = after.bytes().take(100).filter(|byte| *byte != b' ');
            letters.take(rest.len()).eq(rest.bytes())
        };
        let is_rival = |_: &str, after: &str| !after.starts_with(domain);
        let shown = [&self.strangers, &self.fields, &self.removed];
        let mailbox = format!("{local}@");
        !ending.contains('.')
            && self
                .prompt
                .with_word(&local.replace('.', " "), budget)
                .is_some()
            && self.prompt.find(start, budget, names_firm).is_some()
            && self.user.find(&mailbox, budget, is_rival).is_none()
            && shown
                .iter()
                .all(|it| it.find(&mailbox, budget, is_rival).is_none())
    }

    pub(super) fn seen(&self, value: &Value, budget: &Budget) -> Seen {
        let find = |texts: &Texts<Source>| texts.with_value(value, budget);
        (find(&self.strangers).map(Seen::Text))
            .or_else(|| find(&self.fields).map(Seen::Field))
            .or_else(|| find(&self.removed).map(Seen::Removed))
            .unwrap_or(Seen::Nowhere)
    }

    /// Whether a value that the model put together may be a stranger's.
    pub(super) fn doubts_the_model(&self) -> bool {
        self.has_read_untrusted && self.sees_user
    }
}
