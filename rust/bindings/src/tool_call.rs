//! CP-3: whether a tool call may run. It never fails open.

use firewall_core::{Hosts, Place, Reply, RuleSet};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use crate::arguments::{Any, collection, is_collection, wrong_type};
use crate::text::{Text, sized, string};
use crate::verdicts::{Block, Verdict};
use crate::walk::{Stop, Walk};

const UNKNOWN_TOOL: &str = "Unknown Tool";
const CROSS_ENTITY: &str = "Cross-Entity Access";

pub struct ToolCall<'a, 'py> {
    pub name: &'a Any<'py>,
    pub args: &'a Any<'py>,
    pub allowed_ids: Option<&'a Any<'py>>,
    pub allowed_tools: Option<&'a Any<'py>>,
    pub id_resolver: Option<&'a Any<'py>>,
}

impl ToolCall<'_, '_> {
    pub fn authorise(&self) -> PyResult<Verdict> {
        let name = string("name", self.name)?;
        let allowed_tools = collection("allowed_tools", self.allowed_tools)?;
        collection("allowed_ids", self.allowed_ids)?;
        if let Some(resolver) = self.id_resolver.filter(|resolver| !resolver.is_callable()) {
            return Err(wrong_type("id_resolver", "a function", resolver));
        }
        if let Some(tools) = allowed_tools
            && !tools.contains(name)?
        {
            return Ok(Some(Block::denial(UNKNOWN_TOOL, &Text::new(name)?)));
        }
        let Some(resolver) = self.id_resolver else {
            return Ok(None);
        };
        let py = name.py();
        let subject = match self.first_foreign_id(resolver) {
            // The error's message may quote the arguments.
            Err(error) if error.is_instance_of::<PyException>(py) => Some(format!(
                "id_resolver failed with {}",
                error.get_type(py).name()?
            )),
            outcome => outcome?,
        };
        Ok(subject.map(|subject| Block::denial(CROSS_ENTITY, &subject)))
    }

    fn first_foreign_id(&self, resolver: &Any) -> PyResult<Option<String>> {
        let ids = resolver.call1((self.name, self.args))?;
        if !is_collection(&ids)? {
            return Ok(Some(format!(
                "id_resolver returned {}, not a collection",
                ids.get_type().name()?
            )));
        }
        for id in ids.try_iter()? {
            let id = id?;
            if !self
                .allowed_ids
                .map_or(Ok(false), |allowed| allowed.contains(&id))?
            {
                return Ok(Some(Text::new(&id.str()?)?.to_owned()));
            }
        }
        Ok(None)
    }

    /// The first secret or unapproved link in the arguments.
    pub fn scan_arguments(&self, rules: &RuleSet, hosts: &Hosts) -> PyResult<Verdict> {
        let (py, mut pair) = (self.args.py(), String::new());
        let reply = Reply {
            hosts: Some(hosts),
            ..Reply::new(rules)
        };
        let alone = |text: &str| {
            let found = rules
                .secret(text, Place::Output.bit())
                .or_else(|| reply.link_in_argument(text))?;
            Some(Block::of(rules, text, &found))
        };
        let visit = |key: Option<&str>, text: &str| {
            sized(py, text.len(), || {
                key.and_then(alone).or_else(|| alone(text)).or_else(|| {
                    let found = rules.entry_secret(key?, text, &mut pair)?;
                    Some(Block::of(rules, &pair, &found))
                })
            })
        };
        Stop::verdict(Walk::new(visit).read(self.args))
    }
}
