//! What a scan finds, before anything is decided.

use firewall_rulebook::catalog::BLOCKING_WEIGHT;

use crate::Span;
use crate::ids::RuleId;

/// A signal that fired.
#[derive(Clone, Debug)]
pub struct Hit {
    /// The rule that it counts for.
    pub rule: RuleId,
    pub(crate) signal: Option<u32>,
    /// From 1 to 100.
    pub weight: u8,
    /// Where.
    pub span: Span,
}

impl Hit {
    pub(crate) fn blocking(rule: RuleId, span: Span) -> Self {
        Self {
            rule,
            signal: None,
            weight: BLOCKING_WEIGHT,
            span,
        }
    }
}
