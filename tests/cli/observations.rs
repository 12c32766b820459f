//! Generates the reference of what rules can read, from the shapes that rules are checked against.

use std::collections::BTreeMap;
use std::sync::Arc;

use mldoctor::model::kinds::Kind;
use mldoctor::model::shape::{Record, Word};
use mldoctor::model::{Facts, Shape};

use crate::support::assert_generated;

/// Gathers the records that fields hold, so that each is described once.
#[derive(Default)]
struct Records(BTreeMap<String, Arc<Record>>);

impl Records {
    fn holds(&mut self, shape: &Shape) -> String {
        match shape {
            Shape::Text => "text".into(),
            Shape::Number => "number".into(),
            Shape::Flag => "true or false".into(),
            Shape::Words(words) => Vec::from_iter(words.iter().map(word)).join(", "),
            Shape::List(item) => format!("a list of {}", self.holds(item)),
            Shape::Map(value) => format!("under any name, {}", self.holds(value)),
            Shape::Record(record) => {
                self.0.insert(record.name.clone(), Arc::clone(record));
                format!("[{}](#{})", record.name, record.name.to_lowercase())
            }
            Shape::OneOf(shapes) => Vec::from_iter(shapes.iter().map(|it| self.holds(it))).join(", or "),
            Shape::Any | Shape::Literal(_) => panic!("rules that read this field would go unchecked"),
        }
    }

    fn row(&mut self, name: &str, shape: &Shape, doc: &str) -> String {
        format!("| `{name}` | {} | {} |\n", self.holds(shape), doc.replace('|', "\\|"))
    }

    fn table(&mut self, shape: &Shape) -> String {
        let rows: String = shape.fields().map(|field| self.row(&field.name, &field.shape, &field.doc)).collect();
        if rows.is_empty() { rows } else { format!("\n| Field | Holds | Meaning |\n|---|---|---|\n{rows}") }
    }
}

fn word(Word { name, doc }: &Word) -> String {
    if doc.is_empty() { format!("`{name}`") } else { format!("`{name}` ({})", doc.trim_end_matches('.')) }
}

#[test]
fn the_reference_of_observations_and_facts_is_current() {
    let mut records = Records::default();
    let mut page =
        "# Observations and facts\n\nWhat [a rule](writing-rules.md) can read, generated from `src/model/`. \
        A field with nothing to hold is `none`.\n\n## Facts\n\nSizes are in bytes and versions are text.\n\n\
        | Fact | Holds | Meaning |\n|---|---|---|\n"
            .to_owned();
    for group in Facts::shape().fields() {
        if let Shape::Map(value) = &group.shape {
            page += &records.row(&format!("{}.NAME", group.name), value, &group.doc);
        }
        for fact in group.shape.fields() {
            page += &records.row(&format!("{}.{}", group.name, fact.name), &fact.shape, &fact.doc);
        }
    }
    page += "\n## Kinds of observation\n";
    for kind in Kind::all() {
        page += &format!("\n### `{}`\n\n{}\n{}", kind.name, kind.doc.trim(), records.table(kind.shape()));
    }
    page += "\n## Nested fields\n";
    let mut tables = BTreeMap::new();
    while let Some((name, record)) = records.0.pop_first() {
        tables.entry(name).or_insert_with(|| records.table(&Shape::Record(record)));
    }
    page.extend(tables.iter().map(|(name, table)| format!("\n### {name}\n{table}")));
    assert_generated("docs/observations.md", &page);
}
