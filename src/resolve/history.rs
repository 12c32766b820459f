//! The releases of the main libraries: when each came out, which Pythons it has a wheel for, and what it requires.

use crate::python::version::{self, Version};
use crate::system::table::{Row, Tables};

/// A row of `releases.tsv`.
#[derive(Clone, Debug)]
pub struct Release<'a> {
    pub version: Version,
    row: Row<'a>,
    /// What the last release of its series requires.
    of_series: &'a str,
}

impl<'a> Release<'a> {
    /// As YYYY-MM-DD.
    pub fn date(&self) -> &'a str {
        self.row.text("date")
    }

    /// The minor versions of the first and last Python 3 with a wheel. Pure Python has no last.
    pub fn pythons(&self) -> (u64, Option<u64>) {
        let (first, last) = self.row.text("pythons").split_once('-').unwrap_or_default();
        (minor(first).unwrap_or(0), minor(last))
    }

    /// Such as `3.8 to 3.11`.
    pub fn python_names(&self) -> String {
        match self.pythons() {
            (first, Some(last)) if first < last => format!("3.{first} to 3.{last}"),
            (first, last) => format!("3.{first}{}", if last.is_none() { " or later" } else { "" }),
        }
    }

    /// For a release of its series that is not recorded.
    pub fn standing_for(self, version: &Version) -> Self {
        Self { version: version.clone(), ..self }
    }

    /// `python` is a minor version of Python 3.
    pub fn serves(&self, python: u64) -> bool {
        let (first, last) = self.pythons();
        first <= python && last.is_none_or(|last| python <= last)
    }

    /// Its own requirements, or else those of its series, less the exact ones, which change with each patch.
    pub fn likely_requirements(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let is_own = self.requirements().is_some();
        self.of_series.split_whitespace().filter(move |word| *word != "-" && (is_own || !word.contains("==")))
    }

    /// Known only for the last release of a series.
    pub fn requirements(&self) -> Option<impl Iterator<Item = &'a str> + use<'a>> {
        let is_own = || self.row.text("version").parse().is_ok_and(|it: Version| it == self.version);
        Some(self.row.get("requires").filter(|_| is_own())?.split(' ').filter(|word| *word != "-"))
    }
}

/// 11 of `3.11.7`.
pub fn minor(python: &str) -> Option<u64> {
    match version::release(python)?.release() {
        [3, minor, ..] => Some(*minor),
        _ => None,
    }
}

/// Newest first. Empty for a package that is not recorded.
pub fn all<'a>(name: &str, tables: &'a Tables) -> Vec<Release<'a>> {
    // Its variants are released with it.
    let name = if matches!(name, "tensorflow-cpu" | "tensorflow-intel") { "tensorflow" } else { name };
    let mut releases = Vec::<Release>::new();
    for row in tables.find("releases", name) {
        let Ok(version) = row.text("version").parse() else { continue };
        let newer = releases.last().filter(|it| is_same_series(&it.version, &version));
        let of_series = row.get("requires").or(newer.map(|it| it.of_series)).unwrap_or_default();
        releases.push(Release { version, row, of_series });
    }
    releases
}

/// That release, or else the nearest of its series.
pub fn find<'a>(name: &str, version: &Version, tables: &'a Tables) -> Option<Release<'a>> {
    let (mut series, wanted) = (all(name, tables), version.only_release());
    series.retain(|it| is_same_series(&it.version, version));
    series.iter().rfind(|it| it.version >= wanted).or(series.first()).cloned()
}

pub fn is_same_series(one: &Version, other: &Version) -> bool {
    [0, 1].iter().all(|at| one.release().get(*at).unwrap_or(&0) == other.release().get(*at).unwrap_or(&0))
}

/// As YYYY-MM-DD.
pub fn released(name: &str, version: &Version, tables: &Tables) -> Option<String> {
    Some(find(name, version, tables)?.date().to_owned())
}

/// The highest release that was out on `date`, which is YYYY-MM-DD.
pub fn current_on<'a>(name: &str, date: &str, tables: &'a Tables) -> Option<Release<'a>> {
    all(name, tables).into_iter().find(|it| it.date() <= date)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::table::Table;

    #[test]
    fn a_release_that_is_not_listed_is_dated_by_its_series() {
        let mut tables = Tables::default();
        let rows = "dist\tversion\tdate\tpythons\na\t2.0.1\t2024-03-01\t3.9-\na\t1.4.2\t2022-01-01\t3.7-3.10\n";
        tables.insert("releases".into(), Table::new(rows));
        let date = |version: &str| released("a", &version.parse().unwrap(), &tables);
        assert_eq!(date("1.4").as_deref(), Some("2022-01-01"));
        assert_eq!(date("2.0.1+cpu").as_deref(), Some("2024-03-01"));
        assert_eq!(date("1.5"), None);
        let old = current_on("a", "2024-02-29", &tables).unwrap();
        assert_eq!([6, 7, 10, 11].map(|python| old.serves(python)), [false, true, true, false]);
    }
}
