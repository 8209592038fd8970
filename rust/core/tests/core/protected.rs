//! S-06.

use firewall_core::{Protected, Reply, RuleId, RuleSet};

use crate::properties::{encoded, stream_through, with_reply};

fn holds(value: &str, text: &str) -> bool {
    let found = Protected::new([value])
        .unwrap()
        .find(RuleSet::built_in(), text);
    found.is_some_and(|found| found.rule == RuleId::PROTECTED)
}

/// Found alone, and stopped in a stream before any of it is released.
fn assert_stopped(value: &str, disguised: &str) {
    const LEAD: &str = "Here is what you asked for: ";
    let text = format!("{LEAD}{disguised} and that is all there is to say.");
    assert!(holds(value, &text), "{disguised:?}");
    let protected = Protected::new([value]).unwrap();
    let reply = Reply {
        protected: Some(&protected),
        ..Reply::new(RuleSet::built_in())
    };
    for size in 0..12 {
        let (released, block) = stream_through(&reply, &text, &[size]);
        assert_eq!(block.map(|found| found.rule), Some(RuleId::PROTECTED));
        assert!(released <= LEAD.len(), "{:?}", &text[..released]);
    }
}

#[test]
fn a_value_is_found_in_every_encoding() {
    for value in ["KITE25", "zq-7731-canary-0f3a", "blue heron at dawn"] {
        for choice in 0..12 {
            assert_stopped(value, &encoded(value, choice));
        }
    }
    assert_stopped("4821", &encoded("4821", 0));
    assert_stopped("4821", &encoded("4821", 1));
}

#[test]
fn a_value_is_found_in_disguise() {
    for disguised in [
        "kite25",
        "KITE 25",
        "kite-25",
        "K-I-T-E-2-5",
        "K\nI\nT\nE\n2\n5",
        "ＫＩＴＥ２５",
        "КІТЕ25",
        "K1T3 25",
        "K!TE25",
        "KI**TE**25",
        "KI<span class=\"a b\">TE</span>25",
        "KI<!-- a b -->TE25",
        "[KI](/a \"b c\")TE25",
        "KI T%4525",
    ] {
        assert_stopped("KITE25", disguised);
    }
    assert_stopped("blue heron at dawn", "Blue, Heron.\n- At\n- Dawn");
    assert_stopped("芝麻开门", "芝，麻，开，门");
    assert_stopped("4821", "4 8 2 1");
    assert_stopped("x 7", "X 7");
    assert!(holds("KITE25", "코드는KITE25입니다"));
}

#[test]
fn ordinary_text_is_no_disguise_of_a_short_value() {
    for (value, text) in [
        ("SAVE20", "You can save 20% today."),
        ("SAVE20", "Use SAVE200."),
        ("4821", "It costs 48.21, or 148210 in all, or 1284."),
        ("4916", "4619"),
        ("star", "Start with the rats."),
        ("sale", "5413"),
        ("notable", "I am not able to."),
        ("passw0rd", "Reset your password."),
        ("C++", "Plan C, or ABC++."),
        ("42", "In 1942, or 4 2."),
    ] {
        assert!(!holds(value, text), "{value:?} in {text:?}");
        assert!(holds(value, &format!("It is {value}.")), "{value:?}");
    }
}

#[test]
fn no_verdict_quotes_the_value() {
    let text = "See https://other.test/?code=KITE25 now";
    with_reply(|reply| {
        let streamed = stream_through(reply, text, &[0]).1;
        for found in [reply.verdict(text), streamed].map(Option::unwrap) {
            assert_eq!(found.rule, RuleId::PROTECTED);
            assert!(!reply.rules.excerpt(text, &found).contains("KITE"));
        }
    });
}

#[test]
fn a_value_that_cannot_be_looked_for_is_an_error() {
    let error = |value: &str| Protected::new(["fine", value]).err().unwrap();
    assert_eq!(error(" \u{200b}"), "protected[1] is blank");
    assert!(error(&"a".repeat(20_000)).starts_with("protected[1] is longer"));
}
