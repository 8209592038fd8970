//! A reply that is scanned as it arrives.

use firewall_core::{Checkpoint, MAX_TEXT_LENGTH, Match, Next, Outlet, Span};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;
use pyo3::{PyTraverseError, PyVisit};

use crate::arguments::Any;
use crate::context::Context;
use crate::scanner::Scanner;
use crate::text::{Surrogates, Text, count, string};
use crate::verdicts::{Block, clean, through_hook};

/// A reply that is scanned as it arrives.
#[pyclass(module = "firewall_sdk.streaming")]
pub struct OutputStream {
    scanner: Py<Scanner>,
    context: Context,
    outlet: Outlet,
    surrogates: Surrogates,
    /// The last verdict of the hook.
    result: Py<PyAny>,
}

impl OutputStream {
    pub fn new(scanner: &Bound<Scanner>, context: Context) -> PyResult<Self> {
        let is_on = scanner.get().settings()?.is_on(Checkpoint::Output);
        Ok(Self {
            scanner: scanner.clone().unbind(),
            outlet: Outlet::new(is_on, context.overlong_prompt),
            context,
            surrogates: Surrogates::default(),
            result: clean(scanner.py()).unbind(),
        })
    }

    /// Hands a block to the hook, and returns the text to send.
    fn stop<'py>(&mut self, py: Python<'py>, block: Block) -> PyResult<Bound<'py, PyString>> {
        let on_block = self.scanner.get().settings()?.on_block.as_ref();
        let result = through_hook(py, Some(block), Checkpoint::Output, on_block)?;
        let rest = self.outlet.stop(!result.is_truthy()?);
        self.result = result.unbind();
        self.surrogates.restore(py, self.outlet.text(), rest)
    }

    fn conclude<'py>(
        &mut self,
        py: Python<'py>,
        outcome: Result<Span, Match>,
    ) -> PyResult<Bound<'py, PyString>> {
        match outcome {
            Ok(safe) => self.surrogates.restore(py, self.outlet.text(), safe),
            Err(found) => {
                let rules = self.scanner.get().settings()?.rules();
                self.stop(
                    py,
                    self.context.block(py, rules, self.outlet.text(), &found),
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
        let next = self.outlet.before_chunk(count(object)?);
        match next.map_err(PyValueError::new_err)? {
            Next::Scan => {}
            Next::Forward => return Ok(chunk.clone()),
            Next::Discard => return Ok(PyString::new(py, "").into_any()),
            Next::TooLong(length) => {
                let block = Block::too_long(length, MAX_TEXT_LENGTH);
                return self.stop(py, block)?.add(self.feed(chunk)?);
            }
        }
        let text = Text::new(object)?;
        self.surrogates
            .append(self.outlet.text().len(), &text.surrogates);
        let (guards, outlet) = (self.scanner.get().settings()?.guards(), &mut self.outlet);
        let outcome = self
            .context
            .check(py, guards, text.len(), |reply| outlet.feed(reply, &text))?;
        Ok(self.conclude(py, outcome)?.into_any())
    }

    /// End the reply, and return what was held back, if it is safe.
    fn close<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyString>> {
        match self.outlet.before_close() {
            Next::Scan => {}
            Next::Forward | Next::Discard => return Ok(PyString::new(py, "")),
            Next::TooLong(length) => {
                return self.stop(py, Block::too_long(length, MAX_TEXT_LENGTH));
            }
        }
        let (guards, outlet) = (self.scanner.get().settings()?.guards(), &mut self.outlet);
        let outcome = self
            .context
            .check(py, guards, outlet.text().len(), |reply| outlet.close(reply))?;
        self.conclude(py, outcome)
    }

    /// The verdict so far.
    #[getter]
    fn result<'py>(&self, py: Python<'py>) -> Any<'py> {
        self.result.bind(py).clone()
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.scanner)?;
        self.context.traverse(&visit)
    }
}
