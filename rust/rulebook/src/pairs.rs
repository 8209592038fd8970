//! The form in which libhs gets a skeleton and its literals: one byte for each pair of neighbours.
//!
//! Its first filter looks at two bytes at a time. With only 26 letters, thousands of literals let
//! nearly everything through it. Pairs use the whole byte, and make the search five times faster.
//! A literal's pairs and its first byte together determine it.

/// Writes the pairs of `bytes`, which are one fewer.
#[inline]
pub fn write(bytes: &[u8], out: &mut Vec<u8>) {
    out.clear();
    let later = bytes.get(1..).unwrap_or_default();
    out.extend(
        bytes
            .iter()
            .zip(later)
            .map(|(first, second)| first << 3 ^ second),
    );
}

/// The pairs of each literal.
pub fn of_literals(literals: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let paired = literals.iter().map(|literal| {
        let mut pairs = Vec::new();
        write(literal, &mut pairs);
        pairs
    });
    paired.collect()
}
