#![no_main]

#[allow(dead_code)]
#[path = "../../core/tests/core/properties.rs"]
mod properties;

libfuzzer_sys::fuzz_target!(|file: &str| {
    properties::parsing(file, file);
});
