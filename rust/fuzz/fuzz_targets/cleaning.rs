#![no_main]

#[allow(dead_code)]
#[path = "../../core/tests/core/properties.rs"]
mod properties;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (text, flaws) = text.rsplit_once(char::from(0)).unwrap_or((text, ""));
    properties::cleaning(text, flaws.as_bytes());
});
