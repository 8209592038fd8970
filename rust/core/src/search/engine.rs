//! The search for all literals at once: by libhs, or by the portable search.

use aho_corasick::AhoCorasick;
use firewall_hs::Database;
use firewall_rulebook::alphabet::glued;
use firewall_rulebook::catalog::SEARCHED_APART;
use firewall_rulebook::triples;
use once_cell::race::OnceBox;

use crate::search::built;
use crate::search::portable::Portable;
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

/// A database that the build wrote, which is loaded when it is first needed.
struct Stored {
    bytes: &'static [u8],
    loaded: OnceBox<Option<Database>>,
}

impl Stored {
    #[inline]
    fn get(&self) -> Option<&Database> {
        let load = || Box::new(Database::from_bytes(self.bytes).ok());
        self.loaded.get_or_init(load).as_ref()
    }
}

pub(crate) struct Searcher {
    /// The database, or why there is none.
    database: Result<Database, String>,
    /// One for each of [`SEARCHED_APART`], if the build made them.
    apart: Vec<(u8, Stored)>,
    /// That of the literals without their spaces, if the build made one.
    glued: Option<Stored>,
    /// The length and the first two bytes of each literal, which its triples leave open.
    heads: Vec<[u8; 3]>,
    portable: OnceBox<Portable>,
    portable_glued: OnceBox<AhoCorasick>,
}

impl Searcher {
    pub fn built_in(engine: Engine, literals: &[Vec<u8>]) -> Self {
        let mut searcher = Self::with(engine, literals, || {
            Database::from_bytes(built!("database"))
        });
        if searcher.database.is_ok() {
            let stored = |bytes| Stored {
                bytes,
                loaded: OnceBox::new(),
            };
            let apart = [built!("apart0"), built!("apart1")].map(stored);
            searcher.apart.extend(SEARCHED_APART.into_iter().zip(apart));
            searcher.glued = Some(stored(built!("glued")));
        }
        searcher
    }

    pub fn new(engine: Engine, literals: &[Vec<u8>]) -> Self {
        Self::with(engine, literals, || {
            Database::compile(&triples::of_literals((0..).zip(literals)))
        })
    }

    fn with(
        engine: Engine,
        literals: &[Vec<u8>],
        open: impl FnOnce() -> Result<Database, String>,
    ) -> Self {
        let asked = std::env::var("FIREWALL_SDK_ENGINE").is_ok_and(|name| name == "portable");
        Self {
            database: match engine {
                Engine::Best if !asked => open(),
                _ => Err("the portable engine was asked for".into()),
            },
            apart: Vec::new(),
            glued: None,
            heads: literals
                .iter()
                .map(|l| [l.len() as u8, l[0], l[1]])
                .collect(),
            portable: OnceBox::new(),
            portable_glued: OnceBox::new(),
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

    /// Reports the index and the end of every occurrence of `literals`, in order of their ends. It
    /// may leave out those that no pattern of these places needs.
    #[inline]
    pub fn search(
        &self,
        literals: &[Vec<u8>],
        skeleton: &Skeleton,
        places: u8,
        mut on_hit: impl FnMut(u32, usize),
    ) {
        let text = skeleton.bytes();
        let mut on_triples = |index: u32, end: usize| {
            let [length, first, second] = self.heads[index as usize];
            if let Some(start) = (end + 1).checked_sub(length.into())
                && text[start..].starts_with(&[first, second])
            {
                on_hit(index, end + 1);
            }
        };
        let apart = self.apart.iter().find(|(own, _)| places & !own == 0);
        let apart = apart.and_then(|(_, stored)| stored.get());
        // Should libhs fail, the search is done again: a hit twice does no harm, a hit lost would.
        if let Some(database) = apart.or(self.database.as_ref().ok())
            && database.scan(skeleton.triples(), &mut on_triples).is_ok()
        {
            return;
        }
        let build = || Box::new(Portable::new(triples::of_literals((0..).zip(literals))));
        self.portable
            .get_or_init(build)
            .scan(skeleton.triples(), &mut on_triples);
    }

    /// The same for a text whose words are run together.
    pub fn search_glued(
        &self,
        literals: &[Vec<u8>],
        text: &[u8],
        mut on_hit: impl FnMut(u32, usize),
    ) {
        if let Some(database) = self.glued.as_ref().and_then(Stored::get)
            && database.scan(text, &mut on_hit).is_ok()
        {
            return;
        }
        // Without their spaces, some literals are too short for `Portable`.
        let build = || {
            AhoCorasick::new(glued(literals)).expect("rule files cannot hold two billion states")
        };
        let automaton = self.portable_glued.get_or_init(|| Box::new(build()));
        for hit in automaton.find_overlapping_iter(text) {
            on_hit(hit.pattern().as_u32(), hit.end());
        }
    }
}
