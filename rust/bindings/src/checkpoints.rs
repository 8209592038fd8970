//! The scans of text that the module's functions and `Scanner` share.

use firewall_core::{MAX_TEXT_LENGTH, RuleSet};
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
