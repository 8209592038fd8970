//! Some releases of libhs miss matches at certain offsets only, so each example is slid along.

use firewall_core::RuleSet;

use crate::{examples, properties};

#[test]
fn libhs_is_in_use_when_the_build_requires_it() {
    let engine = RuleSet::built_in().engine();
    match option_env!("FIREWALL_SDK_ENGINE") {
        Some("hyperscan") => assert_eq!(engine.fallback_reason, None),
        _ => assert_eq!(engine.fallback_reason.is_some(), engine.name == "portable"),
    }
    assert_eq!(properties::portable().engine().name, "portable");
}

#[test]
fn the_engines_agree_at_every_offset_and_gap() {
    let mut random = fastrand::Rng::with_seed(2);
    let filler = "lorem dolor sit amet consectetur elit sed tempor ut labore ".repeat(8);
    let (mut fired, mut tried) = (0, 0);
    for example in examples::all().iter().filter(|example| example.must_match) {
        let words: Vec<&str> = example.text.split(' ').collect();
        for offset in (0..68).chain([random.usize(68..400)]) {
            let (head, tail) = words.split_at(random.usize(..words.len()));
            let gap = match offset % 4 {
                0 => format!(" {} ", &filler[..random.usize(..48)]),
                1 => " ".repeat(random.usize(1..80)),
                _ => " ".into(),
            };
            let (lead, trail) = (&filler[..offset], &filler[..random.usize(..70)]);
            let text = format!(
                "{lead}.\n{}{gap}{}\n{trail}",
                head.join(" "),
                tail.join(" ")
            );
            tried += 1;
            fired += usize::from(properties::same_hits(&text, example.places));
        }
    }
    assert!(
        fired * 4 > tried * 3,
        "only {fired} of {tried} texts tested a match"
    );
}
