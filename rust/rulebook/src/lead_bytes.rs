//! Shrinks the automata of wide classes. In valid UTF-8, a class made of whole blocks is decided
//! by a character's first byte, so it needs two states where it would have had a dozen.

use regex_syntax::hir::{
    Capture, Class, ClassBytes, ClassBytesRange, ClassUnicode, Hir, HirKind, Repetition,
};

/// An expression with the same matches in text that is not cut inside a character.
pub(crate) fn shrink(hir: Hir) -> Hir {
    match hir.into_kind() {
        HirKind::Class(Class::Unicode(class)) => match first_bytes(&class) {
            Some(first) if !class.is_ascii() => {
                let later = ClassBytes::new([ClassBytesRange::new(0x80, 0xbf)]);
                let sub = Box::new(Hir::class(Class::Bytes(later)));
                let rest = Repetition {
                    min: 0,
                    max: None,
                    greedy: true,
                    sub,
                };
                Hir::concat(vec![Hir::class(Class::Bytes(first)), Hir::repetition(rest)])
            }
            _ => Hir::class(Class::Unicode(class)),
        },
        HirKind::Class(bytes) => Hir::class(bytes),
        HirKind::Empty => Hir::empty(),
        HirKind::Literal(literal) => Hir::literal(literal.0),
        HirKind::Look(look) => Hir::look(look),
        HirKind::Repetition(repetition) => Hir::repetition(Repetition {
            sub: Box::new(shrink(*repetition.sub)),
            ..repetition
        }),
        HirKind::Capture(capture) => Hir::capture(Capture {
            sub: Box::new(shrink(*capture.sub)),
            ..capture
        }),
        HirKind::Concat(subs) => Hir::concat(subs.into_iter().map(shrink).collect()),
        HirKind::Alternation(subs) => Hir::alternation(subs.into_iter().map(shrink).collect()),
    }
}

/// The first bytes of the members, unless another character has one of them too.
fn first_bytes(class: &ClassUnicode) -> Option<ClassBytes> {
    let first = |c: char| c.encode_utf8(&mut [0; 4]).as_bytes()[0];
    let ranges = class.iter().map(|range| {
        let (start, end) = (range.start(), range.end());
        let neighbours = [('\0'..start).next_back(), (end..=char::MAX).nth(1)];
        let whole = neighbours[0].map(first) != Some(first(start))
            && neighbours[1].map(first) != Some(first(end));
        whole.then(|| ClassBytesRange::new(first(start), first(end)))
    });
    let mut bytes = ClassBytes::new(ranges.collect::<Option<Vec<_>>>()?);
    bytes.difference(&ClassBytes::new([ClassBytesRange::new(0x80, 0xc1)]));
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use regex_automata::meta::Regex;

    #[test]
    fn every_character_is_matched_whole_as_before() {
        let text: String = ('\0'..=char::MAX).step_by(7).collect();
        for pattern in [
            r"[^a]",
            r"[a\x{c0}-\x{1fff}\x{3000}-\x{ffff}]{2}",
            r"[\x{c1}-\x{1fff}]",
            r".+?",
        ] {
            let hir = regex_syntax::parse(pattern).unwrap();
            let [before, after] = [hir.clone(), super::shrink(hir)]
                .map(|hir| Regex::builder().build_from_hir(&hir).unwrap());
            assert!(
                before.find_iter(&text).eq(after.find_iter(&text)),
                "{pattern}"
            );
        }
    }
}
