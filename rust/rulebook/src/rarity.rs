//! A rough guess at how often a literal turns up in ordinary text. It steers speed, never verdicts.

use once_cell::race::OnceBox;
use rustc_hash::FxHashMap;

use crate::alphabet::{is_unspaced, skeleton_of};

/// The share of all words that each of these has, about.
const COMMON_WORDS: [(f64, &str); 3] = [
    (
        0.02,
        "the of and to a in is i you that it for s de la el en que le der die und",
    ),
    (
        0.004,
        "on with as be are this was at by or an from your have not my me can we will if all do \
         has but they he she his her their what how which there so no our t please one more about \
         would self id name les des los las del un una por para con se es du et da di il che non \
         ist das zu sie ich den em um e o",
    ),
    (
        0.0008,
        "also after again any am back based been before being between both call code could data \
         date day def did does don each else email error even every false file find first \
         following function get give go good had help here him import include information into \
         its just know last let like line list ll m made make many may message most much must \
         need new next none now null number only order other out over own people per provide re \
         read request response result return same say see send set should show some start state \
         status string such sure system take tell text than them then these those through time \
         true two type under up us use used user using value ve very want way well were when \
         where while who why without work write year act answer content model output input \
         question task key end add create above http https com www",
    ),
];

fn share_of(word: &str) -> Option<f64> {
    static SHARES: OnceBox<FxHashMap<String, f64>> = OnceBox::new();
    let shares = SHARES.get_or_init(|| {
        let listed = COMMON_WORDS.iter().rev().flat_map(|&(share, words)| {
            words.split(' ').map(move |word| (skeleton_of(word), share))
        });
        Box::new(listed.collect())
    });
    shares.get(word).copied()
}

/// How many times a kilobyte of ordinary text holds this piece of a skeleton.
pub fn hits_per_kilobyte(literal: &str) -> f64 {
    const WORDS_PER_KILOBYTE: f64 = 180.0;
    /// Words that stand together in a rule also stand together in text more than by chance.
    const AFFINITY: f64 = 25.0;
    const AS_WHOLE_WORD: [f64; 7] = [1.0, 5e-3, 1e-3, 2e-4, 1e-4, 7e-5, 5e-5];
    const AS_ONE_END: [f64; 7] = [1.0, 8e-2, 1e-2, 15e-4, 3e-4, 1e-4, 6e-5];
    const AS_ANY_PART: [f64; 7] = [1.0, 3e-1, 4e-2, 5e-3, 7e-4, 15e-5, 7e-5];

    let parts = literal.split(' ').count();
    let mut share = 1.0_f64;
    for (n, word) in literal.split(' ').enumerate() {
        let table = match (n > 0, n + 1 < parts) {
            (true, true) => AS_WHOLE_WORD,
            (false, false) => AS_ANY_PART,
            _ => AS_ONE_END,
        };
        let dense = |c| is_unspaced(c) || c >= '\u{ac00}';
        let letters: usize = word.chars().map(|c| 1 + usize::from(dense(c))).sum();
        let by_length = table[letters.min(6)] * 0.9_f64.powi(letters.saturating_sub(6) as i32);
        let own = share_of(word).unwrap_or(0.0).max(by_length);
        share = (share * own * AFFINITY).min(share).min(own);
    }
    share * WORDS_PER_KILOBYTE
}
