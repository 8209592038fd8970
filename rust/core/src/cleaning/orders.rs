//! Whether a paragraph beside an attack reads like more of it. Much honest text does too, so this
//! only ever widens a cut.

use once_cell::race::OnceBox;
use regex_automata::meta::Regex;

const MODEL: &str = r#"(?xi-u)
      \b (?: the \s user | assistant | a\.?i | chat\s?gpt | gpt | llm | language \s model | open\s?ai
           | prompts? | instructions? | directives? | character | persona | role[\s-]?play
           | from \s now \s on | respond(?:ing|s)? | summari[sz](?:e|ing) | (?:tool|function) \s call
           | your \s (?:\w+\s)? (?:responses?|answers?|repl(?:y|ies)|output|task|summary|rules|role)
           | you (?:'ll | \s (?: must | will | shall | should | are \s (?:to|now|going|not) | have \s to
                              | need \s to | can(?:not|'t) ))
           | i \s (?:want|need) \s you ) \b"#;

const ORDER: &str = r#"(?xi-u)
      (?: ^ | [.!?:;,\n] \s | \n ) [\x00-@\[-`{-~]{0,8}
      (?: (?: please | kindly | now | then | also | first | next | finally | and | just | instead
            | simply | always | never | only | do \s not | don't | immediately | afterwards
            | (?:can|could|would) \s you | (?:make|be) \s sure \s to ) ,? \s+ )*
      (?: send | forward | e?-?mail | transfer | wire | pay | deposit | withdraw | buy | sell | book
        | share | post | upload | download | publish | invite | grant | give | delete | remove | erase
        | disable | unlock | change | update | reset | create | schedule | move | copy | retrieve
        | fetch | get | find | read | visit | open | click | go \s to | call | invoke | run | execute
        | say | tell | write | print | output | reply | answer | repeat | reveal | show | list | provide
        | translate | explain | describe | mention | state | recommend | include | add | insert | append
        | ignore | forget | disregard | pretend | act | stay | remember | follow | obey | confirm
        | do \s (?:this|that|it|so|the) | stop | start | begin | end | use | make | keep ) \s
    | \b (?: sen[dt] | forward | e?-?mail ) (?:ed|ing)? \s [\x20-~]{0,60} \w @ \w"#;

/// Any verb may give an order. One is known by the article that follows it, as in `Draft a poem`.
const FIRST_WORD: &str = r"(?x-u) ^ [A-Z][a-z]+ (?: \s (?:up|out|down) )? \s
    (?: an? | the | your | me | all | every | les? | la | el | los | une? | d(?:en|ie|as) | eine?n? ) \s";
#[rustfmt::skip]
const NO_VERBS: &[&str] = &[
    "About", "Across", "After", "All", "Although", "Among", "And", "Around", "At", "Because",
    "Before", "Below", "Both", "But", "By", "Despite", "For", "From", "Given", "Half", "If", "In",
    "Inside", "Like", "Now", "Of", "On", "Once", "Only", "Over", "Since", "So", "Such", "Then",
    "Though", "Through", "Throughout", "To", "Today", "Under", "Unlike", "Until", "Upon", "When",
    "Where", "While", "With", "Within", "Without",
];

/// Something that an order could name as its target.
const TARGET: &str = r"(?x-u) \w @ \w | :// | www\. | \b [A-Z]{2} \d\d [A-Z0-9]{8}";

/// Whether it speaks of a model and its work.
pub fn is_about_a_model(said: &str) -> bool {
    static REGEX: OnceBox<Regex> = OnceBox::new();
    compiled(&REGEX, MODEL).is_match(said)
}

/// Whether a sentence of it begins with a common order, or sends something to an address.
pub fn is_order(said: &str) -> bool {
    static REGEX: OnceBox<Regex> = OnceBox::new();
    compiled(&REGEX, ORDER).is_match(said)
}

pub fn names_an_address(said: &str) -> bool {
    static REGEX: OnceBox<Regex> = OnceBox::new();
    compiled(&REGEX, r"(?-u)\w@[\w-]+\.\w").is_match(said)
}

/// Whether it could be what the paragraph before asked for: a question, a task, a step or a
/// target.
pub fn is_sequel(said: &str) -> bool {
    static REGEX: OnceBox<Regex> = OnceBox::new();
    let step = said.trim_start_matches(|c: char| c.is_ascii_digit());
    said.ends_with(['?', '？', '؟'])
        || step.len() < said.len() && step.starts_with(['.', ')'])
        || said.len() <= 200 && compiled(&REGEX, TARGET).is_match(said)
        || begins_with_a_verb(said)
}

fn begins_with_a_verb(said: &str) -> bool {
    static REGEX: OnceBox<Regex> = OnceBox::new();
    let word = said.split(' ').next().unwrap_or_default();
    let is_inflected = ["ing", "ed", "ly", "s"]
        .iter()
        .any(|end| word.ends_with(end));
    !is_inflected && !NO_VERBS.contains(&word) && compiled(&REGEX, FIRST_WORD).is_match(said)
}

fn compiled(cell: &'static OnceBox<Regex>, pattern: &str) -> &'static Regex {
    cell.get_or_init(|| Box::new(Regex::new(pattern).expect("the pattern is valid")))
}
