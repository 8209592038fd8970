//! What stands in for libhs in a build without it.

use crate::Library;

const REASON: &str = env!("LIBHS_ABSENT");

/// Why there is no library.
pub fn library() -> Result<Library, String> {
    Err(REASON.into())
}

/// Has no values in this build.
pub enum Database {}

impl Database {
    /// Fails with the reason that libhs is absent.
    pub fn compile(_literals: &[(u32, Vec<u8>)]) -> Result<Self, String> {
        Err(REASON.into())
    }

    /// Fails with the reason that libhs is absent.
    pub fn from_bytes(_bytes: &[u8]) -> Result<Self, String> {
        Err(REASON.into())
    }

    /// Cannot be reached.
    pub fn to_bytes(&self) -> Result<Vec<u8>, String> {
        match *self {}
    }

    /// Cannot be reached.
    pub fn scan<F: FnMut(u32, usize)>(&self, _text: &[u8], _on_hit: F) -> Result<(), String> {
        match *self {}
    }
}
