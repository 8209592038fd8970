//! What a reply is judged against at CP-4: the prompt, the users, and the requester's ids.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use firewall_core::{
    Addresses, Hosts, MAX_TEXT_LENGTH, Match, Prompt, Reply, RuleId, RuleSet, Unfolder, fold,
    normalize_address,
};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyString;
use pyo3::{PyTraverseError, PyVisit, intern};

use crate::arguments::{Any, collection};
use crate::checkpoints::within;
use crate::handed::handed;
use crate::text::{Indices, Text, sized, string};
use crate::verdicts::{Block, Verdict};

/// `scan_output`'s arguments.
#[derive(Default)]
pub struct Arguments<'a, 'py> {
    pub system_prompt: Option<&'a Any<'py>>,
    pub requester_email: Option<&'a Any<'py>>,
    pub allowed_ids: Option<&'a Any<'py>>,
    pub all_user_emails: Option<&'a Any<'py>>,
    pub entity_pattern: Option<&'a Any<'py>>,
    pub leakage_label: Option<&'a Any<'py>>,
}

struct Users {
    all: Py<PyAny>,
    /// Read when a reply first holds an address that is not the requester's.
    normalized: OnceLock<PyResult<HashSet<String>>>,
}

impl Users {
    fn has(&self, address: &str) -> bool {
        let read = |py: Python| {
            let normalize = |user: PyResult<Any>| match user?.cast_into::<PyString>() {
                Ok(user) => Ok(normalize_address(&Text::new(&user)?)),
                Err(_) => Err(PyTypeError::new_err(
                    "all_user_emails must hold only strings",
                )),
            };
            self.all.bind(py).try_iter()?.map(normalize).collect()
        };
        let all = self.normalized.get_or_init(|| Python::attach(read));
        all.as_ref().is_ok_and(|all| all.contains(address))
    }
}

pub struct Context {
    prompt: Option<Arc<Prompt>>,
    /// The length of a prompt that is past the limit.
    refusal: Option<usize>,
    requester: String,
    users: Option<Users>,
    /// `_entities.ForeignIds`.
    ids: Option<Py<PyAny>>,
    label: Option<Py<PyString>>,
}

impl Context {
    pub fn new(given: &Arguments) -> PyResult<Self> {
        let (mut prompt, mut refusal) = (None, None);
        if let Some(value) = given.system_prompt {
            let text = string("system_prompt", value)?;
            match within(text, MAX_TEXT_LENGTH)? {
                Ok(text) if text.is_empty() => {}
                Ok(text) => prompt = Some(sized(value.py(), text.len() / 8, || Prompt::of(&text))),
                Err(_) => refusal = Some(text.len()?),
            }
        }
        let requester = given
            .requester_email
            .map(|value| Text::argument("requester_email", value));
        let users = collection("all_user_emails", given.all_user_emails)?;
        let allowed_ids = collection("allowed_ids", given.allowed_ids)?;
        let ids = given.entity_pattern.map(|pattern| {
            handed()
                .foreign_ids
                .bind(pattern.py())
                .call1((pattern, allowed_ids))
        });
        let label = given
            .leakage_label
            .map(|value| string("leakage_label", value));
        Ok(Self {
            prompt,
            refusal,
            requester: requester.transpose()?.as_deref().unwrap_or_default().into(),
            users: users.map(|all| Users {
                all: all.clone().unbind(),
                normalized: OnceLock::new(),
            }),
            ids: ids.transpose()?.map(Bound::unbind),
            label: label.transpose()?.map(|label| label.clone().unbind()),
        })
    }

    pub fn refusal(&self) -> Verdict {
        self.refusal
            .map(|length| Block::too_long(length, MAX_TEXT_LENGTH))
    }

    /// Runs native checks on a text of this many bytes.
    pub fn check<T: Send>(
        &self,
        py: Python,
        (rules, hosts): (&RuleSet, Option<&Hosts>),
        bytes: usize,
        work: impl FnOnce(&Reply) -> T + Send,
    ) -> PyResult<T> {
        let is_user = |address: &str| self.users.as_ref().is_some_and(|users| users.has(address));
        let addresses = self.users.as_ref().map(|_| Addresses {
            requester: &self.requester,
            is_user: &is_user,
        });
        let reply = Reply {
            rules,
            prompt: self.prompt.as_deref(),
            addresses,
            hosts,
        };
        let outcome = sized(py, bytes, || work(&reply));
        match self.users.as_ref().and_then(|users| users.normalized.get()) {
            Some(Err(error)) => Err(error.clone_ref(py)),
            _ => Ok(outcome),
        }
    }

    pub fn checks_ids(&self, rules: &RuleSet) -> bool {
        self.ids.is_some() && rules.is_enabled(RuleId::FOREIGN)
    }

    /// The first match of `entity_pattern` that is not allowed.
    pub fn foreign_id(&self, py: Python, rules: &RuleSet, text: &str) -> PyResult<Option<Match>> {
        Ok(self.foreign_ids(py, rules, text, false)?.into_iter().next())
    }

    pub fn foreign_ids(
        &self,
        py: Python,
        rules: &RuleSet,
        text: &str,
        every: bool,
    ) -> PyResult<Vec<Match>> {
        let Some(ids) = self.ids.as_ref().filter(|_| self.checks_ids(rules)) else {
            return Ok(Vec::new());
        };
        let found: Vec<(usize, usize, bool)> = ids
            .call_method1(py, intern!(py, "find"), (text, every))?
            .extract(py)?;
        if found.is_empty() {
            return Ok(Vec::new());
        }
        let folded = fold(text);
        let (mut plain, mut disguised) = (Indices::new(text), Indices::new(&folded));
        let mut unfolder = Unfolder::new(text);
        let mut spans: Vec<_> = found
            .into_iter()
            .map(|(start, end, is_folded)| match is_folded {
                true => {
                    unfolder.floor(disguised.offset(start))..unfolder.ceiling(disguised.offset(end))
                }
                false => plain.offset(start)..plain.offset(end),
            })
            .collect();
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, kept| next.start < kept.end);
        Ok(spans
            .into_iter()
            .map(|span| Match {
                rule: RuleId::FOREIGN,
                span,
            })
            .collect())
    }

    pub fn block(&self, py: Python, rules: &RuleSet, text: &str, found: &Match) -> Block {
        let mut block = Block::of(rules, text, found);
        if let Some(label) = self
            .label
            .as_ref()
            .filter(|_| found.rule == RuleId::FOREIGN)
        {
            block.name = label.bind(py).to_string_lossy().into_owned().into();
        }
        block
    }

    /// CP-4.
    pub fn scan(&self, guards: (&RuleSet, Option<&Hosts>), value: &Any) -> PyResult<Verdict> {
        let (py, rules) = (value.py(), guards.0);
        let text = match (
            within(string("text", value)?, MAX_TEXT_LENGTH)?,
            self.refusal(),
        ) {
            (Ok(text), None) => text,
            (Err(block), _) | (_, Some(block)) => return Ok(Some(block)),
        };
        let mut found = self.check(py, guards, text.len(), |reply| reply.verdict(&text))?;
        if found
            .as_ref()
            .is_none_or(|found| found.rule > RuleId::FOREIGN)
        {
            found = self.foreign_id(py, rules, &text)?.or(found);
        }
        Ok(found.map(|found| self.block(py, rules, &text, &found)))
    }

    pub fn traverse(&self, visit: &PyVisit) -> Result<(), PyTraverseError> {
        visit.call(self.users.as_ref().map(|users| &users.all))?;
        visit.call(&self.ids)
    }
}
