//! Finds the punctuation that a pattern cannot match without. The skeleton has none, so its
//! literals cannot tell `note:` from `note`; a look for the sign spares most such confirmations.

use regex_syntax::hir::{Class, Hir, HirKind};

/// One bit for each ASCII character.
type Signs = u128;

/// As many as one vectorised search can look for.
const MOST: u32 = 3;
/// From the commonest in text to the rarest that still matters.
const BY_FREQUENCY: &[u8] = b".,\"'-\n:_()/=";

/// Up to two lists of signs, such that every match holds one of each. The rarer comes first.
pub(crate) fn required(hir: &Hir) -> Vec<Vec<u8>> {
    let mut all = requirements(hir);
    all.truncate(2);
    all.into_iter()
        .map(|signs| members(signs).collect())
        .collect()
}

/// The length of the longest match, if there is one and every match holds an ASCII digit.
pub(crate) fn reach_from_digit(hir: &Hir) -> Option<u32> {
    let longest = hir
        .properties()
        .maximum_len()
        .filter(|_| needs_digit(hir))?;
    longest.try_into().ok()
}

fn needs_digit(hir: &Hir) -> bool {
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.iter().any(u8::is_ascii_digit),
        HirKind::Class(Class::Unicode(class)) => class
            .iter()
            .all(|range| range.start().is_ascii_digit() && range.end().is_ascii_digit()),
        HirKind::Capture(capture) => needs_digit(&capture.sub),
        HirKind::Repetition(repeat) => repeat.min > 0 && needs_digit(&repeat.sub),
        HirKind::Concat(subs) => subs.iter().any(needs_digit),
        HirKind::Alternation(subs) => subs.iter().all(needs_digit),
        _ => false,
    }
}

fn members(signs: Signs) -> impl Iterator<Item = u8> {
    (0..128).filter(move |sign| signs >> sign & 1 != 0)
}

fn frequency(signs: Signs) -> usize {
    let rank = |sign| BY_FREQUENCY.iter().rev().position(|&known| known == sign);
    members(signs)
        .map(|sign| rank(sign).map_or(1, |rank| 4 + rank * rank))
        .sum()
}

fn of_char(c: char) -> Option<Signs> {
    (c.is_ascii_punctuation() || matches!(c, '\n' | '\r')).then(|| 1 << c as u8)
}

fn requirements(hir: &Hir) -> Vec<Signs> {
    let mut all: Vec<Signs> = match hir.kind() {
        HirKind::Literal(literal) => literal
            .0
            .iter()
            .filter_map(|&b| of_char(b.into()))
            .collect(),
        HirKind::Class(Class::Unicode(class)) => {
            let mut chars = class.iter().flat_map(|range| range.start()..=range.end());
            chars
                .try_fold(0, |signs, c| Some(signs | of_char(c)?))
                .into_iter()
                .collect()
        }
        HirKind::Capture(capture) => requirements(&capture.sub),
        HirKind::Repetition(repeat) if repeat.min > 0 => requirements(&repeat.sub),
        HirKind::Concat(subs) => subs.iter().flat_map(requirements).collect(),
        HirKind::Alternation(subs) => {
            let add = |signs: Signs, sub| {
                let widened = requirements(sub).into_iter().map(|own| signs | own);
                widened.min_by_key(|&signs| frequency(signs))
            };
            subs.iter().try_fold(0, add).into_iter().collect()
        }
        _ => Vec::new(),
    };
    all.retain(|signs| (1..=MOST).contains(&signs.count_ones()));
    all.sort_by_key(|&signs| (frequency(signs), signs));
    all.dedup();
    all
}

#[cfg(test)]
mod tests {
    fn required(pattern: &str) -> Vec<Vec<u8>> {
        super::required(&regex_syntax::parse(pattern).unwrap())
    }

    #[test]
    fn the_rarest_signs_of_every_alternative_are_kept() {
        assert_eq!(required(r"\w+\.\w+@\w+"), [b"@", b"."]);
        assert_eq!(required(r"a(:|=>)b"), [b":>"]);
    }

    #[test]
    fn only_a_bounded_pattern_with_a_sure_digit_has_a_reach_from_it() {
        let reach = |pattern| super::reach_from_digit(&regex_syntax::parse(pattern).unwrap());
        assert_eq!(reach("no[0-9]{2,4}|x1"), Some(6));
        for pattern in ["no[0-9]+", "no[0-9]?", "no[0-9a]", "no[0-9]|x"] {
            assert_eq!(reach(pattern), None, "{pattern}");
        }
    }

    #[test]
    fn a_sign_that_may_be_absent_is_not_required() {
        for pattern in ["a:?b", "a(:|b)", "a[: ]b", "a:*"] {
            assert!(required(pattern).is_empty(), "{pattern}");
        }
    }
}
