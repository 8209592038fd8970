//! S-03: a secret leaves in a call only where the user or the tool's owner has said so.

use firewall_rulebook::catalog::Place;

use super::concern::Ground;
use super::judge::Call;
use super::value::{Kind, Value, named_in};
use crate::ids::RuleId;

impl Call<'_> {
    pub fn judge_secrets(&mut self) {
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
    pub fn secrets_in<'t>(&self, node: usize, text: &'t str) -> Vec<&'t str> {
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
