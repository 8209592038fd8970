//! A tool call as Python objects, for the core to authorise.

use firewall_core::{Access, Ids, Reply, authorise};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use crate::arguments::{Any, collection, is_collection, members, wrong_type};
use crate::text::{Text, sized, string};
use crate::verdicts::{Block, Verdict};
use crate::walk::{Field, Stop, Walk, path_tuple};

pub struct ToolCall<'a, 'py> {
    pub name: &'a Any<'py>,
    pub args: &'a Any<'py>,
    pub allowed_ids: Option<&'a Any<'py>>,
    pub allowed_tools: Option<&'a Any<'py>>,
    pub id_resolver: Option<&'a Any<'py>>,
}

impl Access for ToolCall<'_, '_> {
    type Error = PyErr;

    fn unlisted_tool(&self) -> PyResult<Option<String>> {
        match self.allowed_tools {
            Some(tools) if !members("allowed_tools", tools)?.contains(self.name)? => {
                Ok(Some(Text::argument("name", self.name)?.to_owned()))
            }
            _ => Ok(None),
        }
    }

    fn ids(&self) -> PyResult<Ids> {
        let Some(resolver) = self.id_resolver else {
            return Ok(Ids::Allowed);
        };
        let py = resolver.py();
        let allowed = self.allowed_ids.map(|ids| members("allowed_ids", ids));
        match self.resolve(resolver, allowed.transpose()?) {
            // The error's message may quote the arguments.
            Err(error) if error.is_instance_of::<PyException>(py) => {
                Ok(Ids::ResolverFailed(error.get_type(py).name()?.to_string()))
            }
            outcome => outcome,
        }
    }
}

impl<'py> ToolCall<'_, 'py> {
    pub fn authorise(&self) -> PyResult<Verdict> {
        string("name", self.name)?;
        collection("allowed_tools", self.allowed_tools)?;
        collection("allowed_ids", self.allowed_ids)?;
        if let Some(resolver) = self.id_resolver.filter(|resolver| !resolver.is_callable()) {
            return Err(wrong_type("id_resolver", "a function", resolver));
        }
        Ok(authorise(self)?.map(Block::denial))
    }

    fn resolve(&self, resolver: &Any<'py>, allowed: Option<Any<'py>>) -> PyResult<Ids> {
        let ids = resolver.call1((self.name, self.args))?;
        if !is_collection(&ids)? {
            return Ok(Ids::NotACollection(ids.get_type().name()?.to_string()));
        }
        for id in ids.try_iter()? {
            let id = id?;
            if !allowed
                .as_ref()
                .map_or(Ok(false), |allowed| allowed.contains(&id))?
            {
                return Ok(Ids::Foreign(Text::new(&id.str()?)?.to_owned()));
            }
        }
        Ok(Ids::Allowed)
    }

    /// The first secret or unapproved link in the arguments.
    pub fn scan_arguments(&self, reply: &Reply) -> PyResult<Verdict> {
        let (py, mut read) = (self.args.py(), String::new());
        let visit = |Field {
                         path, key, text, ..
                     }: Field<'_, 'py>| {
            let Some(found) = sized(py, text.len(), || {
                reply.argument_verdict(key, text, &mut read)
            }) else {
                return Ok(());
            };
            let mut block = Block::of(reply.rules, &read, &found);
            block.path = Some(path_tuple(py, path)?.unbind());
            if read != text {
                block.indices = 0..text.chars().count();
            }
            Stop::at(Some(block))
        };
        Walk::new(visit).read(self.args)
    }
}
