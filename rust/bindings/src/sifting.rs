//! A walk that leaves out the short fields in which one search for them all finds nothing.

use firewall_core::{RuleSet, Sieve};
use pyo3::prelude::*;

use crate::arguments::Any;
use crate::verdicts::Verdict;
use crate::walk::{Field, Role, Step, Stop, Walk};

/// The fields that wait for their search.
#[derive(Default)]
struct Waiting<'py> {
    sieve: Sieve,
    /// All their paths in a row.
    steps: Vec<Step<'py>>,
    /// Each one's role, and where its path begins and ends.
    fields: Vec<(Role, usize, usize)>,
}

impl<'py> Waiting<'py> {
    #[inline]
    fn add(&mut self, field: &Field<'_, 'py>) -> bool {
        let is_added = self.sieve.add(field.key, field.text);
        if is_added {
            let start = self.steps.len();
            self.steps.extend_from_slice(field.path);
            self.fields.push((field.role, start, self.steps.len()));
        }
        is_added
    }

    fn visit_suspects(
        &mut self,
        rules: &RuleSet,
        places: u8,
        visit: &mut impl FnMut(Field<'_, 'py>) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let suspects = self.sieve.suspects(rules, places);
        let mut indices = (0..suspects.len()).filter(|&index| suspects[index]);
        let outcome = indices.try_for_each(|index| {
            let ((key, text), (role, start, end)) = (self.sieve.field(index), self.fields[index]);
            let path = &self.steps[start..end];
            visit(Field {
                path,
                key,
                text,
                role,
            })
        });
        self.sieve.clear();
        self.steps.clear();
        self.fields.clear();
        outcome
    }
}

/// Visits, in their order, the fields that a rule could match. Gives the block that ended the walk.
pub fn read_suspects<'py>(
    rules: &RuleSet,
    value: &Any<'py>,
    places: u8,
    mut visit: impl FnMut(Field<'_, 'py>) -> Result<(), Stop>,
) -> PyResult<Verdict> {
    let mut waiting = Waiting::default();
    let walk = Walk::new(|field: Field<'_, 'py>| {
        if field.path.is_empty() {
            return visit(field);
        }
        let waits = waiting.add(&field);
        if !waits || waiting.sieve.is_full() {
            waiting.visit_suspects(rules, places, &mut visit)?;
        }
        if waits { Ok(()) } else { visit(field) }
    });
    // Those that still wait came before whatever ended the walk.
    let ending = walk.read(value);
    match waiting.visit_suspects(rules, places, &mut visit) {
        Ok(()) => ending,
        Err(stop) => stop.into_verdict(),
    }
}
