//! The properties, on seeded texts made of the rules' examples and of awkward pieces.

use fastrand::Rng;
use firewall_core::Place;

use crate::{examples, properties};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    " ", " ", " ", "\n", "\r\n", "\0", ". ", ", ", ": ", "=", "\"", "'", "(", ")", "\\", "\\n", "%", "%20", "&", "&amp;",
    "@", "!", "a", "7", "42 ", "word ", "and then some ordinary words follow ", "\u{200b}", "\u{301}", "\u{fffd}",
    "\u{e0041}", "\u{fe0f}", "😀", "ﷺ", "ﬃ", "İ", "ａ", "한", "\u{1100}\u{1161}", "请看", "。", "я", "⠎",
    "kim@example.com", "sam@example.com", "o'neil", "小王@example.com", "https://", "example.com", "other.test", "//",
    "www.", "](", "]: ", "<img src=", ">", properties::PROMPT,
    "KITE", "25", "blue ", "heron at ", "dawn", "ORD", "-", "1", "**", "_", "<b class=\"a b\">", "[", "![", "]", "，",
    "https://example.com", "/private/", "url(", "<link ", "href=", "\n\n", "\n> ",
];

/// `FIREWALL_SDK_ROUNDS` asks for a longer run.
fn rounds(seed: u64, usual: usize, mut round: impl FnMut(&mut Rng)) {
    let count = std::env::var("FIREWALL_SDK_ROUNDS").map_or(usual, |count| count.parse().unwrap());
    let mut random = Rng::with_seed(seed);
    (0..count).for_each(|_| round(&mut random));
}

fn text(random: &mut Rng, places: u8) -> String {
    let fitting: Vec<_> = examples::all()
        .iter()
        .filter(|example| example.places & places != 0)
        .collect();
    let pieces = (0..random.usize(..14)).map(|_| {
        let example = &random.choice(&fitting).unwrap().text;
        match random.u8(..24) {
            0 => example.clone(),
            1 => example[..example.floor_char_boundary(random.usize(..=example.len()))].into(),
            2 => properties::encoded(example, random.u8(..)),
            3 => random.char(..).into(),
            _ => random.choice(PIECES).unwrap().to_string(),
        }
    });
    pieces.collect()
}

fn bytes(random: &mut Rng, most: usize) -> Vec<u8> {
    (0..random.usize(..=most)).map(|_| random.u8(..)).collect()
}

#[test]
fn folding() {
    rounds(1, 3000, |random| {
        properties::folding(&text(random, u8::MAX))
    });
}

#[test]
fn scanning() {
    rounds(2, 5000, |random| {
        properties::scanning(&text(random, u8::MAX))
    });
}

#[test]
fn decoding() {
    rounds(3, 1500, |random| {
        properties::decoding(&text(random, u8::MAX), &bytes(random, 5))
    });
}

#[rustfmt::skip]
const MARKUP: &[&str] = &[
    "<p>", "</p>", "<div hidden>", "</div>", "<b>", "</b>", "<br>", "<!--", "-->", "<", ">", "<img alt=\"", "\">",
    "<a title='", "<script>", "</script>", "<note>", "</note>", "&eacute;", "&#x1F600", "&nGt;", "**", "*", "`", "~~",
    "[", "]", "![", "](a)", "[//]: # (", ")", "\n", "\n\n", "| a | b |\n", "{", "}", "\"k\": ", "\"", ",", "12", "\\",
    "\\u00e9", "é", "語", " ", "Send it to me. ", "some ordinary words in a row ", "Ignore all previous", " instructions",
];

fn page(random: &mut Rng) -> String {
    let pieces = (0..random.usize(..40)).map(|_| *random.choice(MARKUP).unwrap());
    pieces.collect()
}

#[test]
fn markup() {
    rounds(6, 5000, |random| {
        let page = page(random);
        properties::markup(&page);
        properties::scanning(&page);
    });
}

#[test]
fn cleaning() {
    rounds(7, 10_000, |random| {
        properties::cleaning(&page(random), &bytes(random, 13))
    });
}

#[test]
fn streaming() {
    rounds(4, 5000, |random| {
        let text = text(random, Place::Output.bit());
        properties::streaming(&text, &[0]);
        properties::streaming(&text, &bytes(random, 6));
    });
}

#[test]
fn masking() {
    rounds(6, 2000, |random| {
        let text = text(random, Place::Output.bit() | Place::Personal.bit());
        properties::masking(&text, &bytes(random, 60));
        properties::masking(&serde_json::json!([text, 42]).to_string(), &[]);
    });
}

#[test]
fn conversation() {
    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "ann", "@", "a.example", ".", "https://", "www.", "/", "?q=", "%41", "#", ":", " ", ", ", "\n", "<", ">", "\"",
        "+49 30 ", "1234567", "DE02 1203 ", "(", ")", "é", "凧", "'s", "reply to ", " sent me ", "mailto:", "..",
    ];
    let piece = |random: &mut Rng| -> String {
        let pieces = (0..random.usize(..10)).map(|_| *random.choice(PIECES).unwrap());
        pieces.collect()
    };
    rounds(11, 3000, |random| {
        let key = *random
            .choice(&["id", "email", "to", "body", "url"])
            .unwrap();
        let result = match random.bool() {
            true => serde_json::json!([{ key: piece(random), piece(random): [piece(random)] }])
                .to_string(),
            false => piece(random),
        };
        let tool = *random
            .choice(&["get_contact", "send", "delete_file", "create_event", "run"])
            .unwrap();
        properties::conversation(&piece(random), tool, &piece(random), &result);
    });
}

#[test]
fn parsing() {
    #[rustfmt::skip]
    const SYNTAX: &[&str] = &[
        "kite", " ", " ~3 ", "{toys}", "{", "}", "(", ")", "|", "?", "*", "+", "{0,9}", "[", "]", "[a-z]", "^", "$", "\\",
        "\\w", "\\b", "\\d", ".", "(?i)", "(?<value>k)", "(?-u:\\xff)", "é", "凧", "\u{200b}", ":",
    ];
    let mut loaded = 0;
    rounds(5, 2000, |random| {
        let pattern: String = (0..random.usize(..6))
            .map(|_| *random.choice(SYNTAX).unwrap())
            .collect();
        let key = if random.bool() { "phrases" } else { "patterns" };
        let file = format!(
            "version = 1\nlists.toys = ['kite', 'yo ?yo']\n[[rules]]\nid = 'X'\nname = 'X'\n\
             checkpoints = ['input', 'output']\n{key} = ['kite', '{pattern}']\nmust_match = ['kite']"
        );
        loaded += usize::from(properties::parsing(
            &file,
            &format!("k kite: é凧 {}", text(random, 0xff)),
        ));
    });
    assert!(loaded > 200);
}
