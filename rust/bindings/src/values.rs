//! CP-2 on a whole tool result: its verdict, where its matches are, and its texts.

use firewall_core::{MAX_TEXT_LENGTH, RuleSet};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use crate::arguments::Any;
use crate::checkpoints::{judge, within};
use crate::sifting::read_suspects;
use crate::text::{Indices, sized};
use crate::verdicts::{Block, Located, Verdict, finding};
use crate::walk::{Field, Role, Stop, Walk, path_tuple};

/// Up to these, the rules take about as long as a trip to a thread and back.
const QUICK_VALUES: usize = 2000;
const QUICK_CHARACTERS: usize = 64 << 10;

/// `read` is a buffer, which one walk reuses.
#[inline]
fn judge_field<'py>(
    py: Python<'py>,
    rules: &RuleSet,
    field: &Field<'_, 'py>,
    places: u8,
    read: &mut String,
) -> PyResult<Verdict> {
    let Field { key, text, .. } = *field;
    let verdict = sized(py, text.len(), || match key {
        None => judge(rules, text, places),
        Some(key) => {
            let found = rules.entry_verdict(key, text, places, read)?;
            let mut block = Block::of(rules, read, &found);
            if read != text {
                // A secret that needs its key to be known is in the value.
                block.indices = 0..if read == key { 0 } else { text.chars().count() };
            }
            Some(block)
        }
    });
    let Some(mut block) = verdict else {
        return Ok(None);
    };
    block.path = Some(path_tuple(py, field.path)?.unbind());
    if field.role == Role::Key {
        block.indices = 0..0;
    }
    Ok(Some(block))
}

/// The first block.
pub fn scan_value<'py>(rules: &RuleSet, value: &Any<'py>, places: u8) -> PyResult<Verdict> {
    if let Ok(text) = value.cast_exact::<PyString>()
        && let Ok(text) = within(text, MAX_TEXT_LENGTH)?
    {
        return Ok(sized(value.py(), text.len(), || {
            judge(rules, &text, places)
        }));
    }
    let (py, mut read) = (value.py(), String::new());
    read_suspects(rules, value, places, |field| {
        Stop::at(judge_field(py, rules, &field, places, &mut read)?)
    })
}

/// The first block, and every match. One in a key has the entry's path, and an empty span.
pub fn survey_value<'py>(
    rules: &RuleSet,
    value: &Any<'py>,
    places: u8,
) -> PyResult<Option<Located<'py>>> {
    let (py, mut read) = (value.py(), String::new());
    let (mut first, mut findings) = (None, Vec::new());
    let visit = |field: Field<'_, 'py>| {
        let Some(block) = judge_field(py, rules, &field, places, &mut read)? else {
            return Ok(());
        };
        let Field {
            key, text, role, ..
        } = field;
        let (path, known) = (path_tuple(py, field.path)?, findings.len());
        let (own_key, own_text) = match role {
            Role::Key => (Some(text), ""),
            Role::Entry => (key, text),
            _ => (None, text),
        };
        if let Some(found) = own_key.and_then(|key| rules.verdict(key, places)) {
            findings.push(finding(py, rules, found.rule, None, 0..0, &path)?);
        }
        let mut indices = Indices::new(own_text);
        for found in sized(py, text.len(), || {
            rules.value_matches(key, own_text, places)
        }) {
            findings.push(finding(
                py,
                rules,
                found.rule,
                None,
                indices.of_span(&found.span),
                &path,
            )?);
        }
        // The key of a list was reported at its own visit.
        let in_list_key = role == Role::Value && key == Some(&read);
        if findings.len() == known && !in_list_key {
            findings.push(block.finding(py)?);
        }
        first.get_or_insert(block);
        Ok(())
    };
    match (read_suspects(rules, value, places, visit)?, first) {
        (Some(past_a_limit), _) => past_a_limit.located(py).map(Some),
        (None, Some(block)) => Ok(Some((block.located(py)?.0, findings))),
        (None, None) => Ok(None),
    }
}

/// Each text that `scan_data` reads in a value, with its path and whether it is a key.
#[pyfunction]
pub fn texts_of<'py>(value: &Any<'py>) -> PyResult<Vec<(Bound<'py, PyTuple>, bool, String)>> {
    let mut texts = Vec::new();
    let visit = |Field {
                     path,
                     key,
                     text,
                     role,
                 }: Field<'_, 'py>| {
        let path = path_tuple(value.py(), path)?;
        if let Some(key) = key.filter(|_| role == Role::Entry) {
            texts.push((path.clone(), true, key.to_owned()));
        }
        texts.push((path, role == Role::Key, text.to_owned()));
        Ok(())
    };
    match Walk::new(visit).read(value)? {
        Some(_) => Err(PyValueError::new_err(
            "the value is past the limits of scan_data",
        )),
        None => Ok(texts),
    }
}

/// Whether the rules read a value so quickly that an event loop need not hand it to a thread.
#[pyfunction]
pub fn is_quick_to_scan(value: &Any) -> bool {
    let walk = Walk::new(|_| Ok(())).limited(QUICK_VALUES, QUICK_CHARACTERS);
    // What cannot be read is refused at once, by the check itself.
    !matches!(walk.read(value), Ok(Some(_)))
}
