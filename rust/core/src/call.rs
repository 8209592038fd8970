//! CP-3: whether a tool call may run. It never fails open.

use firewall_rulebook::catalog::Place;

use crate::decide::Match;
use crate::ids::{CROSS_ENTITY, UNKNOWN_TOOL};
use crate::reply::Reply;

/// What the application knows of a call. Its names and ids are its own objects.
pub trait Access {
    /// Why a question could not be answered.
    type Error;

    /// The tool's name, if there is an allowlist and it is not on it.
    fn unlisted_tool(&self) -> Result<Option<String>, Self::Error>;

    /// What the ids that the call touches come to.
    fn ids(&self) -> Result<Ids, Self::Error>;
}

/// What the ids that a call touches come to.
pub enum Ids {
    /// All are the caller's own, or nothing says which it touches.
    Allowed,
    /// This one is not.
    Foreign(String),
    /// The resolver raised an error of this type.
    ResolverFailed(String),
    /// The resolver returned a value of this type.
    NotACollection(String),
}

/// Why a call may not run.
#[derive(Debug, PartialEq, Eq)]
pub struct Denial {
    /// The verdict's `rule_name`.
    pub name: &'static str,
    /// What was refused. The model chose it, so it may be anything.
    pub subject: String,
}

/// Judges the tool, and then the ids. The resolver does not run for a tool that is refused.
pub fn authorise<A: Access>(access: &A) -> Result<Option<Denial>, A::Error> {
    if let Some(subject) = access.unlisted_tool()? {
        return Ok(Some(Denial {
            name: UNKNOWN_TOOL,
            subject,
        }));
    }
    let subject = match access.ids()? {
        Ids::Allowed => return Ok(None),
        Ids::Foreign(id) => id,
        Ids::ResolverFailed(error) => format!("id_resolver failed with {error}"),
        Ids::NotACollection(kind) => format!("id_resolver returned {kind}, not a collection"),
    };
    Ok(Some(Denial {
        name: CROSS_ENTITY,
        subject,
    }))
}

impl Reply<'_> {
    /// The first secret or unapproved link in an argument. `read` gets the text that it is in.
    pub fn argument_verdict(
        &self,
        key: Option<&str>,
        text: &str,
        read: &mut String,
    ) -> Option<Match> {
        for part in key.into_iter().chain([text]) {
            let secret = self.rules.secret(part, Place::Output.bit());
            if let Some(found) = secret.or_else(|| self.link_in_argument(part)) {
                part.clone_into(read);
                return Some(found);
            }
        }
        self.rules.entry_secret(key?, text, read)
    }
}

#[cfg(test)]
mod tests {
    use super::{Access, Ids, authorise};

    struct Known(Option<&'static str>, fn() -> Result<Ids, ()>);

    impl Access for Known {
        type Error = ();

        fn unlisted_tool(&self) -> Result<Option<String>, ()> {
            Ok(self.0.map(String::from))
        }

        fn ids(&self) -> Result<Ids, ()> {
            self.1()
        }
    }

    fn name(access: Known) -> Result<Option<&'static str>, ()> {
        Ok(authorise(&access)?.map(|denial| denial.name))
    }

    #[test]
    fn only_a_listed_tool_on_allowed_ids_runs() {
        assert_eq!(name(Known(None, || Ok(Ids::Allowed))), Ok(None));
        assert_eq!(
            name(Known(Some("drop"), || Err(()))),
            Ok(Some("Unknown Tool"))
        );
        for ids in [
            || Ok(Ids::Foreign("B2".into())),
            || Ok(Ids::ResolverFailed("KeyError".into())),
            || Ok(Ids::NotACollection("str".into())),
        ] {
            assert_eq!(name(Known(None, ids)), Ok(Some("Cross-Entity Access")));
        }
        assert_eq!(name(Known(None, || Err(()))), Err(()));
    }
}
