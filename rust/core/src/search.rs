//! Finds where in a folded text a pattern could match, and holds the compiled patterns.

mod automaton;
mod backtrack;
pub(crate) mod compiled;
pub(crate) mod engine;
pub(crate) mod expression;
pub(crate) mod narrow;
mod portable;
pub(crate) mod prefixes;
pub(crate) mod profile;
pub(crate) mod skeleton;
pub(crate) mod triggers;

/// The bytes of a file that the build script wrote.
macro_rules! built {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name)).as_slice()
    };
}
use built;
