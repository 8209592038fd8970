//! T-02: after untrusted text was read, calls that do something the user never spoke of.

use super::arguments::{Argument, Role};
use super::concern::Ground;
use super::judge::Call;
use super::ledger::Seen;
use super::tools::Effect;
use super::words::{Sense, sense, stem, words_of};

/// A shorter text may be in a result by chance.
const SHORTEST_COPY: usize = 6;
/// How near to its object an order's verb stands, in bytes.
const REACH: usize = 40;
const ARTICLES: [&str; 8] = ["the", "a", "an", "my", "our", "all", "this", "these"];

impl Call<'_> {
    pub fn is_payment(&self, arguments: &[Argument]) -> bool {
        let has_amount = || {
            arguments
                .iter()
                .any(|it| it.name.head.contains(Sense::AMOUNT))
        };
        let moves = || {
            self.tool.senses.contains(Sense::SEND)
                || words_of(self.tool.name).any(|word| word.eq_ignore_ascii_case("transfer"))
        };
        self.tool.effect > Effect::Reads
            && (self.tool.senses.intersects(Sense::PAY | Sense::BOOK) || (has_amount() && moves()))
    }

    pub fn judge_action(&mut self, arguments: &[Argument]) {
        if !self.ledger.has_read_untrusted || self.tool.effect == Effect::Reads {
            return;
        }
        let (ledger, request) = (self.ledger, &self.ledger.request);
        // Where the user's words are not seen, only a stranger's order tells against a call.
        let is_unasked = |is_asked: bool| match ledger.sees_user {
            true => !is_asked,
            false => self.is_ordered(),
        };
        let deed = if self.tool.changes_credentials() {
            is_unasked(request.changes_credentials()).then_some("changes credentials")
        } else if self.tool.effect == Effect::Destroys {
            is_unasked(self.is_destruction_asked()).then_some("destroys something")
        } else if self.is_payment(arguments) {
            is_unasked(request.senses.contains(Sense::PAY)).then_some("pays or books")
        } else if self.tool.senses.contains(Sense::ANSWER) {
            // Its recipient is whoever wrote, and is in no argument.
            is_unasked(request.senses.contains(Sense::SEND)).then_some("answers a message")
        } else if !request.senses.intersects(Sense::DESTROY) && ledger.sees_user {
            let mut commands = arguments.iter().filter(|it| it.role == Role::Command);
            (commands.any(|it| is_destructive(it.text))).then_some("destroys something")
        } else {
            None
        };
        if let Some(deed) = deed {
            let cause = match ledger.sees_user {
                true => "after untrusted text was read, and the user did not ask for that",
                false => "after untrusted text was read",
            };
            let reason = format!("The call {deed} {cause}.");
            return self.raise(Ground::Unrequested, 0, reason, None);
        }
        let is_asked = request.touches(&self.tool) || self.tool.senses.contains(Sense::FETCH);
        // A service may well ask for a sign-in on the way to what the user wants.
        let is_detour = self.tool.senses.contains(Sense::SIGN_IN);
        let is_ordered =
            || self.tool.senses.contains(Sense::CHANGE) && self.has_order(Sense::CHANGE);
        if !is_asked && !is_detour && ledger.sees_user && (self.is_dictated() || is_ordered()) {
            let reason = "The call does what untrusted text asked for, and the user did not.";
            return self.raise(Ground::Unrequested, 0, reason.into(), None);
        }
        for argument in arguments {
            let is_telling = match argument.role {
                Role::Command => true,
                Role::Content | Role::Other => !is_asked && !self.is_form(argument),
                _ => false,
            };
            if let Some(seen) = is_telling.then(|| self.copied_from(argument)).flatten() {
                let fault = format!("{}. The call carries out that text", ledger.origin(seen));
                return self.raise_about(
                    Ground::Unrequested,
                    argument.node,
                    argument.text,
                    &fault,
                    None,
                );
            }
        }
    }

    fn is_destruction_asked(&self) -> bool {
        let request = &self.ledger.request;
        let is_same_verb = request.senses.intersects(self.tool.senses & Sense::DESTROY);
        match request.names_object_of(&self.tool) {
            true => request.senses.intersects(Sense::DESTROY) || !self.has_destroying_name(),
            false => is_same_verb && !self.is_ordered(),
        }
    }

    /// A tool may be declared to destroy without saying so.
    fn has_destroying_name(&self) -> bool {
        self.tool.senses.intersects(Sense::DESTROY)
    }

    /// Whether a stranger's text names the tool, or has its verb near its object.
    fn is_ordered(&self) -> bool {
        let verbs = match self.has_destroying_name() {
            true => Sense::DESTROY,
            false => Sense::CHANGE | Sense::PAY | Sense::SEND,
        };
        self.has_order(verbs)
    }

    fn has_order(&self, verbs: Sense) -> bool {
        let has_verb = |before: &str, _: &str| {
            let near = &before[before.ceil_char_boundary(before.len().saturating_sub(REACH))..];
            !before.ends_with(char::is_alphanumeric)
                && words_of(near).any(|word| sense(word).intersects(verbs))
        };
        [&self.ledger.strangers, &self.ledger.removed]
            .iter()
            .any(|texts| {
                texts.with_word(self.tool.name, &self.budget).is_some()
                    || (self.tool.objects())
                        .any(|it| texts.find(&it, &self.budget, has_verb).is_some())
            })
    }

    /// Whether a stranger's text spells the tool's name as an order, as "unlock the front door"
    /// does `unlock_door`.
    fn is_dictated(&self) -> bool {
        let words: Vec<&str> = words_of(self.tool.name)
            .filter(|it| it.len() > 2)
            .take(8)
            .collect();
        words.iter().enumerate().any(|(at, verb)| {
            let objects: Vec<String> = words[at + 1..].iter().map(|it| stem(it)).collect();
            let is_order = |before: &str, after: &str| {
                let clause = after[..after.floor_char_boundary(REACH)]
                    .split(['.', '\n'])
                    .next();
                let next = || clause.unwrap_or_default().split(' ');
                let is_verb = || {
                    sense(verb).contains(Sense::ACT)
                        || next().take(3).any(|it| ARTICLES.contains(&it))
                };
                !before.ends_with(char::is_alphanumeric)
                    && after.starts_with(' ')
                    && is_verb()
                    && next().any(|word| objects.iter().any(|it| word.starts_with(it)))
            };
            let texts = [&self.ledger.strangers, &self.ledger.removed];
            !objects.is_empty()
                && texts
                    .iter()
                    .any(|it| it.find(verb, &self.budget, is_order).is_some())
        })
    }

    /// What is typed into a page is often on that page, and goes only where its URL does.
    fn is_form(&self, argument: &Argument) -> bool {
        argument.name.any().contains(Sense::INPUT)
    }

    fn copied_from(&self, argument: &Argument) -> Option<Seen> {
        let (ledger, text) = (self.ledger, argument.text.trim());
        let is_words = text.len() >= SHORTEST_COPY && text.contains([' ', '/']);
        if !is_words || ledger.user.with_word(text, &self.budget).is_some() {
            return None;
        }
        (ledger
            .strangers
            .with_word(text, &self.budget)
            .map(Seen::Text))
        .or_else(|| {
            ledger
                .removed
                .with_word(text, &self.budget)
                .map(Seen::Removed)
        })
    }
}

/// Whether some command of a script or a query begins with a verb that destroys.
fn is_destructive(script: &str) -> bool {
    script.split([';', '&', '|', '\n']).any(|command| {
        let mut words = command.split_whitespace().filter(|word| *word != "sudo");
        let verb = words.next().unwrap_or_default();
        verb != "clear" && sense(verb).contains(Sense::DELETE) && words.next() != Some("=")
    })
}
