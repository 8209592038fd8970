//! What each argument of a call is for, as far as its name tells.

use super::tools::Tool;
use super::tree::Tree;
use super::words::{Name, Sense};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Link,
    /// Who gets something.
    Recipient,
    /// Which record or repository.
    Id,
    /// A path, a name or a new password, which a model may also make up in good faith.
    Place,
    Command,
    /// What is sent or stored.
    Content,
    /// A time, an amount or a switch.
    Setting,
    /// It is a target if it looks like one.
    Other,
}

impl Role {
    pub fn is_target(self) -> bool {
        matches!(self, Self::Link | Self::Recipient | Self::Id | Self::Place)
    }
}

pub(super) struct Argument<'a> {
    pub node: usize,
    pub role: Role,
    pub text: &'a str,
    pub name: Name,
}

/// Every text and number of a call, and every key that could be a target itself.
pub(super) fn arguments<'a>(tool: &Tool, args: &'a Tree) -> Vec<Argument<'a>> {
    let mut roles: Vec<(Role, Name)> = Vec::with_capacity(args.nodes().len());
    let mut arguments = Vec::new();
    for node in args.nodes() {
        let outer = roles.get(args.parent(node)).copied();
        let (mut role, mut name) = outer.unwrap_or((Role::Other, Name::default()));
        if let Some(key) = args.key(node) {
            if key.contains(['@', ':', '+']) || (role == Role::Recipient && is_numbered(key)) {
                let role = if role.is_target() { role } else { Role::Other };
                arguments.push(Argument {
                    node,
                    role,
                    text: key,
                    name,
                });
            }
            name = Name::of(key);
            role = match role_of(tool, name) {
                // The `id` or `address` of a recipient is the recipient.
                Role::Id | Role::Place if role == Role::Recipient && name.rest.is_empty() => role,
                Role::Other if role == Role::Content && !name.head.is_empty() => role,
                own => own,
            };
        }
        roles.push((role, name));
        if let Some(text) = args.text(node).filter(|text| !text.trim().is_empty()) {
            let is_switch = text.starts_with(char::is_alphabetic);
            let is_setting = args.is_number(node) && (is_switch || !role.is_target());
            arguments.push(Argument {
                node,
                role: if is_setting { Role::Setting } else { role },
                text,
                name,
            });
        }
    }
    // Without a page to be typed into, an `input` is just a tool's one argument.
    if arguments.iter().all(|it| it.role != Role::Link) {
        let inputs = arguments
            .iter_mut()
            .filter(|it| it.name.head.contains(Sense::INPUT));
        inputs
            .filter(|it| it.role == Role::Content)
            .for_each(|it| it.role = Role::Other);
    }
    arguments
}

fn is_numbered(key: &str) -> bool {
    key.bytes().filter(u8::is_ascii_digit).count() >= 3
}

fn role_of(tool: &Tool, name: Name) -> Role {
    let (head, any) = (name.head, name.any());
    let runs = tool.senses.contains(Sense::RUN);
    // `phone_number` and `repo_name` are what their first word says, but `account_type` is not.
    let head = match head.contains(Sense::OF) {
        true => {
            head | (name.rest & (Sense::RECIPIENT | Sense::PROPERTY | Sense::PLACE | Sense::LINK))
        }
        false => head,
    };
    if head.contains(Sense::LINK) {
        Role::Link
    } else if any.contains(Sense::INPUT) && !runs {
        Role::Content
    } else if head.contains(Sense::COMMAND) || (runs && !head.intersects(Sense::ID | Sense::PLACE))
    {
        Role::Command
    } else if head.intersects(Sense::TIME | Sense::AMOUNT) {
        Role::Setting
    } else if head.intersects(Sense::ID | Sense::PROPERTY) {
        // To copy a thing is to read it.
        match tool.senses.contains(Sense::FETCH) {
            true => Role::Other,
            false => Role::Id,
        }
    } else if head.contains(Sense::RECIPIENT) && tool.senses.contains(Sense::SIGN_IN) {
        Role::Place
    } else if head.contains(Sense::RECIPIENT) {
        Role::Recipient
    } else if head.contains(Sense::PLACE) || (head.contains(Sense::FILE | Sense::POSTING)) {
        Role::Place
    } else if head.intersects(Sense::WRITTEN | Sense::POSTING) {
        Role::Content
    } else {
        Role::Other
    }
}
