//! Puts the originals back, in a whole text or as it arrives.

use super::json::{self, Position};
use super::placeholder::{self, Miss};
use super::{Kind, Vault};

/// The restoring of one text.
pub struct Restoring {
    secrets: bool,
    held: Vec<u8>,
    /// Of the text before `held`.
    position: Position,
    last_byte: Option<u8>,
    restored: Vec<usize>,
}

/// What stands at a place in the text.
enum Next {
    /// An entry's placeholder, with its end.
    Original(usize, usize),
    Undecided,
    Text,
}

impl Restoring {
    /// Without `secrets`, a secret's placeholder stays.
    pub fn new(secrets: bool) -> Self {
        Self {
            secrets,
            held: Vec::new(),
            position: Position::default(),
            last_byte: None,
            restored: Vec::new(),
        }
    }

    /// Which of the vault's entries were put back, in the order of the text.
    pub fn restored(&self) -> &[usize] {
        &self.restored
    }

    /// Takes a chunk, and returns all that cannot be the start of a placeholder.
    pub fn feed(&mut self, vault: &Vault, chunk: &[u8], is_last: bool) -> Vec<u8> {
        let mut text = std::mem::take(&mut self.held);
        text.extend(chunk);
        let mut out = Vec::with_capacity(text.len());
        let mut at = 0;
        while at < text.len() {
            let may_begin =
                |&byte: &u8| placeholder::may_begin(byte) || byte == b'"' && vault.holds_numbers;
            let plain = text[at..].iter().position(may_begin);
            let mut end = plain.map_or(text.len(), |length| at + length.max(1));
            let next = match plain {
                Some(0) if text[at] == b'"' => self.number_at(vault, &text, at, is_last),
                Some(0) => self.placeholder_at(vault, &text, at, self.last_byte, is_last),
                _ => Next::Text,
            };
            match next {
                Next::Undecided => break,
                Next::Text => out.extend(&text[at..end]),
                Next::Original(index, its_end) => {
                    let entry = &vault.entries[index];
                    match &entry.in_json {
                        _ if self.position != Position::InString || entry.kind == Kind::LITERAL => {
                            out.extend(&entry.text);
                        }
                        Some(spelled) => out.extend(spelled),
                        None => out.extend(json::escaped(&entry.text)),
                    }
                    self.restored.push(index);
                    end = its_end;
                }
            }
            self.position.pass(&text[at..end]);
            (self.last_byte, at) = (Some(text[end - 1]), end);
        }
        self.held = text.split_off(at);
        out
    }

    /// The entry of a number whose placeholder is all of this text.
    pub fn whole_number(&self, vault: &Vault, text: &[u8]) -> Option<usize> {
        match self.placeholder_at(vault, text, 0, None, true) {
            Next::Original(index, end) if end == text.len() => {
                vault.entries[index].is_number.then_some(index)
            }
            _ => None,
        }
    }

    fn placeholder_at(
        &self,
        vault: &Vault,
        text: &[u8],
        at: usize,
        before: Option<u8>,
        is_last: bool,
    ) -> Next {
        let is_wanted = |kind: &Kind| self.secrets || *kind != Kind::SECRET;
        match placeholder::read(text, at, before) {
            Ok(written) => match vault.by_name.get(&written.name) {
                Some(&index) if is_wanted(&vault.entries[index].kind) => {
                    Next::Original(index, written.span.end)
                }
                _ => Next::Text,
            },
            Err(Miss::Cut(name)) if !is_last => {
                let mut kinds = vault.kinds_in_use.iter().filter(|kind| is_wanted(kind));
                match kinds.any(|kind| could_become(&name, kind.as_str())) {
                    true => Next::Undecided,
                    false => Next::Text,
                }
            }
            Err(_) => Next::Text,
        }
    }

    /// A JSON string that is a number's placeholder, and no key, becomes the number again.
    fn number_at(&self, vault: &Vault, text: &[u8], at: usize, is_last: bool) -> Next {
        if self.position != Position::BetweenStrings {
            return Next::Text;
        }
        match self.placeholder_at(vault, text, at + 1, Some(b'"'), is_last) {
            Next::Original(index, end) if vault.entries[index].is_number => match text[end..] {
                [] | [b'"'] if !is_last => Next::Undecided,
                [b'"', b':', ..] => Next::Text,
                [b'"', ..] => Next::Original(index, end + 1),
                _ => Next::Text,
            },
            Next::Undecided => Next::Undecided,
            _ => Next::Text,
        }
    }
}

fn could_become(begun: &str, kind: &str) -> bool {
    let number = begun.strip_prefix(kind).and_then(|r| r.strip_prefix('_'));
    kind.starts_with(begun) || number.is_some_and(|n| n.bytes().all(|byte| byte.is_ascii_digit()))
}
