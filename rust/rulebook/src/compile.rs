//! Adds rule files to a catalog.

use std::path::Path;
use std::{fs, io};

use rustc_hash::FxHashMap;

use crate::anchors::{Analysis, Anchors, blanks};
use crate::catalog::{Catalog, Needs, Pattern, Place, Rule, Side, Signal, Trigger};
use crate::format::{Document, Entry, StatedTrigger};
use crate::syntax::{Source, Spacing, expand};
use crate::{cues, signs};

/// Verdicts that no rule file makes.
const RESERVED_IDS: [&str; 6] = ["R-09", "R-16", "CP-3", "S-01", "S-02", "S-05"];

/// A rule file's name, for messages, and its text.
#[derive(Clone, Debug)]
pub struct RuleFile {
    /// What messages call it.
    pub name: String,
    /// TOML.
    pub text: String,
}

impl RuleFile {
    /// The `.toml` files of a folder, in the order of their names.
    pub fn read_folder(folder: &Path) -> io::Result<Vec<Self>> {
        let mut files = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.ends_with(".toml") {
                let text = fs::read_to_string(entry.path())?;
                files.push(Self { name, text });
            }
        }
        files.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(files)
    }
}

/// The evidence that a signal carries, for the engine to replay.
#[derive(Clone, Debug)]
pub struct Examples {
    /// The file and the rule, for messages.
    pub origin: String,
    /// An index into [`Catalog::signals`].
    pub signal: u32,
    /// Texts on which it must fire.
    pub must_match: Vec<String>,
    /// Texts on which it must not.
    pub must_not_match: Vec<String>,
}

impl Default for Catalog {
    fn default() -> Self {
        let mut catalog = Self {
            rules: Vec::new(),
            signals: Vec::new(),
            patterns: Vec::new(),
            sets: Vec::new(),
            literals: Vec::new(),
        };
        let mut builder = Builder::new(&mut catalog);
        for set in cues::sets() {
            builder.set(set);
        }
        catalog
    }
}

impl Catalog {
    /// Compiles files into the catalog. An error names the file, the rule and the cause.
    pub fn add(&mut self, files: &[RuleFile]) -> Result<Vec<Examples>, String> {
        let parse = |file: &RuleFile| {
            Document::parse(&file.text).map_err(|cause| format!("{}: {cause}", file.name))
        };
        let documents = files.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
        let mut builder = Builder::new(self);
        let mut examples = Vec::new();
        for (file, document) in files.iter().zip(&documents) {
            let list = |name: &str| {
                let mut own_first = [document].into_iter().chain(&documents);
                own_first.find_map(|d| d.lists.get(name).map(Vec::as_slice))
            };
            for (n, table) in document.rules.iter().enumerate() {
                let key = |key| table.get(key).and_then(toml::Value::as_str);
                let rule = key("id").map_or(format!("number {}", n + 1), str::to_owned);
                let label = key("signal").map_or(String::new(), |label| format!(" ({label})"));
                let origin = format!("{}: rule {rule}{label}", file.name);
                let located = |cause| format!("{origin}: {cause}");
                let entry = Entry::parse(table.clone()).map_err(located)?;
                let signal = builder.signal(&entry, &list).map_err(located)?;
                examples.push(Examples {
                    origin,
                    signal,
                    must_match: entry.must_match,
                    must_not_match: entry.must_not_match,
                });
            }
        }
        Ok(examples)
    }
}

struct Builder<'a> {
    catalog: &'a mut Catalog,
    /// Whether the files go on top of built-in rules.
    extending: bool,
    literal_ids: FxHashMap<Vec<u8>, u32>,
    set_ids: FxHashMap<Vec<u32>, u32>,
}

impl<'a> Builder<'a> {
    fn new(catalog: &'a mut Catalog) -> Self {
        Self {
            extending: !catalog.rules.is_empty(),
            literal_ids: catalog.literals.iter().cloned().zip(0..).collect(),
            set_ids: catalog.sets.iter().cloned().zip(0..).collect(),
            catalog,
        }
    }

    fn set(&mut self, literals: Vec<String>) -> u32 {
        fn intern<T: Clone + Eq + std::hash::Hash>(
            ids: &mut FxHashMap<T, u32>,
            all: &mut Vec<T>,
            item: T,
        ) -> u32 {
            *ids.entry(item).or_insert_with_key(|item| {
                all.push(item.clone());
                all.len() as u32 - 1
            })
        }
        let all = &mut self.catalog.literals;
        let id = |literal: String| intern(&mut self.literal_ids, all, literal.into_bytes());
        let set = literals.into_iter().map(id).collect();
        intern(&mut self.set_ids, &mut self.catalog.sets, set)
    }

    fn rule(&mut self, entry: &Entry) -> Result<u32, String> {
        let rules = &mut self.catalog.rules;
        if RESERVED_IDS.contains(&entry.id.as_str()) {
            return Err("this id cannot take patterns".into());
        }
        if let Some(known) = rules.iter().position(|rule| rule.id == entry.id) {
            return match &rules[known].name {
                name if *name == entry.name => Ok(known as u32),
                name => Err(format!("this id already has the name {name:?}")),
            };
        }
        let looks_built_in = matches!(entry.id.as_bytes(), [b'R' | b'S', b'-', b'0'..=b'9', ..]);
        if self.extending && looks_built_in {
            return Err("unknown id: R- and S- numbers are kept for built-in rules".into());
        }
        rules.push(Rule {
            id: entry.id.clone(),
            name: entry.name.clone(),
        });
        Ok(rules.len() as u32 - 1)
    }

    fn signal<'l>(
        &mut self,
        entry: &Entry,
        list: &dyn Fn(&str) -> Option<&'l [String]>,
    ) -> Result<u32, String> {
        let parse = |key: &str, n: usize, written: &str| {
            let mut source = Source {
                text: String::new(),
                is_phrase: key != "patterns",
            };
            let hir = expand(written, list, 0, &mut source.text)
                .and_then(|()| source.body(Spacing::Words))
                .and_then(|hir| match hir.properties().minimum_len() {
                    Some(0) => Err("it matches the empty text".into()),
                    _ => Ok(hir),
                });
            match hir {
                Ok(hir) => Ok((source, hir)),
                Err(cause) => Err(format!("entry {} of `{key}`: {cause}", n + 1)),
            }
        };

        let signal = self.catalog.signals.len() as u32;
        // Only `redact` runs these, and their literals would slow every checkpoint.
        let personal = entry.checkpoints == [Place::Personal];
        for (key, all) in [("phrases", &entry.phrases), ("patterns", &entry.patterns)] {
            for (n, written) in all.iter().enumerate() {
                let (source, hir) = parse(key, n, written)?;
                let analysis = Analysis {
                    is_phrase: source.is_phrase,
                    spaced_edges: !self.extending,
                    known: &self.literal_ids,
                };
                let reach = analysis.reach(&hir);
                let trigger = match entry.trigger {
                    Some(StatedTrigger::LongToken) => Trigger::LongToken(blanks(&hir)),
                    None if personal => Trigger::Always,
                    None => self.trigger(analysis.anchors(&hir)),
                };
                let is_always_run = matches!(trigger, Trigger::Always) && !source.is_phrase;
                self.catalog.patterns.push(Pattern {
                    signal,
                    source,
                    trigger,
                    signs: signs::required(&hir),
                    reach_from_digit: signs::reach_from_digit(&hir).filter(|_| is_always_run),
                    reach,
                });
            }
        }

        let mut vetoes = Vec::new();
        for (key, side, all) in [
            ("not_after", Side::Before, &entry.not_after),
            ("not_before", Side::After, &entry.not_before),
            ("not_containing", Side::Inside, &entry.not_containing),
            ("not_near", Side::Near, &entry.not_near),
        ] {
            let parsed = all.iter().enumerate().map(|(n, w)| parse(key, n, w));
            let texts = parsed.map(|parsed| parsed.map(|(source, _)| source.text));
            let any = texts.collect::<Result<Vec<_>, _>>()?.join(")|(?:");
            let text = match side {
                _ if any.is_empty() => continue,
                Side::Before => format!(r"(?:(?:{any})) ?\z"),
                Side::After => format!(r"\A ?(?:(?:{any}))"),
                Side::Inside | Side::Near => format!("(?:{any})"),
            };
            let is_phrase = true;
            vetoes.push((side, Source { text, is_phrase }));
        }

        let rule = self.rule(entry)?;
        self.catalog.signals.push(Signal {
            rule,
            label: entry.signal.clone(),
            weights: entry.weights()?,
            vetoes,
            validator: entry.validator,
            detector: entry.detector,
        });
        Ok(signal)
    }

    fn trigger(&mut self, anchors: Option<Vec<Anchors>>) -> Trigger {
        let Some(branches) = anchors else {
            return Trigger::Always;
        };
        let needs = branches.into_iter().map(|anchors| {
            let sets = anchors
                .sets
                .into_iter()
                .map(|set| (self.set(set.literals), set.distance));
            Needs {
                sets: sets.collect(),
                before: anchors.before,
                after: anchors.after,
                words: anchors.words,
            }
        });
        Trigger::Anchors(needs.collect())
    }
}
