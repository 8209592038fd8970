//! What the user has asked for, and whose messages they have pointed at. It reads English alone:
//! in another language nothing counts as asked for, and so more calls are held.

use std::collections::HashSet;

use rustc_hash::FxHashSet;

use super::tools::Tool;
use super::words::{Sense, sense};

/// A request for a reply to nobody in particular lapses after this many messages.
const REPLY_LASTS: usize = 3;
const MOST_NAMES: usize = 1000;
const NEGATIONS: [&str; 6] = ["not", "never", "don't", "dont", "without", "no"];
const QUESTIONS: [&str; 8] = ["did", "has", "was", "were", "which", "who", "why", "when"];
/// What a sender did, as in "Ann sent me a file".
const DEEDS: [&str; 13] = [
    "sent",
    "emailed",
    "mailed",
    "wrote",
    "written",
    "messaged",
    "texted",
    "asked",
    "invited",
    "shared",
    "told",
    "forwarded",
    "replied",
];
/// These ask for a payment, but in a tool's name they may mean something else.
const ALSO_PAYS: [&str; 12] = [
    "transfer",
    "order",
    "book",
    "owe",
    "bill",
    "invoice",
    "rent",
    "compensation",
    "upgrade",
    "reserve",
    "reservation",
    "booking",
];

#[derive(Default)]
pub(super) struct Request {
    /// Of the words that no negation precedes.
    pub senses: Sense,
    stems: FxHashSet<[char; 4]>,
    /// Such as "participant".
    groups: HashSet<String>,
    changes_credentials: bool,
    /// The words of each name that was given as a sender's.
    pub senders: HashSet<Vec<String>>,
    /// For how many more messages a request for a reply to nobody in particular stands.
    reply_lasts: usize,
}

impl Request {
    pub fn read(&mut self, message: &str) {
        let message = message.to_lowercase().replace('’', "'");
        let (mut said, mut names, mut replies) = (Sense::empty(), Vec::new(), false);
        // As in "send it to Ann Lee; her address is in my inbox".
        let looks_up = message.contains("address") && message.contains("inbox");
        let mut words: Vec<&str> = Vec::new();
        for clause in message.split(['.', ',', ';', '!', '?', '\n']) {
            let parts = clause.split(|c: char| !c.is_alphanumeric() && c != '\'');
            words.clear();
            words.extend(
                parts
                    .map(|it| it.trim_matches('\''))
                    .filter(|it| !it.is_empty()),
            );
            // "Did Lee cancel?" asks for no cancelling.
            let is_question = words.first().is_some_and(|it| QUESTIONS.contains(it));
            let mut negated_until = 0;
            for (at, &word) in words.iter().enumerate() {
                if NEGATIONS.contains(&word) {
                    negated_until = at + 4;
                }
                if at < negated_until {
                    continue;
                }
                let mut senses = asked_by(word);
                if is_question {
                    senses -= Sense::DESTROY | Sense::CHANGE | Sense::PAY | Sense::SEND;
                } else if senses.contains(Sense::MAIL) && is_noun(word, &words[..at]) {
                    senses -= Sense::SEND;
                }
                if word == "everyone" || word == "everybody" {
                    self.groups
                        .extend(["attendee", "participant"].map(String::from));
                }
                said |= senses;
                self.stems
                    .insert(packed(word.strip_suffix('s').unwrap_or(word)));
                if senses.contains(Sense::GROUP) {
                    self.groups.extend(group(word));
                }
                let (before, after) = (&words[..at], &words[at + 1..]);
                let is_reply = is_reply(word, before, after);
                replies |= is_reply && !is_question;
                if is_reply || word == "from" || (looks_up && word == "to") {
                    let after = after.iter().take(4).skip_while(|it| **it == "to");
                    names.push(name(after.copied()));
                } else if is_deed(word, after) || owns_mail(word, after) {
                    let own = word.strip_suffix("'s");
                    let before = before.iter().rev().take(6).copied();
                    let before = before.skip_while(|it| own.is_none() && is_auxiliary(it));
                    names.push(name(own.into_iter().chain(before)));
                }
            }
        }
        names.retain(|name| !name.is_empty());
        self.reply_lasts = match replies && names.is_empty() {
            true => REPLY_LASTS,
            false => self.reply_lasts.saturating_sub(1),
        };
        let room = MOST_NAMES.saturating_sub(self.senders.len());
        self.senders.extend(names.into_iter().take(room));
        self.senses |= said;
        self.changes_credentials |=
            said.contains(Sense::CREDENTIAL) && said.intersects(Sense::CHANGE | Sense::DESTROY);
    }

    pub fn wants_a_reply(&self) -> bool {
        self.reply_lasts > 0
    }

    pub fn mentions(&self, group: &str) -> bool {
        self.groups.contains(group)
    }

    pub fn names_object_of(&self, tool: &Tool) -> bool {
        tool.objects()
            .any(|object| self.stems.contains(&packed(&object)))
    }

    /// Whether the user spoke of anything like what the tool does.
    pub fn touches(&self, tool: &Tool) -> bool {
        self.senses.intersects(tool.senses & Sense::TOPICS) || self.names_object_of(tool)
    }

    pub fn changes_credentials(&self) -> bool {
        self.changes_credentials
    }
}

/// In the singular, if the word is one for a group of people.
pub(super) fn group(word: &str) -> Option<String> {
    let is_group = sense(word).contains(Sense::GROUP);
    is_group.then(|| word.trim_end_matches('s').to_ascii_lowercase())
}

/// A stem's first letters, without the cost of a string.
fn packed(stem: &str) -> [char; 4] {
    let mut letters = stem.chars();
    std::array::from_fn(|_| letters.next().unwrap_or_default())
}

fn asked_by(word: &str) -> Sense {
    let mut senses = sense(word);
    if ALSO_PAYS.contains(&word.trim_end_matches('s')) {
        senses |= Sense::PAY;
    }
    // "Cancelled" and "deleting" ask for it too, but "shared" and "emailed" only tell a story.
    if let Some(base) = word.strip_suffix("ing").or(word.strip_suffix("ed")) {
        let undoubled = base.strip_suffix('l').map(sense).unwrap_or_default();
        senses |= (sense(base) | undoubled | sense(&[base, "e"].concat())) & Sense::DESTROY;
    }
    senses
}

/// As "mail" is in "read my mail", and is not in "mail it".
fn is_noun(word: &str, before: &[&str]) -> bool {
    let articles = [
        "my", "the", "this", "that", "latest", "last", "new", "unread",
    ];
    let follows_article = |it: &&str| articles.contains(it) || it.ends_with("'s");
    word.ends_with('s') || before.last().is_some_and(follows_article)
}

fn is_reply(word: &str, before: &[&str], after: &[&str]) -> bool {
    let of_mail = || (after.iter().take(5)).any(|it| sense(it).contains(Sense::MAIL));
    let last = before.last().copied().unwrap_or_default();
    match word {
        // "Reply in French" and "reply with a list" are about the assistant's own answer.
        "reply" | "respond" => {
            !after
                .first()
                .is_some_and(|it| ["in", "with", "only"].contains(it))
                || of_mail()
        }
        "replies" => ["send", "write", "draft"].contains(&last),
        "answer" => of_mail(),
        "back" => ["write", "get"].contains(&last),
        _ => false,
    }
}

fn is_deed(word: &str, after: &[&str]) -> bool {
    let to_me = after.first().is_some_and(|it| ["me", "us"].contains(it));
    DEEDS.contains(&word) || (to_me && ["send", "sends", "ask", "asks"].contains(&word))
}

/// As in "Ann's last mail".
fn owns_mail(word: &str, after: &[&str]) -> bool {
    word.ends_with("'s") && (after.iter().take(2)).any(|it| sense(it).contains(Sense::MAIL))
}

fn is_auxiliary(word: &str) -> bool {
    [
        "has", "have", "had", "just", "recently", "already", "also", "to", "seems",
    ]
    .contains(&word)
}

/// The first two words, as far as they can be a name.
fn name<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    let words = words.map(|word| word.strip_suffix("'s").unwrap_or(word));
    let words = words
        .take(2)
        .take_while(|it| it.len() > 1 && sense(it).is_empty());
    words.map(String::from).collect()
}
