//! The Python objects that this module needs. The package hands them over as it is imported.

use std::sync::OnceLock;

use pyo3::prelude::*;

pub struct Handed {
    pub clean: Py<PyAny>,
    pub result: Py<PyAny>,
    pub finding: Py<PyAny>,
    pub reader_for: Py<PyAny>,
    pub foreign_ids: Py<PyAny>,
}

static HANDED: OnceLock<Handed> = OnceLock::new();

/// Gives the module the Python objects that it needs. A second call changes nothing.
#[pyfunction]
#[pyo3(signature = (*, clean, result, finding, reader_for, foreign_ids))]
pub fn hand_over(
    clean: Py<PyAny>,
    result: Py<PyAny>,
    finding: Py<PyAny>,
    reader_for: Py<PyAny>,
    foreign_ids: Py<PyAny>,
) {
    HANDED.get_or_init(|| Handed {
        clean,
        result,
        finding,
        reader_for,
        foreign_ids,
    });
}

#[inline]
pub fn handed() -> &'static Handed {
    HANDED.get().expect("the package's import handed them over")
}
