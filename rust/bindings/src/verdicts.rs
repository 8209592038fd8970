//! Verdicts, and the Python objects that carry them.

use std::borrow::Cow;

use firewall_core::{AUTHORISATION, Denial, Match, RuleId, RuleSet, Span};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use crate::arguments::Any;
use crate::handed::handed;
use crate::text::Indices;

/// Why something is blocked.
pub struct Block {
    id: Cow<'static, str>,
    pub name: Cow<'static, str>,
    excerpt: String,
    /// In characters.
    pub indices: Span,
    /// The way to the text in a structure.
    pub path: Option<Py<PyTuple>>,
}

/// `None` is clean.
pub type Verdict = Option<Block>;

impl Block {
    #[cold]
    pub fn of(rules: &RuleSet, text: &str, found: &Match) -> Self {
        Self {
            indices: Indices::new(text).of_span(&found.span),
            ..Self::by(rules, found.rule, rules.excerpt(text, found))
        }
    }

    pub fn by(rules: &RuleSet, rule: RuleId, excerpt: String) -> Self {
        let rule = rules.rule(rule);
        Self {
            id: rule.id.clone().into(),
            name: rule.name.clone().into(),
            excerpt,
            indices: 0..0,
            path: None,
        }
    }

    pub fn overflow(cause: String) -> Self {
        Self::by(RuleSet::built_in(), RuleId::OVERFLOW, cause)
    }

    pub fn too_long(length: usize, limit: usize) -> Self {
        Self {
            indices: 0..length,
            ..Self::overflow(format!("{length} characters, over the limit of {limit}"))
        }
    }

    pub fn denial(Denial { name, subject }: Denial) -> Self {
        Self {
            id: AUTHORISATION.into(),
            name: name.into(),
            excerpt: RuleSet::built_in().masked(&subject, 0..subject.len()),
            indices: 0..0,
            path: None,
        }
    }

    fn result<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        // A frozen dataclass's own `__init__` would take a fifth of the time of a short block.
        let class = handed().result.bind(py);
        let result = class.call_method1(intern!(py, "__new__"), (class,))?;
        let fields = result.getattr(intern!(py, "__dict__"))?;
        fields.set_item(intern!(py, "clean"), false)?;
        fields.set_item(intern!(py, "rule_id"), &*self.id)?;
        fields.set_item(intern!(py, "rule_name"), &*self.name)?;
        fields.set_item(intern!(py, "matched_text"), &self.excerpt)?;
        Ok(result)
    }

    pub fn finding<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        let path = self
            .path
            .as_ref()
            .map_or_else(|| PyTuple::empty(py), |path| path.bind(py).clone());
        let fields = (
            &*self.id,
            &*self.name,
            self.indices.start,
            self.indices.end,
            path,
        );
        handed().finding.bind(py).call1(fields)
    }

    /// The `ScanResult`, and the `Finding` that says where.
    pub fn located<'py>(&self, py: Python<'py>) -> PyResult<Located<'py>> {
        Ok((self.result(py)?, vec![self.finding(py)?]))
    }
}

/// A block's `ScanResult`, and `Finding`s.
pub type Located<'py> = (Any<'py>, Vec<Any<'py>>);

pub fn located(py: Python<'_>, verdict: Verdict) -> PyResult<Option<Located<'_>>> {
    verdict.map(|block| block.located(py)).transpose()
}

#[inline]
pub fn clean(py: Python<'_>) -> Any<'_> {
    handed().clean.bind(py).clone()
}

#[inline]
pub fn result(py: Python<'_>, verdict: Verdict) -> PyResult<Any<'_>> {
    verdict.map_or_else(|| Ok(clean(py)), |block| block.result(py))
}

/// The verdict, or for a block whatever `on_block` makes of it.
#[inline]
pub fn through_hook<'py>(
    py: Python<'py>,
    verdict: Verdict,
    checkpoint: firewall_core::Checkpoint,
    on_block: Option<&Py<PyAny>>,
) -> PyResult<Any<'py>> {
    match (on_block, verdict) {
        (Some(on_block), Some(block)) => on_block
            .bind(py)
            .call1((checkpoint.name(), block.located(py)?)),
        (_, verdict) => result(py, verdict),
    }
}

pub fn finding<'py>(
    py: Python<'py>,
    rules: &RuleSet,
    rule: RuleId,
    label: Option<&Any<'py>>,
    indices: Span,
    path: &Bound<'py, PyTuple>,
) -> PyResult<Any<'py>> {
    let rule = rules.rule(rule);
    let name = label
        .cloned()
        .unwrap_or_else(|| PyString::new(py, &rule.name).into_any());
    let fields = (&rule.id, name, indices.start, indices.end, path);
    handed().finding.bind(py).call1(fields)
}
