//! The calls into libhs. All of the project's `unsafe` is here.
#![allow(unsafe_code)]

use std::any::Any;
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_uint, c_ulonglong, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicU64, Ordering};

use crate::{Library, release};

const MODE_BLOCK: c_uint = 1;

/// All zeros: generic tuning, and no CPU feature required.
#[repr(C)]
#[derive(Default)]
struct Platform {
    tune: c_uint,
    cpu_features: c_ulonglong,
    reserved: [c_ulonglong; 2],
}

#[repr(C)]
struct CompileError {
    message: *const c_char,
    expression: c_int,
}

type Callback = extern "C" fn(c_uint, c_ulonglong, c_ulonglong, c_uint, *mut c_void) -> c_int;

unsafe extern "C" {
    safe fn hs_version() -> *const c_char;
    safe fn hs_valid_platform() -> c_int;
    fn hs_compile_lit_multi(
        literals: *const *const c_char,
        flags: *const c_uint,
        ids: *const c_uint,
        lengths: *const usize,
        count: c_uint,
        mode: c_uint,
        platform: *const Platform,
        database: *mut *mut c_void,
        error: *mut *mut CompileError,
    ) -> c_int;
    fn hs_free_compile_error(error: *mut CompileError) -> c_int;
    fn hs_free_database(database: *mut c_void) -> c_int;
    fn hs_serialize_database(
        database: *const c_void,
        bytes: *mut *mut c_char,
        length: *mut usize,
    ) -> c_int;
    fn hs_deserialize_database(
        bytes: *const c_char,
        length: usize,
        database: *mut *mut c_void,
    ) -> c_int;
    fn hs_alloc_scratch(database: *const c_void, scratch: *mut *mut c_void) -> c_int;
    fn hs_free_scratch(scratch: *mut c_void) -> c_int;
    fn hs_scan(
        database: *const c_void,
        text: *const c_char,
        length: c_uint,
        flags: c_uint,
        scratch: *mut c_void,
        on_match: Callback,
        context: *mut c_void,
    ) -> c_int;
    fn free(pointer: *mut c_void);
}

fn check(call: &str, status: c_int) -> Result<(), String> {
    match status {
        0 => Ok(()),
        _ => Err(format!("{call} failed with libhs error {status}")),
    }
}

/// The loaded library, or why it must not be used.
pub fn library() -> Result<Library, String> {
    // SAFETY: libhs returns a static, NUL-terminated string.
    let version = unsafe { CStr::from_ptr(hs_version()) }.to_string_lossy();
    let name = release::vet(&version)?;
    if hs_valid_platform() != 0 {
        return Err("libhs does not support this CPU".into());
    }
    let version = version.split(' ').next().unwrap_or_default().to_owned();
    Ok(Library { name, version })
}

/// Literals compiled for one pass over a text.
pub struct Database {
    raw: *mut c_void,
    /// Tells databases apart even when one reuses another's address.
    serial: u64,
}

// SAFETY: a database is immutable once built; scans write only to their own scratch space.
unsafe impl Send for Database {}
// SAFETY: as above.
unsafe impl Sync for Database {}

impl Database {
    fn own(raw: *mut c_void) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        Self { raw, serial }
    }

    /// Compiles for any CPU of this architecture. Each literal comes with its id.
    pub fn compile(literals: &[(u32, Vec<u8>)]) -> Result<Self, String> {
        library()?;
        let (ids, literals): (Vec<c_uint>, Vec<&[u8]>) =
            literals.iter().map(|(id, bytes)| (*id, &bytes[..])).unzip();
        let count = c_uint::try_from(literals.len()).map_err(|_| "too many literals")?;
        // libhs 5.4.0 reads one byte past each literal.
        let terminated: Vec<Vec<u8>> = literals.iter().map(|&l| [l, &[0]].concat()).collect();
        let pointers: Vec<*const c_char> = terminated.iter().map(|l| l.as_ptr().cast()).collect();
        let lengths: Vec<usize> = literals.iter().map(|l| l.len()).collect();
        let (mut raw, mut error) = (null_mut(), null_mut());
        // SAFETY: the three arrays have `count` entries and outlive the call; flags may be null.
        let status = unsafe {
            hs_compile_lit_multi(
                pointers.as_ptr(),
                null(),
                ids.as_ptr(),
                lengths.as_ptr(),
                count,
                MODE_BLOCK,
                &Platform::default(),
                &mut raw,
                &mut error,
            )
        };
        if !error.is_null() {
            // SAFETY: libhs filled in the error, and it is freed once, after its message is copied.
            unsafe {
                let message = CStr::from_ptr((*error).message)
                    .to_string_lossy()
                    .into_owned();
                hs_free_compile_error(error);
                return Err(format!("libhs could not compile the rules: {message}"));
            }
        }
        check("hs_compile_lit_multi", status).map(|()| Self::own(raw))
    }

    /// Loads what [`Self::to_bytes`] wrote with the same release of libhs.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        library()?;
        let mut raw = null_mut();
        // SAFETY: pointer and length describe `bytes`, whose header and checksum libhs verifies.
        let status =
            unsafe { hs_deserialize_database(bytes.as_ptr().cast(), bytes.len(), &mut raw) };
        check("hs_deserialize_database", status).map(|()| Self::own(raw))
    }

    /// Serialises the database.
    pub fn to_bytes(&self) -> Result<Vec<u8>, String> {
        let (mut bytes, mut length) = (null_mut(), 0);
        // SAFETY: on success libhs hands over `length` bytes from malloc, freed after the copy.
        unsafe {
            let status = hs_serialize_database(self.raw, &mut bytes, &mut length);
            check("hs_serialize_database", status)?;
            let copy = std::slice::from_raw_parts(bytes.cast::<u8>(), length).to_vec();
            free(bytes.cast());
            Ok(copy)
        }
    }

    /// Calls `on_hit` with the id and the end of every occurrence of every literal.
    pub fn scan<F: FnMut(u32, usize)>(&self, text: &[u8], on_hit: F) -> Result<(), String> {
        let length = c_uint::try_from(text.len()).map_err(|_| "text of 4 GiB or more")?;
        // Taken rather than borrowed, so that a scan inside `on_hit` gets space of its own.
        let mut scratch = SCRATCH.try_with(Cell::take).unwrap_or_default();
        if !scratch.fitted_to.contains(&self.serial) {
            // SAFETY: `scratch.raw` is null or from this same function, which regrows it.
            let status = unsafe { hs_alloc_scratch(self.raw, &mut scratch.raw) };
            check("hs_alloc_scratch", status)?;
            scratch.fitted_to.rotate_right(1);
            scratch.fitted_to[0] = self.serial;
        }
        let mut listener = Listener {
            on_hit,
            panic: None,
        };
        // SAFETY: the scratch fits this database and has no other user, and `listener` is of the
        // type that the callback reads.
        let status = unsafe {
            hs_scan(
                self.raw,
                text.as_ptr().cast(),
                length,
                0,
                scratch.raw,
                forward::<F>,
                (&raw mut listener).cast(),
            )
        };
        let _ = SCRATCH.try_with(|slot| slot.set(scratch));
        if let Some(panic) = listener.panic {
            resume_unwind(panic);
        }
        check("hs_scan", status)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // SAFETY: the pointer came from libhs, and is not used again.
        unsafe { hs_free_database(self.raw) };
    }
}

struct Listener<F> {
    on_hit: F,
    /// Carried around libhs, since unwinding through it would abort the host process.
    panic: Option<Box<dyn Any + Send>>,
}

extern "C" fn forward<F: FnMut(u32, usize)>(
    id: c_uint,
    _start: c_ulonglong,
    end: c_ulonglong,
    _flags: c_uint,
    context: *mut c_void,
) -> c_int {
    // SAFETY: `scan` passes its own listener, which nothing else touches meanwhile.
    let listener = unsafe { &mut *context.cast::<Listener<F>>() };
    match catch_unwind(AssertUnwindSafe(|| (listener.on_hit)(id, end as usize))) {
        Ok(()) => 0,
        Err(panic) => {
            listener.panic = Some(panic);
            1
        }
    }
}

#[derive(Default)]
struct Scratch {
    raw: *mut c_void,
    /// The latest databases. It only ever grows, and fitting it reads all of a database.
    fitted_to: [u64; 8],
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if !self.raw.is_null() {
            // SAFETY: the pointer came from `hs_alloc_scratch`, and is not used again.
            unsafe { hs_free_scratch(self.raw) };
        }
    }
}

thread_local! {
    // One for each thread needs no lock, so there is none for a fork to leave held.
    static SCRATCH: Cell<Scratch> = const { Cell::new(Scratch { raw: null_mut(), fitted_to: [0; 8] }) };
}

#[cfg(test)]
mod tests {
    use super::Database;

    fn database() -> Database {
        Database::compile(&[(0, b"pine".to_vec()), (1, b"pineapple".to_vec())]).unwrap()
    }

    #[test]
    fn a_reloaded_database_reports_overlapping_hits() {
        let reloaded = Database::from_bytes(&database().to_bytes().unwrap()).unwrap();
        let mut hits = Vec::new();
        reloaded
            .scan(b"a pineapple", |id, end| hits.push((id, end)))
            .unwrap();
        assert_eq!(hits, [(0, 6), (1, 11)]);
    }

    #[test]
    fn databases_take_turns_with_one_scratch_and_keep_their_ids() {
        let only = |id: usize| Database::compile(&[(id as u32, b"pine".repeat(id + 1))]).unwrap();
        let databases: Vec<_> = (0..12).map(only).collect();
        for id in [0, 11, 0, 5].into_iter().chain(0..12).chain([0]) {
            let (text, mut hits) = (b"pine".repeat(id + 1), Vec::new());
            let scanned = databases[id].scan(&text, |id, end| hits.push((id as usize, end)));
            assert_eq!((scanned, hits), (Ok(()), vec![(id, text.len())]));
        }
    }

    #[test]
    fn damaged_bytes_are_an_error() {
        let mut bytes = database().to_bytes().unwrap();
        bytes[4] ^= 1;
        assert!(Database::from_bytes(&bytes).is_err());
    }

    #[test]
    #[should_panic(expected = "from the callback")]
    fn a_panic_reaches_the_caller() {
        let _ = database().scan(b"pine", |_, _| panic!("from the callback"));
    }
}
