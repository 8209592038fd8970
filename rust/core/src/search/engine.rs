//! The search for all literals at once: by libhs, or by a portable automaton.

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use firewall_hs::Database;
use firewall_rulebook::alphabet::glued;
use once_cell::race::OnceBox;

use crate::search::skeleton::Skeleton;

/// Which engine to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// libhs if there is a good one, unless `FIREWALL_SDK_ENGINE` is `portable`.
    #[default]
    Best,
    /// The one written in Rust.
    Portable,
}

/// The engine in use.
#[derive(Clone, Debug)]
pub struct EngineInfo {
    /// `hyperscan`, `vectorscan` or `portable`.
    pub name: &'static str,
    /// libhs's version, or this crate's.
    pub version: String,
    /// Why it is the portable engine.
    pub fallback_reason: Option<String>,
}

pub(crate) struct Searcher {
    /// The database, or why there is none.
    database: Result<Database, String>,
    portable: OnceBox<AhoCorasick>,
    /// The database of the literals without their spaces, if the build made one.
    stored_glued: Option<&'static [u8]>,
    glued_database: OnceBox<Option<Database>>,
    without_spaces: OnceBox<AhoCorasick>,
}

impl Searcher {
    pub fn new(
        engine: Engine,
        stored_glued: Option<&'static [u8]>,
        open: impl FnOnce() -> Result<Database, String>,
    ) -> Self {
        let asked = std::env::var("FIREWALL_SDK_ENGINE").is_ok_and(|name| name == "portable");
        Self {
            database: match engine {
                Engine::Best if !asked => open(),
                _ => Err("the portable engine was asked for".into()),
            },
            portable: OnceBox::new(),
            stored_glued,
            glued_database: OnceBox::new(),
            without_spaces: OnceBox::new(),
        }
    }

    pub fn info(&self) -> EngineInfo {
        let database = self.database.as_ref().map_err(String::clone);
        match database.and_then(|_| firewall_hs::library()) {
            Ok(library) => EngineInfo {
                name: library.name,
                version: library.version,
                fallback_reason: None,
            },
            Err(reason) => EngineInfo {
                name: "portable",
                version: env!("CARGO_PKG_VERSION").into(),
                fallback_reason: Some(reason),
            },
        }
    }

    /// Reports the index and the end of every occurrence of `literals`, in order of their ends.
    #[inline]
    pub fn search(
        &self,
        literals: &[Vec<u8>],
        skeleton: &Skeleton,
        mut on_hit: impl FnMut(u32, usize),
    ) {
        let text = skeleton.bytes();
        let on_pairs = |index: u32, end: usize| {
            let literal = &literals[index as usize];
            if text[end + 1 - literal.len()] == literal[0] {
                on_hit(index, end + 1);
            }
        };
        // Should libhs fail, the search is done again: a hit twice does no harm, a hit lost would.
        if let Ok(database) = &self.database
            && database.scan(skeleton.pairs(), on_pairs).is_ok()
        {
            return;
        }
        let portable = self.portable.get_or_init(|| automaton(literals));
        report_all(portable, text, &mut on_hit);
    }

    /// The same for a text whose words are run together.
    pub fn search_glued(
        &self,
        literals: &[Vec<u8>],
        text: &[u8],
        mut on_hit: impl FnMut(u32, usize),
    ) {
        let database = self.glued_database.get_or_init(|| {
            let stored = self.stored_glued.filter(|_| self.database.is_ok());
            Box::new(stored.and_then(|bytes| Database::from_bytes(bytes).ok()))
        });
        if let Some(database) = database
            && database.scan(text, &mut on_hit).is_ok()
        {
            return;
        }
        let glued = self
            .without_spaces
            .get_or_init(|| automaton(&glued(literals)));
        report_all(glued, text, &mut on_hit);
    }
}

fn automaton(literals: &[Vec<u8>]) -> Box<AhoCorasick> {
    let automaton = AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::ContiguousNFA))
        .dense_depth(4)
        .build(literals);
    Box::new(automaton.expect("rule files cannot hold two billion states"))
}

fn report_all(automaton: &AhoCorasick, text: &[u8], on_hit: &mut dyn FnMut(u32, usize)) {
    for hit in automaton.find_overlapping_iter(text) {
        on_hit(hit.pattern().as_u32(), hit.end());
    }
}
