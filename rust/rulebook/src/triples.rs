//! The form in which an engine gets a skeleton and its literals: a byte for each three neighbours.
//!
//! An engine's first filter looks at two bytes at a time. With only 26 letters, thousands of
//! literals let nearly everything through it. Pairs made the search five times faster, and triples
//! a third faster again. Four neighbours gained no more.
//! A literal's triples and its first two bytes together determine it.

/// A literal has at least this many bytes.
pub const SHORTEST_LITERAL: usize = 3;

#[inline(always)]
fn mixed(first: u8, second: u8, third: u8) -> u8 {
    // With all bytes past ASCII as one, few can stand before a literal.
    let two = first.min(0x80).wrapping_mul(9).wrapping_add(second);
    two.wrapping_mul(5).wrapping_add(third)
}

fn of(bytes: &[u8]) -> impl Iterator<Item = u8> {
    let two = bytes.iter().zip(bytes.get(1..).unwrap_or_default());
    let three = two.zip(bytes.get(2..).unwrap_or_default());
    three.map(|((&first, &second), &third)| mixed(first, second, third))
}

/// Writes the triples of a skeleton, as if a space stood before it. They are one fewer.
#[inline]
pub fn write(skeleton: &[u8], out: &mut Vec<u8>) {
    out.clear();
    if let [first, second, ..] = *skeleton {
        out.push(mixed(b' ', first, second));
        out.extend(of(skeleton));
    }
}

/// The triples to search for, each with its literal's index. There are two or more, since one
/// would be found all the time: a literal that is too short is given each byte that can lead it.
pub fn of_literals<'a>(literals: impl Iterator<Item = (u32, &'a Vec<u8>)>) -> Vec<(u32, Vec<u8>)> {
    let mut all = Vec::new();
    for (index, literal) in literals {
        if literal.len() > SHORTEST_LITERAL {
            all.push((index, of(literal).collect()));
        } else {
            let led = |lead| (index, of(&[&[lead], &literal[..]].concat()).collect());
            all.extend((b'a'..=b'z').chain([b' ', 0x80]).map(led));
        }
    }
    all
}
