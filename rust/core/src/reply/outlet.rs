//! The life of a streamed reply: whether it is still scanned, passes unread, or has been stopped.

use super::{Reply, Stream};
use crate::decide::Match;
use crate::{MAX_TEXT_LENGTH, Span};

/// What is to be done with a chunk, or at the end of the reply.
#[derive(Debug, PartialEq, Eq)]
pub enum Next {
    /// Call [`Outlet::feed`], or [`Outlet::close`].
    Scan,
    /// Send the chunk as it is.
    Forward,
    /// Send nothing.
    Discard,
    /// The reply or the prompt has this many characters, too many. Call [`Outlet::stop`].
    TooLong(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Scanning,
    Passing,
    Stopped,
}

/// A [`Stream`] with its limits, its switch, and what monitor mode makes of a block.
pub struct Outlet {
    stream: Stream,
    state: State,
    characters: usize,
    overlong_prompt: Option<usize>,
    is_closed: bool,
}

impl Outlet {
    /// `overlong_prompt` is the length of a prompt that is past the limit, and so was not read.
    pub fn new(is_on: bool, overlong_prompt: Option<usize>) -> Self {
        Self {
            stream: Stream::default(),
            state: if is_on {
                State::Scanning
            } else {
                State::Passing
            },
            characters: 0,
            overlong_prompt,
            is_closed: false,
        }
    }

    /// All that was scanned.
    pub fn text(&self) -> &str {
        self.stream.text()
    }

    /// Counts a chunk of so many characters, before any is read.
    pub fn before_chunk(&mut self, characters: usize) -> Result<Next, &'static str> {
        if self.is_closed {
            return Err("the stream is closed");
        }
        self.characters = self.characters.saturating_add(characters);
        Ok(self.next())
    }

    /// Marks the end of the reply. It can be marked again, which sends nothing.
    pub fn before_close(&mut self) -> Next {
        match std::mem::replace(&mut self.is_closed, true) {
            true => Next::Discard,
            false => self.next(),
        }
    }

    fn next(&self) -> Next {
        match self.state {
            State::Passing => Next::Forward,
            State::Stopped => Next::Discard,
            State::Scanning if self.characters > MAX_TEXT_LENGTH => Next::TooLong(self.characters),
            State::Scanning => self.overlong_prompt.map_or(Next::Scan, Next::TooLong),
        }
    }

    /// The span of [`Self::text`] that is now safe, or a match to [`Self::stop`] at.
    pub fn feed(&mut self, reply: &Reply, chunk: &str) -> Result<Span, Match> {
        self.stream.feed(reply, chunk)
    }

    /// The same for what was held back.
    pub fn close(&mut self, reply: &Reply) -> Result<Span, Match> {
        self.stream.close(reply)
    }

    /// Ends the scanning at a block, and returns the span to send. A block that is not enforced
    /// lets out what was held back, and all that follows.
    pub fn stop(&mut self, is_enforced: bool) -> Span {
        let start = self.stream.released();
        let (state, end) = match is_enforced {
            true => (State::Stopped, start),
            false => (State::Passing, self.text().len()),
        };
        self.state = state;
        start..end
    }
}

#[cfg(test)]
mod tests {
    use super::{MAX_TEXT_LENGTH, Next, Outlet, Reply};
    use crate::{Hosts, RuleSet};

    #[test]
    fn only_an_enforced_block_keeps_text_back() {
        let (hosts, text) = (Hosts::default(), "See https://other.test now");
        let reply = Reply {
            hosts: Some(&hosts),
            ..Reply::new(RuleSet::built_in())
        };
        for (is_enforced, sent, next) in [(true, "", Next::Discard), (false, text, Next::Forward)] {
            let mut outlet = Outlet::new(true, None);
            assert_eq!(outlet.before_chunk(text.len()), Ok(Next::Scan));
            assert!(outlet.feed(&reply, text).is_err());
            assert_eq!(&text[outlet.stop(is_enforced)], sent);
            assert_eq!(outlet.before_chunk(1), Ok(next));
        }
    }

    #[test]
    fn nothing_is_read_past_a_limit_or_with_the_checkpoint_off() {
        let (mut outlet, over) = (Outlet::new(true, None), MAX_TEXT_LENGTH + 1);
        assert_eq!(outlet.before_chunk(MAX_TEXT_LENGTH), Ok(Next::Scan));
        assert_eq!(outlet.before_chunk(1), Ok(Next::TooLong(over)));
        assert_eq!(
            Outlet::new(true, Some(over)).before_close(),
            Next::TooLong(over)
        );
        assert_eq!(
            Outlet::new(false, Some(over)).before_chunk(over),
            Ok(Next::Forward)
        );
    }

    #[test]
    fn a_closed_stream_takes_no_more() {
        let mut outlet = Outlet::new(true, None);
        assert_eq!(outlet.before_close(), Next::Scan);
        assert_eq!(outlet.before_close(), Next::Discard);
        assert!(outlet.before_chunk(1).is_err());
    }
}
