//! Stretches of a text.

/// Byte offsets into a text.
pub type Span = std::ops::Range<usize>;

/// Adds a span to spans in order, as part of the last if they touch.
pub(crate) fn join(spans: &mut Vec<Span>, next: Span) {
    match spans.last_mut() {
        Some(last) if next.start <= last.end => last.end = last.end.max(next.end),
        _ => spans.push(next),
    }
}
