//! Python's values as the core's trees.

use firewall_core::{MAX_TEXT_LENGTH, Step as TreeStep, Tree};
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyString, PyTuple};

use crate::arguments::Any;
use crate::checkpoints::within;
use crate::text::sized;
use crate::verdicts::Block;
use crate::walk::{Field, Role, Step, Walk};

/// A `str` that spells JSON is read as that. The block is for a value past the limits.
pub fn tree_of<'py>(value: &Any<'py>) -> PyResult<Result<Tree, Block>> {
    if let Ok(text) = value.cast::<PyString>() {
        let read = |text: &str| sized(value.py(), text.len(), || Tree::of(text));
        return Ok(within(text, MAX_TEXT_LENGTH)?.map(|text| read(&text)));
    }
    let mut tree = Tree::default();
    // The steps to the last field, and the node at each.
    let mut open: Vec<(Step<'py>, usize)> = Vec::new();
    let visit = |field: Field<'_, 'py>| {
        let shared = open.iter().zip(field.path);
        let shared = shared.take_while(|((a, _), b)| is_same(a, b)).count();
        open.truncate(shared);
        let mut node = open.last().map_or(Tree::ROOT, |last| last.1);
        for step in &field.path[shared..] {
            node = match step {
                Step::Index(index) => tree.add_item(node, *index),
                Step::Key(key) => match key.cast::<PyString>() {
                    Ok(key) => tree.add_entry(node, &key.to_string_lossy()),
                    Err(_) => tree.add_entry(node, &spelled(key)),
                },
            };
            open.push((step.clone(), node));
        }
        if field.role != Role::Key {
            tree.set(node, field.text, field.role == Role::Number);
        }
        Ok(())
    };
    let past_a_limit = Walk::new(visit).with_numbers().read(value)?;
    Ok(past_a_limit.map_or(Ok(tree), Err))
}

fn is_same(a: &Step, b: &Step) -> bool {
    match (a, b) {
        (Step::Key(a), Step::Key(b)) => a.is(b),
        (Step::Index(a), Step::Index(b)) => a == b,
        _ => false,
    }
}

fn spelled(key: &Any) -> String {
    (key.str()).map_or_else(|_| String::new(), |key| key.to_string_lossy().into_owned())
}

pub fn steps_tuple<'py>(py: Python<'py>, steps: &[TreeStep]) -> PyResult<Bound<'py, PyTuple>> {
    let object = |step: &TreeStep| match step {
        TreeStep::Key(key) => PyString::new(py, key).into_any(),
        TreeStep::Index(index) => PyInt::new(py, *index).into_any(),
    };
    PyTuple::new(py, steps.iter().map(object))
}
