//! One firewall's configuration, and the scans that depend on it.

use std::sync::Arc;

use firewall_core::{Checkpoint, Hosts, MAX_TEXT_LENGTH, Reply, RuleSet, map_on_all_cores};
use pyo3::prelude::*;

use crate::arguments::{Any, is_text, wrong_type};
use crate::checkpoints::{judge, within};
use crate::context::{Arguments, Context};
use crate::rule_set::or_built_in;
use crate::text::string;
use crate::tool_call::ToolCall;
use crate::verdicts::{Block, Verdict, through_hook};

pub struct Settings {
    pub rules: Option<Arc<RuleSet>>,
    pub hosts: Option<Hosts>,
    pub max_input_length: usize,
    pub allowed_tools: Option<Py<PyAny>>,
    pub id_resolver: Option<Py<PyAny>>,
    pub allow_data_urls: bool,
    pub entity_pattern: Option<Py<PyAny>>,
    pub leakage_label: Py<PyAny>,
    /// For each [`Checkpoint`].
    pub switches: [bool; Checkpoint::ALL.len()],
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
    pub fn if_on<T>(
        &self,
        checkpoint: Checkpoint,
        scan: impl FnOnce() -> PyResult<Option<T>>,
    ) -> PyResult<Option<T>> {
        if self.is_on(checkpoint) {
            scan()
        } else {
            Ok(None)
        }
    }

    #[inline]
    pub fn run<'py>(
        &self,
        py: Python<'py>,
        checkpoint: Checkpoint,
        scan: impl FnOnce() -> PyResult<Verdict>,
    ) -> PyResult<Any<'py>> {
        let verdict = self.if_on(checkpoint, scan)?;
        through_hook(py, verdict, checkpoint, self.on_block.as_ref())
    }

    pub fn limit(&self, checkpoint: Checkpoint) -> usize {
        if checkpoint == Checkpoint::Input {
            self.max_input_length
        } else {
            MAX_TEXT_LENGTH
        }
    }

    pub fn context<'a, 'py>(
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

    pub fn scan_call<'a, 'py>(&'a self, mut call: ToolCall<'a, 'py>) -> PyResult<Verdict> {
        let py = call.name.py();
        let bound = |own: &'a Option<Py<PyAny>>| own.as_ref().map(|own| own.bind(py));
        call.allowed_tools = call.allowed_tools.or(bound(&self.allowed_tools));
        call.id_resolver = call.id_resolver.or(bound(&self.id_resolver));
        let reply = self.reply();
        match call.authorise()? {
            None if reply.reads_arguments() => call.scan_arguments(&reply),
            verdict => Ok(verdict),
        }
    }

    /// How many texts there are, and each block with its index.
    pub fn scan_many(
        &self,
        texts: &Any,
        checkpoint: Checkpoint,
    ) -> PyResult<(usize, Vec<(usize, Block)>)> {
        let py = texts.py();
        let iterator = texts.try_iter().ok().filter(|_| !is_text(texts));
        let iterator =
            iterator.ok_or_else(|| wrong_type("texts", "an iterable of strings", texts))?;
        let objects = iterator.collect::<PyResult<Vec<_>>>()?;
        let mut blocks = Vec::new();
        if !self.is_on(checkpoint) {
            return Ok((objects.len(), blocks));
        }
        let mut read = Vec::with_capacity(objects.len());
        for (index, object) in objects.iter().enumerate() {
            let text = within(string("each of texts", object)?, self.limit(checkpoint))?;
            read.push(text.map_err(|block| blocks.push((index, block))).ok());
        }
        if checkpoint == Checkpoint::Output && self.entity_pattern.is_some() {
            // The pattern runs in Python, and so on one core.
            let context = self.context(py, Arguments::default())?;
            blocks.clear();
            for (index, object) in objects.iter().enumerate() {
                blocks.extend(
                    context
                        .scan(self.guards(), object)?
                        .map(|block| (index, block)),
                );
            }
            return Ok((objects.len(), blocks));
        }
        let utf8: Vec<&str> = read
            .iter()
            .map(|text| text.as_deref().unwrap_or_default())
            .collect();
        let (rules, reply) = (self.rules(), self.reply());
        let places = checkpoint.places(self.allow_data_urls);
        let scan = |text: &str| match checkpoint {
            Checkpoint::Output => reply
                .verdict(text)
                .map(|found| Block::of(rules, text, &found)),
            _ => judge(rules, text, places),
        };
        blocks.extend(py.detach(|| map_on_all_cores(&utf8, scan)));
        Ok((objects.len(), blocks))
    }

    pub fn reply(&self) -> Reply<'_> {
        Reply {
            hosts: self.hosts.as_ref(),
            ..Reply::new(self.rules())
        }
    }
}
