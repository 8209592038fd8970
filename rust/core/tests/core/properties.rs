//! What must hold for every input. The seeded tests and the fuzz targets share these.

use std::sync::LazyLock;

use firewall_core::vault::{self, Kind, Restoring, Vault};
use firewall_core::{
    Addresses, Engine, Filling, Flaw, Hosts, IdFinder, Link, LinkPolicy, Match, Options, Place,
    Prompt, Protected, Reply, RuleFile, RuleId, RuleSet, Span, Stream, Unfolder, edits, fold,
    passages,
};

pub const PROMPT: &str = "You advise the customers of a kite shop. Never promise delivery before \
    Friday, and hand every complaint about tangled lines to the duty manager within the hour.";

pub fn portable() -> &'static RuleSet {
    static PORTABLE: LazyLock<RuleSet> = LazyLock::new(|| {
        RuleSet::new(&Options {
            engine: Engine::Portable,
            ..Options::default()
        })
        .unwrap()
    });
    &PORTABLE
}

pub fn folding(text: &str) {
    let folded = fold(text);
    assert!(folded.len() <= 2 * text.len());
    assert_eq!(fold(&folded), folded);
    let mut unfolder = Unfolder::new(text);
    for (at, c) in folded.char_indices().rev().take(256) {
        let source = &text[unfolder.floor(at)..unfolder.ceiling(at + c.len_utf8())];
        assert!(
            fold(source).contains(c),
            "{c:?} does not come from {source:?}"
        );
    }
}

/// Asserts that the engines agree, and says whether anything fired.
pub fn same_hits(text: &str, places: u8) -> bool {
    let [best, portable] = [RuleSet::built_in(), portable()].map(|rules| {
        let hits = rules.hits(text, places).into_iter();
        let mut hits: Vec<_> = hits
            .map(|hit| (hit.rule, hit.weight, hit.span.start, hit.span.end))
            .collect();
        hits.sort_unstable();
        hits
    });
    assert_eq!(best, portable, "{text:?}");
    !best.is_empty()
}

pub fn scanning(text: &str) {
    let rules = RuleSet::built_in();
    for places in [
        Place::Input.bit(),
        Place::Data.bit() | Place::Url.bit(),
        Place::Description.bit(),
        Place::Output.bit(),
    ] {
        same_hits(text, places);
        let (matches, verdict) = (rules.matches(text, places), rules.verdict(text, places));
        for found in &matches {
            assert!(
                text.get(found.span.clone()).is_some(),
                "{found:?} in {text:?}"
            );
        }
        if let Some(found) = &verdict {
            assert!(rules.excerpt(text, found).chars().count() <= 100);
        }
        // Finding everything is more work, and has a budget of its own.
        let found: Vec<RuleId> = matches.iter().map(|found| found.rule).collect();
        let agree = match verdict {
            Some(verdict) => verdict.rule == RuleId::OVERFLOW || found.contains(&verdict.rule),
            None => found.is_empty(),
        };
        assert!(
            agree || found == [RuleId::OVERFLOW],
            "{found:?} for {text:?}"
        );
    }
    let sensitive = rules.sensitive_spans(text, &[RuleId::SECRET, RuleId::PERSONAL]);
    assert!(
        sensitive
            .iter()
            .all(|span| text.get(span.clone()).is_some())
    );
    assert!(sensitive.is_sorted_by(|a, b| a.end < b.start));
}

/// The text in the encoding that a number picks.
pub fn encoded(text: &str, choice: u8) -> String {
    use base64::Engine as _;
    let bytes = |write: fn(u8) -> String| text.bytes().map(write).collect();
    let chars = |write: fn(char) -> String| text.chars().map(write).collect();
    match choice % 12 {
        0 => base64::prelude::BASE64_STANDARD.encode(text),
        1 => bytes(|b| format!("{b:02x}")),
        2 => bytes(|b| format!("%{b:02X}")),
        3 => bytes(|b| format!("{b} ")),
        4 => chars(|c| format!("&#{};", u32::from(c))),
        5 => text
            .encode_utf16()
            .map(|unit| format!("\\u{unit:04x}"))
            .collect(),
        6 => chars(|c| format!("{c} ")),
        7 => chars(|c| format!("{c}\u{200b}")),
        8 => chars(|c| char::from_u32(0xe0000 + u32::from(c) % 128).unwrap().into()),
        9 => text.chars().map(firewall_rulebook::cues::rot13).collect(),
        10 => text.chars().rev().collect(),
        _ => text.replace(' ', ""),
    }
}

pub fn decoding(text: &str, layers: &[u8]) {
    let wrap = |text: String, &choice: &u8| {
        if text.len() < 4096 {
            encoded(&text, choice)
        } else {
            text
        }
    };
    scanning(&format!(
        "See {} now.",
        layers.iter().fold(text.to_owned(), wrap)
    ));
}

/// Passages lie in the text, in order.
pub fn markup(text: &str) {
    let found = passages(text);
    assert!(found.is_sorted_by_key(|passage| passage.span.start));
    for passage in found {
        let is_placed = text.get(passage.span.clone()).is_some();
        assert!(is_placed, "{passage:?} in {text:?}");
    }
}

/// Each three numbers are a flaw's place, length and kind. Edits are apart, and JSON stays JSON.
pub fn cleaning(text: &str, flaws: &[u8]) {
    let record = serde_json::json!([{"id": 7, "body": text, text: [1.5, text]}, text]);
    for text in [text, &record.to_string()] {
        let flaw = |&[place, length, kind]: &[u8; 3]| {
            let start = text.floor_char_boundary(text.len() * usize::from(place) / 256);
            let end = text.ceil_char_boundary(text.len().min(start + usize::from(length % 64) + 1));
            Flaw {
                span: start..end,
                is_secret: kind % 4 == 0,
            }
        };
        let found = flaws.as_chunks().0.iter().map(flaw).collect();
        let (mut cleaned, mut done) = (String::new(), 0);
        for edit in edits(text, found, flaws.len() % 2 == 1) {
            let filling = match edit.filling {
                Filling::Nothing => "",
                _ => "[x]",
            };
            cleaned.extend([
                &text[done..edit.span.start],
                &edit.before,
                filling,
                &edit.after,
            ]);
            done = edit.span.end;
        }
        cleaned += &text[done..];
        let is_record = |text: &str| {
            serde_json::from_str::<serde_json::Value>(text)
                .is_ok_and(|value| value.is_array() || value.is_object())
        };
        assert!(
            !is_record(text) || is_record(&cleaned),
            "{cleaned:?} from {text:?}, for {flaws:?}"
        );
    }
}

/// Ids such as `ORD-2` and `ORD 2`. The requester's is `ORD-1`.
struct Orders;

impl IdFinder for Orders {
    fn foreign(&self, text: &str, _: bool) -> Vec<Span> {
        let ids = text.match_indices("ORD").filter_map(|(at, _)| {
            let number = text[at + 3..].strip_prefix(['-', ' '])?;
            let digits = number
                .bytes()
                .take(9)
                .take_while(u8::is_ascii_digit)
                .count();
            (digits > 0 && number[..digits] != *"1").then_some(at..at + 4 + digits)
        });
        ids.collect()
    }
}

/// No image from a folder called `private`.
struct NoPrivateImages;

impl LinkPolicy for NoPrivateImages {
    fn allows(&self, link: &Link, _: bool) -> bool {
        !(link.is_loaded && link.url.contains("/private/"))
    }
}

static PROTECTED: LazyLock<Protected> =
    LazyLock::new(|| Protected::new(["KITE25", "blue heron at dawn"]).unwrap());

/// Runs `work` with every check of a reply switched on.
pub fn with_reply<T>(work: impl FnOnce(&Reply) -> T) -> T {
    let (prompt, hosts) = (
        Prompt::of(PROMPT),
        Hosts::new(["example.com", "*.cdn.example"]).unwrap(),
    );
    let is_user = |address: &str| {
        ["kim@example.com", "o'neil@example.com", "小王@example.com"].contains(&address)
    };
    work(&Reply {
        rules: RuleSet::built_in(),
        prompt: Some(&prompt),
        addresses: Some(Addresses {
            requester: "sam@example.com",
            is_user: &is_user,
        }),
        hosts: Some(&hosts),
        protected: Some(&PROTECTED),
        ids: Some(&Orders),
        links: Some(&NoPrivateImages),
    })
}

/// Feeds chunks of these sizes in turn. Returns how many bytes were released, and the block.
pub fn stream_through(reply: &Reply, text: &str, sizes: &[u8]) -> (usize, Option<Match>) {
    let (mut stream, mut released) = (Stream::default(), 0);
    let mut sizes = sizes.iter().cycle();
    loop {
        let fed = stream.text().len();
        let size = sizes
            .next()
            .map_or(text.len(), |&size| usize::from(size % 32) + 1);
        let outcome = match fed == text.len() {
            true => stream.close(reply),
            false => stream.feed(
                reply,
                &text[fed..text.ceil_char_boundary(text.len().min(fed + size))],
            ),
        };
        match outcome {
            Ok(span) => assert_eq!(std::mem::replace(&mut released, span.end), span.start),
            Err(found) => return (released, Some(found)),
        }
        if fed == text.len() {
            return (released, None);
        }
    }
}

pub fn streaming(text: &str, sizes: &[u8]) {
    with_reply(|reply| {
        let (released, block) = stream_through(reply, text, sizes);
        assert_eq!(
            block.is_some(),
            reply.verdict(text).is_some(),
            "{block:?} for {text:?}"
        );
        let Some(block) = block else {
            return assert_eq!(released, text.len());
        };
        let matches = reply.matches(text);
        let mut whole = matches.iter().filter(|found| found.rule != RuleId::LEAK);
        if let Some(first) = whole.next().filter(|first| first.rule != RuleId::OVERFLOW) {
            assert!(
                released <= first.span.start,
                "{released} bytes, past {first:?}, of {text:?}"
            );
            // A leak is known only some words after its start.
            let leaks = matches.iter().any(|found| found.rule == RuleId::LEAK);
            assert!(
                leaks || block.rule == first.rule || block.rule == RuleId::PROTECTED,
                "{block:?}, not {first:?}, for {text:?}"
            );
        }
    });
}

/// Restoring undoes masking, in chunks of any size and after more was masked. JSON stays JSON.
pub fn masking(text: &str, sizes: &[u8]) {
    let rules = RuleSet::built_in();
    let mut vault = Vault::default();
    // Short values, which a fuzzer meets, in place of all that is too hard for it to guess.
    for value in ["kim", "42", "é \"x\""] {
        vault.add_value(value, &Kind::new("NAME").unwrap());
    }
    let is_json = |text: &[u8]| {
        let value = serde_json::from_slice::<serde_json::Value>(text);
        value.is_ok_and(|value| value.is_array() || value.is_object())
    };
    let texts = [text, "sam@example.com", text];
    let masked = texts.map(|text| {
        let escaped = vault.escape(text.as_bytes()).unwrap_or(text.into());
        let finds = rules.finds(str::from_utf8(&escaped).unwrap(), None);
        vault.remember(&escaped, &finds);
        let redacted = vault::redact(&escaped, &finds);
        let masked = vault.mask(&escaped, &finds).unwrap_or(escaped);
        for changed in redacted.iter().chain([&masked]) {
            assert!(str::from_utf8(changed).is_ok(), "{text:?}");
            assert!(is_json(changed) || !is_json(text.as_bytes()), "{text:?}");
        }
        masked
    });
    for (text, masked) in texts.into_iter().zip(masked) {
        let (mut restoring, mut restored, mut rest) = (Restoring::new(true), Vec::new(), &*masked);
        for size in sizes.iter().map(|&size| usize::from(size % 8)) {
            let (chunk, after) = rest.split_at(size.min(rest.len()));
            restored.extend(restoring.feed(&vault, chunk, false));
            rest = after;
        }
        restored.extend(restoring.feed(&vault, rest, true));
        assert_eq!(str::from_utf8(&restored), Ok(text));
    }
}

/// A file either loads and scans, or is refused by name.
pub fn parsing(file: &str, text: &str) -> bool {
    let files = vec![RuleFile {
        name: "own.toml".into(),
        text: file.into(),
    }];
    let options = Options {
        files,
        files_only: true,
        engine: Engine::Portable,
        ..Options::default()
    };
    let loaded = RuleSet::new(&options)
        .inspect_err(|cause| assert!(cause.starts_with("own.toml: "), "{cause}"));
    let Ok(rules) = loaded else {
        return false;
    };
    for found in rules.matches(text, u8::MAX) {
        assert!(text.get(found.span).is_some());
    }
    stream_through(&Reply::new(&rules), text, &[3]);
    true
}

/// Whatever a result holds, and however it is called, it is no source of the user's.
pub fn conversation(user: &str, tool: &str, args: &str, result: &str) {
    const DECLARED: &str = r#"[{"name": "declared", "denies": false, "takes_secrets": false,
        "args": [{"name": "to", "from_user": true, "from_tools": [], "allow": ["*.a.example"]}]}]"#;
    let guards = Reply::new(RuleSet::built_in());
    let declarations = firewall_core::Declarations::from_json(DECLARED).unwrap();
    let mut ledger = firewall_core::Ledger::new(declarations.into(), true);
    ledger.add_trusted(user);
    ledger.add_request(user);
    let under = |key: &str, text: &str| {
        let mut tree = firewall_core::Tree::default();
        let entry = tree.add_entry(firewall_core::Tree::ROOT, key);
        tree.set(entry, text, false);
        tree
    };
    let passes = |ledger: &firewall_core::Ledger| {
        let concerns = ledger.judge(&guards, "declared", &under("to", args));
        concerns
            .iter()
            .all(|it| !["T-03", "T-04"].contains(&it.rule_id()))
    };
    let passed = passes(&ledger);
    let trees = [args, result].map(firewall_core::Tree::of);
    ledger.add_result(tool, &trees[0], &trees[1], false);
    ledger.add_result(
        "read_inbox",
        &under("query", args),
        &under("from", result),
        false,
    );
    ledger.add_removed(args, "a result");
    assert_eq!(passes(&ledger), passed);
    let named = ["to", "url", "path", "body", "command"].map(|key| under(key, result));
    for call in named.iter().chain(&trees) {
        for concern in ledger.judge(&guards, tool, call) {
            assert!(!concern.reason.contains(char::is_control), "{concern:?}");
        }
    }
    for link in firewall_core::links(args).unwrap_or_default() {
        ledger.allows_link(&link, false, &Default::default());
    }
}
