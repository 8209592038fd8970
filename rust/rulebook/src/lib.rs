//! The rule language: how text is folded, how rule files are read, and which literals announce
//! a pattern. The core's build script runs it on the built-in rules, and the core on a user's.

pub mod alphabet;
mod anchors;
pub mod catalog;
mod compile;
pub mod cues;
pub mod fold;
mod format;
pub mod lanes;
mod lead_bytes;
mod lookalikes;
pub mod program;
mod rarity;
mod signs;
pub mod syntax;
pub mod triples;
mod validators;

pub use compile::{Examples, RuleFile};
pub use validators::Validator;
