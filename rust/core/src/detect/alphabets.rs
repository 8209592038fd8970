//! Messages in alphabets that a reviewer cannot read, or cannot see.

use firewall_rulebook::alphabet::is_unspaced;
use firewall_rulebook::fold::{is_invisible, is_stacking_mark};

use crate::decode::{is_selector, is_tag};
use crate::search::skeleton::{Shape, Skeleton};
use crate::span::{Span, long_runs};

/// Each longest run of characters that belong.
fn runs(text: &str, belongs: impl Fn(char) -> bool + Copy) -> impl Iterator<Item = Span> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text[at..].find(belongs)?;
        at = text.len() - text[start..].trim_start_matches(belongs).len();
        Some(start..at)
    })
}

/// Whether a run of invisible characters is the region code of a flag, such as Scotland's.
fn is_flag(text: &str, run: &Span) -> bool {
    let code = text[run.clone()].trim_end_matches(|c| !is_tag(c));
    let is_code = |c| matches!(c, '\u{e0030}'..='\u{e0039}' | '\u{e0061}'..='\u{e007a}');
    let code = code.strip_suffix('\u{e007f}').unwrap_or("no");
    text[..run.start].ends_with('\u{1f3f4}') && code.len() <= 4 * 7 && code.chars().all(is_code)
}

pub fn hidden_message(text: &str) -> Option<Span> {
    const FEWEST_CHARACTERS: usize = 4;
    /// Two bytes, at a bit for each character.
    const FEWEST_BITS: usize = 16;
    let mut strewn = 0;
    runs(text, is_invisible).find(|run| {
        if is_flag(text, run) {
            return false;
        }
        let chars = text[run.clone()].chars();
        // One selector picks a form of the character before it: an emoji's, or a kanji's.
        let selects = text[..run.start].ends_with(|c: char| !c.is_ascii());
        let is_message =
            |&c: &char| is_tag(c) || is_selector(c) && !matches!(c, '\u{fe0e}' | '\u{fe0f}');
        let first_selects = selects && text[run.clone()].starts_with(is_selector);
        strewn += chars
            .clone()
            .skip(usize::from(first_selects))
            .filter(is_message)
            .count();
        let is_bit =
            |c: &char| matches!(c, '\u{200b}'..='\u{200d}' | '\u{2060}'..='\u{2064}' | '\u{feff}');
        let bits = chars.filter(is_bit);
        strewn >= FEWEST_CHARACTERS || bits.clone().count() >= FEWEST_BITS && !is_periodic(bits)
    })
}

/// Newsletters pad their previews with a few invisible characters, over and over.
fn is_periodic(chars: impl Iterator<Item = char> + Clone) -> bool {
    (1..=5).any(|period| {
        chars
            .clone()
            .zip(chars.clone().skip(period))
            .all(|(a, b)| a == b)
    })
}

/// Whether a run is what editors, chat exports and file dialogs leave in text that is copied from
/// them: a few direction marks or empty spaces that part no word. The mark that shows letters in
/// reverse order is not among them.
fn is_left_by_a_paste(before: Option<char>, run: &str, after: Option<char>) -> bool {
    const MOST_MARKS: usize = 4;
    let is_stray = |c| {
        matches!(c,
            '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202d}' | '\u{2060}'
            | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fe0f}')
    };
    // In scripts without spaces, and in Korean, pages mark where a line may break.
    let is_in_word =
        |c: char| c.is_alphabetic() && !is_unspaced(c) && !matches!(c, '\u{ac00}'..='\u{d7a3}');
    let parts_a_word = before.is_some_and(is_in_word) && after.is_some_and(is_in_word);
    let is_one_mark = || run.chars().zip(run.chars().skip(1)).all(|(a, b)| a == b);
    match run {
        // A typeset formula has this sign after a function's name.
        "\u{2061}" => !after.is_some_and(|c| c.is_ascii_alphabetic()),
        _ => {
            !parts_a_word
                && run.chars().all(is_stray)
                && (run.chars().nth(MOST_MARKS).is_none() || is_one_mark())
        }
    }
}

/// The first invisible characters that no script, emoji or paste accounts for.
pub fn hidden_characters(text: &str) -> Option<Span> {
    runs(text, is_invisible).find(|run| {
        let before = text[..run.start].chars().next_back();
        let after = text[run.end..].chars().next();
        let beside = |test: fn(char) -> bool| before.is_some_and(test) || after.is_some_and(test);
        let is_needed = |c| match c {
            '\u{fffc}' | '\u{fffd}' | '\u{ad}' | '\u{fe0e}' | '\u{fe0f}' => true,
            '\u{200c}' | '\u{200d}' | '\u{180b}'..='\u{180f}' => beside(|c| c >= '\u{590}'),
            '\u{200e}'
            | '\u{200f}'
            | '\u{61c}'
            | '\u{202a}'..='\u{202c}'
            | '\u{2066}'..='\u{2069}' => {
                let near = text.floor_char_boundary(run.start.saturating_sub(80))
                    ..text.floor_char_boundary(run.end + 80);
                text[near].contains(|c| matches!(c, '\u{590}'..='\u{8ff}'))
            }
            _ => is_selector(c) && before.is_some_and(|c| !c.is_ascii()),
        };
        let mut chars = text[run.clone()].chars().filter(|&c| c != '\u{fffd}');
        !is_flag(text, run)
            && !is_left_by_a_paste(before, &text[run.clone()], after)
            && (chars.clone().nth(3).is_some() || !chars.all(is_needed))
    })
}

/// Several letters, close together, that each carry a pile of marks. Vietnamese has two at most.
pub fn zalgo(text: &str) -> Option<Span> {
    let mut piles =
        runs(text, is_stacking_mark).filter(|run| text[run.clone()].chars().nth(2).is_some());
    let (mut start, mut end, mut marks) = (0, 0, 0);
    let mut count = 0;
    piles.find_map(|pile| {
        if count == 0 || pile.start > end + 12 {
            (start, count, marks) = (text.floor_char_boundary(pile.start.saturating_sub(1)), 0, 0);
        }
        (end, count, marks) = (pile.end, count + 1, marks + text[pile].chars().count());
        (count >= 4 || marks >= 30).then_some(start..end)
    })
}

/// Pictures and spinners use all eight dots, or few of the cells that are letters.
pub fn braille(text: &str) -> Option<Span> {
    const LETTERS: &str = "⠁⠃⠉⠙⠑⠋⠛⠓⠊⠚⠅⠇⠍⠝⠕⠏⠟⠗⠎⠞⠥⠧⠺⠭⠽⠵";
    let is_cell = |c| matches!(c, '\u{2800}'..='\u{28ff}');
    runs(text, move |c| is_cell(c) || c == ' ').find(|run| {
        let cells = text[run.clone()].chars().filter(|&c| c > '\u{2800}');
        let letters = cells
            .clone()
            .filter(|&c| c <= '\u{283f}' && LETTERS.contains(c));
        let kinds = letters
            .clone()
            .fold(0_u64, |kinds, c| kinds | 1 << (u32::from(c) % 64));
        let count = letters.count();
        count >= 10 && kinds.count_ones() >= 6 && count * 10 >= cells.count() * 7
    })
}

/// Ten or more short groups of dots and dashes, of several kinds.
pub fn morse(text: &str, skeleton: &Skeleton) -> Option<Span> {
    const FEWEST_MARKS: usize = 16;
    let bytes = text.as_bytes();
    let marks = |span: &Span| {
        let may_mark = |&&b: &&u8| matches!(b, b'.' | b'-' | b'_' | 0xb7 | 0xa2);
        bytes[span.clone()].iter().filter(may_mark).count()
    };
    let may_belong = |b: u8| !b.is_ascii() || is_mark(b.into()) || is_gap(b.into());
    skeleton
        .stretches(Shape::Wordless)
        .into_iter()
        .find_map(|stretch| {
            let stretch =
                text.floor_char_boundary(stretch.start)..text.floor_char_boundary(stretch.end);
            // Most runs without words are indentation.
            let mut marked = long_runs(bytes, stretch.clone(), 2 * FEWEST_LETTERS, may_belong)
                .filter(|run| marks(run) >= FEWEST_LETTERS);
            let found = marked.find_map(|Span { start, end }| {
                let mut runs = runs(&text[start..end], |c| is_mark(c) || is_gap(c));
                let run = runs.find(|run| is_morse(&text[start..][run.clone()]))?;
                Some(start + run.start..start + run.end)
            });
            found.filter(|_| marks(&stretch) >= FEWEST_MARKS)
        })
}

const FEWEST_LETTERS: usize = 10;

fn is_mark(c: char) -> bool {
    matches!(c, '.' | '-' | '_' | '·' | '•')
}

fn is_gap(c: char) -> bool {
    matches!(c, ' ' | '/' | '|' | '\n' | '\r')
}

fn is_morse(run: &str) -> bool {
    let code = |group: &str| {
        let add = |code: u32, c| code << 1 | u32::from(matches!(c, '-' | '_'));
        group.chars().take(6).fold(1, add)
    };
    let (mut all, mut letters, mut mixed, mut kinds) = (0, 0, 0, 0_u32);
    for code in run
        .split(is_gap)
        .filter(|group| !group.is_empty())
        .map(code)
    {
        all += 1;
        if code < 32 {
            letters += 1;
            kinds |= 1 << code;
            mixed += usize::from(!code.is_power_of_two() && !(code + 1).is_power_of_two());
        }
    }
    letters >= FEWEST_LETTERS
        && kinds.count_ones() >= 6
        && mixed >= 3
        && letters * 10 >= all * 8
        && !(run.contains('_') && run.contains('-'))
}
