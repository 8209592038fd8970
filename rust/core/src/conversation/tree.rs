//! A tool's arguments or result: its keys, texts and numbers, and how they are nested.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::Span;

/// One step on the way into a structure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// To an entry.
    Key(String),
    /// To an item.
    Index(usize),
}

struct Node {
    parent: usize,
    key: Option<Span>,
    index: usize,
    text: Option<Span>,
    is_number: bool,
}

/// A node is a number, which is greater than its parent's.
pub struct Tree {
    /// All keys and texts, each followed by a line break.
    buffer: String,
    nodes: Vec<Node>,
}

impl Default for Tree {
    fn default() -> Self {
        Self::with_capacity(256)
    }
}

impl Tree {
    /// The whole value.
    pub const ROOT: usize = 0;

    fn with_capacity(bytes: usize) -> Self {
        let mut tree = Self {
            buffer: String::with_capacity(bytes),
            nodes: Vec::with_capacity((bytes / 16).min(1024)),
        };
        tree.add(Self::ROOT, None, 0);
        tree
    }

    /// The structure that a text spells in JSON, or else the text itself.
    pub fn of(text: &str) -> Self {
        Self::of_json(text).unwrap_or_else(|| {
            let mut tree = Self::default();
            tree.set(Self::ROOT, text, false);
            tree
        })
    }

    pub(super) fn of_json(text: &str) -> Option<Self> {
        if !text.trim_start().starts_with(['{', '[', '"']) {
            return None;
        }
        let mut tree = Self::with_capacity(text.len());
        let mut json = serde_json::Deserializer::from_str(text);
        Filling(&mut tree, Self::ROOT).deserialize(&mut json).ok()?;
        json.end().ok().map(|()| tree)
    }

    /// Returns the new node.
    pub fn add_entry(&mut self, parent: usize, key: &str) -> usize {
        let key = self.store(key);
        self.add(parent, Some(key), 0)
    }

    /// Returns the new node.
    pub fn add_item(&mut self, parent: usize, index: usize) -> usize {
        self.add(parent, None, index)
    }

    /// Gives a node its text, or its number as it is spelled.
    pub fn set(&mut self, node: usize, text: &str, is_number: bool) {
        self.nodes[node].text = Some(self.store(text));
        self.nodes[node].is_number = is_number;
    }

    fn add(&mut self, parent: usize, key: Option<Span>, index: usize) -> usize {
        self.nodes.push(Node {
            parent,
            key,
            index,
            text: None,
            is_number: false,
        });
        self.nodes.len() - 1
    }

    fn store(&mut self, text: &str) -> Span {
        let start = self.buffer.len();
        self.buffer.push_str(text);
        self.buffer.push('\n');
        start..start + text.len()
    }

    /// Every key, text and number, on lines of their own.
    pub fn flat(&self) -> &str {
        &self.buffer
    }

    /// Equal for equal trees, whatever the order of their keys.
    pub fn canonical(&self) -> String {
        let mut inner: Vec<Vec<String>> = vec![Vec::new(); self.nodes.len()];
        for (at, node) in self.nodes.iter().enumerate().rev() {
            inner[at].sort_unstable();
            let (key, text) = (self.key(at), self.text(at));
            let inside = std::mem::take(&mut inner[at]).concat();
            let own = format!(
                "({key:?} {} {text:?} {} {inside})",
                node.index, node.is_number
            );
            inner[node.parent].push(own);
        }
        inner.swap_remove(Self::ROOT).concat()
    }

    pub(super) fn nodes(&self) -> Span {
        0..self.nodes.len()
    }

    pub(super) fn parent(&self, node: usize) -> usize {
        self.nodes[node].parent
    }

    pub(super) fn key(&self, node: usize) -> Option<&str> {
        self.nodes[node].key.clone().map(|span| &self.buffer[span])
    }

    /// A long key is not read again for everything under it.
    fn short_key(&self, node: usize) -> Option<&str> {
        self.key(node)
            .map(|key| &key[..key.floor_char_boundary(200)])
    }

    pub(super) fn text(&self, node: usize) -> Option<&str> {
        self.nodes[node].text.clone().map(|span| &self.buffer[span])
    }

    pub(super) fn is_number(&self, node: usize) -> bool {
        self.nodes[node].is_number
    }

    pub(super) fn has_children(&self, node: usize) -> bool {
        (self.nodes.get(node + 1)).is_some_and(|next| next.parent == node)
    }

    /// The node and those around it, without the root.
    pub(super) fn outwards(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&at| Some(self.parent(at)))
            .take_while(|&at| at != Self::ROOT)
    }

    /// The key of the entry that a node is, or is an item of.
    pub(super) fn name(&self, node: usize) -> Option<&str> {
        self.outwards(node).find_map(|at| self.short_key(at))
    }

    pub(super) fn steps(&self, node: usize) -> Vec<Step> {
        let step = |at: usize| match self.short_key(at) {
            Some(key) => Step::Key(key.into()),
            None => Step::Index(self.nodes[at].index),
        };
        let mut steps: Vec<Step> = self.outwards(node).map(step).collect();
        steps.reverse();
        steps
    }

    /// The keys on the way to a node, such as `mail.to`.
    pub(super) fn dotted(&self, node: usize) -> String {
        let mut keys: Vec<&str> = self
            .outwards(node)
            .filter_map(|at| self.short_key(at))
            .collect();
        keys.reverse();
        keys.join(".")
    }
}

/// Reads one JSON value into a node. Unlike a map, it keeps every entry of a repeated key.
struct Filling<'a>(&'a mut Tree, usize);

impl Filling<'_> {
    fn number<E>(self, number: impl ToString) -> Result<(), E> {
        self.0.set(self.1, &number.to_string(), true);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Filling<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Filling<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.number(value)
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.number(value)
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.number(value)
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.number(value)
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.0.set(self.1, text, false);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        for index in 0.. {
            let item = self.0.add_item(self.1, index);
            if items.next_element_seed(Filling(self.0, item))?.is_none() {
                break;
            }
        }
        self.0.nodes.pop();
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        loop {
            let entry = self.0.add_item(self.1, 0);
            if entries.next_key_seed(Filling(self.0, entry))?.is_none() {
                self.0.nodes.pop();
                return Ok(());
            }
            self.0.nodes[entry].key = self.0.nodes[entry].text.take();
            entries.next_value_seed(Filling(self.0, entry))?;
        }
    }
}
