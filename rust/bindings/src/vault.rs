//! The native half of `Vault`, and the masking that needs none.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use firewall_core::vault::{self, Entry, Find, Kind, Restoring, may_hold_placeholder};
use firewall_core::{MASK, MAX_TEXT_LENGTH, RuleId, RuleSet};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyTuple};

use crate::arguments::Any;
use crate::checkpoints::within;
use crate::scanner::Scanner;
use crate::text::{Indices, Text, count, sized, string};
use crate::verdicts::finding;
use crate::walk::{Field, Walk};

type Str<'py> = Bound<'py, PyString>;
/// Kind, number, original, its spelling in JSON, and whether it was a number.
type Row<'py> = (String, u32, Str<'py>, Option<Str<'py>>, bool);
/// A value's key, the steps to it (keys, and anything else for a list), and its record's captions.
type Whereabouts<'py> = (Option<Str<'py>>, Bound<'py, PyTuple>, Vec<Str<'py>>);
/// Kind and original.
type Restored<'py> = Vec<(String, Str<'py>)>;

/// UTF-8 that keeps lone surrogates, at the offsets that [`Text`] has.
fn exact<'a>(text: &'a Str) -> PyResult<Cow<'a, [u8]>> {
    if let Ok(utf8) = text.to_str() {
        return Ok(utf8.as_bytes().into());
    }
    let class = text.py().get_type::<PyString>();
    let encoded = class.call_method1("encode", (text, "utf-8", "surrogatepass"))?;
    Ok(encoded.cast::<PyBytes>()?.as_bytes().to_vec().into())
}

fn from_exact<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Str<'py>> {
    PyString::from_bytes(py, bytes).or_else(|_| {
        let bytes = PyBytes::new(py, bytes);
        PyString::from_encoded_object(&bytes, Some(c"utf-8"), Some(c"surrogatepass"))
    })
}

fn changed_or<'py>(text: &Str<'py>, changed: Option<Vec<u8>>) -> PyResult<Str<'py>> {
    changed.map_or(Ok(text.clone()), |bytes| from_exact(text.py(), &bytes))
}

fn kind(name: &str) -> PyResult<Kind> {
    Kind::of_values(name).map_err(PyValueError::new_err)
}

fn search(
    rules: &RuleSet,
    text: &Text,
    at: Option<Whereabouts>,
    py: Python,
) -> PyResult<Vec<Find>> {
    let Some((name, path, captions)) = at else {
        return Ok(sized(py, text.len(), || rules.finds(text, None)));
    };
    let steps = path
        .iter()
        .skip(path.len().saturating_sub(vault::WAY_REACH));
    let keys: Vec<Option<Str>> = steps.map(|step| step.cast_into().ok()).collect();
    let way: Vec<_> = keys
        .iter()
        .map(|key| key.as_ref().map(|key| key.to_string_lossy()))
        .collect();
    let way: Vec<_> = way.iter().map(Option::as_deref).collect();
    let captions = captions.iter().take(vault::MOST_CAPTIONS);
    let captions: Vec<_> = captions.map(|caption| caption.to_string_lossy()).collect();
    let captions: Vec<&str> = captions.iter().map(|caption| &**caption).collect();
    let labels = vault::labels(text, &way, &captions);
    let name = name.as_ref().map(Text::new).transpose()?;
    let name = name.as_deref();
    Ok(sized(py, text.len(), || {
        rules.finds_labelled(text, name, &labels)
    }))
}

/// Whether this key's value names what its record holds.
#[pyfunction]
pub fn is_caption_key(key: &Str) -> bool {
    key.to_str().is_ok_and(vault::is_caption_key)
}

/// Nothing calls Python or gives up the GIL while it holds one of these locks.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether any text in a value could hold a placeholder. What cannot be walked could.
#[pyfunction]
pub fn may_hold_placeholders(value: &Any) -> bool {
    let mut found = false;
    let walk = Walk::new(|Field { key, text, .. }| {
        let mut texts = key.into_iter().chain([text]);
        found = found || texts.any(|text| may_hold_placeholder(text.as_bytes()));
        Ok(())
    });
    !matches!(walk.read(value), Ok(None)) || found
}

/// The text with every secret and piece of personal data masked. Past the limit, all of it is.
pub fn redact<'py>(
    rules: &RuleSet,
    value: &Any<'py>,
    at: Option<Whereabouts>,
) -> PyResult<Any<'py>> {
    let (py, text) = (value.py(), string("text", value)?);
    let Ok(utf8) = within(text, MAX_TEXT_LENGTH)? else {
        return Ok(PyString::new(py, MASK).into_any());
    };
    let finds = search(rules, &utf8, at, py)?;
    Ok(changed_or(text, vault::redact(&exact(text)?, &finds))?.into_any())
}

/// `Scanner.redact` for the value of an entry, which its name may give away.
#[pyfunction]
pub fn redact_entry<'py>(
    scanner: &Scanner,
    text: &Any<'py>,
    at: Option<Whereabouts>,
) -> PyResult<Any<'py>> {
    redact(scanner.settings()?.rules(), text, at)
}

/// A `Finding` for each piece of personal data, and R-09 for what could not be searched.
pub fn personal_findings<'py>(rules: &RuleSet, value: &Any<'py>) -> PyResult<Vec<Any<'py>>> {
    let (py, text) = (value.py(), string("text", value)?);
    let found = |rule, indices| finding(py, rules, rule, None, indices, &PyTuple::empty(py));
    let Ok(utf8) = within(text, MAX_TEXT_LENGTH)? else {
        return Ok(vec![found(RuleId::OVERFLOW, 0..count(text)?)?]);
    };
    let mut indices = Indices::new(&utf8);
    let finds = sized(py, utf8.len(), || rules.personal_data(&utf8));
    let each = finds
        .iter()
        .map(|Find { span, kind }| match *kind == Kind::UNREAD {
            true => found(RuleId::OVERFLOW, indices.of_span(span)),
            false => found(RuleId::PERSONAL, indices.of_span(span)),
        });
    each.collect()
}

/// What is to be masked in one text.
#[pyclass(frozen, module = "firewall_sdk._native")]
pub struct Finds(Vec<Find>);

/// Values and their placeholders.
#[pyclass(frozen, module = "firewall_sdk._native")]
pub struct Vault(Mutex<vault::Vault>);

impl Vault {
    fn originals<'py>(&self, py: Python<'py>, indices: &[usize]) -> PyResult<Restored<'py>> {
        let entries: Vec<Entry> = {
            let vault = locked(&self.0);
            let entries = indices.iter().map(|&index| &vault.entries()[index]);
            let values = entries.filter(|entry| entry.kind != Kind::LITERAL);
            values.cloned().collect()
        };
        let pair = |entry: &Entry| Ok((entry.kind.as_str().into(), from_exact(py, &entry.text)?));
        entries.iter().map(pair).collect()
    }
}

#[pymethods]
impl Vault {
    #[new]
    fn new(rows: Vec<Row>, last_numbers: BTreeMap<String, u32>) -> PyResult<Self> {
        let any_kind = |name: &str| Kind::new(name).map_err(PyValueError::new_err);
        let entries = rows.iter().map(|(name, number, text, in_json, is_number)| {
            Ok(Entry {
                kind: any_kind(name)?,
                number: *number,
                text: exact(text)?.into(),
                in_json: in_json.as_ref().map(exact).transpose()?.map(Vec::from),
                is_number: *is_number,
            })
        });
        let last_numbers = last_numbers.iter().map(|(k, &n)| Ok((any_kind(k)?, n)));
        let vault = vault::Vault::resume(
            entries.collect::<PyResult<_>>()?,
            last_numbers.collect::<PyResult<_>>()?,
        );
        Ok(Self(vault.map_err(PyValueError::new_err)?.into()))
    }

    /// The arguments that make this vault again.
    fn contents<'py>(&self, py: Python<'py>) -> PyResult<(Vec<Row<'py>>, BTreeMap<String, u32>)> {
        let (entries, last_numbers) = {
            let vault = locked(&self.0);
            (vault.entries().to_vec(), vault.last_numbers().clone())
        };
        let rows = entries.iter().map(|entry| {
            let in_json = entry.in_json.as_ref().map(|text| from_exact(py, text));
            Ok((
                entry.kind.as_str().into(),
                entry.number,
                from_exact(py, &entry.text)?,
                in_json.transpose()?,
                entry.is_number,
            ))
        });
        let last_numbers = last_numbers.iter().map(|(k, &n)| (k.as_str().into(), n));
        Ok((rows.collect::<PyResult<_>>()?, last_numbers.collect()))
    }

    /// Mask this value from now on.
    fn add_value(&self, value: &Str, kind: &str) -> PyResult<()> {
        let (value, kind) = (Text::new(value)?, self::kind(kind)?);
        locked(&self.0).add_value(&value, &kind);
        Ok(())
    }

    /// The placeholder of a value that was found elsewhere.
    fn placeholder(&self, value: &Str, kind: &str) -> PyResult<String> {
        let (value, kind) = (exact(value)?, self::kind(kind)?);
        Ok(locked(&self.0).placeholder(&value, &kind))
    }

    /// The text, with nothing in it that could be restored to a value.
    fn escape<'py>(&self, text: &Str<'py>) -> PyResult<Str<'py>> {
        let bytes = exact(text)?;
        let escaped = locked(&self.0).escape(&bytes);
        changed_or(text, escaped)
    }

    /// What the scanner's rules find in a text, and what was recognised in it.
    fn find(
        &self,
        scanner: &Scanner,
        text: &Str,
        at: Option<Whereabouts>,
        mut recognised: Vec<(usize, usize, String)>,
    ) -> PyResult<Option<Finds>> {
        if count(text)? > MAX_TEXT_LENGTH {
            let message = format!("cannot mask a text of over {MAX_TEXT_LENGTH} characters");
            return Err(PyValueError::new_err(message));
        }
        let (utf8, bytes) = (Text::new(text)?, exact(text)?);
        let mut finds = search(scanner.settings()?.rules(), &utf8, at, text.py())?;
        let mut indices = Indices::new(&utf8);
        recognised.sort();
        for (start, end, name) in recognised {
            let span = indices.offset(start)..indices.offset(end);
            finds.push(Find::new(span, kind(&name)?));
        }
        locked(&self.0).remember(&bytes, &finds);
        Ok((!finds.is_empty()).then_some(Finds(finds)))
    }

    /// The text with placeholders for its `finds` and for every known value.
    fn mask<'py>(&self, text: &Str<'py>, finds: Option<&Finds>) -> PyResult<Str<'py>> {
        let bytes = exact(text)?;
        let masked = locked(&self.0).mask(&bytes, finds.map_or(&[], |finds| &finds.0));
        changed_or(text, masked)
    }

    /// The placeholder of a number, if it is to have one.
    fn mask_number(&self, digits: &str, finds: Option<&Finds>) -> Option<String> {
        locked(&self.0).mask_number(digits.as_bytes(), finds.map_or(&[], |finds| &finds.0))
    }

    /// The restored text, each kind and original put back, and whether the text is a number.
    fn restore<'py>(
        &self,
        text: &Str<'py>,
        secrets: bool,
    ) -> PyResult<(Str<'py>, Restored<'py>, bool)> {
        let (bytes, mut restoring) = (exact(text)?, Restoring::new(secrets));
        if !may_hold_placeholder(&bytes) {
            return Ok((text.clone(), Vec::new(), false));
        }
        let (is_number, restored) = {
            let vault = locked(&self.0);
            let is_number = restoring.whole_number(&vault, &bytes).is_some();
            (is_number, restoring.feed(&vault, &bytes, true))
        };
        let changed = (!restoring.restored().is_empty()).then_some(restored);
        let originals = self.originals(text.py(), restoring.restored())?;
        Ok((changed_or(text, changed)?, originals, is_number))
    }
}

/// A text that is restored as it arrives.
#[pyclass(frozen, module = "firewall_sdk._native")]
pub struct RestoringStream {
    vault: Py<Vault>,
    restoring: Mutex<Restoring>,
}

impl RestoringStream {
    fn take<'py>(&self, py: Python<'py>, chunk: &[u8], is_last: bool) -> PyResult<Str<'py>> {
        let ready = locked(&self.restoring).feed(&locked(&self.vault.get().0), chunk, is_last);
        from_exact(py, &ready)
    }
}

#[pymethods]
impl RestoringStream {
    #[new]
    fn new(vault: Py<Vault>, secrets: bool) -> Self {
        let restoring = Restoring::new(secrets).into();
        Self { vault, restoring }
    }

    /// Take the next chunk, and return all that cannot be the start of a placeholder.
    fn feed<'py>(&self, chunk: &Str<'py>) -> PyResult<Str<'py>> {
        self.take(chunk.py(), &exact(chunk)?, false)
    }

    /// End the text, and return what was held back.
    fn finish<'py>(&self, py: Python<'py>) -> PyResult<Str<'py>> {
        self.take(py, b"", true)
    }

    /// Each kind and original put back so far, but for the first `known`.
    fn restored<'py>(&self, py: Python<'py>, known: usize) -> PyResult<Restored<'py>> {
        let indices = locked(&self.restoring)
            .restored()
            .get(known..)
            .unwrap_or_default()
            .to_vec();
        self.vault.get().originals(py, &indices)
    }
}
