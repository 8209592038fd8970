//! Text in, findings out. docs/architecture.md follows one string through these modules.

mod batch;
mod compiled;
mod confirm;
mod decide;
mod decode;
mod detect;
mod engine;
mod expression;
mod ids;
mod masking;
mod narrow;
mod reply;
mod rules;
mod scan;
mod skeleton;
mod triggers;

pub use batch::map_on_all_cores;
pub use decide::Match;
pub use detect::hidden_characters;
pub use engine::{Engine, EngineInfo};
pub use firewall_rulebook::RuleFile;
pub use firewall_rulebook::catalog::Place;
pub use firewall_rulebook::fold::{Unfolder, fold};
pub use ids::RuleId;
pub use masking::MASK;
pub use reply::{Addresses, Hosts, Prompt, Reply, Stream, normalize_address};
pub use rules::{Options, RuleSet};
pub use scan::{Goal, Hit};

/// Any checkpoint refuses a text of more characters.
pub const MAX_TEXT_LENGTH: usize = 64 << 20;

/// Byte offsets into a text.
pub type Span = std::ops::Range<usize>;
