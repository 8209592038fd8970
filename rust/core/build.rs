//! Compiles the built-in rules, so that an import only has to load them.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use firewall_hs::Database;
use firewall_rulebook::alphabet::glued;
use firewall_rulebook::catalog::{Catalog, SEARCHED_APART};
use firewall_rulebook::program::Programs;
use firewall_rulebook::{RuleFile, triples};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=rules");
    let mut catalog = Catalog::default();
    catalog.add(&RuleFile::read_folder("rules".as_ref())?)?;
    let database = |literals: Vec<(u32, Vec<u8>)>| match firewall_hs::library() {
        Ok(_) => Database::compile(&literals)?.to_bytes(),
        Err(_) => Ok(Vec::new()),
    };
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("catalog"), postcard::to_stdvec(&catalog)?)?;
    let programs = Programs::of(&catalog, |programs| postcard::to_stdvec(programs))?;
    fs::write(out.join("programs"), programs)?;
    fs::write(
        out.join("database"),
        database(triples::of_literals((0..).zip(&catalog.literals)))?,
    )?;
    for (n, places) in SEARCHED_APART.into_iter().enumerate() {
        let literals = triples::of_literals(catalog.literals_of(places));
        fs::write(out.join(format!("apart{n}")), database(literals)?)?;
    }
    fs::write(
        out.join("glued"),
        database((0..).zip(glued(&catalog.literals)).collect())?,
    )?;
    Ok(())
}
