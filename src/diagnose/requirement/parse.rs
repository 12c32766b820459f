//! Reads `gpus>=2`, `python>=3.10,<3.13` and `pkg:torch>=2.4`.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::str::FromStr;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};

use super::measure::{KEYS, Key, Unit};
use super::{Bound, Need, Requirement};
use crate::model::facts::normalise_name;
use crate::model::size;
use crate::python::requirement::Parts;

const OPERATORS: [(&str, &[Ordering]); 8] = [
    (">=", &[Greater, Equal]),
    ("~=", &[Greater, Equal]),
    ("<=", &[Less, Equal]),
    ("==", &[Equal]),
    ("!=", &[Less, Greater]),
    (">", &[Greater]),
    ("<", &[Less]),
    ("=", &[Equal]),
];

impl FromStr for Requirement {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // cmd.exe passes single quotes on.
        let text = text.trim().trim_matches('\'');
        let need = need(text).with_context(|| format!("bad requirement `{text}`"))?;
        Ok(Self { text: text.to_owned(), need })
    }
}

fn need(text: &str) -> Result<Need> {
    let (name, comparison) = text.split_at(text.find(['<', '>', '=', '!', '~']).unwrap_or(text.len()));
    let name = name.trim();
    let compares = |example: &str| {
        ensure!(
            !comparison.is_empty(),
            "it has no comparison. A shell takes a bare > or < for a redirection, so quote it: --require \"{name}>={example}\""
        );
        Ok(())
    };
    if let Some(package) = name.strip_prefix("pkg:").map(str::trim) {
        ensure!(
            Parts::of(package).name == package && !package.is_empty(),
            "`pkg:` needs a package's name, as in \"pkg:torch>=2.4\""
        );
        compares("0")?;
        let range =
            comparison.parse().map_err(|_| anyhow!("`{comparison}` is no version range; write it as for pip"))?;
        return Ok(Need::Package(normalise_name(package), range));
    }
    let key =
        KEYS.iter().find(|key| key.name == name.to_lowercase().replace('_', "-")).ok_or_else(|| unknown_key(name))?;
    compares(key.example)?;
    let mut bounds = Vec::new();
    for clause in comparison.split(',').map(str::trim) {
        let Some((operator, accepts)) = OPERATORS.into_iter().find(|(operator, _)| clause.starts_with(operator)) else {
            bail!("`{clause}` does not start with one of >=, <=, ==, !=, > or <; give each key its own --require");
        };
        let figure = figure(clause[operator.len()..].trim(), key)?;
        if operator == "~=" {
            bounds.push(Bound { accepts: &[Equal], figure: figure[..figure.len() - 1].to_vec() });
        }
        bounds.push(Bound { accepts, figure });
    }
    Ok(Need::Machine(key, bounds))
}

fn unknown_key(name: &str) -> Error {
    let nearest =
        KEYS.iter().map(|key| (strsim::jaro_winkler(key.name, name), key.name)).max_by(|a, b| a.0.total_cmp(&b.0));
    let guess = nearest.filter(|(likeness, _)| *likeness > 0.85).map(|(_, key)| format!(" Did you mean `{key}`?"));
    let keys: Vec<_> = KEYS.iter().map(|key| key.name).collect();
    anyhow!("there is no key `{name}`.{} The keys are {} and pkg:NAME", guess.unwrap_or_default(), keys.join(", "))
}

fn figure(text: &str, key: &Key) -> Result<Vec<u64>> {
    let (figure, noun) = match key.unit {
        Unit::Count => (text.parse().ok().map(|count| vec![count]), "a whole number"),
        Unit::Size => {
            let unit = if text.ends_with(|c: char| c.is_ascii_digit()) { "GiB" } else { "" };
            (size::parse(&format!("{text}{unit}")).map(|bytes| vec![bytes]), "a size")
        }
        Unit::Version => (text.trim_end_matches(".*").split('.').map(|part| part.parse().ok()).collect(), "a version"),
    };
    // `86` for 8.6 would fail every GPU, or pass it.
    let is_mistaken = |figure: &Vec<u64>| key.name == "compute-capability" && figure[0] >= 30;
    let figure = figure.filter(|figure| !is_mistaken(figure));
    figure.with_context(|| format!("`{}` takes {noun}, as in \"{0}>={}\"", key.name, key.example))
}
