//! What one scan looks for, and how much work it may still do.

use crate::ids::RuleId;
use crate::rules::RuleSet;
use crate::search::expression::TooLarge;

/// The text is built to waste time, and is refused.
pub(super) struct Overworked;

impl From<TooLarge> for Overworked {
    fn from(_: TooLarge) -> Self {
        Self
    }
}

pub(super) struct Task<'a> {
    pub rules: &'a RuleSet,
    pub places: u8,
    pub only: Option<&'a [RuleId]>,
    pub work_left: usize,
}

impl Task<'_> {
    pub fn wants(&self, rule: RuleId) -> bool {
        self.rules.is_enabled(rule) && self.only.is_none_or(|only| only.contains(&rule))
    }

    pub fn spend(&mut self, work: usize) -> Result<(), Overworked> {
        self.work_left = self.work_left.checked_sub(work).ok_or(Overworked)?;
        Ok(())
    }
}
