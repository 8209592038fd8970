//! `firewall_sdk._native`. python/firewall_sdk/_native.pyi documents it.

mod arguments;
mod checkpoints;
mod context;
mod functions;
mod markup;
mod rule_set;
mod scanner;
mod stream;
mod text;
mod tool_call;
mod verdicts;
mod walk;

use pyo3::prelude::*;

/// The Rust core. Private: import from `firewall_sdk` instead.
#[pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::functions::{
        bare_scan_seconds, engine_info, find_sensitive, fold, redact, scan_data_field, scan_input,
        scan_output, scan_tool_call,
    };
    #[pymodule_export]
    use super::{rule_set::Rules, scanner::Scanner, stream::OutputStream};

    #[pymodule_export]
    const MAX_TEXT_LENGTH: usize = firewall_core::MAX_TEXT_LENGTH;

    #[pymodule_export]
    use super::markup::passages;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        super::verdicts::import(module.py())
    }
}
