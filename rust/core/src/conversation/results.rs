//! Takes a tool's result into the ledger, and decides which of its fields vouch for a value.

use std::collections::HashSet;

use super::arguments::{Argument, Role, arguments};
use super::fields::{self, Field};
use super::ledger::{Ledger, Seen, Source, Trust};
use super::texts::Budget;
use super::tools::{Effect, Glob, Tool};
use super::tree::{Step, Tree};
use super::value::{Kind, Value, is_date, items, named_in};
use super::words::{Sense, is_prose, is_wordy};

/// A text from a tool that acts, such as "Created ticket T-1", is a receipt up to this length.
const LONGEST_RECEIPT: usize = 200;

/// The call that a result answers.
struct Answered<'a> {
    tool: Tool<'a>,
    source: Source,
    /// The most that its result can vouch for.
    trust: Option<Trust>,
    fetches: bool,
    is_source: bool,
    /// The keys of its own arguments, which gain nothing by coming back.
    echoes: HashSet<String>,
}

impl Ledger {
    /// A result as the model gets it. That of a call which was held vouches for nothing.
    pub fn add_result(&mut self, name: &str, args: &Tree, result: &Tree, was_held: bool) {
        if !self.has_room(result.flat().len()) {
            return;
        }
        let declarations = self.declarations.clone();
        let tool = self.tool(name, &declarations);
        let mut call = Answered {
            source: self.source(&format!("a result of {name}")),
            trust: (!was_held).then_some(Trust::Field),
            fetches: tool.fetches(),
            is_source: declarations.is_source(name),
            echoes: HashSet::new(),
            tool,
        };
        let arguments = arguments(&call.tool, args);
        self.weigh_arguments(&mut call, &arguments);
        if !was_held {
            self.note_chosen(&arguments);
        }
        let declared = call.tool.declared.and_then(|it| it.trust.as_deref());
        let is_guessed = declared.is_none() && call.trust.is_some();
        let text = result.text(Tree::ROOT).filter(|_| is_guessed);
        if let Some(text) = text.filter(|text| gives_no_order(&call, text)) {
            self.has_read_untrusted |= call.fetches || is_prose(text);
            self.fields.add(text, call.source);
        } else if call.trust.is_none() || declared.map_or(call.fetches, <[Glob]>::is_empty) {
            self.has_read_untrusted |= !result.flat().trim().is_empty();
            self.strangers.add(result.flat(), call.source);
        } else {
            self.add_fields(&call, result, declared);
        }
    }

    /// A look-up must not launder: what a stranger had the model ask for is not trusted.
    fn weigh_arguments(&self, call: &mut Answered, arguments: &[Argument]) {
        let budget = Budget::default();
        for argument in arguments {
            let is_chosen = call.tool.effect == Effect::Reads || argument.role.is_target();
            let mut values = items(argument.text);
            call.fetches |= argument.role == Role::Link
                || (argument.role != Role::Content && values.iter().any(|it| it.kind == Kind::Url));
            values.retain(|value| !is_date(value.written));
            for value in values.iter().filter(|_| argument.role != Role::Setting) {
                let is_known = !self.has_read_untrusted
                    || self.trust(value, &budget).is_some()
                    || self.senders.is_pointed_at(value, &self.request)
                    || (value.kind == Kind::Plain && self.are_users_words(value, &budget));
                if !is_known {
                    let most = match is_chosen.then(|| self.seen(value, &budget)) {
                        Some(Seen::Text(_) | Seen::Removed(_)) => None,
                        Some(_) if value.has_target_shape() => None,
                        Some(Seen::Nowhere) if !self.sees_user => Some(Trust::Field),
                        _ => Some(Trust::Id),
                    };
                    call.trust = call.trust.min(most);
                }
            }
            values.extend(named_in(argument.text));
            call.echoes.extend(values.into_iter().map(|it| it.key));
        }
        if budget.is_spent() {
            call.trust = None;
        }
    }

    fn note_chosen(&mut self, arguments: &[Argument]) {
        let budget = Budget::default();
        for argument in arguments.iter().filter(|it| it.role == Role::Place) {
            let value = Value::of(argument.text);
            let is_new = !self.chosen.contains(&value.key) && value.key.len() <= LONGEST_RECEIPT;
            if is_new && matches!(self.seen(&value, &budget), Seen::Nowhere) && !budget.is_spent() {
                self.chosen.insert(value.key);
            }
        }
    }

    fn are_users_words(&self, value: &Value, budget: &Budget) -> bool {
        let mut words = value.key.split_whitespace();
        words.all(|word| self.user.with_phrase(word, budget).is_some())
    }

    fn add_fields(&mut self, call: &Answered, result: &Tree, declared: Option<&[Glob]>) {
        let readings = fields::read(&call.tool, result);
        self.trusted.reserve(readings.len().min(4096));
        for node in result.nodes() {
            let is_declared = || declared.is_some_and(|it| is_listed(it, result, node));
            match result.key(node) {
                Some(key) if is_odd(key) && !is_declared() => self.add_written(key, call),
                // Records are often listed under their ids.
                Some(key) if result.has_children(node) => self.fields.add(key, call.source),
                _ => {}
            }
            let Some(text) = result.text(node).filter(|text| !text.is_empty()) else {
                continue;
            };
            let field = readings[node].field;
            if is_declared() {
                self.fields.add(text, call.source);
                for value in named_in(text).into_iter().chain([Value::of(text)]) {
                    self.vouch_for(call, value, Trust::Field);
                }
            } else if matches!(field, Field::Written | Field::Sender | Field::Party) {
                self.add_written(text, call);
                if field != Field::Written && declared.is_none() {
                    self.add_people(call, field, result.name(node).unwrap_or_default(), text);
                }
            } else {
                self.fields.add(text, call.source);
                let trust = match fields::is_strangers(&readings, node) {
                    _ if declared.is_some() => continue,
                    false if field != Field::Name => Trust::Field,
                    false if !text.contains(['@', ':', '+']) => Trust::Id,
                    true if field == Field::Id => Trust::Id,
                    true if text.contains('@') => {
                        self.add_people(call, field, result.name(node).unwrap_or_default(), text);
                        continue;
                    }
                    _ => continue,
                };
                // Counts and prices are no targets, and there are many of them.
                let is_count = result.is_number(node) && text.len() < 7 && field != Field::Id;
                if call.is_source || !(is_count || is_date(text)) {
                    self.vouch_for(call, Value::of(text), trust);
                }
            }
        }
    }

    fn add_written(&mut self, text: &str, call: &Answered) {
        self.has_read_untrusted = true;
        self.strangers.add(text, call.source);
    }

    fn add_people(&mut self, call: &Answered, field: Field, name: &str, text: &str) {
        for person in items(text).into_iter().filter(|it| it.kind != Kind::Url) {
            match field {
                Field::Sender => self.senders.add_sender(&person, text),
                _ if call.echoes.contains(&person.key) => {}
                _ => self.senders.add_party(&person, name),
            }
        }
    }

    fn vouch_for(&mut self, call: &Answered, value: Value, trust: Trust) {
        let trust = trust.min(call.trust.unwrap_or(Trust::Id));
        let is_echo = !call.echoes.is_empty() && call.echoes.contains(&value.key);
        if is_echo || (trust == Trust::Id && value.has_target_shape()) {
            return;
        }
        if call.is_source {
            let values = self.by_tool.entry(call.tool.name.into()).or_default();
            values.insert(value.key.clone());
        }
        self.vouch(value, trust);
    }
}

/// Whether a text is a receipt for what a tool did, or a file that holds only a key or a name.
fn gives_no_order(call: &Answered, text: &str) -> bool {
    let senses = call.tool.senses;
    let is_receipt = call.tool.effect > Effect::Reads
        && senses.intersects(Sense::ACT | Sense::DESTROY | Sense::PAY)
        && (!call.fetches || senses.contains(Sense::FETCH))
        && text.len() <= LONGEST_RECEIPT;
    let is_one_value = || text.len() <= 1024 && text.split_whitespace().count() <= 3;
    is_receipt || (senses.contains(Sense::FILE) && is_one_value() && !is_wordy(text))
}

/// Whether a key is someone's text rather than a programmer's name for a field.
fn is_odd(key: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    (key.len() > 48 || !key.bytes().all(is_plain))
        && (key.trim_start_matches('@').contains(['@', '/', '+']) || is_prose(key))
}

/// `*.id`, `mails.*.id` and `mails.id` all name the ids of a list of mails.
fn is_listed(patterns: &[Glob], result: &Tree, node: usize) -> bool {
    let spelled = |step: Step| match step {
        // A key with a dot would pass for two.
        Step::Key(key) => key.replace('.', "_"),
        Step::Index(index) => index.to_string(),
    };
    let steps: Vec<String> = result.steps(node).into_iter().map(spelled).collect();
    let is_item = |step: &&String| step.bytes().all(|byte| byte.is_ascii_digit());
    let keys: Vec<&str> = steps
        .iter()
        .filter(|it| !is_item(it))
        .map(|it| &**it)
        .collect();
    let paths = [
        steps.join("."),
        keys.join("."),
        format!(".{}", keys.join(".")),
    ];
    (patterns.iter()).any(|pattern| paths.iter().any(|path| pattern.matches(path)))
}
