//! The native half of `Firewall`, which inherits these methods so that they cost no frame.

use std::sync::{Arc, OnceLock};

use firewall_core::{Checkpoint, Hosts, MAX_TEXT_LENGTH, Reply, RuleId, RuleSet, map_on_all_cores};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

use crate::arguments::{Any, is_text, length, switch, text_checkpoint, wrong_type};
use crate::checkpoints::{judge, redact, scan_text, scan_value, within};
use crate::context::{Arguments, Context};
use crate::rule_set::{Rules, or_built_in};
use crate::stream::OutputStream;
use crate::text::{Indices, count, sized, string};
use crate::tool_call::ToolCall;
use crate::verdicts::{Block, Verdict, clean, finding, result, settled};
use crate::walk::{Stop, Walk};

pub struct Settings {
    rules: Option<Arc<RuleSet>>,
    hosts: Option<Hosts>,
    max_input_length: usize,
    allowed_tools: Option<Py<PyAny>>,
    id_resolver: Option<Py<PyAny>>,
    allow_data_urls: bool,
    entity_pattern: Option<Py<PyAny>>,
    leakage_label: Py<PyAny>,
    /// For each [`Checkpoint`].
    switches: [bool; Checkpoint::ALL.len()],
    pub on_block: Option<Py<PyAny>>,
}

impl Settings {
    #[inline]
    pub fn rules(&self) -> &RuleSet {
        or_built_in(&self.rules)
    }

    pub fn guards(&self) -> (&RuleSet, Option<&Hosts>) {
        (self.rules(), self.hosts.as_ref())
    }

    pub fn is_on(&self, checkpoint: Checkpoint) -> bool {
        self.switches[checkpoint as usize]
    }

    #[inline]
    fn run<'py>(
        &self,
        py: Python<'py>,
        checkpoint: Checkpoint,
        scan: impl FnOnce() -> PyResult<Verdict>,
    ) -> PyResult<Any<'py>> {
        let verdict = if self.is_on(checkpoint) {
            scan()?
        } else {
            None
        };
        settled(py, verdict, checkpoint.label(), self.on_block.as_ref())
    }

    fn limit(&self, checkpoint: Checkpoint) -> usize {
        if checkpoint == Checkpoint::Input {
            self.max_input_length
        } else {
            MAX_TEXT_LENGTH
        }
    }

    fn context<'a, 'py>(
        &'a self,
        py: Python<'py>,
        mut given: Arguments<'a, 'py>,
    ) -> PyResult<Context> {
        given.entity_pattern = given
            .entity_pattern
            .or(self.entity_pattern.as_ref().map(|p| p.bind(py)));
        given.leakage_label = given.leakage_label.or(Some(self.leakage_label.bind(py)));
        Context::new(&given)
    }

    fn reply(&self) -> Reply<'_> {
        Reply {
            hosts: self.hosts.as_ref(),
            ..Reply::new(self.rules())
        }
    }
}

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

    /// Call once. `on_block` gets "CP-1" to "CP-4" and a block, and returns the verdict.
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
        if !settings.is_on(Checkpoint::ToolCall) {
            return Ok(clean(py));
        }
        let allowed_tools =
            allowed_tools.or(settings.allowed_tools.as_ref().map(|tools| tools.bind(py)));
        let id_resolver = id_resolver.or(settings
            .id_resolver
            .as_ref()
            .map(|resolver| resolver.bind(py)));
        let call = ToolCall {
            name,
            args,
            allowed_ids,
            allowed_tools,
            id_resolver,
        };
        match (call.authorise()?, &settings.hosts) {
            (None, Some(hosts)) => {
                let verdict = call.scan_arguments(settings.rules(), hosts)?;
                settled(py, verdict, "CP-3", settings.on_block.as_ref())
            }
            // Monitor mode does not lift authorisation.
            (verdict, _) => result(py, verdict),
        }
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
        let iterator = texts.try_iter().ok().filter(|_| !is_text(texts));
        let iterator =
            iterator.ok_or_else(|| wrong_type("texts", "an iterable of strings", texts))?;
        let objects = iterator.collect::<PyResult<Vec<_>>>()?;
        let results = PyList::new(py, std::iter::repeat_n(clean(py), objects.len()))?;
        if !settings.is_on(checkpoint) {
            return Ok(results);
        }
        let (mut verdicts, mut read) = (Vec::new(), Vec::with_capacity(objects.len()));
        for (index, object) in objects.iter().enumerate() {
            let text = within(string("each of texts", object)?, settings.limit(checkpoint))?;
            read.push(text.map_err(|block| verdicts.push((index, block))).ok());
        }
        let utf8: Vec<&str> = read
            .iter()
            .map(|text| text.as_deref().unwrap_or_default())
            .collect();
        let (rules, reply) = (settings.rules(), settings.reply());
        let places = checkpoint.places(settings.allow_data_urls);
        let scan = |text: &str| match checkpoint {
            Checkpoint::Output => reply
                .verdict(text)
                .map(|found| Block::of(rules, text, &found)),
            _ => judge(rules, text, places),
        };
        if checkpoint == Checkpoint::Output && settings.entity_pattern.is_some() {
            // The pattern runs in Python, and so on one core.
            let context = settings.context(py, Arguments::default())?;
            verdicts.clear();
            for (index, object) in objects.iter().enumerate() {
                verdicts.extend(
                    context
                        .scan(settings.guards(), object)?
                        .map(|block| (index, block)),
                );
            }
        } else {
            verdicts.extend(py.detach(|| map_on_all_cores(&utf8, scan)));
        }
        for (index, block) in verdicts {
            results.set_item(
                index,
                settled(
                    py,
                    Some(block),
                    checkpoint.label(),
                    settings.on_block.as_ref(),
                )?,
            )?;
        }
        Ok(results)
    }

    /// Every match that blocks the text, in order of position.
    #[pyo3(signature = (text, checkpoint = "input"))]
    fn findings<'py>(&self, text: &Any<'py>, checkpoint: &str) -> PyResult<Vec<Any<'py>>> {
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
            )?]);
        };
        let reply = settings.reply();
        let mut matches = sized(py, text.len(), || match checkpoint {
            Checkpoint::Output => reply.matches(&text),
            _ => rules.matches(&text, checkpoint.places(settings.allow_data_urls)),
        });
        if checkpoint == Checkpoint::Output {
            matches.extend(
                settings
                    .context(py, Arguments::default())?
                    .foreign_ids(py, rules, &text, true)?,
            );
            matches.sort_by_key(|found| (found.span.start, found.rule));
        }
        let mut indices = Indices::new(&text);
        let located = matches.into_iter().map(|found| {
            let label = (found.rule == RuleId::FOREIGN).then(|| settings.leakage_label.bind(py));
            finding(
                py,
                rules,
                found.rule,
                label,
                indices.of(found.span.start)..indices.of(found.span.end),
            )
        });
        located.collect()
    }

    /// The text with every secret and piece of personal data masked.
    fn redact<'py>(&self, text: &Any<'py>) -> PyResult<Any<'py>> {
        redact(self.settings()?.rules(), text)
    }

    /// The strings that `scan_data` reads in a value. Past its limits, `ValueError`.
    fn _data_texts(&self, value: &Any) -> PyResult<Vec<String>> {
        let mut texts = Vec::new();
        let visit = |key: Option<&str>, text: &str| {
            texts.extend(key.into_iter().chain([text]).map(str::to_owned));
            None
        };
        match Stop::verdict(Walk::new(visit).read(value))? {
            Some(_) => Err(PyValueError::new_err(
                "the value is past the limits of scan_data",
            )),
            None => Ok(texts),
        }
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
