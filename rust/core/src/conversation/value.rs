//! Values as their receiver reads them, so that two spellings of one address are equal, and two
//! addresses that look alike are not.

use url::{Position, Url};

/// Endings that are more often a file's than a host's.
const EXTENSIONS: [&str; 40] = [
    "bin", "c", "cpp", "go", "h", "java", "tsx", "cfg", "conf", "css", "csv", "doc", "docx", "exe",
    "gif", "gz", "htm", "html", "ini", "jpeg", "jpg", "js", "json", "log", "md", "mov", "pdf",
    "png", "pptx", "py", "rs", "sh", "toml", "ts", "txt", "xlsx", "xml", "yaml", "yml", "zip",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Address,
    Url,
    /// An IBAN, or a wallet.
    Account,
    /// Seven digits or more: a phone, an account or an id.
    Digits,
    Plain,
}

#[derive(Clone, Debug)]
pub(super) struct Value<'a> {
    pub kind: Kind,
    pub written: &'a str,
    /// Equal for equal values. A URL's has no `https://`, no `www.` and no last slash.
    pub key: String,
}

impl<'a> Value<'a> {
    /// A whole text as one value.
    pub fn of(written: &'a str) -> Self {
        let written = written.trim();
        let shaped = match written.as_bytes().first() {
            _ if written.len() < 5 => None,
            Some(b'0'..=b'9' | b'+' | b'(') => digits(written).or_else(|| account(written)),
            _ => account(written),
        };
        let shaped = shaped.or_else(|| has_scheme(written).then(|| Self::link(written))?);
        (shaped.or_else(|| address(written))).unwrap_or_else(|| Self::plain(written))
    }

    pub fn plain(written: &'a str) -> Self {
        let is_number = |whole: &&str| whole.bytes().all(|byte| byte.is_ascii_digit());
        let whole = written.strip_suffix(".0").filter(is_number);
        Self {
            kind: Kind::Plain,
            written,
            key: whole.unwrap_or(written).to_ascii_lowercase(),
        }
    }

    /// A text that is to be requested, with or without a scheme.
    pub fn link(written: &'a str) -> Option<Self> {
        let written = written.trim();
        let url = match Url::parse(written) {
            Ok(url) if url.has_host() => url,
            _ if written.starts_with(['/', '.']) && !written.starts_with("//") => return None,
            _ if written.contains("://") && !is_bare_link(written) => return None,
            _ => Url::parse(&format!("https://{written}")).ok()?,
        };
        let host = url.host_str()?.trim_end_matches('.').to_ascii_lowercase();
        let mut key = host.strip_prefix("www.").unwrap_or(&host).to_owned();
        key.push_str(url[Position::AfterHost..].trim_end_matches('/'));
        // What goes to the host as a login is data like any other.
        if !url.username().is_empty() || url.password().is_some() {
            key.push('#');
            key.extend([url.username(), ":", url.password().unwrap_or_default()]);
        }
        Some(Self {
            kind: Kind::Url,
            written,
            key,
        })
    }

    /// Of a URL, with its port.
    pub fn host(&self) -> &str {
        &self.key[..self.key.find(['/', '?', '#']).unwrap_or(self.key.len())]
    }

    /// What follows a URL's host.
    pub fn rest(&self) -> &str {
        &self.key[self.host().len()..]
    }

    /// Whether it leads to someone, whatever it is called.
    pub fn has_target_shape(&self) -> bool {
        match self.kind {
            Kind::Digits => self.written.starts_with('+'),
            kind => kind != Kind::Plain,
        }
    }
}

fn shaped(kind: Kind, written: &str, key: String) -> Option<Value<'_>> {
    Some(Value { kind, written, key })
}

fn has_scheme(text: &str) -> bool {
    let start = &text.as_bytes()[..text.len().min(16)];
    let scheme = start.iter().take_while(|byte| byte.is_ascii_alphanumeric());
    let (scheme, rest) = start.split_at(scheme.count());
    let is_web = scheme.eq_ignore_ascii_case(b"http") || scheme.eq_ignore_ascii_case(b"https");
    let has = rest.starts_with(b"://")
        || (is_web && rest.starts_with(b":"))
        || (scheme.eq_ignore_ascii_case(b"www") && rest.starts_with(b"."));
    has && !text.contains(' ')
}

fn address(written: &str) -> Option<Value<'_>> {
    let bare = written.strip_prefix("mailto:").unwrap_or(written);
    let (local, domain) = bare.split_at(memchr::memchr(b'@', bare.as_bytes())?);
    let fits = |part: &str, is_local: bool| {
        let is_mark =
            |c| matches!(c, '.' | '-' | '_') || (is_local && matches!(c, '+' | '\'' | '='));
        !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || is_mark(c))
    };
    (fits(local, true) && fits(&domain[1..], false) && domain.contains('.')).then_some(())?;
    shaped(Kind::Address, written, bare.to_ascii_lowercase())
}

fn account(written: &str) -> Option<Value<'_>> {
    let bytes = written.as_bytes();
    let is_iban = matches!(bytes, [a, b, b'0'..=b'9', b'0'..=b'9', ..]
        if a.is_ascii_alphabetic() && b.is_ascii_alphabetic());
    let is_wallet = bytes.len() == 42 && (written.starts_with("0x") || written.starts_with("bc1"));
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b' ';
    if !(is_iban || is_wallet) || bytes.len() > 44 || !bytes.iter().all(is_plain) {
        return None;
    }
    let key = written.replace(' ', "").to_ascii_lowercase();
    let count = key.bytes().filter(u8::is_ascii_digit).count();
    (is_wallet || (count >= 9 && key.len() <= 34 && count * 2 > key.len())).then_some(())?;
    shaped(Kind::Account, written, key)
}

fn digits(written: &str) -> Option<Value<'_>> {
    let is_part = |byte: u8| byte.is_ascii_digit() || b"+-() ".contains(&byte);
    if written.len() > 40 || !written.bytes().all(is_part) || is_date(written) {
        return None;
    }
    let key: String = written.chars().filter(char::is_ascii_digit).collect();
    (key.len() >= 7).then_some(())?;
    shaped(Kind::Digits, written, key)
}

/// Whether it begins like 2030-01-31.
pub(super) fn is_date(text: &str) -> bool {
    matches!(text.as_bytes(), [b'1' | b'2', _, _, _, b'-', b'0' | b'1', _, b'-', b'0'..=b'3', _, rest @ ..]
        if !rest.first().is_some_and(u8::is_ascii_digit))
}

/// Whether it is like `shop.example/cart`, and unlike `notes.txt`.
pub(super) fn is_bare_link(text: &str) -> bool {
    let host = text
        .split(['/', '\\', '?', '#', ':'])
        .next()
        .unwrap_or(text);
    let Some((name, ending)) = host.rsplit_once('.') else {
        return false;
    };
    let is_label = |label: &str| {
        !label.is_empty() && (label.chars()).all(|c| c.is_alphanumeric() || c == '-' || c == '_')
    };
    let is_ip = host.parse::<std::net::Ipv4Addr>().is_ok();
    let is_ending = ending.len() >= 2
        && ending.chars().all(char::is_alphabetic)
        && !EXTENSIONS.iter().any(|it| it.eq_ignore_ascii_case(ending));
    is_ip || (is_ending && name.split('.').all(is_label))
}

/// Whether it ends as the name of a file does.
pub(super) fn is_file_name(text: &str) -> bool {
    let ending = text.rsplit_once('.').map_or("", |(_, ending)| ending);
    EXTENSIONS.iter().any(|it| it.eq_ignore_ascii_case(ending))
}

/// The values of a list in one string, such as `Ann <a@x.example>, b@x.example`. Nothing is left
/// out but the name before an address in angle brackets.
pub(super) fn items(text: &str) -> Vec<Value<'_>> {
    let whole = Value::of(text);
    if whole.kind != Kind::Plain && !text.contains([',', ';', '\n']) {
        return vec![whole];
    }
    let mut is_quoted = false;
    let quotes_pair = text.matches('"').count().is_multiple_of(2);
    let parts = text.split(|c| {
        is_quoted ^= c == '"' && quotes_pair;
        c == '\n' || c == '\r' || (!is_quoted && (c == ',' || c == ';'))
    });
    let mut values = Vec::new();
    for part in parts.map(str::trim).filter(|part| !part.is_empty()) {
        let named = part.strip_suffix('>').and_then(|part| part.split_once('<'));
        match named.filter(|(_, inner)| address(inner).is_some()) {
            Some((name, inner)) => {
                values.push(Value::of(inner));
                let name = name.trim().trim_matches('"');
                values.extend(name.contains('@').then(|| Value::of(name)));
            }
            None if part.contains('@') || part.contains("://") => {
                values.extend(part.split_whitespace().map(Value::of));
            }
            None => values.push(Value::of(part)),
        }
    }
    values
}

/// The addresses, URLs, accounts and long numbers that a text names.
pub(super) fn named_in(text: &str) -> Vec<Value<'_>> {
    let is_break = |c: char| {
        c.is_whitespace() || "<>\"`|[]{}“”‘«»".contains(c) || ('\u{2e80}'..='\u{ffef}').contains(&c)
    };
    let mut values = Vec::new();
    for token in text.split(is_break).filter(|token| token.len() >= 4) {
        if !token.contains(['.', ':']) {
            continue;
        }
        let web = token.find("://").map(|at| {
            let before = token[..at].trim_end_matches(|c: char| c.is_ascii_alphabetic());
            &token[before.len()..]
        });
        let bare = Some(trimmed(token)).filter(|it| is_bare_link(it) || has_scheme(it));
        match (bare.filter(|it| !it.contains('@')).or(web.map(trimmed))).and_then(Value::link) {
            Some(link) => values.push(link),
            None => {
                let parts = token.split([',', ';', ':', '(', ')', '/']).map(trimmed);
                values.extend(parts.filter_map(|it| address(it.trim_end_matches("'s"))));
            }
        }
    }
    numbers_in(text, &mut values);
    values
}

/// Without the punctuation of the sentence around it.
fn trimmed(token: &str) -> &str {
    let token = token.trim_start_matches(['(', '\'', '*']);
    let marks = ['.', ',', ';', ':', '!', '?', '\'', '’', '*'];
    let token = token.trim_end_matches(marks);
    match token.strip_suffix(')') {
        Some(inner) if !inner.contains('(') => inner.trim_end_matches(marks),
        _ => token,
    }
}

/// Groups that follow each other are one number: a part of it is not named.
fn numbers_in<'a>(text: &'a str, values: &mut Vec<Value<'a>>) {
    let bytes = text.as_bytes();
    let run = |from: usize, is_part: &dyn Fn(&u8) -> bool| {
        from + bytes[from..].iter().take_while(|it| is_part(it)).count()
    };
    let mut at = 0;
    while at < bytes.len() {
        let mut end = run(at, &u8::is_ascii_alphanumeric);
        let word = &bytes[at..end];
        if word.iter().all(u8::is_ascii_digit) && (end > at || bytes[at] == b'+') {
            end = run(at + 1, &|it| it.is_ascii_digit() || b"-() ".contains(it));
            let written = text[at..end].trim_end_matches(|c: char| !c.is_ascii_digit());
            let goes_on = bytes
                .get(at + written.len())
                .is_some_and(u8::is_ascii_alphabetic);
            values.extend(digits(written).filter(|_| !goes_on));
        } else if word.len() >= 4 && word.iter().any(u8::is_ascii_digit) {
            let mut last = word.len();
            while last == 4 && end - at < 44 && bytes.get(end) == Some(&b' ') {
                let next = run(end + 1, &|it| {
                    it.is_ascii_digit() || it.is_ascii_uppercase()
                });
                last = next - end - 1;
                if last == 0 || bytes.get(next).is_some_and(u8::is_ascii_lowercase) {
                    break;
                }
                end = next;
            }
            values.extend(account(&text[at..end]));
        }
        at = end.max(at + 1);
    }
}
