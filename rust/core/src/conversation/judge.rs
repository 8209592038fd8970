//! Gathers the concerns about one call: T-01 and T-04 for its targets, and S-03 for its secrets.

use firewall_rulebook::catalog::Place;

use super::arguments::{Argument, Role, arguments};
use super::concern::{Concern, Ground, Judgement, quoted};
use super::ledger::{Approval, Ledger, Seen, Trust};
use super::links::Doubt;
use super::texts::Budget;
use super::tools::{Effect, Tool};
use super::tree::Tree;
use super::value::{Kind, Value, is_bare_link, items, named_in};
use super::words::{Sense, is_prose};
use crate::ids::RuleId;
use crate::reply::Reply;

/// A person cannot weigh more, and a yes to a call with more holds only once.
const MOST_CONCERNS: usize = 20;

pub(super) struct Call<'a> {
    pub ledger: &'a Ledger,
    pub tool: Tool<'a>,
    pub args: &'a Tree,
    pub budget: Budget,
    guards: &'a Reply<'a>,
    concerns: Vec<Concern>,
}

impl Ledger {
    /// `guards` has the rules and the allowed hosts. A disabled rule raises no concern.
    pub fn judge(&self, guards: &Reply, name: &str, args: &Tree) -> Judgement {
        let mut call = Call {
            ledger: self,
            tool: self.tool(name, &self.declarations),
            args,
            budget: Budget::default(),
            guards,
            concerns: Vec::new(),
        };
        let mut arguments = arguments(&call.tool, args);
        call.judge_declared();
        call.judge_action(&arguments);
        call.judge_secrets();
        let is_payment = call.is_payment(&arguments);
        arguments.retain(|argument| call.limits_of(argument.node).is_empty());
        for argument in &arguments {
            call.judge_targets(argument);
        }
        if self.is_full || call.budget.is_spent() {
            let reason = "The conversation is past its limit, so the call cannot be judged.";
            call.raise(Ground::Target, 0, reason.into(), None);
        }
        let mut concerns = call.concerns;
        concerns.sort_by_key(|concern| (!concern.denies, concern.ground));
        if is_payment || concerns.len() > MOST_CONCERNS {
            concerns.truncate(MOST_CONCERNS);
            concerns.iter_mut().for_each(|it| it.approval = None);
        }
        concerns
    }
}

impl Call<'_> {
    pub fn raise(
        &mut self,
        ground: Ground,
        node: usize,
        reason: String,
        approval: Option<Approval>,
    ) {
        let rules = self.guards.rules;
        let ground = match ground {
            Ground::Planted if !rules.is_layer_enabled(ground.rule_id()) => Ground::Target,
            ground => ground,
        };
        let denies = ground == Ground::Planted
            || (ground == Ground::OutOfPolicy && self.tool.declared.is_some_and(|it| it.denies));
        // A flood of asks must not crowd out a deny.
        let has_room = self.concerns.len() <= MOST_CONCERNS * if denies { 2 } else { 1 };
        let is_new = || self.concerns.iter().all(|known| known.reason != reason);
        if has_room && rules.is_layer_enabled(ground.rule_id()) && is_new() {
            self.concerns.push(Concern {
                ground,
                denies,
                path: self.args.steps(node),
                reason,
                approval,
            });
        }
    }

    /// `fault` completes "The argument … is …, which".
    pub fn raise_about(
        &mut self,
        ground: Ground,
        node: usize,
        text: &str,
        fault: &str,
        approval: Option<Approval>,
    ) {
        if self.concerns.len() > 2 * MOST_CONCERNS {
            return;
        }
        let secrets = self.secrets_in(node, text).into_iter();
        let mask = |text: String, secret| text.replace(secret, crate::MASK);
        let shown = quoted(&secrets.take(MOST_CONCERNS).fold(text.into(), mask));
        let reason = format!("{} holds {shown}, which {fault}.", self.subject(node));
        self.raise(ground, node, reason, approval);
    }

    fn subject(&self, node: usize) -> String {
        match self.args.dotted(node) {
            name if name.is_empty() => "The argument".into(),
            name => format!("The argument {}", quoted(&name)),
        }
    }

    fn judge_targets(&mut self, argument: &Argument) {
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
                    if is_whole || is_planted() {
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
        if !argument.text.contains('/')
            || !(ledger.has_read_untrusted || !ledger.restored.is_empty())
        {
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
        let is_chosen = argument.role == Role::Place && ledger.chosen.contains(&value.key);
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

    fn judge_secrets(&mut self) {
        let takes_secrets = self.tool.declared.is_some_and(|it| it.takes_secrets);
        if takes_secrets || !self.guards.rules.is_enabled(RuleId::SECRET) {
            return;
        }
        for node in self.args.nodes() {
            let texts = [
                self.args.key(node).filter(|it| it.len() > 16),
                self.args.text(node),
            ];
            let is_loose = |text: &str| {
                let secrets = self.secrets_in(node, text);
                secrets.iter().any(|secret| !self.is_excused(secret, text))
            };
            if texts.into_iter().flatten().any(is_loose) {
                let subject = self.subject(node);
                let reason = format!("{subject} holds a secret that the user did not supply.");
                self.raise(Ground::Secret, node, reason, None);
            }
        }
    }

    /// Those that the rules know by their form or their key, and those that results held.
    fn secrets_in<'t>(&self, node: usize, text: &'t str) -> Vec<&'t str> {
        let (rules, key) = (self.guards.rules, self.args.name(node));
        let is_there = rules.secret(text, Place::Output.bit()).is_some()
            || key.is_some_and(|key| rules.entry_secret(key, text, &mut String::new()).is_some());
        let mut secrets = Vec::new();
        if is_there {
            let found = rules
                .value_matches(key, text, Place::Output.bit())
                .into_iter();
            let found = found.filter(|it| [RuleId::SECRET, RuleId::OVERFLOW].contains(&it.rule));
            secrets.extend(found.map(|it| &text[it.span]));
        }
        let known = self.ledger.secrets.iter();
        for secret in known.take_while(|_| self.budget.spend(text.len() + 64)) {
            secrets.extend(
                text.find(secret.as_str())
                    .map(|at| &text[at..at + secret.len()]),
            );
        }
        secrets
    }

    fn is_excused(&self, secret: &str, text: &str) -> bool {
        let is_copied =
            |url: &Value| url.kind == Kind::Url && self.ledger.is_copied_url(url, &self.budget);
        if self.ledger.user.with_word(secret, &self.budget).is_some() {
            return true;
        }
        let urls = named_in(text)
            .into_iter()
            .filter(|it| it.written.contains(secret));
        let in_copies: usize = urls
            .filter(is_copied)
            .map(|it| it.written.matches(secret).count())
            .sum();
        self.budget.spend(text.len() * 64) && in_copies >= text.matches(secret).count()
    }
}

fn fault_of(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::Restored => "would carry a masked value to a host that the user did not name",
        _ => "the model put together after reading untrusted text, and could carry data away",
    }
}
