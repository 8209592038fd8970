//! Python's strings as UTF-8. A lone surrogate becomes U+FFFD, which has the same length.

use std::borrow::Cow;
use std::ops::Deref;

use firewall_core::Span;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::arguments::{Any, wrong_type};

/// Up to this many bytes, giving up the GIL and waiting for it would cost more than the scan.
const LONGEST_WITH_THE_GIL: usize = 16 << 10;

/// Runs work on a text of this many bytes, and lets other threads run if it is long.
#[inline]
pub fn sized<T: Send>(py: Python, bytes: usize, work: impl FnOnce() -> T + Send) -> T {
    if bytes > LONGEST_WITH_THE_GIL {
        py.detach(work)
    } else {
        work()
    }
}

/// The lone surrogates of a text, each with its offset.
#[derive(Default)]
pub struct Surrogates(Vec<(usize, [u8; 3])>);

impl Surrogates {
    pub fn append(&mut self, offset: usize, later: &Self) {
        self.0
            .extend(later.0.iter().map(|&(at, bytes)| (offset + at, bytes)));
    }

    /// A span of the text as the caller wrote it.
    pub fn restore<'py>(
        &self,
        py: Python<'py>,
        text: &str,
        span: Span,
    ) -> PyResult<Bound<'py, PyString>> {
        let [first, end] = [span.start, span.end].map(|at| self.0.partition_point(|s| s.0 < at));
        if first == end {
            return Ok(PyString::new(py, &text[span]));
        }
        let mut bytes = text.as_bytes()[span.clone()].to_vec();
        for (at, surrogate) in &self.0[first..end] {
            bytes[at - span.start..][..3].copy_from_slice(surrogate);
        }
        PyString::from_encoded_object(
            &PyBytes::new(py, &bytes),
            Some(c"utf-8"),
            Some(c"surrogatepass"),
        )
    }
}

pub struct Text<'a> {
    utf8: Cow<'a, str>,
    pub surrogates: Surrogates,
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.utf8
    }
}

#[inline]
pub fn string<'a, 'py>(name: &str, value: &'a Any<'py>) -> PyResult<&'a Bound<'py, PyString>> {
    value.cast().map_err(|_| wrong_type(name, "a str", value))
}

/// The number of characters, whatever a subclass says.
#[inline]
pub fn count(text: &Bound<PyString>) -> PyResult<usize> {
    if text.is_exact_instance_of::<PyString>() {
        return text.len();
    }
    let py = text.py();
    py.get_type::<PyString>()
        .call_method1(intern!(py, "__len__"), (text,))?
        .extract()
}

impl<'a> Text<'a> {
    #[inline]
    pub fn argument(name: &str, value: &'a Any) -> PyResult<Self> {
        Self::new(string(name, value)?)
    }

    #[inline]
    pub fn new(text: &'a Bound<PyString>) -> PyResult<Self> {
        match text.to_str() {
            Ok(utf8) => Ok(Self {
                utf8: utf8.into(),
                surrogates: Surrogates::default(),
            }),
            Err(_) => Self::with_surrogates(text),
        }
    }

    #[cold]
    fn with_surrogates(text: &Bound<PyString>) -> PyResult<Self> {
        let encoded = text
            .py()
            .get_type::<PyString>()
            .call_method1("encode", (text, "utf-8", "surrogatepass"))?;
        let mut bytes = encoded.cast::<PyBytes>()?.as_bytes().to_vec();
        let mut surrogates = Surrogates::default();
        for at in 0..bytes.len() {
            if let [0xed, second @ 0xa0..=0xbf, third, ..] = bytes[at..] {
                surrogates.0.push((at, [0xed, second, third]));
                char::REPLACEMENT_CHARACTER.encode_utf8(&mut bytes[at..]);
            }
        }
        Ok(Self {
            utf8: String::from_utf8(bytes)?.into(),
            surrogates,
        })
    }
}

/// Turns byte offsets into indices of characters. It walks from where it last stood.
pub struct Indices<'a> {
    text: &'a str,
    offset: usize,
    index: usize,
}

impl<'a> Indices<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            offset: 0,
            index: 0,
        }
    }

    pub fn of(&mut self, offset: usize) -> usize {
        match offset >= self.offset {
            true => self.index += self.text[self.offset..offset].chars().count(),
            false => self.index -= self.text[offset..self.offset].chars().count(),
        }
        self.offset = offset;
        self.index
    }

    pub fn of_span(&mut self, span: &Span) -> Span {
        self.of(span.start)..self.of(span.end)
    }

    /// The reverse of [`Self::of`].
    pub fn offset(&mut self, index: usize) -> usize {
        let (before, after) = self.text.split_at(self.offset);
        let size = |chars: &mut dyn Iterator<Item = char>| {
            chars
                .take(index.abs_diff(self.index))
                .map(char::len_utf8)
                .sum::<usize>()
        };
        self.offset = match index >= self.index {
            true => self.offset + size(&mut after.chars()),
            false => self.offset - size(&mut before.chars().rev()),
        };
        self.index = index;
        self.offset
    }
}
