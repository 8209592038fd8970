//! Compiled rules as a Python object.

use std::sync::Arc;

use firewall_core::{
    Checkpoint, Match, Options, Place, RuleFile, RuleId, RuleSet, Span, hidden_characters,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::arguments::{Any, text_checkpoint};
use crate::text::{Indices, Text, sized};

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
                (Place::Description, Checkpoint::Description),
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

    /// The span of each thing of that kind in the text, with a masked excerpt of it.
    fn find_sensitive(&self, text: &Any, kind: &str) -> PyResult<Vec<(usize, usize, String)>> {
        let (py, text, rules) = (text.py(), Text::argument("text", text)?, &*self.0);
        let mut indices = Indices::new(&text);
        let mut located =
            |span: &Span, excerpt| (indices.of(span.start), indices.of(span.end), excerpt);
        let rule = match kind {
            "secret" => RuleId::SECRET,
            "personal" => RuleId::PERSONAL,
            "invisible" => {
                let first = hidden_characters(&text).map(|span| {
                    let code = text[span.clone()].chars().next().map_or(0, u32::from);
                    located(&span, format!("U+{code:04X}"))
                });
                return Ok(first.into_iter().collect());
            }
            _ => return Err(PyValueError::new_err(format!("there is no kind {kind:?}"))),
        };
        let spans = sized(py, text.len(), || rules.sensitive_spans(&text, &[rule]));
        let each = spans
            .into_iter()
            .map(|span| located(&span.clone(), rules.excerpt(&text, &Match { rule, span })));
        Ok(each.collect())
    }

    /// The text with a space for each character of its allowed phrases.
    fn without_allowed_phrases<'py>(&self, text: &Any<'py>) -> PyResult<Any<'py>> {
        let (py, utf8) = (text.py(), Text::argument("text", text)?);
        Ok(
            match sized(py, utf8.len(), || self.0.without_allowed_phrases(&utf8)) {
                Some(rest) => PyString::new(py, &rest).into_any(),
                None => text.clone(),
            },
        )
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
