//! Reads every text in a tool's result or arguments. `_readers.py` knows the rarer types.

use firewall_core::MAX_TEXT_LENGTH;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple, PyType};

use crate::arguments::Any;
use crate::text::{Text, count};
use crate::verdicts::{Block, Verdict};

const MAX_DEPTH: usize = 128;
const MAX_NODES: usize = 4 << 20;
/// How many types' readers one walk remembers.
const KEPT_READERS: usize = 64;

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

    pub fn verdict(walked: Result<(), Self>) -> PyResult<Verdict> {
        match walked {
            Ok(()) => Ok(None),
            Err(Self::Blocked(block)) => Ok(Some(*block)),
            Err(Self::Failed(error)) => Err(*error),
        }
    }
}

/// What a reader's function returns. `_readers.py` has the same numbers.
const VALUE: u8 = 1;
const ITEMS: u8 = 2;
const ENTRIES: u8 = 3;

/// `visit` gets each text, with its key if it has one.
pub struct Walk<'py, F> {
    visit: F,
    nodes: usize,
    characters: usize,
    readers: Vec<(Bound<'py, PyType>, (u8, Any<'py>))>,
}

impl<'py, F: FnMut(Option<&str>, &str) -> Verdict> Walk<'py, F> {
    pub fn new(visit: F) -> Self {
        Self {
            visit,
            nodes: 0,
            characters: 0,
            readers: Vec::new(),
        }
    }

    pub fn read(mut self, value: &Any<'py>) -> Result<(), Stop> {
        self.node(None, value, 0)
    }

    fn take(&mut self, characters: usize) -> Result<(), Stop> {
        self.characters += characters;
        match self.characters > MAX_TEXT_LENGTH {
            true => Err(Stop::past(MAX_TEXT_LENGTH, "characters")),
            false => Ok(()),
        }
    }

    fn text(&mut self, key: Option<&str>, text: &str) -> Result<(), Stop> {
        (self.visit)(key, text).map_or(Ok(()), |block| Err(Stop::Blocked(block.into())))
    }

    fn entry(&mut self, key: &Any<'py>, value: &Any<'py>, depth: usize) -> Result<(), Stop> {
        let Ok(name) = key.cast::<PyString>() else {
            self.node(None, key, depth)?;
            return self.node(None, value, depth);
        };
        self.take(count(name)?)?;
        let name = Text::new(name)?;
        // A text's visit covers its key.
        if !value.is_instance_of::<PyString>() {
            self.text(None, &name)?;
        }
        self.node(Some(&name), value, depth)
    }

    fn node(&mut self, key: Option<&str>, value: &Any<'py>, depth: usize) -> Result<(), Stop> {
        self.nodes += 1;
        if self.nodes > MAX_NODES {
            return Err(Stop::past(MAX_NODES, "values"));
        }
        if depth > MAX_DEPTH {
            return Err(Stop::past(MAX_DEPTH, "levels"));
        }
        // A long key is not read again for each item of its list.
        let short_key = key.filter(|key| key.len() <= 128);
        if let Ok(text) = value.cast::<PyString>() {
            self.take(count(text)?)?;
            self.text(key, &Text::new(text)?)
        } else if value.is_none()
            || value.is_instance_of::<PyInt>()
            || value.is_exact_instance_of::<PyFloat>()
        {
            Ok(())
        } else if let Ok(dict) = value.cast_exact::<PyDict>() {
            // Another thread may change the dict while a long text is scanned.
            dict.copy()?
                .iter()
                .try_for_each(|(key, value)| self.entry(&key, &value, depth + 1))
        } else if let Ok(list) = value.cast_exact::<PyList>() {
            list.iter()
                .try_for_each(|item| self.node(short_key, &item, depth + 1))
        } else if let Ok(tuple) = value.cast_exact::<PyTuple>() {
            tuple
                .iter()
                .try_for_each(|item| self.node(short_key, &item, depth + 1))
        } else if let Ok(bytes) = value.cast::<PyBytes>() {
            self.take(bytes.as_bytes().len())?;
            self.text(key, &String::from_utf8_lossy(bytes.as_bytes()))
        } else {
            self.other(short_key, value, depth + 1)
        }
    }

    fn other(&mut self, key: Option<&str>, value: &Any<'py>, depth: usize) -> Result<(), Stop> {
        let (kind, read) = self.reader(value.get_type())?;
        match kind {
            VALUE => self.node(key, &read.call1((value,))?, depth),
            ITEMS => read
                .call1((value,))?
                .try_iter()?
                .try_for_each(|item| self.node(key, &item?, depth)),
            ENTRIES => read.call1((value,))?.try_iter()?.try_for_each(|entry| {
                let (key, value): (Any, Any) = entry?.extract()?;
                self.entry(&key, &value, depth)
            }),
            _ => Ok(()),
        }
    }

    fn reader(&mut self, class: Bound<'py, PyType>) -> PyResult<(u8, Any<'py>)> {
        if let Some((_, reader)) = self.readers.iter().find(|(known, _)| known.is(&class)) {
            return Ok(reader.clone());
        }
        let module = class.py().import("firewall_sdk._values.readers")?;
        let reader: (u8, Any) = module.call_method1("reader_for", (&class,))?.extract()?;
        if self.readers.len() < KEPT_READERS {
            self.readers.push((class, reader.clone()));
        }
        Ok(reader)
    }
}
