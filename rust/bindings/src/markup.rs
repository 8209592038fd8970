//! A text as passages.

use pyo3::prelude::*;

use crate::arguments::Any;
use crate::text::{Indices, Text, sized};

/// Each passage of a text: its start and end in characters, and what it says.
#[pyfunction]
pub fn passages(text: &Any) -> PyResult<Vec<(usize, usize, String)>> {
    let source = Text::argument("text", text)?;
    Ok(sized(text.py(), source.len(), || {
        let mut starts = Indices::new(&source);
        let found = firewall_core::passages(&source).into_iter();
        let placed = found.map(|passage| {
            let start = starts.of(passage.span.start);
            let length = source[passage.span].chars().count();
            (start, start + length, passage.text)
        });
        placed.collect()
    }))
}
