//! Tells generated strings from names that a person wrote.

/// Numbers that occur in names: `oauth2`, `base64`, `x509`.
const NUMBERS_IN_NAMES: &[&str] = &[
    "1", "2", "3", "4", "5", "8", "11", "12", "16", "32", "64", "128", "256", "365", "384", "509",
    "512", "1024", "2048", "4096", "25519",
];

/// Runs of digits, and runs of letters cut where a capital follows a small letter.
fn pieces(value: &str) -> impl Iterator<Item = &[u8]> {
    let continues = |left: &u8, right: &u8| {
        if left.is_ascii_digit() {
            right.is_ascii_digit()
        } else if left.is_ascii_uppercase() {
            right.is_ascii_alphabetic()
        } else {
            left.is_ascii_lowercase() && right.is_ascii_lowercase()
        }
    };
    let runs = value.as_bytes().chunk_by(continues);
    runs.filter(|run| run[0].is_ascii_alphanumeric())
}

fn is_consonant(byte: &u8) -> bool {
    byte.is_ascii_alphabetic() && !b"aeiouyAEIOUY".contains(byte)
}

/// Could be part of a name: a common number, or letters with a vowel, in a word's case.
fn is_word(piece: &[u8]) -> bool {
    if piece[0].is_ascii_digit() {
        return NUMBERS_IN_NAMES
            .iter()
            .any(|number| number.as_bytes() == piece);
    }
    let rest = &piece[1..];
    !rest.is_empty()
        && !piece.iter().all(is_consonant)
        && (rest.iter().all(u8::is_ascii_lowercase) || rest.iter().all(u8::is_ascii_uppercase))
}

/// Has a stretch that does not divide into words, or that cannot be pronounced.
pub(super) fn looks_random(value: &str) -> bool {
    let is_jumbled = |part: &str| pieces(part).filter(|piece| !is_word(piece)).count() >= 3;
    let is_unspeakable = |piece: &[u8]| {
        let mut clusters = piece.split(|byte| !is_consonant(byte));
        piece.len() >= 24 || clusters.any(|cluster| cluster.len() >= 7)
    };
    value.split(['_', '-', '.', '/']).any(is_jumbled) || pieces(value).any(is_unspeakable)
}

/// Has capitals, small letters and digits, which take turns too often to be words or code.
pub(super) fn is_scrambled(value: &str) -> bool {
    let classes = [
        u8::is_ascii_uppercase,
        u8::is_ascii_lowercase,
        u8::is_ascii_digit,
    ];
    let runs = value.split(|c: char| !c.is_ascii_alphanumeric());
    let turns: usize = runs.map(|run| pieces(run).skip(1).count()).sum();
    let is_long_word = |piece: &&[u8]| piece.len() >= 4 && is_word(piece);
    let in_words: usize = pieces(value).filter(is_long_word).map(<[u8]>::len).sum();
    classes
        .iter()
        .all(|class| value.as_bytes().iter().any(class))
        && turns >= 3
        && in_words * 2 < value.len()
        && pieces(value).filter(|piece| !is_word(piece)).count() >= 3
}

/// Looks random, or holds more digits than a name would.
pub(super) fn looks_generated(value: &str) -> bool {
    let numbers = pieces(value).filter(|piece| piece[0].is_ascii_digit() && !is_word(piece));
    let (count, digits) = numbers.fold((0, 0), |(count, digits), n| (count + 1, digits + n.len()));
    count >= 2 || digits >= 3 || looks_random(value)
}

/// Could be a name in code or in a configuration file.
pub(super) fn is_name(value: &str) -> bool {
    value.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && value
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
}

/// `settings.api_key`, `server.key`.
pub(super) fn is_dotted_name(value: &str) -> bool {
    value.contains('.') && value.split('.').all(is_name)
}

/// Words and a date, or a timestamp: `tls-cert-2024-03`, `2024-03-15T10:30:00Z`.
pub(super) fn is_dated(value: &str) -> bool {
    let is_year = |part: &str| matches!(part.parse(), Ok(1990..=2099_u16));
    let is_plain = |part: &str| {
        is_year(part) || part.len() <= 5 || part.bytes().all(|byte| byte.is_ascii_lowercase())
    };
    let mut parts = value.split(['-', '_', ':']);
    let is_worded = value.starts_with(|c: char| c.is_ascii_lowercase()) && !looks_random(value);
    let is_timestamp = value.contains(':') && parts.clone().next().is_some_and(is_year);
    (is_worded || is_timestamp) && parts.clone().any(is_year) && parts.all(is_plain)
}

pub(super) fn is_uuid(value: &str) -> bool {
    value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && value
            .bytes()
            .all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}
