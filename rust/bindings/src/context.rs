//! What a reply is judged against at CP-4: the prompt, the users, and the requester's ids.

use std::sync::{Arc, OnceLock};

use firewall_core::{
    Addresses, Hosts, IdFinder, LinkPolicy, MAX_TEXT_LENGTH, Match, Prompt, Protected, Reply,
    RuleId, RuleSet, Span,
};
use pyo3::prelude::*;
use pyo3::types::PyString;
use pyo3::{PyTraverseError, PyVisit, intern};

use crate::arguments::{Any, collection};
use crate::checkpoints::within;
use crate::handed::handed;
use crate::text::{Indices, Text, sized, string};
use crate::users::{Normalized, normalized};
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
    normalized: OnceLock<PyResult<Normalized>>,
}

impl Users {
    fn has(&self, address: &str) -> bool {
        let read = |py: Python| normalized(self.all.bind(py));
        let all = self.normalized.get_or_init(|| Python::attach(read));
        all.as_ref().is_ok_and(|all| all.contains(address))
    }
}

/// `entities.ForeignIds`, which runs the caller's pattern.
struct Ids {
    finder: Py<PyAny>,
    failure: OnceLock<PyErr>,
}

impl IdFinder for Ids {
    fn foreign(&self, text: &str, every: bool) -> Vec<Span> {
        let find = |py: Python| -> PyResult<Vec<(usize, usize)>> {
            let found = (self.finder).call_method1(py, intern!(py, "find"), (text, every))?;
            found.extract(py)
        };
        let found = Python::attach(find).map_err(|error| self.failure.set(error));
        let mut indices = Indices::new(text);
        let in_bytes = |(start, end)| indices.offset(start)..indices.offset(end);
        found.into_iter().flatten().map(in_bytes).collect()
    }
}

pub struct Context {
    prompt: Option<Arc<Prompt>>,
    /// The length of a prompt that is past the limit.
    pub overlong_prompt: Option<usize>,
    requester: String,
    users: Option<Users>,
    ids: Option<Ids>,
    label: Option<Py<PyString>>,
    protected: Option<Arc<Protected>>,
    links: Option<Arc<dyn LinkPolicy>>,
}

impl Context {
    pub fn new(given: &Arguments) -> PyResult<Self> {
        let (mut prompt, mut overlong_prompt) = (None, None);
        if let Some(value) = given.system_prompt {
            let text = string("system_prompt", value)?;
            match within(text, MAX_TEXT_LENGTH)? {
                Ok(text) if text.is_empty() => {}
                Ok(text) => prompt = Some(sized(value.py(), text.len() / 8, || Prompt::of(&text))),
                Err(_) => overlong_prompt = Some(text.len()?),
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
            overlong_prompt,
            requester: requester.transpose()?.as_deref().unwrap_or_default().into(),
            users: users.map(|all| Users {
                all: all.clone().unbind(),
                normalized: OnceLock::new(),
            }),
            ids: ids.transpose()?.map(|finder| Ids {
                finder: finder.unbind(),
                failure: OnceLock::new(),
            }),
            protected: None,
            links: None,
            label: label.transpose()?.map(|label| label.clone().unbind()),
        })
    }

    /// Adds what a conversation knows.
    pub fn guarding(
        self,
        protected: Option<Arc<Protected>>,
        links: Option<Arc<dyn LinkPolicy>>,
    ) -> Self {
        Self {
            protected,
            links,
            ..self
        }
    }

    fn refusal(&self) -> Verdict {
        self.overlong_prompt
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
            protected: self.protected.as_deref(),
            prompt: self.prompt.as_deref(),
            addresses,
            ids: self.ids.as_ref().map(|ids| ids as &dyn IdFinder),
            hosts,
            links: self.links.as_deref(),
        };
        let outcome = sized(py, bytes, || work(&reply));
        let of_users =
            (self.users.as_ref()).and_then(|users| users.normalized.get()?.as_ref().err());
        let of_ids = self.ids.as_ref().and_then(|ids| ids.failure.get());
        match of_users.or(of_ids) {
            Some(error) => Err(error.clone_ref(py)),
            None => Ok(outcome),
        }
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
        let found = self.check(py, guards, text.len(), |reply| reply.verdict(&text))?;
        Ok(found.map(|found| self.block(py, rules, &text, &found)))
    }

    pub fn traverse(&self, visit: &PyVisit) -> Result<(), PyTraverseError> {
        visit.call(self.users.as_ref().map(|users| &users.all))?;
        visit.call(self.ids.as_ref().map(|ids| &ids.finder))
    }
}
