//! What a YAML document holds.

use std::ops::Index;

#[derive(Clone, Debug, PartialEq)]
pub enum Yaml {
    Null,
    Boolean(bool),
    Integer(i64),
    Real(f64),
    String(String),
    Array(Vec<Yaml>),
    Hash(Vec<(Yaml, Yaml)>),
    /// A date, bytes, a set, or whatever else a tag makes.
    Other,
}

impl Yaml {
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Hash(entries) = self else { return None };
        entries.iter().find(|(name, _)| name.as_str() == Some(key)).map(|(_, value)| value)
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_i64(&self) -> Option<i64> {
        if let Self::Integer(number) = self { Some(*number) } else { None }
    }

    pub fn as_vec(&self) -> Option<&Vec<Self>> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }
}

/// Null where there is no such key.
impl Index<&str> for Yaml {
    type Output = Self;

    fn index(&self, key: &str) -> &Self {
        self.get(key).unwrap_or(&Self::Null)
    }
}
