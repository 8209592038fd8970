//! What people write where a credential would go.

use super::shape::{is_name, is_scrambled, looks_random};

/// Words that mark a placeholder wherever they stand.
const MARKERS: &[&str] = &[
    "your",
    "example",
    "placeholder",
    "changeme",
    "change_me",
    "change-me",
    "changethis",
    "change_this",
    "change-this",
    "redacted",
    "replace",
    "insert",
    "_here",
    "-here",
    "dummy",
    "sample",
    "xxxxx",
    "*****",
    "...",
];

/// Words that describe a credential. A value made of these alone is not one.
const STOCK_WORDS: &[&str] = &[
    "a",
    "access",
    "account",
    "admin",
    "and",
    "any",
    "api",
    "app",
    "auth",
    "bad",
    "bar",
    "baz",
    "bearer",
    "blank",
    "bool",
    "boolean",
    "change",
    "client",
    "code",
    "correct",
    "credential",
    "current",
    "data",
    "database",
    "db",
    "default",
    "demo",
    "dev",
    "disabled",
    "email",
    "empty",
    "enabled",
    "encrypted",
    "enter",
    "env",
    "false",
    "field",
    "foo",
    "goes",
    "guest",
    "hash",
    "hashed",
    "here",
    "hidden",
    "id",
    "incorrect",
    "input",
    "invalid",
    "is",
    "it",
    "key",
    "local",
    "login",
    "long",
    "masked",
    "me",
    "missing",
    "mock",
    "mongo",
    "my",
    "mysql",
    "name",
    "new",
    "nil",
    "no",
    "none",
    "not",
    "null",
    "oauth",
    "of",
    "old",
    "optional",
    "or",
    "other",
    "pass",
    "passphrase",
    "passwd",
    "password",
    "phrase",
    "plain",
    "postgres",
    "private",
    "prompt",
    "proxy",
    "pw",
    "pwd",
    "random",
    "real",
    "redis",
    "refresh",
    "removed",
    "required",
    "root",
    "s",
    "same",
    "secret",
    "secure",
    "server",
    "set",
    "some",
    "str",
    "string",
    "strong",
    "test",
    "testing",
    "text",
    "the",
    "this",
    "todo",
    "token",
    "top",
    "true",
    "type",
    "undefined",
    "unknown",
    "unset",
    "user",
    "valid",
    "value",
    "very",
    "word",
    "wrong",
    "x",
    "y",
    "yes",
    "z",
];

/// A longer key is likelier to hold a marker by chance than by intent.
const LONGEST_PLACEHOLDER: usize = 200;
const LONGEST_STOCK_PHRASE: usize = 64;

/// Holds a marker such as `YOUR` or `xxxxx`, or is mostly zeros.
pub(super) fn is_placeholder(value: &str) -> bool {
    if value.len() > LONGEST_PLACEHOLDER {
        return false;
    }
    let zeros = value.bytes().filter(|&byte| byte == b'0').count();
    zeros * 4 > value.len() * 3 || MARKERS.iter().any(|marker| has_marker(value, marker))
}

/// Only `your`, `Your` and `YOUR` count: a long random key holds `yOuR` too often.
fn has_marker(value: &str, marker: &str) -> bool {
    value.as_bytes().windows(marker.len()).any(|window| {
        let rest = &window[1..];
        window.eq_ignore_ascii_case(marker.as_bytes())
            && (!rest.iter().any(u8::is_ascii_uppercase)
                || !window.iter().any(u8::is_ascii_lowercase))
    })
}

/// Points to a credential kept elsewhere: a variable, a template, a call, a path or a URL.
pub(super) fn is_reference(value: &str) -> bool {
    const OPENERS: &[&str] = &[
        "`",
        "\\",
        "./",
        "../",
        "~/",
        "%(",
        "%s",
        "#{",
        "$(",
        "$ENV{",
        "--",
        "!secret",
        "!vault",
        "arn:",
        "vault:",
        "env:",
        "file:",
        "secret:",
        "projects/",
    ];
    const PARTS: &[&str] = &["${", "{{", "://", "::", "->", ":\\"];
    OPENERS.iter().any(|opener| value.starts_with(opener))
        || PARTS.iter().any(|part| value.contains(part))
        || opens_a_bracket(value)
        || is_shell_variable(value)
        || is_call(value)
        || is_path(value)
        || is_password_hash(value)
}

/// A generated password may begin with a bracket too. `{SSHA}` and the like begin a hash.
fn opens_a_bracket(value: &str) -> bool {
    let brackets = [('<', '>'), ('{', '}'), ('[', ']'), ('(', ')')];
    brackets.into_iter().any(|(opening, closing)| {
        value.strip_prefix(opening).is_some_and(|rest| {
            let inside = rest.split_once(closing).map(|(inside, _)| inside);
            let is_tag =
                inside.is_some_and(|name| is_name(name) && name.len() >= 3 && !is_scrambled(name));
            is_tag || rest.ends_with(closing) || !is_scrambled(rest)
        })
    })
}

fn is_shell_variable(value: &str) -> bool {
    let is_part = |c: char| c.is_ascii_alphabetic() || "_.:".contains(c);
    let name = value.strip_prefix(['$', '%', '@', ':']);
    name.map(|name| name.trim_end_matches(|c: char| c == '%' || c.is_ascii_digit()))
        .is_some_and(|name| name.chars().all(is_part))
}

/// `getpass()`, `row[2]`, `Option<String>`.
fn is_call(value: &str) -> bool {
    value
        .split_once(['(', '[', '<'])
        .is_some_and(|(callee, _)| {
            let callee = callee
                .trim_start_matches(['$', '&', '*'])
                .trim_end_matches('!');
            is_name(callee) && !callee.contains('-') && !looks_random(value)
        })
}

fn is_path(value: &str) -> bool {
    value.starts_with('/') && !looks_random(value)
}

/// The formats of crypt(3) and of Django. A hash is what is stored in place of the password.
fn is_password_hash(value: &str) -> bool {
    const SCHEMES: &[&str] = &[
        "$1$", "$2a$", "$2b$", "$2y$", "$5$", "$6$", "$y$", "$apr1$", "$argon2", "$scrypt$",
        "$pbkdf2", "pbkdf2", "scrypt:", "sha1$", "sha256:",
    ];
    SCHEMES.iter().any(|scheme| value.starts_with(scheme))
}

/// Made of stock words alone, however they are joined: `mysecretpassword`, `API_KEY`.
pub(super) fn is_stock_phrase(value: &str) -> bool {
    if value.len() > LONGEST_STOCK_PHRASE {
        return false;
    }
    let text = value.as_bytes();
    let mut is_word_start = [false; LONGEST_STOCK_PHRASE + 1];
    is_word_start[0] = true;
    for start in 0..text.len() {
        if !is_word_start[start] {
            continue;
        }
        if b"_-.: ".contains(&text[start]) {
            is_word_start[start + 1] = true;
        }
        for word in STOCK_WORDS {
            let end = start + word.len();
            let found = text.get(start..end);
            if found.is_some_and(|found| found.eq_ignore_ascii_case(word.as_bytes())) {
                is_word_start[end] = true;
            }
        }
    }
    is_word_start[text.len()]
}
