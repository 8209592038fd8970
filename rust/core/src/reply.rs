//! What only replies are checked for: protected values, the prompt, other users' addresses and
//! ids, and links.

mod addresses;
mod cuts;
mod hosts;
mod ids;
mod leak;
mod links;
mod outlet;
mod protected;
mod shown;
mod stream;

use firewall_rulebook::catalog::Place;

use crate::Span;
use crate::decide::{Match, decide, foremost};
use crate::hit::Hit;
use crate::ids::RuleId;
use crate::rules::RuleSet;
use crate::scan::{Goal, Observer, Scan};
use crate::search::skeleton::Skeleton;

pub use addresses::{Addresses, normalize_address};
pub use hosts::Hosts;
pub use ids::IdFinder;
pub use leak::Prompt;
pub use links::{Link, LinkPolicy, links};
pub use outlet::{Next, Outlet};
pub use protected::Protected;
pub use stream::Stream;

/// The checks of one reply.
#[derive(Clone, Copy)]
pub struct Reply<'a> {
    /// The rules.
    pub rules: &'a RuleSet,
    /// What it must not hold.
    pub protected: Option<&'a Protected>,
    /// What it must not repeat.
    pub prompt: Option<&'a Prompt>,
    /// Whom it must not name.
    pub addresses: Option<Addresses<'a>>,
    /// Which ids it must not name.
    pub ids: Option<&'a dyn IdFinder>,
    /// Where it may link to.
    pub hosts: Option<&'a Hosts>,
    /// Which links it may hold, of those that `hosts` leaves.
    pub links: Option<&'a dyn LinkPolicy>,
}

impl<'a> Reply<'a> {
    /// The rules alone.
    pub fn new(rules: &'a RuleSet) -> Self {
        Self {
            rules,
            protected: None,
            prompt: None,
            addresses: None,
            ids: None,
            hosts: None,
            links: None,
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
        let matches = self.matches(text);
        let Some(first) = matches.iter().find(|found| found.rule != RuleId::OVERFLOW) else {
            return Some(verdict);
        };
        // A match is quoted, and so must not be one that holds a protected value.
        let mut inside = matches.iter().filter(|it| it.span.start < first.span.end);
        let rule = inside.find(|found| found.rule == RuleId::PROTECTED);
        Some(Match {
            rule: rule.unwrap_or(first).rule,
            span: first.span.clone(),
        })
    }

    fn hits(&self, text: &str, goal: Goal) -> Vec<Hit> {
        let (mut hits, _) = self.scan(text, goal);
        if let Some(policy) = self.links
            && hits.iter().any(|hit| hit.rule == RuleId::SECRET)
        {
            // A link to a meeting or a download is of no use without its key.
            let mut shown = links(text).unwrap_or_default();
            shown.retain(|link| policy.was_shown(link));
            let is_shown = |span: &Span| {
                let before = shown.partition_point(|link| link.span.start <= span.start);
                shown[..before]
                    .last()
                    .is_some_and(|link| span.end <= link.span.end)
            };
            hits = self.scan(text, Goal::Everything).0;
            hits.retain(|hit| hit.rule != RuleId::SECRET || !is_shown(&hit.span));
        }
        if self.checks_links() {
            match links::survey(text) {
                Ok(survey) => hits.extend(self.refused(survey.links)),
                Err(links::Overworked) => hits.push(Hit::blocking(RuleId::OVERFLOW, 0..text.len())),
            }
        }
        if let Some(finder) = self.id_finder() {
            let spans = ids::foreign(finder, text, goal == Goal::Everything);
            hits.extend(blocking(RuleId::FOREIGN, spans));
        }
        hits
    }

    /// The hits but for links and ids, and where the last stretch ends that had to be decoded.
    fn scan(&self, text: &str, goal: Goal) -> (Vec<Hit>, Option<usize>) {
        let mut observer = *self;
        let mut scan = Scan::new(self.rules, Place::Output.bit(), goal);
        if self.protected.is_some() || self.prompt.is_some() || self.addresses.is_some() {
            scan = scan.observed_by(&mut observer);
        }
        (scan.run_in_place(text), scan.decoded_until)
    }

    fn refused(&self, links: Vec<Link>) -> impl Iterator<Item = Hit> {
        let is_allowed = |link: &Link| match self.hosts.map(|hosts| hosts.has(link)) {
            Some(false) => false,
            listed => (self.links).is_none_or(|policy| policy.allows(link, listed.is_some())),
        };
        let refused = links.into_iter().filter(move |link| !is_allowed(link));
        refused.map(|link| Hit::blocking(RuleId::LINK, link.span))
    }

    fn checks_links(&self) -> bool {
        (self.hosts.is_some() || self.links.is_some()) && self.rules.is_enabled(RuleId::LINK)
    }

    /// Whether anything is looked for in the text as it is shown.
    fn reads_markup(&self) -> bool {
        self.protected.is_some() || self.addresses.is_some() || self.ids.is_some()
    }

    fn protected_values(&self) -> Option<&'a Protected> {
        (self.protected).filter(|_| self.rules.is_enabled(RuleId::PROTECTED))
    }

    fn guarded_prompt(&self) -> Option<&'a Prompt> {
        self.prompt.filter(|_| self.rules.is_enabled(RuleId::LEAK))
    }

    fn id_finder(&self) -> Option<&'a dyn IdFinder> {
        self.ids.filter(|_| self.rules.is_enabled(RuleId::FOREIGN))
    }

    /// The first link in a tool's argument that leads to a host outside the list.
    pub fn link_in_argument(&self, text: &str) -> Option<Match> {
        let hosts = self.hosts.filter(|_| self.checks_links())?;
        let (rule, span) = match links::survey_argument(text) {
            Ok(links) => {
                let foreign = links.into_iter().find(|link| !hosts.has(link))?;
                (RuleId::LINK, foreign.span)
            }
            Err(links::Overworked) => (RuleId::OVERFLOW, 0..text.len()),
        };
        Some(Match { rule, span })
    }
}

impl Protected {
    /// S-06 where a text holds one of the values, or R-09 if it takes too much work to read.
    pub fn find(&self, rules: &RuleSet, text: &str) -> Option<Match> {
        let mut observer = Reply {
            protected: Some(self),
            ..Reply::new(rules)
        };
        observer.protected_values()?;
        let scan = Scan::new(rules, Place::Output.bit(), Goal::Verdict).only(&[RuleId::PROTECTED]);
        foremost(scan.observed_by(&mut observer).run(text))
    }
}

impl Observer for Reply<'_> {
    fn look(&mut self, folded: &str, skeleton: &Skeleton, hits: &mut Vec<Hit>) {
        if let Some(protected) = self.protected_values() {
            hits.extend(blocking(RuleId::PROTECTED, protected.spans(folded)));
        }
        if let Some(prompt) = self.guarded_prompt() {
            let leaks = leak::Tracker::default().read(prompt, folded, skeleton);
            hits.extend(blocking(RuleId::LEAK, leaks));
        }
        if let Some(addresses) = self.addresses
            && self.rules.is_enabled(RuleId::FOREIGN)
        {
            hits.extend(blocking(RuleId::FOREIGN, addresses.foreign(folded)));
        }
    }
}

fn blocking(rule: RuleId, spans: Vec<Span>) -> impl Iterator<Item = Hit> {
    spans.into_iter().map(move |span| Hit::blocking(rule, span))
}
