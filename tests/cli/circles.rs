//! No module of the judge or of the log reader uses one that uses it. A folder counts as one module to its neighbours.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use regex::Regex;

use crate::support::repository;

/// Each module's source, by its path from the crate's root.
type Sources = BTreeMap<String, String>;
type Uses = BTreeMap<String, BTreeSet<String>>;

#[test]
fn no_module_uses_one_that_uses_it() {
    for folder in ["diagnose", "read/log"] {
        let uses = uses(&sources(folder));
        assert!(uses.len() > 5, "nothing was read in {folder}");
        assert_eq!(circle(&uses), None);
    }
}

#[test]
fn a_circle_is_found_through_groups_folders_and_parents() {
    let circle_in = |files: &[(&str, &str)]| {
        circle(&uses(&files.iter().map(|(module, source)| (module.to_string(), source.to_string())).collect()))
    };
    let (top, inner) = (("a", ""), ("a::b::c", "fn f() { crate::a::d::g() }"));
    assert_eq!(circle_in(&[top, ("a::b", ""), inner, ("a::d", "// super::b\n")]), None);
    let back = ("a::d", "use super::{x::{Y, Z}, b::Thing};");
    assert_eq!(circle_in(&[top, ("a::b", ""), inner, back]).unwrap(), "a::b > a::d > a::b");
    assert_eq!(circle_in(&[("a", "use b::f;"), ("a::b", "use super::Shared;")]).unwrap(), "a > a::b > a");
}

fn sources(folder: &str) -> Sources {
    let root = repository("src");
    let files = ignore::Walk::new(root.join(folder)).map(|entry| entry.unwrap().into_path());
    let source = |file: std::path::PathBuf| {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let parts: Vec<_> = path.iter().map(|part| part.to_str().unwrap()).filter(|part| *part != "mod").collect();
        (parts.join("::"), fs::read_to_string(file).unwrap())
    };
    files.filter(|file| file.extension().is_some_and(|it| it == "rs")).map(source).collect()
}

fn uses(sources: &Sources) -> Uses {
    let comments_and_tests = Regex::new(r"(?m)^\s*//.*|(?s)^mod tests \{.*").unwrap();
    let group = Regex::new(r"([\w:]+::)\{([^{}]*)\}").unwrap();
    let path = Regex::new(r"\w+(::\w+)+").unwrap();
    let mut uses = Uses::new();
    for (module, source) in sources {
        let mut code = comments_and_tests.replace_all(source, "").into_owned();
        while let Some(found) = group.captures(&code) {
            let paths: Vec<_> = found[2].split(',').map(|item| format!("{}{}", &found[1], item.trim())).collect();
            code.replace_range(found.get(0).unwrap().range(), &paths.join(", "));
        }
        let from: Vec<_> = module.split("::").collect();
        for to in path.find_iter(&code).filter_map(|found| module_of(found.as_str(), &from, sources)) {
            // The two neighbours that hold them, or a parent's own code and one of its children.
            let shared = from.iter().zip(&to).take_while(|(one, other)| one == other).count();
            let [from, to] = [&from, &to].map(|path| path[..path.len().min(shared + 1)].join("::"));
            if from != to {
                uses.entry(from).or_default().insert(to);
            }
        }
    }
    uses
}

/// The innermost of `sources` that a path leads into.
fn module_of<'a>(path: &'a str, from: &[&'a str], sources: &Sources) -> Option<Vec<&'a str>> {
    let mut whole = from.to_vec();
    for step in path.split("::") {
        match step {
            "crate" => whole.clear(),
            "super" => drop(whole.pop()),
            "self" => {}
            _ => whole.push(step),
        }
    }
    (1..=whole.len()).rev().map(|end| whole[..end].to_vec()).find(|module| sources.contains_key(&module.join("::")))
}

fn circle(uses: &Uses) -> Option<String> {
    fn search<'a>(
        at: &'a str,
        uses: &'a Uses,
        trail: &mut Vec<&'a str>,
        done: &mut BTreeSet<&'a str>,
    ) -> Option<String> {
        if let Some(start) = trail.iter().position(|module| *module == at) {
            return Some(format!("{} > {at}", trail[start..].join(" > ")));
        }
        let next = uses.get(at).filter(|_| done.insert(at))?;
        trail.push(at);
        let found = next.iter().find_map(|module| search(module, uses, trail, done));
        trail.pop();
        found
    }
    let mut done = BTreeSet::new();
    uses.keys().find_map(|module| search(module, uses, &mut Vec::new(), &mut done))
}
