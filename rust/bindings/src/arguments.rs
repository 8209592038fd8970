//! Checks of callers' arguments. An error names the argument and its type, never its value.

use firewall_core::Checkpoint;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyFrozenSet, PyInt, PyList, PySet, PyString};

pub type Any<'py> = Bound<'py, PyAny>;

#[cold]
pub fn wrong_type(name: &str, expected: &str, value: &Any) -> PyErr {
    match value.get_type().name() {
        Ok(actual) => PyTypeError::new_err(format!("{name} must be {expected}, not {actual}")),
        Err(error) => error,
    }
}

#[inline]
pub fn length(name: &str, value: &Any) -> PyResult<usize> {
    if value.is_instance_of::<PyBool>() {
        return Err(wrong_type(name, "an int", value));
    }
    value
        .extract()
        .or_else(|_| match value.is_instance_of::<PyInt>() {
            true if value.gt(0)? => Ok(usize::MAX),
            true => Err(PyValueError::new_err(format!(
                "{name} must not be negative"
            ))),
            false => Err(wrong_type(name, "an int", value)),
        })
}

/// A real `bool` only: the string "false" would otherwise count as on.
#[inline]
pub fn switch(name: &str, value: Option<&Any>) -> PyResult<Option<bool>> {
    let read = |value: &Any| match value.cast_exact::<PyBool>() {
        Ok(flag) => Ok(flag.is_true()),
        Err(_) => Err(wrong_type(name, "True or False", value)),
    };
    value.map(read).transpose()
}

/// Something that can be read more than once. In a `str`, `in` would find any substring.
pub fn is_collection(value: &Any) -> PyResult<bool> {
    if value.is_instance_of::<PySet>()
        || value.is_instance_of::<PyFrozenSet>()
        || value.is_instance_of::<PyList>()
    {
        return Ok(true);
    }
    let (py, class) = (value.py(), value.get_type());
    Ok(!is_text(value)
        && class.hasattr(intern!(py, "__iter__"))?
        && class.hasattr(intern!(py, "__len__"))?)
}

/// A collection in which `in` looks at the members. In an array it may look at the labels, as in
/// a pandas Series, or compare cell by cell.
#[inline]
pub fn members<'py>(name: &str, value: &Any<'py>) -> PyResult<Any<'py>> {
    let py = value.py();
    let is_plain = value.is_exact_instance_of::<PySet>()
        || value.is_exact_instance_of::<PyFrozenSet>()
        || value.is_exact_instance_of::<PyList>();
    if is_plain || !value.get_type().hasattr(intern!(py, "__array__"))? {
        return Ok(value.clone());
    }
    let array = value.call_method0(intern!(py, "__array__"))?;
    match array.getattr(intern!(py, "ndim"))?.extract()? {
        1_usize => array.call_method0(intern!(py, "tolist")),
        _ => Err(wrong_type(
            name,
            "a collection of one dimension, such as a column",
            value,
        )),
    }
}

pub fn is_text(value: &Any) -> bool {
    value.is_instance_of::<PyString>()
        || value.is_instance_of::<PyBytes>()
        || value.is_instance_of::<PyByteArray>()
}

#[inline]
pub fn collection<'a, 'py>(
    name: &str,
    value: Option<&'a Any<'py>>,
) -> PyResult<Option<&'a Any<'py>>> {
    match value {
        Some(value) if !is_collection(value)? => {
            Err(wrong_type(name, "a set or another collection", value))
        }
        _ => Ok(value),
    }
}

pub fn text_checkpoint(name: &str) -> PyResult<Checkpoint> {
    Checkpoint::of_text(name).map_err(PyValueError::new_err)
}
