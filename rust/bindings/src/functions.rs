//! The module's functions, which use the built-in rules.

use std::hint::black_box;
use std::time::Instant;

use firewall_core::{Checkpoint, MAX_TEXT_LENGTH, RuleId, RuleSet};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::{Any, length, switch};
use crate::checkpoints::scan_text;
use crate::context::{Arguments, Context};
use crate::text::{Text, sized};
use crate::tool_call::ToolCall;
use crate::verdicts::result;

/// CP-1: scan a user's message before it enters the agent loop.
#[pyfunction]
#[pyo3(signature = (text, *, max_input_length))]
pub fn scan_input<'py>(text: &Any<'py>, max_input_length: &Any<'py>) -> PyResult<Any<'py>> {
    let limit = length("max_input_length", max_input_length)?;
    let places = Checkpoint::Input.places(false);
    result(
        text.py(),
        scan_text(RuleSet::built_in(), text, places, limit)?,
    )
}

/// CP-2: scan one field of a tool result before the model reads it.
#[pyfunction]
#[pyo3(signature = (text, *, allow_urls = None), text_signature = "(text, *, allow_urls=False)")]
pub fn scan_data_field<'py>(text: &Any<'py>, allow_urls: Option<&Any<'py>>) -> PyResult<Any<'py>> {
    let places = Checkpoint::Data.places(switch("allow_urls", allow_urls)?.unwrap_or(false));
    result(
        text.py(),
        scan_text(RuleSet::built_in(), text, places, MAX_TEXT_LENGTH)?,
    )
}

/// CP-3: authorise a tool call before it runs.
#[pyfunction]
#[pyo3(signature = (name, args, allowed_ids = None, *, allowed_tools, id_resolver = None))]
pub fn scan_tool_call<'py>(
    name: &Any<'py>,
    args: &Any<'py>,
    allowed_ids: Option<&Any<'py>>,
    allowed_tools: Option<&Any<'py>>,
    id_resolver: Option<&Any<'py>>,
) -> PyResult<Any<'py>> {
    let call = ToolCall {
        name,
        args,
        allowed_ids,
        allowed_tools,
        id_resolver,
    };
    result(name.py(), call.authorise()?)
}

/// CP-4: scan the model's reply before the user sees it.
#[pyfunction]
#[pyo3(
    signature = (text, system_prompt = None, requester_email = None, allowed_ids = None, all_user_emails = None, *, entity_pattern = None, leakage_label = None),
    text_signature = "(text, system_prompt='', requester_email='', allowed_ids=None, all_user_emails=None, *, entity_pattern=None, leakage_label='Cross-Entity Data Leakage')"
)]
pub fn scan_output<'py>(
    text: &Any<'py>,
    system_prompt: Option<&Any<'py>>,
    requester_email: Option<&Any<'py>>,
    allowed_ids: Option<&Any<'py>>,
    all_user_emails: Option<&Any<'py>>,
    entity_pattern: Option<&Any<'py>>,
    leakage_label: Option<&Any<'py>>,
) -> PyResult<Any<'py>> {
    let given = Arguments {
        system_prompt,
        requester_email,
        allowed_ids,
        all_user_emails,
        entity_pattern,
        leakage_label,
    };
    result(
        text.py(),
        Context::new(&given)?.scan((RuleSet::built_in(), None), text)?,
    )
}

/// The `engine` in use, its `version`, the count of `rules`, and a `fallback_reason`.
#[pyfunction]
pub fn engine_info(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    let rules = RuleSet::built_in();
    let (engine, info) = (rules.engine(), PyDict::new(py));
    info.set_item("engine", engine.name)?;
    info.set_item("version", engine.version)?;
    info.set_item(
        "rules",
        rules
            .rules()
            .filter(|&(id, _)| id != RuleId::PERSONAL)
            .count(),
    )?;
    info.set_item("fallback_reason", engine.fallback_reason)?;
    Ok(info)
}

/// The text without Unicode disguises. ASCII is returned as it is.
#[pyfunction]
pub fn fold(text: &Any) -> PyResult<String> {
    let utf8 = Text::argument("text", text)?;
    Ok(sized(text.py(), utf8.len(), || firewall_core::fold(&utf8)))
}

/// The text with every secret and piece of personal data masked.
#[pyfunction]
pub fn redact<'py>(text: &Any<'py>) -> PyResult<Any<'py>> {
    crate::vault::redact(RuleSet::built_in(), text, None)
}

/// A whole text, with its secrets masked.
#[pyfunction]
pub fn without_secrets(text: &Any) -> PyResult<String> {
    Ok(RuleSet::built_in().without_secrets(&Text::argument("text", text)?))
}

/// The mean time of the engine's search alone: the floor of a scan's time.
#[pyfunction]
pub fn bare_scan_seconds(texts: Vec<String>) -> f64 {
    let searches: Vec<_> = texts
        .iter()
        .map(|text| RuleSet::built_in().bare_search(text))
        .collect();
    let start = Instant::now();
    for search in &searches {
        black_box(search());
    }
    start.elapsed().as_secs_f64() / searches.len() as f64
}
