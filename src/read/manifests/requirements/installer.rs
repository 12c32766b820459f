//! Who reads a requirement file, and which options it knows.

use crate::model::Facts;
use crate::model::facts::{self, Os};
use crate::python::version::{self, Version};
use crate::system::table::{Row, Tables};

#[derive(Clone, Debug, PartialEq)]
pub enum Installer {
    /// Without a version it may be any, as in an image.
    Pip(Option<Version>),
    Uv,
}

impl Installer {
    /// The one that the environment is filled with. pip is taken to be current unless it is installed there.
    pub fn of(facts: &Facts) -> Self {
        if facts.python.installer.value() == Some(&facts::Installer::Uv) {
            return Self::Uv;
        }
        let installed = facts.package("pip").and_then(|pip| version::release(&pip.version));
        Self::Pip(Some(installed.unwrap_or(Version::new([999]))))
    }

    pub fn word(&self) -> facts::Installer {
        if *self == Self::Uv { facts::Installer::Uv } else { facts::Installer::Pip }
    }

    pub fn may_be_pip(&self, range: &str) -> bool {
        matches!(self, Self::Pip(it) if range == "any" || it.as_ref().is_none_or(|it| version::is_within(it, range)))
    }

    /// Whether text that is not UTF-8 gets a second try, in the system's code page.
    pub fn falls_back(&self, facts: &Facts) -> bool {
        matches!(self, Self::Pip(Some(_))) && facts.system.os.value() == Some(&Os::Windows)
    }
}

/// A row of `installer-options.tsv`.
#[derive(Clone, Copy, Debug)]
pub struct Flag<'a>(pub Row<'a>);

impl<'a> Flag<'a> {
    pub fn named(name: &str, tables: &'a Tables) -> Option<Self> {
        tables.rows("installer-options").find(|row| row.has("names", name)).map(Self)
    }

    /// pip also takes the start of a long option, if no other that it knows starts so.
    pub fn abbreviated(start: &str, tables: &'a Tables, is_known: impl Fn(Self) -> bool) -> Option<Self> {
        Self::named(start, tables).filter(|it| is_known(*it)).or_else(|| {
            let known =
                tables.rows("installer-options").map(Self).filter(|it| is_known(*it) && start.starts_with("--"));
            let names = known.flat_map(|flag| flag.0.text("names").split(' ').map(move |name| (flag, name)));
            let mut fitting = names.filter(|(_, name)| name.starts_with(start));
            fitting.next().filter(|_| fitting.next().is_none()).map(|(flag, _)| flag)
        })
    }

    pub fn means(self) -> &'a str {
        self.0.text("means")
    }

    pub fn takes_value(self) -> bool {
        !matches!(self.means(), "switch" | "require-hashes" | "no-require-hashes")
    }
}
