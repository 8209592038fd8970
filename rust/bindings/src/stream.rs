//! A reply that is scanned as it arrives.

use firewall_core::{Checkpoint, MAX_TEXT_LENGTH, Match, Span, Stream};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;
use pyo3::{PyTraverseError, PyVisit};

use crate::arguments::Any;
use crate::context::Context;
use crate::scanner::Scanner;
use crate::text::{Surrogates, Text, count, string};
use crate::verdicts::{Block, clean, through_hook};

enum State {
    Scanning,
    /// The checkpoint is off, or the hook has let a block through.
    Passing,
    Blocked(Py<PyAny>),
}

/// A reply that is scanned as it arrives.
#[pyclass(module = "firewall_sdk.streaming")]
pub struct OutputStream {
    scanner: Py<Scanner>,
    context: Context,
    stream: Stream,
    surrogates: Surrogates,
    characters: usize,
    state: State,
    closed: bool,
}

impl OutputStream {
    pub fn new(scanner: &Bound<Scanner>, context: Context) -> PyResult<Self> {
        let is_on = scanner.get().settings()?.is_on(Checkpoint::Output);
        Ok(Self {
            scanner: scanner.clone().unbind(),
            context,
            stream: Stream::default(),
            surrogates: Surrogates::default(),
            characters: 0,
            state: if is_on {
                State::Scanning
            } else {
                State::Passing
            },
            closed: false,
        })
    }

    /// Returns what the hook lets through.
    fn stop<'py>(&mut self, py: Python<'py>, block: Block) -> PyResult<Bound<'py, PyString>> {
        let on_block = self.scanner.get().settings()?.on_block.as_ref();
        let result = through_hook(py, Some(block), Checkpoint::Output, on_block)?;
        let passes = result.is_truthy()?;
        self.state = if passes {
            State::Passing
        } else {
            State::Blocked(result.unbind())
        };
        let (text, start) = (self.stream.text(), self.stream.released());
        let end = if passes { text.len() } else { start };
        self.surrogates.restore(py, text, start..end)
    }

    fn conclude<'py>(
        &mut self,
        py: Python<'py>,
        outcome: Result<Span, Match>,
    ) -> PyResult<Bound<'py, PyString>> {
        match outcome {
            Ok(safe) => self.surrogates.restore(py, self.stream.text(), safe),
            Err(found) => {
                let rules = self.scanner.get().settings()?.rules();
                self.stop(
                    py,
                    self.context.block(py, rules, self.stream.text(), &found),
                )
            }
        }
    }
}

#[pymethods]
impl OutputStream {
    /// Take the next chunk, and return the text that is now safe to send.
    fn feed<'py>(&mut self, chunk: &Any<'py>) -> PyResult<Any<'py>> {
        let (py, object) = (chunk.py(), string("chunk", chunk)?);
        match self.state {
            _ if self.closed => return Err(PyValueError::new_err("the stream is closed")),
            State::Passing => return Ok(chunk.clone()),
            State::Blocked(_) => return Ok(PyString::new(py, "").into_any()),
            State::Scanning => {}
        }
        self.characters += count(object)?;
        let too_long = (self.characters > MAX_TEXT_LENGTH)
            .then(|| Block::too_long(self.characters, MAX_TEXT_LENGTH));
        if let Some(block) = too_long.or_else(|| self.context.refusal()) {
            return self.stop(py, block)?.add(self.feed(chunk)?);
        }
        let text = Text::new(object)?;
        self.surrogates
            .append(self.stream.text().len(), &text.surrogates);
        let (guards, stream) = (self.scanner.get().settings()?.guards(), &mut self.stream);
        let outcome = self
            .context
            .check(py, guards, text.len(), |reply| stream.feed(reply, &text))?;
        Ok(self.conclude(py, outcome)?.into_any())
    }

    /// End the reply, and return what was held back, if it is safe.
    fn close<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyString>> {
        if std::mem::replace(&mut self.closed, true) || !matches!(self.state, State::Scanning) {
            return Ok(PyString::new(py, ""));
        }
        if let Some(block) = self.context.refusal() {
            return self.stop(py, block);
        }
        let (guards, stream) = (self.scanner.get().settings()?.guards(), &mut self.stream);
        let outcome = self
            .context
            .check(py, guards, stream.text().len(), |reply| stream.close(reply))?;
        self.conclude(py, outcome)
    }

    /// The verdict so far.
    #[getter]
    fn result<'py>(&self, py: Python<'py>) -> Any<'py> {
        match &self.state {
            State::Blocked(result) => result.bind(py).clone(),
            _ => clean(py),
        }
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.scanner)?;
        self.context.traverse(&visit)
    }
}
