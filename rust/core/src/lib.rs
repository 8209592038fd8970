//! Text in, findings out. docs/architecture.md follows one string through these modules.

mod call;
mod checkpoint;
mod cleaning;
mod conversation;
mod decide;
mod decode;
mod detect;
mod hit;
mod ids;
mod loading;
mod markup;
mod reply;
mod rules;
mod scan;
mod search;
mod span;
pub mod vault;

pub use call::{Access, Denial, Touched, authorise};
pub use checkpoint::Checkpoint;
pub use cleaning::{Edit, Filling, Flaw, edits};
pub use conversation::{
    Approval, Budget, Concern, Declarations, Effect, Judgement, Ledger, Step, Tree,
};
pub use decide::Match;
pub use detect::hidden_characters;
pub use firewall_rulebook::RuleFile;
pub use firewall_rulebook::catalog::Place;
pub use firewall_rulebook::fold::{Unfolder, fold};
pub use hit::Hit;
pub use ids::{AUTHORISATION, RuleId, rule_names};
pub use loading::Options;
pub use markup::{Passage, passages};
pub use reply::{
    Addresses, Hosts, IdFinder, Link, LinkPolicy, Next, Outlet, Prompt, Protected, Reply, Stream,
    links, normalize_address,
};
pub use rules::RuleSet;
pub use scan::{Goal, MASK, Sieve, map_on_all_cores};
pub use search::engine::{Engine, EngineInfo};
pub use span::Span;

/// Any checkpoint refuses a text of more characters.
pub const MAX_TEXT_LENGTH: usize = 64 << 20;
