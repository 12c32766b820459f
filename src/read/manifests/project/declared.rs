//! The requirements that a project's author wrote down.

use std::path::{Path, PathBuf};

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Keyword, Stmt};

use super::{Origin, Wanted, on_pypi};
use crate::model::Facts;
use crate::python::requirement::Request;
use crate::python::source::Source;
use crate::read::manifests::{self, Kind, Knowledge, conda};
use crate::system::search::file_name;
use crate::system::table::Tables;
use crate::system::{Caller, small_text};

/// The words in the name of the list that the program itself needs.
const MAIN: [&str; 8] = ["requirements", "requirement", "environment", "base", "main", "common", "txt", "yml"];
/// A list with one of these in its name serves something else.
const ASIDE: [&str; 9] = ["dev", "doc", "docs", "test", "tests", "lint", "ci", "optional", "build"];

/// Where a project has several lists of one kind, such as one for each GPU, the plainest stands for them.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let words = |file: &Path| file_name(file).to_lowercase().split(['-', '_', '.']).map(str::to_owned).collect();
    let count = |file: &Path, list: &[&str], is_in: bool| {
        let words: Vec<String> = words(file);
        words.iter().filter(|word| list.contains(&word.as_str()) == is_in).count()
    };
    let found = manifests::find(folder);
    let plainest = |kind: Kind| {
        let lists = found.iter().filter(|(file, it)| *it == kind && count(file, &ASIDE, true) == 0);
        lists.map(|(file, _)| file.clone()).min_by_key(|file| count(file, &MAIN, false))
    };
    let named = ["pyproject.toml", "pixi.toml", "setup.cfg", "setup.py"].map(|name| folder.join(name));
    let lists = [Kind::Requirements, Kind::Conda].into_iter().filter_map(plainest);
    lists.chain(named.into_iter().filter(|file| file.is_file())).collect()
}

pub fn read(root: &Path, caller: &Caller, tables: &Tables) -> Vec<Wanted> {
    files(root).iter().flat_map(|file| read_file(file, caller, tables)).collect()
}

pub fn read_file(file: &Path, caller: &Caller, tables: &Tables) -> Vec<Wanted> {
    let text = small_text::read(file).unwrap_or_default();
    let own = match file_name(file) {
        "setup.py" => setup_py(text),
        "setup.cfg" => setup_cfg(&text),
        "pixi.toml" => pixi(&text, &[], tables),
        "pyproject.toml" => pixi(&text, &["tool", "pixi"], tables),
        _ => Vec::new(),
    };
    let own = own.iter().filter_map(|requirement| Wanted::new(requirement, file, Origin::Declared));
    listed(file, caller, tables).unwrap_or_default().into_iter().chain(own).collect()
}

/// From a file that `check` reads too. Optional groups are left out.
fn listed(file: &Path, caller: &Caller, tables: &Tables) -> Option<Vec<Wanted>> {
    let knowledge = Knowledge { caller, tables, clash: &|_, _| false };
    let (environments, _) = manifests::read(file, Kind::of(file)?, &Facts::default(), knowledge).ok()?;
    let wanted = environments.first()?.pins.iter().filter_map(|pin| {
        let text = if pin.origin.is_prebuilt { from_conda(&pin.request, tables)? } else { pin.request.text.clone() };
        Wanted::new(&text, Path::new(&pin.place.file), Origin::Declared)
    });
    Some(wanted.collect())
}

fn from_conda(request: &Request, tables: &Tables) -> Option<String> {
    Some(format!("{}{}", on_pypi(&request.name, tables)?, request.range()))
}

fn pixi(text: &str, within: &[&str], tables: &Tables) -> Vec<String> {
    let document = toml::Value::Table(text.parse().unwrap_or_default());
    let top = within.iter().try_fold(&document, |value, key| value.get(key));
    let entries = |key| {
        let table = top.and_then(|top| top.get(key)?.as_table()).into_iter().flatten();
        table.filter_map(|(name, value)| Some((name, value.get("version").unwrap_or(value).as_str()?, value)))
    };
    let of_conda = entries("dependencies")
        .filter_map(|(name, range, _)| from_conda(&conda::request(&format!("{name} {range}"))?, tables));
    let of_pypi = entries("pypi-dependencies").map(|(name, range, value)| {
        let extras = value.get("extras").and_then(toml::Value::as_array).into_iter().flatten();
        let extras = extras.filter_map(toml::Value::as_str).collect::<Vec<_>>().join(",");
        format!("{name}[{extras}]{}", range.trim_start_matches('*')).replace("[]", "")
    });
    of_conda.chain(of_pypi).collect()
}

fn setup_cfg(text: &str) -> Vec<String> {
    let mut lines = text.lines().skip_while(|line| !line.starts_with("install_requires"));
    let first = lines.next().and_then(|line| Some(line.split_once(['=', ':'])?.1));
    let rest = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t', '#']));
    first.into_iter().chain(rest).filter_map(|line| line.split('#').next()).map(str::to_owned).collect()
}

/// Only a literal list counts, in the call or under a name of its own.
fn setup_py(text: String) -> Vec<String> {
    struct Argument<'a>(Option<&'a Expr>);
    impl<'a> Visitor<'a> for Argument<'a> {
        fn visit_keyword(&mut self, keyword: &'a Keyword) {
            match keyword.arg.as_ref().is_some_and(|name| name == "install_requires") {
                true => self.0 = Some(&keyword.value),
                false => visitor::walk_keyword(self, keyword),
            }
        }
    }
    let source = Source::script(text);
    let mut argument = Argument(None);
    argument.visit_body(&source.body);
    let assigned = |name: &Expr| {
        let mut assignments = source.body.iter().filter_map(Stmt::as_assign_stmt);
        Some(&*assignments.rfind(|it| source.code(&it.targets[0]) == source.code(name))?.value)
    };
    let items = match argument.0.map(|value| assigned(value).unwrap_or(value)) {
        Some(Expr::List(list)) => &list.elts[..],
        Some(Expr::Tuple(tuple)) => &tuple.elts[..],
        _ => &[],
    };
    items.iter().filter_map(Expr::as_string_literal_expr).map(|it| it.value.to_str().to_owned()).collect()
}
