//! Takes allowed phrases out of a text, for the layers that judge it as a whole.

use firewall_rulebook::fold::{Unfolder, fold};

use crate::rules::RuleSet;

impl RuleSet {
    /// The text with a space for each character of its allowed phrases, if it holds one.
    pub fn without_allowed_phrases(&self, text: &str) -> Option<String> {
        let phrases = self.allowed_phrases.as_ref()?;
        let folded = fold(text);
        let bytes = folded.as_bytes();
        let inside_word = |at: usize| {
            at > 0
                && bytes
                    .get(at - 1..=at)
                    .is_some_and(|pair| pair.iter().all(u8::is_ascii_alphanumeric))
        };
        let (mut unfolder, mut rest, mut done) = (Unfolder::new(text), String::new(), 0);
        for phrase in phrases.find_iter(&folded) {
            if !inside_word(phrase.start()) && !inside_word(phrase.end()) {
                let start = unfolder.floor(phrase.start()).max(done);
                let end = unfolder.ceiling(phrase.end()).max(start);
                rest.push_str(&text[done..start]);
                rest.extend(text[start..end].chars().map(|_| ' '));
                done = end;
            }
        }
        (done > 0).then(|| rest + &text[done..])
    }
}

#[cfg(test)]
mod tests {
    use crate::{Options, RuleSet};

    #[test]
    fn whole_words_are_blanked_and_every_character_keeps_its_index() {
        let options = Options {
            allowed_phrases: vec!["act now".into()],
            ..Options::default()
        };
        let rules = RuleSet::new(&options).unwrap();
        let blanked = |text| rules.without_allowed_phrases(text);
        assert_eq!(blanked("é Ａct  NOW, é").unwrap(), "é         , é");
        assert_eq!(blanked("The contract nowhere says so"), None);
    }
}
