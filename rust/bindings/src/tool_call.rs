//! A tool call as Python objects, for the core to authorise.

use firewall_core::{Access, Reply, Touched, authorise};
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

impl<'py> Access for ToolCall<'_, 'py> {
    type Error = PyErr;
    type Id = Any<'py>;

    fn tool(&self) -> PyResult<String> {
        Ok(Text::argument("name", self.name)?.to_owned())
    }

    fn is_tool_listed(&self) -> PyResult<Option<bool>> {
        let has = |tools| members("allowed_tools", tools)?.contains(self.name);
        self.allowed_tools.map(has).transpose()
    }

    fn touched(&self) -> PyResult<Touched<Any<'py>>> {
        let Some(resolver) = self.id_resolver else {
            return Ok(Touched::Unknown);
        };
        let ids = resolver.call1((self.name, self.args))?;
        Ok(match is_collection(&ids)? {
            true => Touched::Ids(ids.try_iter()?.collect::<PyResult<_>>()?),
            false => Touched::Other(ids.get_type().name()?.to_string()),
        })
    }

    fn is_id_listed(&self, id: &Any<'py>) -> PyResult<Option<bool>> {
        self.allowed_ids.map(|ids| ids.contains(id)).transpose()
    }

    fn spell(&self, id: &Any<'py>) -> PyResult<String> {
        Ok(Text::new(&id.str()?)?.to_owned())
    }

    fn type_of(&self, error: PyErr) -> PyResult<String> {
        let py = self.name.py();
        match error.is_instance_of::<PyException>(py) {
            true => Ok(error.get_type(py).name()?.to_string()),
            false => Err(error),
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
        let ids = self.id_resolver.and(self.allowed_ids);
        let ids = ids.map(|ids| members("allowed_ids", ids)).transpose()?;
        let call = ToolCall {
            allowed_ids: ids.as_ref(),
            ..*self
        };
        Ok(authorise(&call)?.map(Block::denial))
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
