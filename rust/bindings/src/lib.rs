//! `firewall_sdk._native`. python/firewall_sdk/_native.pyi documents it.

mod arguments;
mod checkpoints;
mod context;
mod functions;
mod handed;
mod ledger;
mod markup;
mod rule_set;
mod scanner;
mod settings;
mod sifting;
mod stream;
mod text;
mod tool_call;
mod trees;
mod users;
mod values;
mod vault;
mod verdicts;
mod walk;

use pyo3::prelude::*;

/// The Rust core. Private: import from `firewall_sdk` instead.
#[pymodule(gil_used = true)]
mod _native {
    use firewall_core::Checkpoint;
    use pyo3::prelude::*;
    use pyo3::types::IntoPyDict;

    #[pymodule_export]
    use super::functions::{
        bare_scan_seconds, engine_info, fold, redact, scan_data_field, scan_input, scan_output,
        scan_tool_call, without_secrets,
    };
    #[pymodule_export]
    use super::values::{is_quick_to_scan, texts_of};
    #[pymodule_export]
    use super::vault::{
        Finds, RestoringStream, Vault, is_caption_key, may_hold_placeholders, redact_entry,
    };
    #[pymodule_export]
    use super::{handed::hand_over, rule_set::Rules, scanner::Scanner, stream::OutputStream};

    #[pymodule_export]
    const MAX_TEXT_LENGTH: usize = firewall_core::MAX_TEXT_LENGTH;

    #[pymodule_export]
    use super::markup::{edits, passages};

    #[pymodule_export]
    use super::ledger::{Declarations, Ledger};

    #[pymodule_export]
    const AUTHORISATION: &str = firewall_core::AUTHORISATION;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        let py = module.py();
        let labels = Checkpoint::ALL.map(|checkpoint| (checkpoint.name(), checkpoint.label()));
        module.add("CHECKPOINT_LABELS", labels.into_py_dict(py)?)?;
        module.add("RULE_NAMES", firewall_core::rule_names().into_py_dict(py)?)
    }
}
