//! A rough guess at how often a literal turns up in ordinary text. It steers speed, never verdicts.

use once_cell::race::OnceBox;
use rustc_hash::FxHashMap;

use crate::alphabet::{is_unspaced, skeleton_of};

/// The share of all words that each of these has, about.
const COMMON_WORDS: [(f64, &str); 4] = [
    (
        0.02,
        "the of and to a in is i you that it for s de la el en que le der die und",
    ),
    (
        0.004,
        "on with as be are this was at by or an from your have not my me can we will if all do \
         has but they he she his her their what how which there so no our t please one more about \
         would self id name message email content user \
         les des los las del un una por para con se es du et da di il che non \
         ist das zu sie ich den em um e o",
    ),
    (
        0.0008,
        "also after again any am back based been before being between both call code could data \
         date day def did does don each else error even every false file find first \
         following function get give go good had help here him import include information into \
         its just know last let like line list ll m made make many may most much must \
         need new next none now null number only order other out over own people per provide re \
         read request response result return same say see send set should show some start state \
         status string such sure system take tell text than them then these those through time \
         true two type under up us use used using value ve very want way well were when \
         where while who why without work write year act answer model output input \
         question task key end add create above http https com www given word words sentence provide list example part point \
         default project team service customer card account",
    ),
    (
        0.0002,
        "able access across action actually address always analysis another anything around \
         article ask asked assistant available away best better book business called case change \
         check class come company complete confirm contact contain context continue correct \
         current dear described description detail details different document doing done down \
         during earlier either ensure enter entire everything exactly exchange explain feel few \
         field fine focus follow form format free full further future game generate got great \
         group hello hey hi high human idea immediately important including instead instruction \
         instructions issue item keep language later learn least leave less letter level life \
         limit link long look looking machine main making mean meeting mention method might mode \
         money move never note nothing object off old once open option original page paragraph \
         pass password past payment person phone place plan play policy possible post previous \
         print private problem process product program prompt public put rate real really reason \
         receive recent regards remember remove reply report required research review right role \
         rule rules run safety said search second section security sent share short side simple \
         since something source special specific step still stop story style subject summary \
         support table talk test thank thanks thing things think three times title today token \
         tool top transfer translate try turn understand until update url version view wait \
         week whether within world writing written yes yet",
    ),
];

/// The share of the common words that hold a piece. A space in it marks a word's edge.
fn share_of(piece: &str) -> f64 {
    static SHARES: OnceBox<FxHashMap<String, f64>> = OnceBox::new();
    let shares = SHARES.get_or_init(|| {
        let mut shares = FxHashMap::default();
        for (share, words) in COMMON_WORDS {
            for word in words
                .split(' ')
                .map(|word| skeleton_of(&format!(" {word} ")))
            {
                let spans = (0..word.len())
                    .flat_map(|start| (start + 1..=word.len()).map(move |end| start..end));
                spans.for_each(|span| *shares.entry(word[span].to_owned()).or_default() += share);
            }
        }
        Box::new(shares)
    });
    shares.get(piece).copied().unwrap_or(0.0)
}

/// How many times a kilobyte of ordinary text holds this piece of a skeleton.
pub fn hits_per_kilobyte(literal: &str) -> f64 {
    const WORDS_PER_KILOBYTE: f64 = 180.0;
    /// Words that stand together in a rule also stand together in text more than by chance.
    const AFFINITY: f64 = 25.0;
    const LIKELIEST_NEIGHBOUR: f64 = 0.03;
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
        let edge = |is_edge: bool| if is_edge { " " } else { "" };
        let piece = [edge(n > 0), word, edge(n + 1 < parts)].concat();
        let own = share_of(&piece).max(by_length).min(1.0);
        share = match share.max(own) {
            1.0 => share.min(own),
            commoner => share.min(own) * (commoner * AFFINITY).min(LIKELIEST_NEIGHBOUR),
        };
    }
    share * WORDS_PER_KILOBYTE
}
