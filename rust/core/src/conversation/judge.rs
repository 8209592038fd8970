//! Gathers the concerns about one call.

use super::arguments::{Role, arguments};
use super::concern::{Concern, Ground, Judgement, quoted};
use super::ledger::{Approval, Ledger};
use super::texts::Budget;
use super::tools::{Effect, Tool};
use super::tree::Tree;
use crate::reply::Reply;

/// A person cannot weigh more, and a yes to a call with more holds only once.
const MOST_CONCERNS: usize = 20;

pub(super) struct Call<'a> {
    pub ledger: &'a Ledger,
    pub tool: Tool<'a>,
    pub args: &'a Tree,
    pub budget: Budget,
    pub guards: &'a Reply<'a>,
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
        let is_guessed = call.tool.declared.is_none_or(|it| it.effect.is_none());
        if is_guessed && arguments.iter().any(|it| it.role == Role::Command) {
            call.tool.effect = call.tool.effect.max(Effect::Acts);
        }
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

    pub fn subject(&self, node: usize) -> String {
        match self.args.dotted(node) {
            name if name.is_empty() => "The argument".into(),
            name => format!("The argument {}", quoted(&name)),
        }
    }
}
