//! What the code in `.pth` files adds to Python's search. It is read as text, never run.

use std::collections::HashMap;
use std::path::PathBuf;

use super::environment::{Environment, top_modules};
use super::linker::file_name;
use crate::python::finder::{Found, Resolver};
use crate::python::installed::read_text;

#[derive(Debug, Default)]
pub struct Hooks {
    /// The lines that `site` runs.
    pub code: String,
    /// Modules that a hook makes in ways that are out of sight.
    supplied: Vec<String>,
    /// Where setuptools' editable installs keep each package.
    mapped: HashMap<String, PathBuf>,
}

impl Hooks {
    pub fn read(environment: &Environment) -> Self {
        let mut hooks = Self::default();
        for site in &environment.sites {
            for name in environment.resolver.names_in(site, |name| name.ends_with(".pth")) {
                let text = read_text(&site.join(&name)).unwrap_or_default();
                let lines = text.lines().filter(|line| line.starts_with("import ") || line.starts_with("import\t"));
                let code: String = lines.flat_map(|line| [line, "\n"]).collect();
                let finder = code.split([' ', ';']).nth(1).filter(|module| module.starts_with("__editable__"));
                if let Some(finder) = finder {
                    hooks.mapped.extend(mapping(&read_text(&site.join(format!("{finder}.py"))).unwrap_or_default()));
                } else if name == "distutils-precedence.pth" {
                    let is_off = environment.caller.text("SETUPTOOLS_USE_DISTUTILS").is_some_and(|it| it != "local");
                    hooks.supplied.extend((!is_off).then(|| "distutils".to_owned()));
                } else if !code.is_empty() && !name.ends_with("-nspkg.pth") && name != "_virtualenv.pth" {
                    let owner = environment.owner(&site.join(&name));
                    let editable =
                        owner.filter(|it| it.read("direct_url.json").is_some_and(|url| url.contains("editable")));
                    hooks.supplied.extend(editable.into_iter().flat_map(top_modules));
                }
                hooks.code.push_str(&code);
            }
        }
        hooks
    }

    pub fn supplies(&self, name: &str) -> bool {
        self.supplied.iter().any(|it| it == name)
            || self.mapped.keys().any(|it| it.split_once('.').is_some_and(|it| it.0 == name))
    }

    pub fn editable(&self, name: &str, resolver: &Resolver) -> Option<Found> {
        let place = self.mapped.get(name)?;
        resolver.find_in(file_name(place), &[place.parent()?.to_owned()])
    }
}

/// Reads `MAPPING: dict[str, str] = {'name': '/folder'}`.
fn mapping(finder: &str) -> Vec<(String, PathBuf)> {
    let line = finder.lines().find(|line| line.starts_with("MAPPING")).unwrap_or_default();
    let pairs = line.split_once('{').unwrap_or_default().1.trim_end().trim_end_matches('}').split(", '");
    let unquoted = |text: &str| text.trim_matches(['\'', '"']).replace("\\\\", "\\");
    pairs
        .filter_map(|pair| pair.split_once("': "))
        .map(|(name, place)| (unquoted(name), unquoted(place).into()))
        .collect()
}
