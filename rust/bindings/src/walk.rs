//! Reads every text in a tool's result or arguments.

use firewall_core::MAX_TEXT_LENGTH;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple, PyType};

use crate::arguments::Any;
use crate::handed::handed;
use crate::text::{Text, count};
use crate::verdicts::{Block, Verdict};

const MAX_DEPTH: usize = 128;
const MAX_NODES: usize = 4 << 20;
/// How many types' readers one walk remembers.
const KEPT_READERS: usize = 64;
/// Short texts are scanned with the GIL, so other threads get a turn after this many characters.
const CHARACTERS_PER_TURN: usize = 256 << 10;

/// Why a walk ended early.
pub enum Stop {
    Blocked(Box<Block>),
    Failed(Box<PyErr>),
}

impl From<PyErr> for Stop {
    fn from(error: PyErr) -> Self {
        Self::Failed(error.into())
    }
}

impl Stop {
    fn past(limit: usize, unit: &str) -> Self {
        Self::Blocked(Block::overflow(format!("over the limit of {limit} {unit}")).into())
    }

    pub fn into_verdict(self) -> PyResult<Verdict> {
        match self {
            Self::Blocked(block) => Ok(Some(*block)),
            Self::Failed(error) => Err(*error),
        }
    }

    /// Ends a walk at a block.
    pub fn at(verdict: Verdict) -> Result<(), Self> {
        verdict.map_or(Ok(()), |block| Err(Self::Blocked(block.into())))
    }
}

/// What a reader's function returns. `_values/readers.py` has the same numbers.
const VALUE: u8 = 1;
const ITEMS: u8 = 2;
const ENTRIES: u8 = 3;

/// One step on the way into a structure.
#[derive(Clone)]
pub enum Step<'py> {
    Key(Any<'py>),
    Index(usize),
}

pub fn path_tuple<'py>(py: Python<'py>, path: &[Step<'py>]) -> PyResult<Bound<'py, PyTuple>> {
    let object = |step: &Step<'py>| match step {
        Step::Key(key) => key.clone(),
        Step::Index(index) => PyInt::new(py, *index).into_any(),
    };
    PyTuple::new(py, path.iter().map(object))
}

/// One text of a structure.
pub struct Field<'a, 'py> {
    pub path: &'a [Step<'py>],
    /// The key of the entry that it belongs to, also as an item of that entry's list.
    pub key: Option<&'a str>,
    pub text: &'a str,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The text is a key, whose value is no text.
    Key,
    /// The text is the value of `key`, which gets no visit of its own.
    Entry,
    /// Any other text.
    Value,
    /// A number, for a walk that asked for them.
    Number,
}

pub struct Walk<'py, F> {
    visit: F,
    path: Vec<Step<'py>>,
    nodes: usize,
    characters: usize,
    next_turn: usize,
    max_nodes: usize,
    max_characters: usize,
    reads_numbers: bool,
    readers: Vec<(Bound<'py, PyType>, (u8, Any<'py>))>,
}

impl<'py, F: FnMut(Field<'_, 'py>) -> Result<(), Stop>> Walk<'py, F> {
    pub fn new(visit: F) -> Self {
        Self {
            visit,
            path: Vec::new(),
            nodes: 0,
            characters: 0,
            next_turn: CHARACTERS_PER_TURN,
            max_nodes: MAX_NODES,
            max_characters: MAX_TEXT_LENGTH,
            reads_numbers: false,
            readers: Vec::new(),
        }
    }

    pub fn limited(self, max_nodes: usize, max_characters: usize) -> Self {
        Self {
            max_nodes,
            max_characters,
            ..self
        }
    }

    pub fn with_numbers(self) -> Self {
        Self {
            reads_numbers: true,
            ..self
        }
    }

    /// The block that ended the walk, if one did.
    pub fn read(mut self, value: &Any<'py>) -> PyResult<Verdict> {
        let walked = self.node(None, Role::Value, value, 0);
        walked.map_or_else(Stop::into_verdict, |()| Ok(None))
    }

    fn take(&mut self, py: Python, characters: usize) -> Result<(), Stop> {
        self.characters += characters;
        if self.characters > self.max_characters {
            return Err(Stop::past(self.max_characters, "characters"));
        }
        if self.characters > self.next_turn {
            self.next_turn = self.characters + CHARACTERS_PER_TURN;
            py.detach(|| ());
        }
        Ok(())
    }

    fn text(&mut self, key: Option<&str>, role: Role, text: &str) -> Result<(), Stop> {
        let path = &self.path;
        (self.visit)(Field {
            path,
            key,
            text,
            role,
        })
    }

    fn entry(&mut self, key: Any<'py>, value: &Any<'py>, depth: usize) -> Result<(), Stop> {
        self.path.push(Step::Key(key.clone()));
        if let Ok(name) = key.cast::<PyString>() {
            self.take(key.py(), count(name)?)?;
            let name = Text::new(name)?;
            if value.is_instance_of::<PyString>() {
                self.node(Some(&name), Role::Entry, value, depth)?;
            } else {
                self.text(None, Role::Key, &name)?;
                self.node(Some(&name), Role::Value, value, depth)?;
            }
        } else {
            self.node(None, Role::Key, &key, depth)?;
            self.node(None, Role::Value, value, depth)?;
        }
        self.path.pop();
        Ok(())
    }

    fn items(
        &mut self,
        key: Option<&str>,
        role: Role,
        items: impl Iterator<Item = PyResult<Any<'py>>>,
        depth: usize,
    ) -> Result<(), Stop> {
        for (index, item) in items.enumerate() {
            self.path.push(Step::Index(index));
            self.node(key, role, &item?, depth)?;
            self.path.pop();
        }
        Ok(())
    }

    fn node(
        &mut self,
        key: Option<&str>,
        role: Role,
        value: &Any<'py>,
        depth: usize,
    ) -> Result<(), Stop> {
        self.nodes += 1;
        if self.nodes > self.max_nodes {
            return Err(Stop::past(self.max_nodes, "values"));
        }
        if depth > MAX_DEPTH {
            return Err(Stop::past(MAX_DEPTH, "levels"));
        }
        // A long key is not read again for each item of its list.
        let short_key = key.filter(|key| key.len() <= 128);
        if let Ok(text) = value.cast::<PyString>() {
            self.take(value.py(), count(text)?)?;
            self.text(key, role, &Text::new(text)?)
        } else if value.is_none() {
            Ok(())
        } else if value.is_instance_of::<PyInt>() || value.is_exact_instance_of::<PyFloat>() {
            self.number(short_key, role, value)
        } else if let Ok(dict) = value.cast_exact::<PyDict>() {
            // Another thread may change the dict while a long text is scanned.
            dict.copy()?
                .iter()
                .try_for_each(|(key, value)| self.entry(key, &value, depth + 1))
        } else if let Ok(list) = value.cast_exact::<PyList>() {
            self.items(short_key, role, list.iter().map(Ok), depth + 1)
        } else if let Ok(tuple) = value.cast_exact::<PyTuple>() {
            self.items(short_key, role, tuple.iter().map(Ok), depth + 1)
        } else if let Ok(bytes) = value.cast::<PyBytes>() {
            self.take(value.py(), bytes.as_bytes().len())?;
            self.text(key, role, &String::from_utf8_lossy(bytes.as_bytes()))
        } else {
            self.other(short_key, role, value, depth + 1)
        }
    }

    fn number(&mut self, key: Option<&str>, role: Role, value: &Any<'py>) -> Result<(), Stop> {
        if !self.reads_numbers || role == Role::Key {
            return Ok(());
        }
        // Python refuses to spell out an integer of thousands of digits.
        let spelled = value.str().ok();
        let spelled = spelled.as_ref().map(|text| text.to_string_lossy());
        self.text(key, Role::Number, spelled.as_deref().unwrap_or("inf"))
    }

    fn other(
        &mut self,
        key: Option<&str>,
        role: Role,
        value: &Any<'py>,
        depth: usize,
    ) -> Result<(), Stop> {
        let (kind, read) = self.reader(value.get_type())?;
        match kind {
            VALUE => self.node(key, role, &read.call1((value,))?, depth),
            ITEMS => self.items(key, role, read.call1((value,))?.try_iter()?, depth),
            ENTRIES => read.call1((value,))?.try_iter()?.try_for_each(|entry| {
                let (key, value): (Any, Any) = entry?.extract()?;
                self.entry(key, &value, depth)
            }),
            _ => self.number(key, role, value),
        }
    }

    fn reader(&mut self, class: Bound<'py, PyType>) -> PyResult<(u8, Any<'py>)> {
        if let Some((_, reader)) = self.readers.iter().find(|(known, _)| known.is(&class)) {
            return Ok(reader.clone());
        }
        let reader_for = handed().reader_for.bind(class.py());
        let reader: (u8, Any) = reader_for.call1((&class,))?.extract()?;
        if self.readers.len() < KEPT_READERS {
            self.readers.push((class, reader.clone()));
        }
        Ok(reader)
    }
}
