//! Why a call is held, in words for the person who is asked.

use super::ledger::{Approval, Ledger, Seen};
use super::tree::Step;

const LONGEST_QUOTE: usize = 100;

/// In the order in which they name a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ground {
    Planted,
    OutOfPolicy,
    Target,
    Unrequested,
    Secret,
    /// A path, a name or an id, which says less about an attack than an address does.
    MinorTarget,
}

impl Ground {
    pub fn rule_id(self) -> &'static str {
        match self {
            Self::Target | Self::MinorTarget => "T-01",
            Self::Unrequested => "T-02",
            Self::OutOfPolicy => "T-03",
            Self::Planted => "T-04",
            Self::Secret => "S-03",
        }
    }
}

/// One reason to hold a call.
#[derive(Debug)]
pub struct Concern {
    pub(super) ground: Ground,
    /// Whether nobody may approve the call.
    pub denies: bool,
    /// The way to the argument. It is empty for the call as a whole.
    pub path: Vec<Step>,
    /// A sentence for a person.
    pub reason: String,
    /// What a yes vouches for from then on. Without one, a yes holds once.
    pub approval: Option<Approval>,
}

impl Concern {
    /// T-01 to T-04, or S-03.
    pub fn rule_id(&self) -> &'static str {
        self.ground.rule_id()
    }
}

/// The concerns about a call, the gravest first. With none, it may run.
pub type Judgement = Vec<Concern>;

/// A stranger's words as one short line, in which nothing is invisible or ends the quotation.
pub(super) fn quoted(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(LONGEST_QUOTE)];
    let more = if kept.len() < text.len() { "…" } else { "" };
    let shown = kept.chars().map(|c| match c {
        '\'' => c.to_string(),
        _ => c.escape_debug().to_string(),
    });
    format!("\"{}{more}\"", shown.collect::<String>())
}

impl Ledger {
    /// Completes "… is X, which".
    pub(super) fn origin(&self, seen: Seen) -> String {
        let name = |source: usize| {
            let name = quoted(&self.sources[source]);
            name[1..name.len() - 1].to_owned()
        };
        match seen {
            Seen::Text(source) | Seen::Field(source) => {
                let rest = if self.sees_user {
                    ", and not from the user"
                } else {
                    ""
                };
                format!("came from {}{rest}", name(source))
            }
            Seen::Removed(source) => {
                format!(
                    "is known only from an attack that was cut out of {}",
                    name(source)
                )
            }
            Seen::Nowhere => "the user did not give, and no trusted record holds".into(),
        }
    }
}
