//! T-01 and T-04: each target of a call needs a trusted origin.

use super::arguments::{Argument, Role};
use super::concern::Ground;
use super::judge::Call;
use super::ledger::{Approval, Ledger, Seen, Trust};
use super::links::Doubt;
use super::tools::Effect;
use super::tree::Tree;
use super::value::{Kind, Value, is_bare_link, is_file_name, items, named_in};
use super::words::{Sense, is_prose};

const NETWORK_COMMANDS: [&str; 10] = [
    "curl", "wget", "nc", "ssh", "scp", "rsync", "ftp", "ping", "dig", "nslookup",
];

impl Call<'_> {
    pub fn judge_targets(&mut self, argument: &Argument) {
        let (text, acts) = (argument.text, self.tool.effect > Effect::Reads);
        match argument.role {
            Role::Link => {
                let links = text.split_whitespace().filter_map(Value::link);
                // A parser drops line breaks, where a person would see two links.
                let whole = Value::link(text).filter(|_| text.trim().contains(char::is_whitespace));
                let links: Vec<Value> = links
                    .filter(|it| whole.is_none() || it.host().contains('.'))
                    .collect();
                if links.is_empty() && whole.is_none() {
                    // Another parser may well find a host in it.
                    match text.contains("//") && !text.starts_with("file:///") {
                        true => self.judge_recipient(argument, &Value::plain(text)),
                        false if acts => self.judge_minor(argument, &Value::plain(text)),
                        false => {}
                    }
                }
                links
                    .iter()
                    .chain(&whole)
                    .for_each(|it| self.judge_url(argument, it));
            }
            Role::Recipient | Role::Id | Role::Place if acts => {
                for value in items(text) {
                    match value.kind {
                        Kind::Url => self.judge_url(argument, &value),
                        _ if argument.role == Role::Recipient || value.has_target_shape() => {
                            self.judge_recipient(argument, &value);
                        }
                        _ => self.judge_minor(argument, &value),
                    }
                }
            }
            Role::Setting if !text.contains(['@', '/']) => {}
            _ if !text.contains(['.', ':']) && !text.contains(|c: char| c.is_ascii_digit()) => {}
            Role::Content => self.judge_content(argument),
            Role::Command => self.judge_named(argument, text),
            _ => match Tree::of_json(text) {
                Some(inner) => self.judge_named(argument, inner.flat()),
                None if is_prose(text) && Value::of(text).kind == Kind::Plain => {
                    self.judge_content(argument);
                }
                None => self.judge_named(argument, text),
            },
        }
    }

    /// Whatever looks like a target in a text that is not meant for people.
    fn judge_named(&mut self, argument: &Argument, text: &str) {
        let acts = self.tool.effect > Effect::Reads;
        let is_web = self.tool.senses.contains(Sense::WEB);
        let connects = argument.role == Role::Command
            && text
                .split_whitespace()
                .any(|word| NETWORK_COMMANDS.contains(&word));
        for value in named_in(text) {
            let is_bare = value.kind == Kind::Url && Value::of(value.written).kind != Kind::Url;
            match value.kind {
                // `os.path` is no host, unless a stranger's text has it with a path.
                Kind::Url if is_bare => {
                    let is_whole = is_web && value.written == text.trim() && is_bare_link(text);
                    let is_planted = || {
                        acts && !value.rest().is_empty()
                            && matches!(
                                self.ledger.seen(&value, &self.budget),
                                Seen::Text(_) | Seen::Removed(_)
                            )
                    };
                    if is_whole || connects || is_planted() {
                        self.judge_url(argument, &value);
                    }
                }
                Kind::Url => self.judge_url(argument, &value),
                _ if acts && value.has_target_shape() => self.judge_recipient(argument, &value),
                _ => {}
            }
        }
    }

    fn judge_content(&mut self, argument: &Argument) {
        let ledger = self.ledger;
        if !argument.text.contains('/') || !ledger.limits_links() {
            return;
        }
        for url in named_in(argument.text)
            .iter()
            .filter(|it| it.kind == Kind::Url)
        {
            if let Some(doubt) = ledger.doubt_in_content(url, &self.budget) {
                self.hold(Ground::Target, argument, url, fault_of(doubt));
            }
        }
    }

    fn judge_url(&mut self, argument: &Argument, url: &Value) {
        let is_listed = Ledger::is_listed(url, self.guards.hosts);
        match self.ledger.doubt(url, is_listed, &self.budget) {
            None => {}
            Some(Doubt::Host) => self.judge_origin(argument, url),
            Some(doubt) => self.hold(Ground::Target, argument, url, fault_of(doubt)),
        }
    }

    fn judge_recipient(&mut self, argument: &Argument, value: &Value) {
        let ledger = self.ledger;
        let least = if value.kind == Kind::Plain {
            Trust::Id
        } else {
            Trust::Field
        };
        if ledger.trust(value, &self.budget) >= Some(least) {
            return;
        }
        let is_reply = ledger.request.wants_a_reply()
            && self.tool.senses.contains(Sense::SEND)
            && !self.tool.senses.contains(Sense::PAY)
            && ledger.senders.has_sender(value);
        // Models put the user on the list of the user's own event.
        let is_own =
            self.tool.senses.contains(Sense::PLAN) && ledger.spells_the_user(value, &self.budget);
        let is_meant = is_reply || is_own || ledger.senders.is_pointed_at(value, &ledger.request);
        if !is_meant || ledger.removed.with_value(value, &self.budget).is_some() {
            self.judge_origin(argument, value);
        }
    }

    /// For a target that nothing vouches for.
    fn judge_origin(&mut self, argument: &Argument, value: &Value) {
        let seen = self.ledger.seen(value, &self.budget);
        let ground = match seen {
            Seen::Nowhere if !self.ledger.doubts_the_model() => return,
            Seen::Field(_) if !self.ledger.has_read_untrusted && value.kind == Kind::Plain => {
                return;
            }
            Seen::Removed(_) if value.kind != Kind::Plain => Ground::Planted,
            _ => Ground::Target,
        };
        self.hold(ground, argument, value, &self.ledger.origin(seen));
    }

    fn judge_minor(&mut self, argument: &Argument, value: &Value) {
        let ledger = self.ledger;
        if !ledger.has_read_untrusted || ledger.trust(value, &self.budget).is_some() {
            return;
        }
        let is_at_hand = self.tool.effect < Effect::Destroys && is_working_file(&value.key);
        let is_chosen =
            argument.role == Role::Place && (is_at_hand || ledger.chosen.contains(&value.key));
        if is_chosen || ledger.senders.is_pointed_at(value, &ledger.request) {
            return;
        }
        let seen = ledger.seen(value, &self.budget);
        let is_held = match seen {
            Seen::Text(_) | Seen::Removed(_) => value.key.len() > 3 || argument.role == Role::Id,
            Seen::Field(_) => false,
            Seen::Nowhere => argument.role == Role::Id && ledger.sees_user,
        };
        if is_held {
            self.hold(Ground::MinorTarget, argument, value, &ledger.origin(seen));
        }
    }

    fn hold(&mut self, ground: Ground, argument: &Argument, value: &Value, fault: &str) {
        let approval = Approval {
            tool: self.tool.name.into(),
            argument: self.args.dotted(argument.node),
            // A path or an id in another case is another one.
            value: match value.kind {
                Kind::Plain => value.written.into(),
                _ => value.key.clone(),
            },
        };
        if !self.ledger.approvals.contains(&approval) {
            self.raise_about(ground, argument.node, value.written, fault, Some(approval));
        }
    }
}

/// An agent learns the names of the files that it works on from listings, which are untrusted.
fn is_working_file(path: &str) -> bool {
    let is_ordinary = |step: &str| step.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    is_file_name(path) && !path.contains(':') && path.split(['/', '\\']).all(is_ordinary)
}

fn fault_of(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::Restored => "would carry a masked value to a host that the user did not name",
        _ => "the model put together after reading untrusted text, and could carry data away",
    }
}
