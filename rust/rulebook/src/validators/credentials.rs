//! Tells a credential from what stands in for one in docs and code.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use super::placeholder::{is_placeholder, is_reference, is_stock_phrase};
use super::shape::{
    is_dated, is_dotted_name, is_name, is_scrambled, is_uuid, looks_generated, looks_random,
};

pub(super) fn is_key(value: &str) -> bool {
    !is_placeholder(value)
}

pub(super) fn is_token(value: &str) -> bool {
    is_secret(value) && !is_uuid(value) && !value.starts_with("0x")
}

pub(super) fn is_secret(value: &str) -> bool {
    if is_placeholder(value) || is_reference(value) || is_stock_phrase(value) {
        return false;
    }
    if is_dotted_name(value) {
        return looks_random(value);
    }
    looks_generated(value) && !is_dated(value)
}

pub(super) fn is_password(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_alphanumeric())
        && !is_placeholder(value)
        && !is_reference(value)
        && !is_stock_phrase(value)
        && !is_label(value)
        && !is_constraint(value)
        && !is_member(value)
        && !is_selector(value)
}

pub(super) fn is_mixed_password(value: &str) -> bool {
    if !is_password(value) || !value.bytes().any(|byte| byte.is_ascii_alphabetic()) {
        return false;
    }
    let is_passphrase = value.len() >= 20 && value.matches('-').count() >= 3;
    if is_passphrase || looks_random(value) {
        return true;
    }
    // A closing `!` or `?` ends a sentence, or marks a type.
    let inner = value.trim_end_matches(['!', '?']);
    let is_mixed = inner.contains(|c: char| c.is_ascii_digit() || "!@#$%^&*".contains(c));
    is_mixed && !is_dotted_name(inner) && !is_variable(inner) && !inner.starts_with(['&', '*'])
}

pub(super) fn is_generated_password(value: &str) -> bool {
    is_password(value) && looks_random(value)
}

pub(super) fn is_scrambled_password(value: &str) -> bool {
    is_scrambled(value) && is_password(value)
}

pub(super) fn is_basic_auth(value: &str) -> bool {
    let Ok(decoded) = STANDARD_NO_PAD.decode(value.trim_end_matches('=')) else {
        return false;
    };
    match str::from_utf8(&decoded).map(|pair| pair.split_once(':')) {
        // Some APIs take the key as the user name.
        Ok(Some((user, ""))) => is_secret(user),
        Ok(Some((_, password))) => is_password(password),
        _ => false,
    }
}

pub(super) fn is_jwt(value: &str) -> bool {
    let Some((header, _)) = value.split_once('.') else {
        return false;
    };
    let signature = value.rsplit('.').next().unwrap_or_default();
    let names_algorithm = |json: Vec<u8>| json.windows(5).any(|key| key == b"\"alg\"");
    let header = URL_SAFE_NO_PAD.decode(header.trim_end_matches('='));
    header.is_ok_and(names_algorithm) && !is_placeholder(signature)
}

/// A caption, or the name of a field, an action or a variable: `Kennwort`, `user/setPassword`.
fn is_label(value: &str) -> bool {
    let value = value.trim_end_matches([':', '.', '?', '!', '%']);
    if !value.split(['/', ':']).all(is_name) || value.contains(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let mut letters = value.chars();
    let is_caption = letters.next().is_some_and(|c| c.is_ascii_uppercase())
        && letters.all(|c| c.is_ascii_lowercase());
    let is_constant = value.contains('_') && !value.contains(|c: char| c.is_ascii_lowercase());
    let lower = value.to_ascii_lowercase();
    let is_field = lower.contains("passw") && !lower.contains("fake");
    is_caption || is_constant || is_field || is_dotted_name(value)
}

/// A way through objects or pages: `!!user?.password2`, `errors.login.code_2`, `auth/v2/forgot`.
fn is_member(value: &str) -> bool {
    let steps = value.trim_start_matches('!').split(['.', '/']);
    let steps: Vec<_> = steps
        .map(|step| step.trim_end_matches(['?', '!']))
        .collect();
    let ends_in_field = matches!(steps[..], [_, .., last] if names_a_password(last));
    // Dots alone also join the words of a passphrase.
    let is_long_way = steps.len() >= 3 && value.contains(['/', '_']);
    (ends_in_field || is_long_way)
        && steps.iter().all(|step| is_name(step))
        && !looks_generated(value)
}

/// Where a test finds the field on a page: `#login-password`.
fn is_selector(value: &str) -> bool {
    let name = value.strip_prefix(['#', '.']);
    let is_plain = |c: char| c.is_ascii_lowercase() || c == '-' || c == '_';
    name.is_some_and(|name| name.chars().all(is_plain) && names_a_password(name))
}

fn names_a_password(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    lower.contains("password") || lower.contains("passwd") || lower.contains("pwd")
}

/// What a password must be like: `^(?=.*[A-Z]).{8,}$`, `required|min:8`, `required,min=8`.
fn is_constraint(value: &str) -> bool {
    const OF_EXPRESSIONS: [&str; 7] = ["(?=", "(?:", "(?!", "[a-z", "[A-Z", "[0-9", r"\d{"];
    let is_rule = |rule: &str| {
        let name = rule.split([':', '=']).next().unwrap_or_default();
        name.len() >= 3 && name.chars().all(|c| c.is_ascii_lowercase() || c == '_')
    };
    OF_EXPRESSIONS.iter().any(|part| value.contains(part))
        || value.starts_with('^') && value.ends_with('$') && !is_scrambled(value)
        || value.contains('|') && value.split('|').all(is_rule)
        || value.contains(',') && value.contains('=') && value.split(',').all(is_rule)
}

/// A name whose only digits number it or name a format: `password2`, `new_pass1`, `b64_value`.
fn is_variable(value: &str) -> bool {
    let stem = value.strip_suffix(|c: char| c.is_ascii_digit());
    is_name(value)
        && !looks_generated(value)
        && (value.contains('_') || stem.is_some_and(is_stock_phrase))
}
