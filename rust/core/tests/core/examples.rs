//! The built-in rules' own examples.

use firewall_core::RuleFile;
use firewall_rulebook::catalog::Catalog;

pub struct Example {
    pub text: String,
    pub places: u8,
    pub must_match: bool,
}

pub fn files() -> Vec<RuleFile> {
    RuleFile::read_folder(concat!(env!("CARGO_MANIFEST_DIR"), "/rules").as_ref()).unwrap()
}

pub fn all() -> &'static [Example] {
    static ALL: std::sync::LazyLock<Vec<Example>> = std::sync::LazyLock::new(|| {
        let (mut catalog, mut all) = (Catalog::default(), Vec::new());
        for examples in catalog.add(&files()).unwrap() {
            let places = catalog.signals[examples.signal as usize].places();
            for (texts, must_match) in [
                (examples.must_match, true),
                (examples.must_not_match, false),
            ] {
                all.extend(texts.into_iter().map(|text| Example {
                    text,
                    places,
                    must_match,
                }));
            }
        }
        all
    });
    &ALL
}
