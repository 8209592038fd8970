//! Compiled rules as a Python object.

use std::sync::Arc;

use firewall_core::{Checkpoint, Options, Place, RuleFile, RuleSet};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arguments::{Any, text_checkpoint};
use crate::text::{Indices, Text};

/// Compiled rules. `files` holds (name, TOML text); a fault in one raises `ValueError`.
#[pyclass(frozen, name = "RuleSet", module = "firewall_sdk._native")]
pub struct Rules(pub Arc<RuleSet>);

/// Rule id, signal, weight, start and end.
type Explanation = (String, String, u8, usize, usize);

#[pymethods]
impl Rules {
    #[new]
    #[pyo3(signature = (files = vec![], disabled_rules = vec![], allowed_phrases = vec![], *, builtin = true))]
    fn new(
        py: Python,
        files: Vec<(String, String)>,
        disabled_rules: Vec<String>,
        allowed_phrases: Vec<String>,
        builtin: bool,
    ) -> PyResult<Self> {
        let options = Options {
            files: files
                .into_iter()
                .map(|(name, text)| RuleFile { name, text })
                .collect(),
            files_only: !builtin,
            disabled_rules,
            allowed_phrases,
            ..Options::default()
        };
        let rules = py
            .detach(|| RuleSet::new(&options))
            .map_err(PyValueError::new_err)?;
        Ok(Self(rules.into()))
    }

    /// Each rule's id, name, checkpoints and count of patterns, in order of precedence.
    fn describe(&self) -> Vec<(&str, &str, Vec<&str>, usize)> {
        let enabled = self.0.rules().filter(|&(id, _)| self.0.is_enabled(id));
        let described = enabled.filter_map(|(id, rule)| {
            let (places, patterns) = self.0.extent(id);
            let checkpoints = [
                (Place::Input, Checkpoint::Input),
                (Place::Data, Checkpoint::Data),
                (Place::Output, Checkpoint::Output),
            ];
            let applies = checkpoints
                .into_iter()
                .filter(|(_, checkpoint)| checkpoint.places(false) & places != 0);
            let names: Vec<_> = applies.map(|(place, _)| place.name()).collect();
            (!names.is_empty()).then_some((&*rule.id, &*rule.name, names, patterns))
        });
        described.collect()
    }

    /// Every signal that fires, however weak: rule id, signal, weight, start, end.
    fn explain(&self, text: &Any, checkpoint: &str) -> PyResult<Vec<Explanation>> {
        let text = Text::argument("text", text)?;
        let mut hits = self
            .0
            .hits(&text, text_checkpoint(checkpoint)?.places(false));
        hits.sort_by_key(|hit| hit.span.start);
        let mut indices = Indices::new(&text);
        let explained = hits.iter().map(|hit| {
            let (id, label) = (self.0.rule(hit.rule).id.clone(), self.0.label(hit).into());
            (
                id,
                label,
                hit.weight,
                indices.of(hit.span.start),
                indices.of(hit.span.end),
            )
        });
        Ok(explained.collect())
    }
}

/// A user's rules, or the built-in ones.
#[inline]
pub fn or_built_in(rules: &Option<Arc<RuleSet>>) -> &RuleSet {
    rules.as_deref().unwrap_or_else(|| RuleSet::built_in())
}
