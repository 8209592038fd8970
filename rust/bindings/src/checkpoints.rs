//! The scans of text that the module's functions and `Scanner` share.

use firewall_core::{MASK, MAX_TEXT_LENGTH, RuleId, RuleSet};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::arguments::Any;
use crate::text::{Text, count, sized, string};
use crate::verdicts::{Block, Verdict};

/// The text, or a block if it is past a limit. Nothing is read of it before that is known.
#[inline]
pub fn within<'a>(text: &'a Bound<PyString>, limit: usize) -> PyResult<Result<Text<'a>, Block>> {
    let (length, limit) = (count(text)?, limit.min(MAX_TEXT_LENGTH));
    Ok(if length > limit {
        Err(Block::too_long(length, limit))
    } else {
        Ok(Text::new(text)?)
    })
}

#[inline]
pub fn judge(rules: &RuleSet, text: &str, places: u8) -> Verdict {
    rules
        .verdict(text, places)
        .map(|found| Block::of(rules, text, &found))
}

/// CP-1, or CP-2 on one field.
#[inline]
pub fn scan_text(rules: &RuleSet, value: &Any, places: u8, limit: usize) -> PyResult<Verdict> {
    Ok(match within(string("text", value)?, limit)? {
        Ok(text) => sized(value.py(), text.len(), || judge(rules, &text, places)),
        Err(block) => Some(block),
    })
}

/// The text with every secret and piece of personal data masked. Past the limit, all of it is.
pub fn redact<'py>(rules: &RuleSet, value: &Any<'py>) -> PyResult<Any<'py>> {
    let py = value.py();
    let mask = PyString::new(py, MASK);
    let Ok(text) = within(string("text", value)?, MAX_TEXT_LENGTH)? else {
        return Ok(mask.into_any());
    };
    let spans = sized(py, text.len(), || {
        rules.sensitive_spans(&text, &[RuleId::SECRET, RuleId::PERSONAL])
    });
    let starts = std::iter::once(0).chain(spans.iter().map(|span| span.end));
    let ends = spans.iter().map(|span| span.start).chain([text.len()]);
    let kept = starts
        .zip(ends)
        .map(|(start, end)| text.surrogates.restore(py, &text, start..end));
    mask.call_method1("join", (kept.collect::<PyResult<Vec<_>>>()?,))
}
