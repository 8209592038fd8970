//! A safe face on the part of libhs (Hyperscan or Vectorscan) that the firewall uses.
//!
//! The crate builds without the library too. Then [`library`] says why it is absent, and no
//! [`Database`] can be made.

#[cfg_attr(not(libhs), path = "absent.rs")]
mod linked;
#[cfg_attr(not(libhs), allow(dead_code))]
mod release;

pub use linked::{Database, library};

/// The libhs that this process loaded.
#[derive(Clone, Debug)]
pub struct Library {
    /// `hyperscan` or `vectorscan`.
    pub name: &'static str,
    /// Such as `5.4.0`.
    pub version: String,
}
