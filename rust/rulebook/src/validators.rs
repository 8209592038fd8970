//! Checks on a match that no pattern can express: checksums, placeholders and randomness.
//!
//! A validator sees the folded match, or its `value` group, with its case kept. Each takes any
//! string, in linear time.

mod credentials;
mod crypto_address;
mod email;
mod numbers;
mod placeholder;
mod shape;

/// A named check, written `validator = "name"` in a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Validator {
    /// A key in a provider's own format: anything but a placeholder.
    Key,
    /// A value that looks generated, unlike a placeholder, a reference or a name in code.
    Secret,
    /// As `Secret`, for names that also label ids: a UUID or a `0x` address is refused.
    Token,
    /// A password where only a literal can stand: anything but a placeholder or a reference.
    Password,
    /// A password where code or prose could stand: it must also mix letters with digits or signs.
    MixedPassword,
    /// A password that a machine made: it does not divide into words and numbers.
    GeneratedPassword,
    /// A password where anything could stand: a jumble of capitals, small letters and digits.
    ScrambledPassword,
    /// Base64 of `user:password`, with a password that is no placeholder.
    BasicAuth,
    /// A JSON Web Token whose header names an algorithm.
    Jwt,
    /// A payment card number: a known network, its length, and the Luhn checksum.
    Card,
    /// An IBAN with a right mod-97 checksum.
    Iban,
    /// A US Social Security number in a range that can be issued.
    Ssn,
    /// A US bank routing number: a Federal Reserve prefix, and the ABA checksum.
    RoutingNumber,
    /// A phone number of 7 to 15 digits, not all alike, and no date or range of years.
    Phone,
    /// A Base58Check or Bech32 address with a right checksum, or an Ethereum address.
    CryptoAddress,
    /// An email address, and no file, service, package or call with an `@` in it.
    Email,
}

impl Validator {
    /// Whether `value` is what this validator looks for, so that the match stands.
    pub fn accepts(self, value: &str) -> bool {
        match self {
            Self::Key => credentials::is_key(value),
            Self::Secret => credentials::is_secret(value),
            Self::Token => credentials::is_token(value),
            Self::Password => credentials::is_password(value),
            Self::MixedPassword => credentials::is_mixed_password(value),
            Self::GeneratedPassword => credentials::is_generated_password(value),
            Self::ScrambledPassword => credentials::is_scrambled_password(value),
            Self::BasicAuth => credentials::is_basic_auth(value),
            Self::Jwt => credentials::is_jwt(value),
            Self::Card => numbers::is_card(value),
            Self::Iban => numbers::is_iban(value),
            Self::Ssn => numbers::is_ssn(value),
            Self::RoutingNumber => numbers::is_routing_number(value),
            Self::Phone => numbers::is_phone(value),
            Self::CryptoAddress => crypto_address::is_address(value),
            Self::Email => email::is_address(value),
        }
    }
}

#[cfg(test)]
mod tests;
