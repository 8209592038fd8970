//! `all_user_emails`, in the form in which addresses are compared.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use firewall_core::normalize_address;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyFrozenSet, PyList, PySet, PyString, PyTuple};

use crate::arguments::Any;
use crate::text::Text;

pub type Normalized = Arc<HashSet<String>>;

/// So many collections are kept, if they have at least so many addresses.
const KEPT: usize = 4;
const FEWEST_KEPT: usize = 64;

/// A copy of a collection that nobody changes, and its addresses.
type Known = (Py<PyAny>, Normalized);

/// The lock is never waited for.
static RECENT: Mutex<Vec<Arc<Known>>> = Mutex::new(Vec::new());

/// A large collection that comes again is only compared, and a frozen one not even that.
pub fn normalized(all: &Any) -> PyResult<Normalized> {
    let is_frozen =
        all.is_exact_instance_of::<PyFrozenSet>() || all.is_exact_instance_of::<PyTuple>();
    let has_copy = all.is_exact_instance_of::<PySet>() || all.is_exact_instance_of::<PyList>();
    if !(is_frozen || has_copy) || all.len()? < FEWEST_KEPT {
        return read(all);
    }
    let recent = RECENT.try_lock().map(|recent| recent.clone());
    let recent = recent.unwrap_or_default();
    if let Some(known) = recent.iter().find(|known| known.0.is(all)) {
        return Ok(known.1.clone());
    }
    for known in &recent {
        if all.eq(&known.0)? {
            return Ok(known.1.clone());
        }
    }
    let copy = match is_frozen {
        true => all.clone(),
        false => all.call_method0("copy")?,
    };
    let users = read(&copy)?;
    if let Ok(mut kept) = RECENT.try_lock() {
        kept.truncate(KEPT - 1);
        kept.insert(0, Arc::new((copy.unbind(), users.clone())));
    }
    Ok(users)
}

fn read(all: &Any) -> PyResult<Normalized> {
    let normalize = |user: PyResult<Any>| match user?.cast_into::<PyString>() {
        Ok(user) => Ok(normalize_address(&Text::new(&user)?)),
        Err(_) => Err(PyTypeError::new_err(
            "all_user_emails must hold only strings",
        )),
    };
    let users: PyResult<_> = all.try_iter()?.map(normalize).collect();
    users.map(Arc::new)
}
