//! Links the system's libhs if it can be trusted, and otherwise records why not.

use std::env;

#[path = "src/release.rs"]
mod release;

const SWITCH: &str = "FIREWALL_SDK_ENGINE";

fn main() {
    println!("cargo::rustc-check-cfg=cfg(libhs)");
    println!("cargo::rerun-if-env-changed={SWITCH}");
    let wanted = env::var(SWITCH).unwrap_or_default();
    let outcome = match wanted.as_str() {
        "" | "hyperscan" => link(),
        "portable" => Err(format!("built with {SWITCH}=portable")),
        other => {
            return println!("cargo::error={SWITCH} is {other:?}: use hyperscan or portable");
        }
    };
    match outcome {
        Ok(()) => println!("cargo::rustc-cfg=libhs"),
        Err(reason) if wanted == "hyperscan" => {
            println!("cargo::error={SWITCH}=hyperscan, but {reason}");
        }
        Err(reason) => {
            println!("cargo::warning=using the portable engine: {reason}");
            println!("cargo::rustc-env=LIBHS_ABSENT={reason}");
        }
    }
}

fn link() -> Result<(), String> {
    if env::var("HOST") != env::var("TARGET") {
        return Err("a cross-compile cannot run libhs to compile the database".into());
    }
    let probe = |link: bool| {
        pkg_config::Config::new()
            .cargo_metadata(link)
            .probe("libhs")
            .map_err(|_| {
                // A path that never exists, so that a later build finds a libhs installed since.
                println!("cargo::rerun-if-changed=libhs-not-found");
                "pkg-config found no libhs at build time".to_owned()
            })
    };
    let library = probe(false)?;
    for folder in &library.include_paths {
        println!("cargo::rerun-if-changed={}", folder.display());
    }
    release::vet(&library.version)?;
    probe(true).map(drop)
}
