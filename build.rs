//! Parses `rules/` at build time, so that a run pays only for loading the result.

#![allow(dead_code, reason = "the borrowed modules hold more than the build needs")]

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

#[path = "src/rules/files.rs"]
mod files;
#[path = "src/rules/literals.rs"]
mod literals;
#[path = "src/model/level.rs"]
mod model;
#[path = "src/rules/parse.rs"]
mod parse;
#[path = "src/rules/rule.rs"]
mod rule;

fn main() {
    println!("cargo::rerun-if-changed=rules");
    if let Err(error) = embed_rules() {
        println!("cargo::error={}", error.to_string().replace('\n', " "));
    }
}

fn embed_rules() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);

    let texts = parse::Texts::new();
    let (mut rules, mut examples) = (Vec::new(), Vec::new());
    for path in files::rule_files(Path::new("rules"))? {
        let file = path.to_string_lossy().replace('\\', "/");
        let parsed = parse::parse(&file, &fs::read_to_string(&file)?, &texts)?;
        rules.extend(parsed.rules);
        examples.extend(parsed.examples);
    }
    fs::write(out.join("rules.bin"), postcard::to_allocvec(&rules)?)?;
    fs::write(out.join("examples.bin"), postcard::to_allocvec(&examples)?)?;

    let mut tables = String::from("&[");
    for path in files::tables(&Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("rules"))? {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        write!(tables, "({name:?}, include_str!({path:?}), {}),", is_sorted(&fs::read_to_string(&path)?))?;
    }
    Ok(fs::write(out.join("tables.rs"), tables + "]")?)
}

/// Whether the lines after the comments and the header are in the order of their first cells.
fn is_sorted(table: &str) -> bool {
    table.lines().skip_while(|line| line.starts_with('#')).skip(1).map(|row| row.split('\t').next()).is_sorted()
}
