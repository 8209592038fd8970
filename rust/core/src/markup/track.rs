//! Text that was put together from stretches of a source, and remembers where they came from.

use crate::Span;

/// A stretch of the source, and what stands for it. If their lengths agree, so do their offsets.
#[derive(Clone)]
pub(crate) struct Run {
    pub source: Span,
    pub said: Span,
}

#[derive(Default)]
pub(crate) struct Track {
    text: String,
    runs: Vec<Run>,
    /// The passages, without the white space around them.
    blocks: Vec<Run>,
    is_open: bool,
}

impl Track {
    /// With room for the text of a short source, since growing step by step takes longer.
    pub fn for_source(length: usize) -> Self {
        let length = length.min(4096);
        Self {
            text: String::with_capacity(length),
            runs: Vec::with_capacity(length / 32),
            blocks: Vec::with_capacity(length / 64),
            is_open: false,
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn blocks(&self) -> &[Run] {
        &self.blocks
    }

    /// The runs that a span of this text touches.
    pub fn runs(&self, said: &Span) -> &[Run] {
        let first = self.runs.partition_point(|run| run.said.end <= said.start);
        let end = self.runs.partition_point(|run| run.said.start < said.end);
        &self.runs[first..end.max(first)]
    }

    /// Adds to the open block, or opens one.
    pub fn push(&mut self, source: Span, said: &str) {
        if said.is_empty() {
            return;
        }
        let at = self.text.len();
        let run = Run {
            source,
            said: at..at + said.len(),
        };
        self.text.push_str(said);
        let solid = said.trim_start();
        if !solid.is_empty() {
            let start = run.said.end - solid.len();
            let said = start..start + solid.trim_end().len();
            let source = run.source_of(&said);
            match self.blocks.last_mut() {
                Some(block) if self.is_open => {
                    (block.source.end, block.said.end) = (source.end, said.end);
                }
                _ => self.blocks.push(Run { source, said }),
            }
            self.is_open = true;
        }
        self.runs.push(run);
    }

    /// Ends the open block.
    pub fn close(&mut self) {
        self.is_open = false;
    }

    /// The span of the source that a span of this text came from.
    pub fn source_of(&self, said: Span) -> Span {
        let runs = self.runs(&said);
        match (runs.first(), runs.last()) {
            (Some(first), Some(last)) => first.source_of(&said).start..last.source_of(&said).end,
            _ => {
                let end = self.runs.last().map_or(0, |run| run.source.end);
                end..end
            }
        }
    }

    /// The reverse of [`Self::source_of`], for a track whose runs are in the order of the source.
    pub fn said_of(&self, source: Span) -> Span {
        let offset = |at: usize, inside: fn(&Span) -> usize| {
            let index = self.runs.partition_point(|run| run.source.end <= at);
            match self.runs.get(index) {
                None => self.text.len(),
                Some(run) if at <= run.source.start => run.said.start,
                Some(run) if run.is_aligned() => run.said.start + at - run.source.start,
                Some(run) => inside(&run.said),
            }
        };
        let start = offset(source.start, |said| said.start);
        let end = offset(source.end, |said| said.end);
        self.text.floor_char_boundary(start)..self.text.ceil_char_boundary(end)
    }
}

impl Run {
    pub fn is_aligned(&self) -> bool {
        self.source.len() == self.said.len()
    }

    /// Where the part of a span that lies in this run came from.
    pub fn source_of(&self, said: &Span) -> Span {
        if !self.is_aligned() {
            return self.source.clone();
        }
        let offset = |at: usize| at.clamp(self.said.start, self.said.end) - self.said.start;
        self.source.start + offset(said.start)..self.source.start + offset(said.end)
    }
}
