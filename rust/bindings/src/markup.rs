//! A text as passages, and the edits that clean it.

use std::collections::BTreeMap;

use firewall_core::{Filling, Flaw};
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

/// Start, end, what the span says, its filling, and the syntax before and after that.
type Edit = (usize, usize, String, &'static str, String, String);

/// The edits that clean a text. Each flaw is a start, an end, and whether it is a secret.
#[pyfunction]
pub fn edits(text: &Any, flaws: Vec<(usize, usize, bool)>, is_field: bool) -> PyResult<Vec<Edit>> {
    let source = Text::argument("text", text)?;
    Ok(sized(text.py(), source.len(), || {
        let edits = firewall_core::edits(&source, in_bytes(&source, &flaws), is_field);
        let mut indices = Indices::new(&source);
        let placed = edits.into_iter().map(|edit| {
            let filling = match edit.filling {
                Filling::Notice => "notice",
                Filling::Mask => "mask",
                Filling::Nothing => "nothing",
            };
            let (start, end) = (indices.of(edit.span.start), indices.of(edit.span.end));
            (start, end, edit.said, filling, edit.before, edit.after)
        });
        placed.collect()
    }))
}

fn in_bytes(text: &str, flaws: &[(usize, usize, bool)]) -> Vec<Flaw> {
    let ends = flaws.iter().flat_map(|&(start, end, _)| [start, end]);
    let mut offsets: BTreeMap<usize, usize> = ends.map(|index| (index, 0)).collect();
    let (mut rest, mut done) = (text.chars(), 0);
    for (&index, offset) in &mut offsets {
        rest.by_ref().take(index - done).count();
        (*offset, done) = (text.len() - rest.as_str().len(), index);
    }
    let flaw = |&(start, end, is_secret): &(usize, usize, bool)| Flaw {
        span: offsets[&start.min(end)]..offsets[&end],
        is_secret,
    };
    flaws.iter().map(flaw).collect()
}
