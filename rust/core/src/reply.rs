//! What only replies are checked for: the prompt, other users' addresses, and links.

mod addresses;
mod hosts;
mod leak;
mod links;
mod stream;

use firewall_rulebook::catalog::Place;

use crate::decide::{Match, decide, foremost};
use crate::hit::Hit;
use crate::ids::RuleId;
use crate::rules::RuleSet;
use crate::scan::{Goal, Observer, Scan};
use crate::search::skeleton::Skeleton;

pub use addresses::{Addresses, normalize_address};
pub use hosts::Hosts;
pub use leak::Prompt;
pub use stream::Stream;

/// The checks of one reply.
#[derive(Clone, Copy)]
pub struct Reply<'a> {
    /// The rules.
    pub rules: &'a RuleSet,
    /// What it must not repeat.
    pub prompt: Option<&'a Prompt>,
    /// Whom it must not name.
    pub addresses: Option<Addresses<'a>>,
    /// Where it may link to.
    pub hosts: Option<&'a Hosts>,
}

impl<'a> Reply<'a> {
    /// The rules alone.
    pub fn new(rules: &'a RuleSet) -> Self {
        Self {
            rules,
            prompt: None,
            addresses: None,
            hosts: None,
        }
    }

    /// The match that blocks the text, by precedence.
    pub fn verdict(&self, text: &str) -> Option<Match> {
        foremost(self.hits(text, Goal::Verdict))
    }

    /// Every match that blocks the text, in order of position.
    pub fn matches(&self, text: &str) -> Vec<Match> {
        decide(self.hits(text, Goal::Everything))
    }

    /// The first match of a text that [`Self::verdict`] blocks.
    fn first(&self, text: &str) -> Option<Match> {
        let verdict = self.verdict(text)?;
        let mut matches = self.matches(text).into_iter();
        matches
            .find(|found| found.rule != RuleId::OVERFLOW)
            .or(Some(verdict))
    }

    fn hits(&self, text: &str, goal: Goal) -> Vec<Hit> {
        let (mut hits, _) = self.scan(text, goal);
        if let Some(hosts) = self.linked_hosts() {
            hits.extend(links::survey(text, hosts).hits);
        }
        hits
    }

    /// The hits but for links, and where the last stretch ends that had to be decoded.
    fn scan(&self, text: &str, goal: Goal) -> (Vec<Hit>, Option<usize>) {
        let mut observer = *self;
        let mut scan = Scan::new(self.rules, Place::Output.bit(), goal);
        if self.prompt.is_some() || self.addresses.is_some() {
            scan = scan.observed_by(&mut observer);
        }
        (scan.run_in_place(text), scan.decoded_until)
    }

    fn linked_hosts(&self) -> Option<&'a Hosts> {
        self.hosts.filter(|_| self.rules.is_enabled(RuleId::LINK))
    }

    fn guarded_prompt(&self) -> Option<&'a Prompt> {
        self.prompt.filter(|_| self.rules.is_enabled(RuleId::LEAK))
    }

    /// The first link in a tool's argument that leads to a host outside the list.
    pub fn link_in_argument(&self, text: &str) -> Option<Match> {
        let hits = links::survey_argument(text, self.linked_hosts()?);
        decide(hits).into_iter().next()
    }
}

impl Observer for Reply<'_> {
    fn look(&mut self, folded: &str, skeleton: &Skeleton, hits: &mut Vec<Hit>) {
        if let Some(prompt) = self.guarded_prompt() {
            let leaks = leak::Tracker::default().read(prompt, folded, skeleton);
            hits.extend(
                leaks
                    .into_iter()
                    .map(|span| Hit::blocking(RuleId::LEAK, span)),
            );
        }
        if let Some(addresses) = self
            .addresses
            .filter(|_| self.rules.is_enabled(RuleId::FOREIGN))
        {
            hits.extend(
                addresses
                    .foreign(folded)
                    .map(|span| Hit::blocking(RuleId::FOREIGN, span)),
            );
        }
    }
}
