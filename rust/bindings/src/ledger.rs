//! The native half of a `Conversation`.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use firewall_core::{
    Approval, Budget, Checkpoint, Effect, Link, LinkPolicy, Protected, Reply, Tree,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pyo3::{PyTraverseError, PyVisit};

use crate::arguments::Any;
use crate::context::{Arguments, Context};
use crate::scanner::Scanner;
use crate::stream::OutputStream;
use crate::text::{Text, sized};
use crate::tool_call::ToolCall;
use crate::trees::{steps_tuple, tree_of};
use crate::verdicts::{Block, Located, located};

/// A firewall's declared tools.
#[pyclass(frozen, module = "firewall_sdk._native")]
pub struct Declarations(Arc<firewall_core::Declarations>);

#[pymethods]
impl Declarations {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        let read = firewall_core::Declarations::from_json(json).map_err(PyValueError::new_err)?;
        Ok(Self(Arc::new(read)))
    }
}

/// Whoever holds the lock never waits for the GIL.
struct Shared(Mutex<firewall_core::Ledger>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, firewall_core::Ledger> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The judge of one reply's links.
struct Links(Arc<Shared>, Budget);

impl LinkPolicy for Links {
    fn allows(&self, link: &Link, is_listed: bool) -> bool {
        self.0.lock().allows_link(link, is_listed, &self.1)
    }

    fn was_shown(&self, link: &Link) -> bool {
        self.0.lock().has_shown_link(link, &self.1)
    }
}

/// A rule id, whether it denies, the path, the reason, and the argument and value of an approval.
type Concern<'py> = (
    &'static str,
    bool,
    Bound<'py, PyTuple>,
    String,
    Option<(String, String)>,
);

/// What a conversation has been shown, and where it came from.
#[pyclass(frozen, module = "firewall_sdk._native")]
pub struct Ledger {
    shared: Arc<Shared>,
    scanner: Py<Scanner>,
    protected: Option<Arc<Protected>>,
}

impl Ledger {
    fn with_text(
        &self,
        text: &Any,
        work: impl FnOnce(&mut firewall_core::Ledger, &str) + Send,
    ) -> PyResult<()> {
        let (py, text) = (text.py(), Text::argument("text", text)?);
        sized(py, text.len(), || work(&mut self.shared.lock(), &text));
        Ok(())
    }

    /// A value that is past the limits of a scan is one that the ledger cannot hold either.
    fn with_tree(
        &self,
        value: &Any,
        work: impl FnOnce(&mut firewall_core::Ledger, &Tree) + Send,
    ) -> PyResult<()> {
        match tree_of(value)? {
            Ok(tree) => sized(value.py(), tree.flat().len(), || {
                work(&mut self.shared.lock(), &tree)
            }),
            Err(_) => self.shared.lock().overflow(),
        }
        Ok(())
    }

    fn links(&self) -> Arc<dyn LinkPolicy> {
        Arc::new(Links(self.shared.clone(), Budget::default()))
    }

    fn context(&self, system_prompt: &Any, caller: &Any) -> PyResult<Context> {
        let given = |name: &str| caller.getattr(name).map(|it| (!it.is_none()).then_some(it));
        let [requester, ids, users] =
            ["requester_email", "allowed_ids", "all_user_emails"].map(given);
        let (requester, ids, users) = (requester?, ids?, users?);
        let given = Arguments {
            system_prompt: Some(system_prompt),
            requester_email: requester.as_ref(),
            allowed_ids: ids.as_ref(),
            all_user_emails: users.as_ref(),
            ..Arguments::default()
        };
        let context = self.scanner.get().settings()?.context(caller.py(), given)?;
        Ok(context.guarding(self.protected.clone(), Some(self.links())))
    }
}

#[pymethods]
impl Ledger {
    #[new]
    fn new(
        scanner: Py<Scanner>,
        declarations: &Declarations,
        protected: Vec<Any>,
        sees_user: bool,
    ) -> PyResult<Self> {
        let values = protected.iter().map(|it| Text::argument("protected", it));
        let values = values.collect::<PyResult<Vec<_>>>()?;
        let protected = (!values.is_empty()).then(|| Protected::new(values.iter().map(|it| &**it)));
        let ledger = firewall_core::Ledger::new(declarations.0.clone(), sees_user);
        Ok(Self {
            shared: Arc::new(Shared(Mutex::new(ledger))),
            scanner,
            protected: protected
                .transpose()
                .map_err(PyValueError::new_err)?
                .map(Arc::new),
        })
    }

    fn add_trusted(&self, text: &Any) -> PyResult<()> {
        self.with_text(text, firewall_core::Ledger::add_trusted)
    }

    fn add_request(&self, text: &Any) -> PyResult<()> {
        self.with_text(text, firewall_core::Ledger::add_request)
    }

    fn add_secret(&self, text: &Any) -> PyResult<()> {
        self.with_text(text, firewall_core::Ledger::add_secret)
    }

    fn add_restored(&self, text: &Any) -> PyResult<()> {
        self.with_text(text, firewall_core::Ledger::add_restored)
    }

    fn add_untrusted(&self, value: &Any, source: &Any) -> PyResult<()> {
        let source = Text::argument("source", source)?;
        self.with_tree(value, |ledger, tree| {
            ledger.add_untrusted(tree.flat(), &source)
        })
    }

    fn add_removed(&self, value: &Any, source: &Any) -> PyResult<()> {
        let source = Text::argument("source", source)?;
        self.with_tree(value, |ledger, tree| {
            ledger.add_removed(tree.flat(), &source)
        })
    }

    fn add_result(&self, name: &Any, args: &Any, value: &Any, was_held: bool) -> PyResult<()> {
        let (name, args) = (Text::argument("name", name)?, tree_of(args)?);
        let was_held = was_held || args.is_err();
        let args = args.unwrap_or_default();
        self.with_tree(value, |ledger, tree| {
            ledger.add_result(&name, &args, tree, was_held)
        })
    }

    fn tighten(&self, name: &Any, destroys: bool) -> PyResult<()> {
        let effect = if destroys {
            Effect::Destroys
        } else {
            Effect::Acts
        };
        self.with_text(name, |ledger, name| ledger.tighten(name, effect))
    }

    fn approve(&self, tool: &Any, argument: String, value: String) -> PyResult<()> {
        self.with_text(tool, |ledger, tool| {
            ledger.approve(Approval {
                tool: tool.into(),
                argument,
                value,
            });
        })
    }

    fn assume_untrusted(&self) {
        self.shared.lock().assume_untrusted();
    }

    fn has_read_untrusted(&self) -> bool {
        self.shared.lock().has_read_untrusted()
    }

    fn has_shown(&self, text: &Any) -> PyResult<bool> {
        let text = Text::argument("text", text)?;
        Ok(self.shared.lock().has_shown(&text))
    }

    /// Equal for equal arguments, whatever the order of their keys.
    #[staticmethod]
    fn canonical(args: &Any) -> PyResult<String> {
        Ok(tree_of(args)?
            .map(|tree| tree.canonical())
            .unwrap_or_default())
    }

    /// A call's block, or else the concerns about it.
    fn judge<'py>(
        &self,
        name: &Any<'py>,
        args: &Any<'py>,
        allowed_ids: Option<&Any<'py>>,
    ) -> PyResult<(Option<Located<'py>>, Vec<Concern<'py>>)> {
        let (py, settings) = (name.py(), self.scanner.get().settings()?);
        let tool = Text::argument("name", name)?;
        if !settings.is_on(Checkpoint::ToolCall) {
            return Ok((None, Vec::new()));
        }
        let call = ToolCall {
            name,
            args,
            allowed_ids,
            allowed_tools: settings.allowed_tools.as_ref().map(|it| it.bind(py)),
            id_resolver: settings.id_resolver.as_ref().map(|it| it.bind(py)),
        };
        let tree = match call
            .authorise()?
            .map_or_else(|| tree_of(args), |block| Ok(Err(block)))?
        {
            Ok(tree) => tree,
            Err(block) => return Ok((Some(block.located(py)?), Vec::new())),
        };
        let guards = Reply {
            protected: self.protected.as_deref(),
            ..settings.reply()
        };
        let outcome = sized(py, tree.flat().len(), || {
            match guards.refused_argument(&tree) {
                Some(refused) => Err(refused),
                None => Ok(self.shared.lock().judge(&guards, &tool, &tree)),
            }
        });
        match outcome {
            Ok(concerns) => {
                let each = concerns.into_iter().map(|it| {
                    let (rule, path) = (it.rule_id(), steps_tuple(py, &it.path)?);
                    let approval = it.approval.map(|it| (it.argument, it.value));
                    Ok((rule, it.denies, path, it.reason, approval))
                });
                Ok((None, each.collect::<PyResult<_>>()?))
            }
            Err((steps, text, found)) => {
                let mut block = Block::of(guards.rules, text, &found);
                block.path = Some(steps_tuple(py, &steps)?.unbind());
                Ok((Some(block.located(py)?), Vec::new()))
            }
        }
    }

    /// A reply's block.
    fn inspect_reply<'py>(
        &self,
        text: &Any<'py>,
        system_prompt: &Any<'py>,
        caller: &Any<'py>,
    ) -> PyResult<Option<Located<'py>>> {
        let settings = self.scanner.get().settings()?;
        let scan = || {
            self.context(system_prompt, caller)?
                .scan(settings.guards(), text)
        };
        located(text.py(), settings.if_on(Checkpoint::Output, scan)?)
    }

    fn stream_reply(&self, system_prompt: &Any, caller: &Any) -> PyResult<OutputStream> {
        let context = self.context(system_prompt, caller)?;
        OutputStream::new(self.scanner.bind(caller.py()), context)
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.scanner)
    }
}
