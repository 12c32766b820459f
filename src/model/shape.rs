//! What a value looks like to a rule: its fields, its items or its words. Derived from the types.

use std::sync::Arc;

use schemars::JsonSchema;
use serde_json::Value;

/// Any value may also be none, which no shape records.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Nothing is known of it.
    Any,
    Text,
    Number,
    Flag,
    /// A string that a rule spells out.
    Literal(String),
    Words(Arc<[Word]>),
    List(Arc<Shape>),
    /// Values under any names.
    Map(Arc<Shape>),
    Record(Arc<Record>),
    /// Never nested. Without alternatives it is only ever none.
    OneOf(Arc<[Shape]>),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Word {
    pub name: String,
    pub doc: String,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Record {
    /// The name of its type.
    pub name: String,
    pub fields: Vec<Field>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub doc: String,
    pub shape: Shape,
}

/// A type that holds itself would have no end.
const DEEPEST: usize = 16;

impl Shape {
    pub fn of<T: JsonSchema>() -> Self {
        let root = schemars::schema_for!(T).to_value();
        Self::from_schema(&root, &T::schema_name(), &root, 0)
    }

    pub fn list_of(item: Self) -> Self {
        Self::List(Arc::new(item))
    }

    pub fn one_of(shapes: impl IntoIterator<Item = Self>) -> Self {
        let mut distinct = Vec::new();
        for shape in shapes {
            for alternative in shape.alternatives() {
                if !distinct.contains(alternative) {
                    distinct.push(alternative.clone());
                }
            }
        }
        if distinct.len() == 1 { distinct.remove(0) } else { Self::OneOf(distinct.into()) }
    }

    pub fn alternatives(&self) -> &[Self] {
        match self {
            Self::OneOf(alternatives) => alternatives,
            only => std::slice::from_ref(only),
        }
    }

    /// Those of each alternative that is a record.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.alternatives().iter().flat_map(|shape| match shape {
            Self::Record(record) => record.fields.as_slice(),
            _ => &[],
        })
    }

    /// None if it cannot have such a field.
    pub fn field(&self, name: &str) -> Option<Self> {
        let of = |shape: &Self| match shape {
            Self::Any => Some(Self::Any),
            Self::Map(value) => Some(Self::clone(value)),
            _ => shape.fields().find(|field| field.name == name).map(|field| field.shape.clone()),
        };
        let found: Vec<_> = self.alternatives().iter().filter_map(of).collect();
        (!found.is_empty() || self.alternatives().is_empty()).then(|| Self::one_of(found))
    }

    /// What a loop over it gives.
    pub fn item(&self) -> Self {
        Self::one_of(self.alternatives().iter().map(|shape| match shape {
            Self::List(item) => Self::clone(item),
            Self::Any => Self::Any,
            _ => Self::Text,
        }))
    }

    /// None unless it can only be one of a few words.
    pub fn words(&self) -> Option<Vec<&str>> {
        let mut names = Vec::new();
        for shape in self.alternatives() {
            let Self::Words(words) = shape else { return None };
            names.extend(words.iter().map(|word| word.name.as_str()));
        }
        (!names.is_empty()).then_some(names)
    }

    fn from_schema(schema: &Value, name: &str, root: &Value, depth: usize) -> Self {
        if depth > DEEPEST {
            return Self::Any;
        }
        let inner = |schema: &Value| Self::from_schema(schema, name, root, depth + 1);
        let parts = || ["oneOf", "anyOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
        let words: Vec<_> = parts().chain([schema]).flat_map(words_in).collect();
        let words = (!words.is_empty()).then(|| Self::Words(words.into()));
        if !words_in(schema).is_empty() {
            return Self::one_of(words);
        }
        if let Some(name) = schema["$ref"].as_str().and_then(|path| path.strip_prefix("#/$defs/")) {
            return Self::from_schema(&root["$defs"][name], name, root, depth + 1);
        }
        let types = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
        let properties = &schema["properties"];
        let own = types.iter().filter_map(|kind| match kind.as_str() {
            Some("null") => None,
            Some("string") => Some(Self::Text),
            Some("integer" | "number") => Some(Self::Number),
            Some("boolean") => Some(Self::Flag),
            Some("array") => Some(Self::list_of(inner(&schema["items"]))),
            // A rule sees a fact as its value.
            Some("object") if properties.get("absent").is_some() => Some(inner(&properties["value"])),
            Some("object") if schema["additionalProperties"].is_object() => {
                Some(Self::Map(Arc::new(inner(&schema["additionalProperties"]))))
            }
            Some("object") => {
                let field = |(name, schema): (&String, &Value)| Field {
                    name: name.clone(),
                    doc: description(schema),
                    shape: inner(schema),
                };
                let fields = properties.as_object().into_iter().flatten().map(field).collect();
                Some(Self::Record(Arc::new(Record { name: name.to_owned(), fields })))
            }
            _ => parts().next().is_none().then_some(Self::Any),
        });
        Self::one_of(own.chain(words).chain(parts().filter(|part| words_in(part).is_empty()).map(inner)))
    }
}

/// `x-words` marks a string that stays one so that a later release's report, with a new word, still opens.
fn words_in(schema: &Value) -> Vec<Word> {
    let listed = ["enum", "x-words"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    let listed = listed.filter_map(Value::as_str).map(|name| Word { name: name.to_owned(), doc: String::new() });
    let described = schema["const"].as_str().map(|name| Word { name: name.to_owned(), doc: description(schema) });
    listed.chain(described).collect()
}

fn description(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().replace('\n', " ")
}
