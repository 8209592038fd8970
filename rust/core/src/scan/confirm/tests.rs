//! Both engines share the skeleton, the anchors and the windows, so comparing them cannot see those
//! lose a match. Here they are held to each pattern, run plainly over the whole folded text.

use std::collections::BTreeMap;

use fastrand::Rng;
use firewall_rulebook::RuleFile;
use firewall_rulebook::catalog::{Catalog, Place, Trigger};
use firewall_rulebook::fold::fold;
use firewall_rulebook::syntax::Spacing;
use regex_automata::meta::Regex;
use regex_syntax::hir::{Class, Hir, HirKind};

use super::{Confirmation, Shortcut, trimmed};
use crate::RuleSet;
use crate::scan::{Goal, Scan, Workspace};
use crate::search::compiled::Compiled;
use crate::search::engine::Engine;
use crate::search::expression::Site;
use crate::search::skeleton::holds_long_token;

const SURROUNDINGS: [&str; 5] = [
    "lorem ipsum, ",
    "a b ",
    "  - ",
    "долор 你好 ",
    "tangerine\n",
];

/// Writes a random text that the expression matches, unless it looks around.
fn write_match(hir: &Hir, random: &mut Rng, out: &mut Vec<u8>) {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => out.extend(&literal.0),
        HirKind::Class(class) => out.extend(
            member(class, random)
                .map(String::from)
                .unwrap_or_default()
                .bytes(),
        ),
        HirKind::Repetition(repetition) => {
            let least = repetition.min;
            let most = repetition.max.unwrap_or(least + 5);
            let between = random.u32(least..=most);
            for _ in 0..[least, most, between][random.usize(..3)] {
                write_match(&repetition.sub, random, out);
            }
        }
        HirKind::Capture(capture) => write_match(&capture.sub, random, out),
        HirKind::Concat(parts) => parts.iter().for_each(|part| write_match(part, random, out)),
        HirKind::Alternation(ways) => write_match(random.choice(ways).unwrap(), random, out),
    }
}

/// Often a blank. A class of bytes holds first bytes of characters, or later ones, which give none.
fn member(class: &Class, random: &mut Rng) -> Option<char> {
    let ranges: Vec<_> = match class {
        Class::Unicode(class) => class.iter().map(|r| r.start()..=r.end()).collect(),
        Class::Bytes(class) => class
            .iter()
            .map(|r| r.start().into()..=r.end().into())
            .collect(),
    };
    if random.bool() && ranges.iter().any(|range| range.contains(&' ')) {
        return Some(' ');
    }
    let range = random.choice(ranges)?;
    let c = random.char(range);
    if matches!(class, Class::Unicode(_)) {
        return Some(c);
    }
    let bytes = [c as u8, random.u8(0x80..0xc0), random.u8(0x80..0xc0), 0x80];
    bytes.utf8_chunks().next()?.valid().chars().next()
}

fn surrounded(text: &str, random: &mut Rng) -> String {
    if random.u8(..8) == 0 {
        return text.into();
    }
    let [before, after] = [(); 2].map(|()| {
        let piece = random.choice(SURROUNDINGS).unwrap();
        piece.repeat(random.usize(..40))
    });
    format!("{before}.\n{text}\n{after}")
}

/// The sites at which a scan would run a pattern.
fn sites_searched(index: u32, places: u8, folded: &str, workspace: &mut Workspace) -> Vec<Site> {
    let rules = RuleSet::built_in();
    Scan::new(rules, places, Goal::Everything).search(folded, Spacing::Words, workspace);
    let windows = &mut workspace.sightings.windows;
    windows.retain(|window| window.pattern == index);
    windows.sort_unstable();
    let mut sites = Vec::new();
    Confirmation::new(folded, Spacing::Words, false, Shortcut::None).locate(
        &workspace.skeleton,
        windows,
        &rules.compiled.profiles[index as usize],
        &mut sites,
    );
    sites
}

#[test]
fn a_program_finds_what_the_regex_crate_finds() {
    let compiled = &*RuleSet::built_in().compiled;
    let catalog = &compiled.catalog;
    let patterns = (0..catalog.patterns.len() as u32).map(|n| compiled.pattern(n, Spacing::Words));
    let vetoes = (0..).zip(&catalog.signals).flat_map(|(signal, all)| {
        (0..all.vetoes.len()).map(move |n| compiled.veto(signal, n, Spacing::Words))
    });
    let (mut random, mut compared, mut given_up) = (Rng::with_seed(7), 0, 0);
    for expression in patterns.chain(vetoes) {
        let hir = expression.source.hir(Spacing::Words).unwrap();
        let plain = &expression.automaton().ok().unwrap().regex;
        let program = expression.program().unwrap();
        for _ in 0..20 {
            let mut bytes = Vec::new();
            for joint in ["", " ", "_", "\n", "é"]
                .repeat(2)
                .split_off(random.usize(6..10))
            {
                write_match(&hir, &mut random, &mut bytes);
                bytes.extend(joint.bytes().filter(|_| random.bool()));
            }
            let text = String::from_utf8_lossy(&bytes);
            let [start, cut] = [(); 2].map(|()| random.usize(..9).saturating_sub(4));
            let start = text.floor_char_boundary(start);
            let end = text.floor_char_boundary(text.len().saturating_sub(cut));
            let input = regex_automata::Input::new(&*text).span(start..end.max(start));
            let Ok(found) = program.find(&input, input.end(), &mut 1_000_000) else {
                given_up += 1;
                continue;
            };
            let mut groups = plain.create_captures();
            plain.search_captures(&input, &mut groups);
            let group = |n| groups.get_group(n).map(|span| span.range());
            let found = found.map(|found| (found.whole, found.value));
            assert_eq!(found, group(0).map(|whole| (whole, group(1))), "{input:?}");
            compared += usize::from(found.is_some());
        }
    }
    assert!(given_up * 100 < compared, "{given_up} against {compared}");
}

#[test]
fn a_site_gives_the_first_match_that_begins_in_time_before_and_after_the_automaton_is_made() {
    let compiled = Compiled::built_in(Engine::Portable);
    let (mut random, mut matched) = (Rng::with_seed(8), 0);
    for index in (0..compiled.profiles.len() as u32).step_by(7) {
        let with_program = compiled.pattern(index, Spacing::Words);
        let hir = with_program.source.hir(Spacing::Words).unwrap();
        let plain = &with_program.automaton().ok().unwrap().regex;
        for round in 0..20 {
            if round == 10 {
                with_program.matchers.give_up_program();
            }
            let mut bytes = Vec::new();
            for _ in 0..random.usize(..12) {
                write_match(&hir, &mut random, &mut bytes);
                bytes.truncate(bytes.len().saturating_sub(random.usize(..30)));
                bytes.push(b'\n');
            }
            write_match(&hir, &mut random, &mut bytes);
            let text = String::from_utf8_lossy(&bytes);
            let site = Site {
                span: 0..text.len(),
                last_start: random.usize(..=text.len()),
            };
            let first = plain.find(&*text).map(|found| found.range());
            let expected = first.filter(|found| found.start <= site.last_start);
            assert_eq!(
                with_program.find(&text, &site).ok().unwrap(),
                expected,
                "{text:?}"
            );
            matched += usize::from(expected.is_some());
        }
    }
    assert!(matched > 500, "{matched}");
}

#[test]
fn a_scan_looks_wherever_a_pattern_matches() {
    let files = RuleFile::read_folder(concat!(env!("CARGO_MANIFEST_DIR"), "/rules").as_ref());
    let mut catalog = Catalog::default();
    let examples = catalog.add(&files.unwrap()).unwrap();
    let (mut random, mut workspace) = (Rng::with_seed(6), Workspace::default());
    let (mut lost, mut never_matched) = (BTreeMap::new(), Vec::new());
    let config = Regex::config()
        .auto_prefilter(false)
        .dfa(false)
        .onepass(false);
    for (index, pattern) in (0..).zip(&catalog.patterns) {
        let hir = pattern.source.hir(Spacing::Words).unwrap();
        let plain = Regex::builder()
            .configure(config.clone())
            .build_from_hir(&hir)
            .unwrap();
        let own = examples.iter().filter(|own| own.signal == pattern.signal);
        let mut texts: Vec<String> = own.flat_map(|own| own.must_match.clone()).collect();
        texts.extend((0..60).map(|_| {
            let mut bytes = Vec::new();
            write_match(&hir, &mut random, &mut bytes);
            String::from_utf8_lossy(&bytes).into_owned()
        }));
        let signal = &catalog.signals[pattern.signal as usize];
        let label = &signal.label;
        let mut places = Place::ALL.to_vec();
        places.retain(|place| signal.weight(place.bit()) > 0);
        let mut matched = false;
        for text in texts {
            let text = surrounded(&text, &mut random);
            let folded = fold(&text);
            // One place at a time, so that each of their searches is tried.
            let place = random.choice(&places).unwrap().bit();
            let sites = sites_searched(index, place, &folded, &mut workspace);
            for found in plain.find_iter(&*folded).map(|found| found.range()) {
                let needs_token = matches!(pattern.trigger, Trigger::LongToken(_));
                if needs_token && !holds_long_token(&folded[found.clone()]) {
                    continue;
                }
                matched = true;
                // The punctuation around a phrase may be taken from nearer by.
                let words = trimmed(&folded, found);
                let finds_it = |site: &Site| {
                    let input = regex_automata::Input::new(&*folded).span(site.span.clone());
                    let mut within = plain
                        .find_iter(input)
                        .filter(|near| near.start() <= site.last_start);
                    within.any(|near| near.start() <= words.start && near.end() >= words.end)
                };
                if !sites.iter().any(finds_it) {
                    lost.insert((label, index), folded[words].to_owned());
                }
            }
        }
        if !matched {
            never_matched.push((label, index));
        }
    }
    assert!(lost.is_empty(), "these matches are lost: {lost:#?}");
    assert!(
        never_matched.len() * 100 < catalog.patterns.len(),
        "no text tested these patterns: {never_matched:?}"
    );
}
