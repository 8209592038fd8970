#![no_main]

#[allow(dead_code)]
#[path = "../../core/tests/core/properties.rs"]
mod properties;

libfuzzer_sys::fuzz_target!(|input: (&str, &str, &str, &str)| {
    properties::conversation(input.0, input.1, input.2, input.3)
});
