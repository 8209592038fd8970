//! Who wrote each field of a result, as far as its name and shape tell.

use super::tools::{Effect, Tool};
use super::tree::Tree;
use super::value::is_file_name;
use super::words::{Name, Sense, is_prose, words_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    /// People write it.
    Written,
    Sender,
    /// Someone whom a sender names.
    Party,
    Id,
    /// What someone calls themselves or a thing. It is never an address.
    Name,
    Short,
}

/// What is known of one node.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub field: Field,
    /// The name of the entry that it is, or is an item of.
    name: Name,
    /// The record that it is a field of, or an item of a field of.
    record: usize,
    /// It has a field that a stranger wrote.
    has_own: bool,
    /// It or something in it has.
    has_below: bool,
    /// A record around it has.
    has_above: bool,
}

/// Whether the record that a field belongs to holds a stranger's text.
pub(super) fn is_strangers(readings: &[Reading], node: usize) -> bool {
    readings[node].has_above || readings[readings[node].record].has_below
}

/// A reading for each node.
pub(super) fn read(tool: &Tool, tree: &Tree) -> Vec<Reading> {
    let mut readings: Vec<Reading> = Vec::with_capacity(tree.nodes().len());
    let mut names = Names::default();
    for node in tree.nodes() {
        let mut reading = match (readings.get(tree.parent(node)), tree.key(node)) {
            (None, _) => root(tool),
            (Some(list), None) => Reading {
                has_own: false,
                has_below: false,
                ..*list
            },
            (Some(outer), Some(key)) => {
                let name = names.of(key);
                Reading {
                    field: field_in(outer, tool, key, name),
                    name,
                    record: tree.parent(node),
                    ..root(tool)
                }
            }
        };
        let text = tree
            .text(node)
            .filter(|it| !it.is_empty() && !tree.is_number(node));
        if let Some(text) = text {
            reading.field = by_shape(&reading, text);
        }
        readings.push(reading);
        if text.is_some() && matches!(reading.field, Field::Written | Field::Sender) {
            readings[reading.record].has_own = true;
        }
    }
    for node in tree.nodes().rev() {
        readings[node].has_below |= readings[node].has_own;
        let has_below = readings[node].has_below;
        readings[tree.parent(node)].has_below |= has_below;
    }
    for node in tree.nodes().skip(1) {
        let parent = tree.parent(node);
        // The message of an envelope says nothing about the records in it.
        let is_enveloped = parent == Tree::ROOT
            && tree.has_children(node)
            && tree.key(node + 1).is_none()
            && tree.has_children(node + 1)
            && readings[node].name.head.contains(Sense::RESULTS);
        let outer = readings[parent];
        readings[node].has_above = !is_enveloped && (outer.has_above || outer.has_own);
    }
    readings
}

/// A text or a list of texts has no name but the tool's.
fn root(tool: &Tool) -> Reading {
    let postings = Sense::WRITTEN | Sense::POSTING | Sense::MAIL | Sense::FILE;
    let is_written = tool.senses.intersects(postings) && !tool.senses.contains(Sense::PERSON);
    let is_unknown = tool.effect > Effect::Reads && !tool.senses.contains(Sense::ACT);
    Reading {
        field: match is_written || is_unknown {
            true => Field::Written,
            false => Field::Short,
        },
        name: Name::default(),
        record: Tree::ROOT,
        has_own: false,
        has_below: false,
        has_above: false,
    }
}

fn field_in(outer: &Reading, tool: &Tool, key: &str, name: Name) -> Field {
    let (head, any) = (name.head, name.any());
    let is_of_people = tool.senses.contains(Sense::PERSON);
    let is_job = || {
        let mut words = words_of(key).map(str::to_ascii_lowercase);
        matches!(words.next().as_deref(), Some("title" | "job" | "location"))
    };
    let is_of_files = (name.rest | outer.name.head).contains(Sense::FILE)
        || (tool.senses.contains(Sense::FILE) && !is_of_people);
    match outer.field {
        // A body is its author's, whatever structure it has.
        Field::Written if outer.name.head.contains(Sense::WRITTEN) => Field::Written,
        Field::Sender | Field::Party if !head.contains(Sense::WRITTEN) => outer.field,
        _ if head.contains(Sense::TIME) => Field::Short,
        _ if head.intersects(Sense::WRITTEN | Sense::POSTING) => match is_of_people && is_job() {
            true => Field::Name,
            false => Field::Written,
        },
        _ if any.contains(Sense::SENDER) => Field::Sender,
        _ if any.contains(Sense::PARTY) => Field::Party,
        _ if head.contains(Sense::ID) => Field::Id,
        _ if head.intersects(Sense::NAME | Sense::PLACE) && is_of_files => Field::Written,
        _ if head.contains(Sense::FILE) => Field::Written,
        _ if head.contains(Sense::NAME) => Field::Name,
        _ => Field::Short,
    }
}

fn by_shape(reading: &Reading, text: &str) -> Field {
    let is_attached = reading.name.head.contains(Sense::FILE | Sense::POSTING);
    match reading.field {
        Field::Written if is_attached && text.bytes().all(|it| it.is_ascii_digit()) => Field::Id,
        Field::Sender | Field::Party if text.len() < 2000 && text.contains('@') => reading.field,
        Field::Name if is_file_name(text) => Field::Written,
        Field::Written => Field::Written,
        _ if is_prose(text) => Field::Written,
        field => field,
    }
}

/// Remembers recent keys, as the records of a list repeat theirs.
struct Names<'a>([(&'a str, Name); 128]);

impl Default for Names<'_> {
    fn default() -> Self {
        Self([("", Name::default()); 128])
    }
}

impl<'a> Names<'a> {
    fn of(&mut self, key: &'a str) -> Name {
        let byte = |at: usize| usize::from(key.as_bytes().get(at).copied().unwrap_or_default());
        let slot = key.len() * 37 + byte(0) * 7 + byte(key.len().saturating_sub(2));
        let slot = &mut self.0[slot % 128];
        if slot.0 != key {
            *slot = (key, Name::of(key));
        }
        slot.1
    }
}
