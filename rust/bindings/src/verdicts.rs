//! Verdicts, and the Python objects that carry them.

use std::borrow::Cow;
use std::sync::OnceLock;

use firewall_core::{Match, RuleId, RuleSet, Span};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::arguments::Any;

struct Schemas {
    clean: Py<PyAny>,
    result: Py<PyAny>,
    finding: Py<PyAny>,
}

static SCHEMAS: OnceLock<Schemas> = OnceLock::new();

pub fn import(py: Python) -> PyResult<()> {
    let module = py.import("firewall_sdk.schemas")?;
    let get = |name| module.getattr(name).map(Bound::unbind);
    let schemas = Schemas {
        clean: get("CLEAN")?,
        result: get("ScanResult")?,
        finding: get("Finding")?,
    };
    SCHEMAS.get_or_init(|| schemas);
    Ok(())
}

#[inline]
fn schemas() -> &'static Schemas {
    SCHEMAS.get().expect("the module's import set them")
}

/// Why something is blocked.
pub struct Block {
    id: Cow<'static, str>,
    pub name: Cow<'static, str>,
    excerpt: String,
}

/// `None` is clean.
pub type Verdict = Option<Block>;

impl Block {
    #[cold]
    pub fn of(rules: &RuleSet, text: &str, found: &Match) -> Self {
        Self::by(rules, found.rule, rules.excerpt(text, found))
    }

    pub fn by(rules: &RuleSet, rule: RuleId, excerpt: String) -> Self {
        let rule = rules.rule(rule);
        Self {
            id: rule.id.clone().into(),
            name: rule.name.clone().into(),
            excerpt,
        }
    }

    pub fn overflow(cause: String) -> Self {
        Self::by(RuleSet::built_in(), RuleId::OVERFLOW, cause)
    }

    pub fn too_long(length: usize, limit: usize) -> Self {
        Self::overflow(format!("{length} characters, over the limit of {limit}"))
    }

    /// A refusal at CP-3. The model chose the subject, so it may be anything.
    pub fn denial(name: &'static str, subject: &str) -> Self {
        let excerpt = RuleSet::built_in().masked(subject, 0..subject.len());
        Self {
            id: "CP-3".into(),
            name: name.into(),
            excerpt,
        }
    }
}

#[inline]
pub fn clean(py: Python<'_>) -> Any<'_> {
    schemas().clean.bind(py).clone()
}

#[inline]
pub fn result(py: Python<'_>, verdict: Verdict) -> PyResult<Any<'_>> {
    match verdict {
        None => Ok(clean(py)),
        Some(block) => {
            schemas()
                .result
                .bind(py)
                .call1((false, block.id, block.name, block.excerpt))
        }
    }
}

/// The verdict, after monitor mode has had its say on a block.
#[inline]
pub fn settled<'py>(
    py: Python<'py>,
    verdict: Verdict,
    label: &str,
    on_block: Option<&Py<PyAny>>,
) -> PyResult<Any<'py>> {
    match on_block {
        Some(on_block) if verdict.is_some() => {
            on_block.bind(py).call1((label, result(py, verdict)?))
        }
        _ => result(py, verdict),
    }
}

pub fn finding<'py>(
    py: Python<'py>,
    rules: &RuleSet,
    rule: RuleId,
    label: Option<&Any<'py>>,
    indices: Span,
) -> PyResult<Any<'py>> {
    let rule = rules.rule(rule);
    let name = label
        .cloned()
        .unwrap_or_else(|| PyString::new(py, &rule.name).into_any());
    schemas()
        .finding
        .bind(py)
        .call1((&rule.id, name, indices.start, indices.end))
}
