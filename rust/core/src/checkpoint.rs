//! The places in an agent's loop at which something is checked.

use firewall_rulebook::catalog::Place;

/// A place in an agent's loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checkpoint {
    /// A user's message.
    Input,
    /// A tool's result.
    Data,
    /// A tool's description, or a skill.
    Description,
    /// The model's call of a tool.
    ToolCall,
    /// The model's reply.
    Output,
}

impl Checkpoint {
    /// Every checkpoint.
    pub const ALL: [Self; 5] = [
        Self::Input,
        Self::Data,
        Self::Description,
        Self::ToolCall,
        Self::Output,
    ];
    /// Those that read plain text.
    pub const OF_TEXT: [Self; 4] = [Self::Input, Self::Data, Self::Description, Self::Output];

    /// The checkpoint of this name that reads plain text.
    pub fn of_text(name: &str) -> Result<Self, String> {
        let known = Self::OF_TEXT.into_iter().find(|known| known.name() == name);
        known.ok_or_else(|| {
            r#"checkpoint must be "input", "data", "description" or "output""#.into()
        })
    }

    /// What callers call it.
    pub fn name(self) -> &'static str {
        ["input", "data", "description", "tool_call", "output"][self as usize]
    }

    /// What audit records call it.
    pub fn label(self) -> &'static str {
        ["CP-1", "CP-2", "CP-2", "CP-3", "CP-4"][self as usize]
    }

    /// The mask of the places whose rules run here.
    pub fn places(self, allow_urls: bool) -> u8 {
        match self {
            Self::Input => Place::Input.bit(),
            Self::Data if !allow_urls => Place::Data.bit() | Place::Url.bit(),
            Self::Data => Place::Data.bit(),
            Self::Description => Place::Description.bit(),
            Self::ToolCall | Self::Output => Place::Output.bit(),
        }
    }
}
