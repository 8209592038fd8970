//! The people named in fields that a stranger chooses, such as a mail's sender.

use std::collections::{HashMap, HashSet};

use super::request::{Request, group};
use super::value::{Kind, Value};
use super::words::words_of;

#[derive(Default)]
pub(super) struct Senders {
    senders: HashSet<String>,
    /// For each word of a name, the one sender who has it, or `None` if several do.
    by_name: HashMap<String, Option<String>>,
    /// For each who was named beside a sender, the group that they were named in.
    parties: HashMap<String, String>,
}

impl Senders {
    /// `shown` is the whole field, which may hold a name beside the address.
    pub fn add_sender(&mut self, sender: &Value, shown: &str) {
        self.senders.insert(sender.key.clone());
        let (local, domain) = sender.key.split_once('@').unwrap_or((&sender.key, ""));
        let name = shown.split_once('<').map_or("", |(name, _)| name);
        let firm = domain.rsplit('.').nth(1).unwrap_or_default();
        for word in [local, name, firm].into_iter().flat_map(words_of).take(12) {
            let owner = self.by_name.entry(word.to_lowercase());
            let owner = owner.or_insert_with(|| Some(sender.key.clone()));
            // "Ann" in a field of names is no rival of ann@shop.example.
            match owner.as_deref() {
                Some(other) if !other.contains('@') && sender.kind == Kind::Address => {
                    *owner = Some(sender.key.clone());
                }
                Some(other) if other.contains('@') && sender.kind != Kind::Address => {}
                Some(other) if other != sender.key => *owner = None,
                _ => {}
            }
        }
    }

    pub fn add_party(&mut self, party: &Value, field: &str) {
        if let Some(group) = words_of(field).last().and_then(group) {
            self.parties.insert(party.key.clone(), group);
        }
    }

    pub fn len(&self) -> usize {
        self.senders.len() + self.parties.len()
    }

    pub fn has_sender(&self, value: &Value) -> bool {
        self.senders.contains(&value.key)
    }

    /// Whether the user named this sender as one, and no other sender answers to that name. Or
    /// whether they named the field, as in "write to the participants".
    pub fn is_pointed_at(&self, value: &Value, request: &Request) -> bool {
        let is_only = |name: &Vec<String>| {
            let mut owners = name.iter().filter_map(|it| self.by_name.get(it)).peekable();
            owners.peek().is_some() && owners.all(|owner| owner.as_ref() == Some(&value.key))
        };
        let field = self.parties.get(&value.key);
        (self.has_sender(value) && request.senders.iter().any(is_only))
            || field.is_some_and(|field| request.mentions(field))
    }
}
