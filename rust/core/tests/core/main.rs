//! The core's tests, as one program so that the rules are compiled once.

mod built_in;
mod engines;
mod examples;
mod links;
mod properties;
mod protected;
mod random;
mod replies;
