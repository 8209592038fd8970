//! CP-3: whether a tool call may run. It never fails open.

use firewall_rulebook::catalog::Place;

use crate::decide::Match;
use crate::ids::{CROSS_ENTITY, UNKNOWN_TOOL};
use crate::reply::Reply;

/// What the application knows of a call. Its names and ids are its own objects.
pub trait Access {
    /// Why a question could not be answered.
    type Error;
    /// What names one of the application's records.
    type Id;

    /// The tool's name.
    fn tool(&self) -> Result<String, Self::Error>;

    /// Whether `allowed_tools` has the tool. `None` if there is no such list.
    fn is_tool_listed(&self) -> Result<Option<bool>, Self::Error>;

    /// Runs the resolver.
    fn touched(&self) -> Result<Touched<Self::Id>, Self::Error>;

    /// Whether `allowed_ids` has an id. `None` if there is no such list.
    fn is_id_listed(&self, id: &Self::Id) -> Result<Option<bool>, Self::Error>;

    /// An id as text.
    fn spell(&self, id: &Self::Id) -> Result<String, Self::Error>;

    /// The name of an error's type. An interrupt is handed back.
    fn type_of(&self, error: Self::Error) -> Result<String, Self::Error>;
}

/// What the resolver says that a call touches.
pub enum Touched<Id> {
    /// There is no resolver.
    Unknown,
    /// These ids.
    Ids(Vec<Id>),
    /// It returned no collection, but a value of this type.
    Other(String),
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
    if access.is_tool_listed()? == Some(false) {
        return Ok(Some(Denial {
            name: UNKNOWN_TOOL,
            subject: access.tool()?,
        }));
    }
    let subject = match refused_id(access) {
        Ok(subject) => subject,
        // The error's message may quote the arguments.
        Err(error) => Some(format!(
            "id_resolver failed with {}",
            access.type_of(error)?
        )),
    };
    Ok(subject.map(|subject| Denial {
        name: CROSS_ENTITY,
        subject,
    }))
}

/// Without a list of ids, none is allowed.
fn refused_id<A: Access>(access: &A) -> Result<Option<String>, A::Error> {
    let ids = match access.touched()? {
        Touched::Unknown => Vec::new(),
        Touched::Ids(ids) => ids,
        Touched::Other(kind) => {
            return Ok(Some(format!(
                "id_resolver returned {kind}, not a collection"
            )));
        }
    };
    for id in &ids {
        if access.is_id_listed(id)? != Some(true) {
            return access.spell(id).map(Some);
        }
    }
    Ok(None)
}

impl Reply<'_> {
    /// Whether the arguments of a call that is authorised must be scanned too.
    pub fn reads_arguments(&self) -> bool {
        self.hosts.is_some()
    }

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
    use super::{Access, Touched, authorise};

    type Outcome<T> = Result<T, &'static str>;

    /// Whether the tool is listed, the resolver, and the allowed ids.
    struct Call(
        Option<bool>,
        fn() -> Outcome<Touched<u8>>,
        Option<&'static [u8]>,
    );

    impl Access for Call {
        type Error = &'static str;
        type Id = u8;

        fn tool(&self) -> Outcome<String> {
            Ok("drop".into())
        }

        fn is_tool_listed(&self) -> Outcome<Option<bool>> {
            Ok(self.0)
        }

        fn touched(&self) -> Outcome<Touched<u8>> {
            self.1()
        }

        fn is_id_listed(&self, id: &u8) -> Outcome<Option<bool>> {
            Ok(self.2.map(|ids| ids.contains(id)))
        }

        fn spell(&self, id: &u8) -> Outcome<String> {
            Ok(id.to_string())
        }

        fn type_of(&self, error: &'static str) -> Outcome<String> {
            error.ends_with("Error").then(|| error.into()).ok_or(error)
        }
    }

    #[test]
    fn only_a_listed_tool_on_allowed_ids_runs() {
        let two = || Ok(Touched::Ids(vec![1, 2]));
        for (call, refused) in [
            (Call(None, || Ok(Touched::Unknown), None), None),
            (Call(Some(true), two, Some(&[1, 2])), None),
            (Call(Some(false), || Err("Interrupt"), None), Some("drop")),
            (Call(None, two, Some(&[1])), Some("2")),
            (Call(None, two, None), Some("1")),
            (
                Call(None, || Err("KeyError"), None),
                Some("id_resolver failed with KeyError"),
            ),
            (
                Call(None, || Ok(Touched::Other("str".into())), None),
                Some("id_resolver returned str, not a collection"),
            ),
        ] {
            let denial = authorise(&call).unwrap();
            assert_eq!(denial.as_ref().map(|it| &*it.subject), refused);
        }
        let interrupted = Call(None, || Err("Interrupt"), None);
        assert_eq!(authorise(&interrupted), Err("Interrupt"));
    }
}
