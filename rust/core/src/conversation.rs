//! Judges a tool call by where its arguments came from.
//!
//! A [`Ledger`] takes in the user's texts and the tools' results. `fields` guesses who wrote each
//! field of a result, and `results` lets the harmless ones vouch for their values. `arguments`
//! finds the targets of a call, and `targets` wants a trusted origin for each.

mod actions;
mod arguments;
mod concern;
mod declared;
mod fields;
mod guards;
mod judge;
mod ledger;
mod links;
mod request;
mod results;
mod secrets;
mod senders;
mod targets;
mod texts;
mod tools;
mod tree;
mod value;
mod words;

pub use concern::{Concern, Judgement};
pub use ledger::{Approval, Ledger};
pub use texts::Budget;
pub use tools::{Declarations, Effect};
pub use tree::{Step, Tree};
