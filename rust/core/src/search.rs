//! Finds where in a folded text a pattern could match, and holds the compiled patterns.

mod automaton;
mod backtrack;
pub(crate) mod compiled;
pub(crate) mod engine;
pub(crate) mod expression;
pub(crate) mod narrow;
pub(crate) mod prefixes;
pub(crate) mod skeleton;
pub(crate) mod triggers;
