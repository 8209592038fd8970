//! The native half of `Firewall`, which inherits these methods so that they cost no frame.

use std::collections::HashMap;
use std::sync::OnceLock;

use firewall_core::{Checkpoint, Hosts, RuleId};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

use crate::arguments::{Any, length, switch, text_checkpoint};
use crate::checkpoints::{scan_text, within};
use crate::context::Arguments;
use crate::rule_set::Rules;
use crate::settings::Settings;
use crate::stream::OutputStream;
use crate::text::{Indices, count, sized, string};
use crate::tool_call::ToolCall;
use crate::values::{scan_value, survey_value};
use crate::vault::{personal_findings, redact};
use crate::verdicts::{Located, clean, finding, located, through_hook};

/// The native half of `Firewall`.
#[pyclass(frozen, subclass, module = "firewall_sdk._native")]
pub struct Scanner(OnceLock<Settings>);

impl Scanner {
    #[inline]
    pub fn settings(&self) -> PyResult<&Settings> {
        self.0
            .get()
            .ok_or_else(|| PyRuntimeError::new_err("Firewall.__init__ was not called"))
    }
}

#[pymethods]
#[allow(clippy::too_many_arguments, reason = "these are Python's keywords")]
impl Scanner {
    #[new]
    #[pyo3(signature = (*_args, **_keywords), text_signature = None)]
    fn new(_args: &Bound<PyTuple>, _keywords: Option<&Bound<PyDict>>) -> Self {
        Self(OnceLock::new())
    }

    /// Call once. `on_block` gets a checkpoint and a block of `scan_*`, and returns the verdict.
    #[pyo3(signature = (
        *, rules, max_input_length, allowed_tools, id_resolver, allow_data_urls, entity_pattern,
        leakage_label, allowed_hosts, input_scan, data_field_scan, tool_auth, output_guard, on_block
    ))]
    fn _configure(
        &self,
        rules: Option<&Rules>,
        max_input_length: &Any,
        allowed_tools: Option<Py<PyAny>>,
        id_resolver: Option<Py<PyAny>>,
        allow_data_urls: bool,
        entity_pattern: Option<Py<PyAny>>,
        leakage_label: Py<PyAny>,
        allowed_hosts: Option<&Any>,
        input_scan: bool,
        data_field_scan: bool,
        tool_auth: bool,
        output_guard: bool,
        on_block: Option<Py<PyAny>>,
    ) -> PyResult<()> {
        let hosts = allowed_hosts.map(|entries| {
            let entries = entries
                .try_iter()?
                .map(|entry| entry?.extract())
                .collect::<PyResult<Vec<String>>>()?;
            Hosts::new(entries.iter().map(String::as_str)).map_err(PyValueError::new_err)
        });
        let settings = Settings {
            rules: rules.map(|rules| rules.0.clone()),
            hosts: hosts.transpose()?,
            max_input_length: length("max_input_length", max_input_length)?,
            allowed_tools,
            id_resolver,
            allow_data_urls,
            entity_pattern,
            leakage_label,
            switches: [
                input_scan,
                data_field_scan,
                data_field_scan,
                tool_auth,
                output_guard,
            ],
            on_block,
        };
        self.0
            .set(settings)
            .map_err(|_| PyRuntimeError::new_err("a Firewall is configured only once"))
    }

    /// CP-1: scan a user's message.
    #[pyo3(signature = (text, *, max_input_length = None))]
    fn scan_input<'py>(
        &self,
        text: &Any<'py>,
        max_input_length: Option<&Any<'py>>,
    ) -> PyResult<Any<'py>> {
        let settings = self.settings()?;
        settings.run(text.py(), Checkpoint::Input, || {
            let limit = max_input_length.map_or(Ok(settings.max_input_length), |limit| {
                length("max_input_length", limit)
            })?;
            scan_text(
                settings.rules(),
                text,
                Checkpoint::Input.places(false),
                limit,
            )
        })
    }

    /// CP-2: scan a whole tool result, keys and values.
    #[pyo3(signature = (value, *, allow_urls = None))]
    fn scan_data<'py>(
        &self,
        value: &Any<'py>,
        allow_urls: Option<&Any<'py>>,
    ) -> PyResult<Any<'py>> {
        let settings = self.settings()?;
        let allow_urls = switch("allow_urls", allow_urls)?.unwrap_or(settings.allow_data_urls);
        let places = Checkpoint::Data.places(allow_urls);
        settings.run(value.py(), Checkpoint::Data, || {
            scan_value(settings.rules(), value, places)
        })
    }

    /// CP-3: authorise a tool call. With `allowed_hosts`, also scan its arguments.
    #[pyo3(signature = (name, args, *, allowed_ids = None, allowed_tools = None, id_resolver = None))]
    fn scan_tool_call<'py>(
        &self,
        name: &Any<'py>,
        args: &Any<'py>,
        allowed_ids: Option<&Any<'py>>,
        allowed_tools: Option<&Any<'py>>,
        id_resolver: Option<&Any<'py>>,
    ) -> PyResult<Any<'py>> {
        let (py, settings) = (name.py(), self.settings()?);
        let call = ToolCall {
            name,
            args,
            allowed_ids,
            allowed_tools,
            id_resolver,
        };
        settings.run(py, Checkpoint::ToolCall, || settings.scan_call(call))
    }

    /// CP-4: scan the model's reply.
    #[pyo3(
        signature = (text, *, system_prompt = None, requester_email = None, allowed_ids = None, all_user_emails = None, entity_pattern = None, leakage_label = None),
        text_signature = "($self, text, *, system_prompt='', requester_email='', allowed_ids=None, all_user_emails=None, entity_pattern=None, leakage_label=None)"
    )]
    fn scan_output<'py>(
        &self,
        text: &Any<'py>,
        system_prompt: Option<&Any<'py>>,
        requester_email: Option<&Any<'py>>,
        allowed_ids: Option<&Any<'py>>,
        all_user_emails: Option<&Any<'py>>,
        entity_pattern: Option<&Any<'py>>,
        leakage_label: Option<&Any<'py>>,
    ) -> PyResult<Any<'py>> {
        let (py, settings) = (text.py(), self.settings()?);
        let given = Arguments {
            system_prompt,
            requester_email,
            allowed_ids,
            all_user_emails,
            entity_pattern,
            leakage_label,
        };
        settings.run(py, Checkpoint::Output, || {
            settings.context(py, given)?.scan(settings.guards(), text)
        })
    }

    /// CP-4 for a reply that arrives in chunks.
    #[pyo3(
        signature = (*, system_prompt = None, requester_email = None, allowed_ids = None, all_user_emails = None, entity_pattern = None, leakage_label = None),
        text_signature = "($self, *, system_prompt='', requester_email='', allowed_ids=None, all_user_emails=None, entity_pattern=None, leakage_label=None)"
    )]
    fn stream_output<'py>(
        this: &Bound<'py, Self>,
        system_prompt: Option<&Any<'py>>,
        requester_email: Option<&Any<'py>>,
        allowed_ids: Option<&Any<'py>>,
        all_user_emails: Option<&Any<'py>>,
        entity_pattern: Option<&Any<'py>>,
        leakage_label: Option<&Any<'py>>,
    ) -> PyResult<OutputStream> {
        let given = Arguments {
            system_prompt,
            requester_email,
            allowed_ids,
            all_user_emails,
            entity_pattern,
            leakage_label,
        };
        OutputStream::new(this, this.get().settings()?.context(this.py(), given)?)
    }

    /// Scan texts on all cores.
    #[pyo3(signature = (texts, checkpoint = "input"))]
    fn scan_many<'py>(&self, texts: &Any<'py>, checkpoint: &str) -> PyResult<Bound<'py, PyList>> {
        let (py, settings, checkpoint) =
            (texts.py(), self.settings()?, text_checkpoint(checkpoint)?);
        let (count, blocks) = settings.scan_many(texts, checkpoint)?;
        let results = PyList::new(py, std::iter::repeat_n(clean(py), count))?;
        for (index, block) in blocks {
            let result = through_hook(py, Some(block), checkpoint, settings.on_block.as_ref())?;
            results.set_item(index, result)?;
        }
        Ok(results)
    }

    /// Every match that blocks the text, in order of position.
    #[pyo3(signature = (text, checkpoint = "input"))]
    fn findings<'py>(&self, text: &Any<'py>, checkpoint: &str) -> PyResult<Vec<Any<'py>>> {
        if checkpoint == "personal" {
            return personal_findings(self.settings()?.rules(), text);
        }
        let (py, settings, checkpoint) =
            (text.py(), self.settings()?, text_checkpoint(checkpoint)?);
        let (rules, object) = (settings.rules(), string("text", text)?);
        let Ok(text) = within(object, settings.limit(checkpoint))? else {
            return Ok(vec![finding(
                py,
                rules,
                RuleId::OVERFLOW,
                None,
                0..count(object)?,
                &PyTuple::empty(py),
            )?]);
        };
        let matches = match checkpoint {
            Checkpoint::Output => {
                let context = settings.context(py, Arguments::default())?;
                context.check(py, settings.guards(), text.len(), |it| it.matches(&text))?
            }
            _ => sized(py, text.len(), || {
                rules.matches(&text, checkpoint.places(settings.allow_data_urls))
            }),
        };
        let mut indices = Indices::new(&text);
        let located = matches.into_iter().map(|found| {
            let label = (found.rule == RuleId::FOREIGN).then(|| settings.leakage_label.bind(py));
            finding(
                py,
                rules,
                found.rule,
                label,
                indices.of_span(&found.span),
                &PyTuple::empty(py),
            )
        });
        located.collect()
    }

    /// The text with every secret and piece of personal data masked.
    fn redact<'py>(&self, text: &Any<'py>) -> PyResult<Any<'py>> {
        redact(self.settings()?.rules(), text, None)
    }

    /// The block of a message, a result or a description, which goes to no hook. With `every`,
    /// the findings are all matches of a result or description, and else the block's own.
    #[pyo3(signature = (value, checkpoint, allow_urls = None, every = false))]
    fn _inspect<'py>(
        &self,
        value: &Any<'py>,
        checkpoint: &str,
        allow_urls: Option<&Any<'py>>,
        every: bool,
    ) -> PyResult<Option<Located<'py>>> {
        let (py, settings, checkpoint) =
            (value.py(), self.settings()?, text_checkpoint(checkpoint)?);
        let allow_urls = switch("allow_urls", allow_urls)?.unwrap_or(settings.allow_data_urls);
        let (rules, places) = (settings.rules(), checkpoint.places(allow_urls));
        settings.if_on(checkpoint, || match checkpoint {
            Checkpoint::Input => located(
                py,
                scan_text(rules, value, places, settings.max_input_length)?,
            ),
            _ if every => survey_value(rules, value, places),
            _ => located(py, scan_value(rules, value, places)?),
        })
    }

    /// The block of a tool call, which goes to no hook.
    fn _inspect_call<'py>(
        &self,
        name: &Any<'py>,
        args: &Any<'py>,
        allowed_ids: Option<&Any<'py>>,
    ) -> PyResult<Option<Located<'py>>> {
        let settings = self.settings()?;
        let call = ToolCall {
            name,
            args,
            allowed_ids,
            allowed_tools: None,
            id_resolver: None,
        };
        located(
            name.py(),
            settings.if_on(Checkpoint::ToolCall, || settings.scan_call(call))?,
        )
    }

    /// The block of a reply, which goes to no hook.
    fn _inspect_reply<'py>(
        &self,
        text: &Any<'py>,
        system_prompt: Option<&Any<'py>>,
        requester_email: Option<&Any<'py>>,
        allowed_ids: Option<&Any<'py>>,
        all_user_emails: Option<&Any<'py>>,
        entity_pattern: Option<&Any<'py>>,
        leakage_label: Option<&Any<'py>>,
    ) -> PyResult<Option<Located<'py>>> {
        let (py, settings) = (text.py(), self.settings()?);
        let given = Arguments {
            system_prompt,
            requester_email,
            allowed_ids,
            all_user_emails,
            entity_pattern,
            leakage_label,
        };
        let scan = || settings.context(py, given)?.scan(settings.guards(), text);
        located(py, settings.if_on(Checkpoint::Output, scan)?)
    }

    /// The blocks of `scan_many` by index, which go to no hook.
    fn _inspect_many<'py>(
        &self,
        texts: &Any<'py>,
        checkpoint: &str,
    ) -> PyResult<HashMap<usize, Located<'py>>> {
        let (_, blocks) = self
            .settings()?
            .scan_many(texts, text_checkpoint(checkpoint)?)?;
        let each = blocks
            .into_iter()
            .map(|(index, block)| Ok((index, block.located(texts.py())?)));
        each.collect()
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        let Some(settings) = self.0.get() else {
            return Ok(());
        };
        [
            &settings.allowed_tools,
            &settings.id_resolver,
            &settings.on_block,
        ]
        .into_iter()
        .try_for_each(|held| visit.call(held))
    }
}
