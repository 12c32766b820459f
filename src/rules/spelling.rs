//! Checks a name or a word against a shape, and offers the nearest one. `owner` is the value as the rule spells it.

use regex::Regex;
use regex_syntax::ast::{Ast, parse::Parser};
use serde_json::Value;

use crate::model::Shape;

pub fn field(shape: &Shape, owner: &str, name: &str) -> Result<Shape, String> {
    shape.field(name).ok_or_else(|| match shape.fields().next() {
        Some(_) => format!("unknown field `{name}` of `{owner}`{}", choices(name, field_names(shape))),
        None if matches!(shape, Shape::List(_)) => format!("`{owner}` is a list, and has no field `{name}`"),
        None => format!("`{owner}` has no field `{name}`, nor any other"),
    })
}

pub fn fact(group: &Shape, owner: &str, name: &str) -> Result<Shape, String> {
    group.field(name).ok_or_else(|| format!("unknown fact `{owner}.{name}`{}", choices(name, field_names(group))))
}

fn field_names(shape: &Shape) -> Vec<&str> {
    shape.fields().map(|field| field.name.as_str()).collect()
}

pub fn word(shape: &Shape, owner: &str, word: &str) -> Result<(), String> {
    match shape.words() {
        Some(words) if !words.contains(&word) => Err(format!("`{owner}` is never `{word}`{}", choices(word, words))),
        _ => Ok(()),
    }
}

/// The keys and words of what an example gives. It may leave fields out.
pub fn value(shape: &Shape, owner: &str, given: &Value) -> Result<(), String> {
    match given {
        Value::String(text) => word(shape, owner, text),
        Value::Array(items) => items.iter().try_for_each(|item| value(&shape.item(), owner, item)),
        Value::Object(fields) => fields
            .iter()
            .try_for_each(|(name, given)| value(&field(shape, owner, name)?, &format!("{owner}.{name}"), given)),
        _ => Ok(()),
    }
}

/// A pattern needs text to search. In a field of words, each of its alternatives must match one.
pub fn pattern(shape: &Shape, owner: &str, regex: &str) -> Result<(), String> {
    let searched = shape.alternatives().iter().map(|it| if let Shape::List(_) = it { it.item() } else { it.clone() });
    let searched = Shape::one_of(searched);
    if !searched.alternatives().iter().any(|it| matches!(it, Shape::Any | Shape::Text | Shape::Words(_))) {
        return Err(format!("`{owner}` holds no text for a pattern to match; test `obs.{owner}` in `when`"));
    }
    let Some(words) = searched.words() else { return Ok(()) };
    let Ok(tree) = Parser::new().parse(regex) else { return Ok(()) };
    match unmatched(&tree, regex, &[], &words) {
        Some(part) => Err(format!("`{owner}` never matches `{part}`{}", choices(part.trim_matches(['^', '$']), words))),
        None => Ok(()),
    }
}

/// The part of `regex` that leads to no word, once the alternatives that end at `barred` are ruled out.
fn unmatched<'a>(branch: &Ast, regex: &'a str, barred: &[usize], words: &[&str]) -> Option<&'a str> {
    const NEVER: &str = r"[a&&b]";
    let mut narrowed = regex.to_owned();
    let mut ends = barred.to_vec();
    ends.sort_unstable();
    ends.iter().rev().for_each(|end| narrowed.insert_str(*end, NEVER));
    if Regex::new(&narrowed).is_ok_and(|narrowed| !words.iter().any(|word| narrowed.is_match(word))) {
        return Some(&regex[branch.span().start.offset..branch.span().end.offset]);
    }
    choices_in(branch).into_iter().find_map(|branches| {
        branches.iter().find_map(|chosen| {
            let others = branches.iter().filter(|it| it.span() != chosen.span()).map(|it| it.span().end.offset);
            unmatched(chosen, regex, &Vec::from_iter(others.chain(barred.iter().copied())), words)
        })
    })
}

/// The branches of each outermost `a|b`.
fn choices_in(tree: &Ast) -> Vec<&[Ast]> {
    match tree {
        Ast::Alternation(alternation) => vec![&alternation.asts],
        Ast::Concat(concat) => concat.asts.iter().flat_map(choices_in).collect(),
        Ast::Group(group) => choices_in(&group.ast),
        _ => Vec::new(),
    }
}

/// A clause that names the nearest of `known`, or else all of them.
pub fn choices(name: &str, mut known: Vec<&str>) -> String {
    let nearest = suggestion(name, known.iter().copied());
    known.sort_unstable();
    known.dedup();
    if nearest.is_empty() { format!("; there are {}", known.join(", ")) } else { nearest }
}

/// A clause that names the nearest of `known`, if one is near.
pub fn suggestion<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let name = name.to_lowercase();
    let nearest = known.map(|other| (strsim::damerau_levenshtein(&name, &other.to_lowercase()), other)).min();
    match nearest {
        Some((distance, other)) if distance <= 1 + name.len() / 4 => format!("; did you mean `{other}`?"),
        _ => String::new(),
    }
}
