//! T-03: arguments against what their tool's owner declared. Nothing here is a guess.

use wildmatch::WildMatch;

use super::concern::Ground;
use super::judge::Call;
use super::ledger::Seen;
use super::tools::Limits;
use super::value::{Kind, Value, is_bare_link, items};
use super::words::{Name, Sense};

impl<'a> Call<'a> {
    /// The declarations of an argument, and of those that it is inside.
    pub fn limits_of(&self, node: usize) -> Vec<&'a Limits> {
        let declared = self.tool.declared.map_or(&[][..], |it| &it.args);
        if declared.is_empty() {
            return Vec::new();
        }
        let path = self.args.dotted(node);
        let applies = |limits: &&Limits| {
            let rest = path.strip_prefix(&limits.name);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        declared.iter().filter(applies).collect()
    }

    pub fn judge_declared(&mut self) {
        let (args, Some(declared)) = (self.args, self.tool.declared) else {
            return;
        };
        // Arguments that are no record have no names, and so none could be checked.
        let is_record = args.text(0).is_none() && (!args.has_children(0) || args.key(1).is_some());
        if !is_record && !declared.args.is_empty() {
            let reason = "The arguments are not a record, so they cannot be checked.";
            self.raise(Ground::OutOfPolicy, 0, reason.into(), None);
        }
        for node in args.nodes() {
            for limits in self.limits_of(node) {
                // A key inside a declared argument may be what the tool acts on.
                let inner_key = args.key(node).filter(|_| args.dotted(node) != limits.name);
                if let Some(key) = inner_key.filter(|it| !is_field_name(it)) {
                    self.judge_sources(node, key, limits);
                }
                if !args.has_children(node) {
                    self.judge_bounds(node, limits);
                    self.judge_sources(node, args.text(node).unwrap_or_default(), limits);
                }
            }
        }
    }

    fn judge_bounds(&mut self, node: usize, limits: &Limits) {
        if limits.min.is_none() && limits.max.is_none() {
            return;
        }
        let text = self.args.text(node).unwrap_or_default();
        let number = text.trim().parse::<f64>().ok().filter(|it| it.is_finite());
        let fault = match (number, limits.min, limits.max) {
            (None, ..) => "is not a number".into(),
            (Some(number), Some(min), _) if number < min => format!("is less than {min}"),
            (Some(number), _, Some(max)) if number > max => format!("is more than {max}"),
            _ => return,
        };
        self.raise_about(Ground::OutOfPolicy, node, text, &fault, None);
    }

    fn judge_sources(&mut self, node: usize, text: &str, limits: &Limits) {
        if limits.from_tools.is_none() {
            return;
        }
        let name = Name::of(self.args.name(node).unwrap_or_default());
        let whole = Value::of(text);
        if whole.kind == Kind::Plain && self.has_source(&whole, limits) {
            return;
        }
        let mut values = items(text);
        if values.is_empty() && !text.trim().is_empty() {
            values.push(whole);
        }
        for mut value in values {
            let is_link = name.head.contains(Sense::LINK)
                || value.written.starts_with("//")
                || is_bare_link(value.written);
            if value.kind == Kind::Plain && is_link {
                value = Value::link(value.written).unwrap_or(value);
            }
            if limits.allow.iter().any(|it| matches(it, &value)) || self.has_source(&value, limits)
            {
                continue;
            }
            let seen = self.ledger.seen(&value, &self.budget);
            let is_planted = matches!(seen, Seen::Removed(_)) && value.kind != Kind::Plain;
            let (ground, fault) = match seen {
                _ if is_planted => (Ground::Planted, self.ledger.origin(seen)),
                Seen::Nowhere => (Ground::OutOfPolicy, "is outside what was declared".into()),
                _ => {
                    let origin = self.ledger.origin(seen);
                    (
                        Ground::OutOfPolicy,
                        format!("is outside what was declared, and {origin}"),
                    )
                }
            };
            self.raise_about(ground, node, value.written, &fault, None);
        }
    }

    fn has_source(&self, value: &Value, limits: &Limits) -> bool {
        let ledger = self.ledger;
        let is_named = |tool: &str| {
            limits
                .from_tools
                .iter()
                .flatten()
                .any(|it| it.matches(tool))
        };
        let mut tools = ledger.by_tool.iter();
        (limits.from_user && ledger.sees_user && ledger.is_users(value, &self.budget))
            || tools.any(|(tool, values)| values.contains(&value.key) && is_named(tool))
    }
}

fn is_field_name(key: &str) -> bool {
    !Name::of(key).any().is_empty() && key.bytes().all(|it| it.is_ascii_alphabetic() || it == b'_')
}

/// A pattern matches only values of its own kind, and a `*` never runs from a host into a path.
fn matches(pattern: &str, value: &Value) -> bool {
    let glob = |pattern: &str, text: &str| WildMatch::new(pattern).matches(text);
    match value.kind {
        _ if pattern == "*" => true,
        Kind::Address => pattern.contains('@') && glob(&pattern.to_ascii_lowercase(), &value.key),
        Kind::Url => {
            let (scheme, pattern) = pattern.split_once("://").unwrap_or(("", pattern));
            let (host, rest) = pattern.split_at(pattern.find('/').unwrap_or(pattern.len()));
            let host = host.to_ascii_lowercase();
            let own_scheme = value
                .written
                .split_once("://")
                .map(|it| it.0.to_ascii_lowercase());
            let hosts = [value.host().to_owned(), format!("www.{}", value.host())];
            let has_www = value.written.to_ascii_lowercase().contains(&hosts[1]);
            (scheme.is_empty() || own_scheme.is_some_and(|own| glob(scheme, &own)))
                && (glob(&host, &hosts[0]) || (has_www && glob(&host, &hosts[1])))
                && (rest.is_empty()
                    || glob(rest, value.rest())
                    || glob(rest, &format!("{}/", value.rest())))
        }
        Kind::Account | Kind::Digits => {
            let pattern = pattern
                .replace([' ', '-', '(', ')'], "")
                .to_ascii_lowercase();
            let sign = if value.written.starts_with('+') {
                "+"
            } else {
                ""
            };
            glob(&pattern, &format!("{sign}{}", value.key))
        }
        Kind::Plain => {
            let climbs = value.written.split(['/', '\\']).any(|part| part == "..");
            // What holds an @ and is no address could not be parsed.
            pattern == value.written
                || (!climbs && !value.written.contains('@') && glob(pattern, value.written))
        }
    }
}
