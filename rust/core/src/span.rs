//! Stretches of a text.

/// Byte offsets into a text.
pub type Span = std::ops::Range<usize>;

/// Each longest run of bytes that belong, if it has at least `shortest`. A short one is mostly
/// passed over unread.
#[inline]
pub(crate) fn long_runs(
    text: &[u8],
    within: Span,
    shortest: usize,
    belongs: impl Fn(u8) -> bool,
) -> impl Iterator<Item = Span> {
    let (text, mut start) = (&text[..within.end], within.start);
    std::iter::from_fn(move || {
        while let Some(gap) = text
            .get(start..start + shortest)?
            .iter()
            .rposition(|&b| !belongs(b))
        {
            start += gap + 1;
        }
        let rest = text[start + shortest..].iter().take_while(|&&b| belongs(b));
        let run = start..start + shortest + rest.count();
        start = run.end;
        Some(run)
    })
}

/// Adds a span to spans in order, as part of the last if they touch.
pub(crate) fn join(spans: &mut Vec<Span>, next: Span) {
    match spans.last_mut() {
        Some(last) if next.start <= last.end => last.end = last.end.max(next.end),
        _ => spans.push(next),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn long_runs_are_whole_and_end_with_their_span() {
        let runs = |within| super::long_runs(b"ab abc a abcde  abcd", within, 3, |b| b != b' ');
        assert!(runs(0..20).eq([3..6, 9..14, 16..20]));
        assert!(runs(4..19).eq([9..14, 16..19]));
        assert_eq!(runs(12..18).next(), None);
    }
}
