//! What no call may hold, whoever approves it: a protected value, or a link to an unlisted host.

use super::tree::{Step, Tree};
use crate::decide::Match;
use crate::reply::Reply;

impl Reply<'_> {
    /// The way to the first such argument, its text, and the match in that.
    pub fn refused_argument<'t>(&self, args: &'t Tree) -> Option<(Vec<Step>, &'t str, Match)> {
        if self.protected.is_none() && self.hosts.is_none() {
            return None;
        }
        let protected = |text: &str| self.protected?.find(self.rules, text);
        let first = |find: &dyn Fn(&str) -> Option<Match>| {
            args.nodes().find_map(|node| {
                let mut texts = args.key(node).into_iter().chain(args.text(node));
                texts.find_map(|text| Some((node, text, find(text)?)))
            })
        };
        if let Some((node, text, found)) = first(&protected) {
            // The value may be a key on the way.
            let mut steps = args.steps(node);
            steps.retain(|step| !matches!(step, Step::Key(key) if protected(key).is_some()));
            return Some((steps, text, found));
        }
        let (node, text, found) = first(&|text| self.link_in_argument(text))?;
        Some((args.steps(node), text, found))
    }
}
