//! What is known of a machine or a run. Saved reports hold these, so a name is for ever.
//! Sizes are in bytes and versions are strings.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Shape;

/// Declares a group of facts.
macro_rules! group {
    (
        $(#[doc = $doc:literal])+
        $group:ident { $( $(#[$attribute:meta])+ $field:ident: $value:ty, )* }
    ) => {
        $(#[doc = $doc])+
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default)]
        pub struct $group {
            $(
                $(#[$attribute])+
                #[serde(skip_serializing_if = "super::Fact::is_unexamined")]
                pub $field: super::Fact<$value>,
            )*
        }

        impl $group {
            pub fn fill_from(&mut self, other: Self) {
                $( self.$field.fill_from(other.$field); )*
            }
        }
    };
}

mod compilers;
mod fact;
mod gpu;
mod python;
mod run;
mod system;

pub use compilers::*;
pub use fact::Fact;
pub use gpu::*;
pub use python::*;
pub use run::*;
pub use system::*;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Facts {
    pub system: System,
    pub gpus: Gpus,
    pub cuda: Cuda,
    pub compilers: Compilers,
    pub python: Python,
    /// Distributions by normalised name. The list is complete if `python.site_packages` is known.
    pub packages: BTreeMap<String, Fact<Package>>,
    /// Only listed variables, never the whole environment.
    pub env: BTreeMap<String, Fact<String>>,
    pub run: Run,
}

impl Facts {
    /// The groups and their facts, as rules see them.
    pub fn shape() -> &'static Shape {
        static SHAPE: LazyLock<Shape> = LazyLock::new(Shape::of::<Facts>);
        &SHAPE
    }

    /// Takes from `other` what is not settled here.
    pub fn fill_from(&mut self, other: Self) {
        self.system.fill_from(other.system);
        self.gpus.fill_from(other.gpus);
        self.cuda.fill_from(other.cuda);
        self.compilers.fill_from(other.compilers);
        self.python.fill_from(other.python);
        self.run.fill_from(other.run);
        for (name, package) in other.packages {
            self.packages.entry(name).or_default().fill_from(package);
        }
        for (name, value) in other.env {
            self.env.entry(name).or_default().fill_from(value);
        }
    }

    pub fn package(&self, name: &str) -> Option<&Package> {
        self.packages.get(&normalise_name(name))?.value()
    }

    /// Whether a distribution that `packages` lacks is really not installed.
    pub fn lists_all_packages(&self) -> bool {
        self.python.site_packages.value().is_some()
    }
}

/// A distribution's name as package indexes compare it (PEP 503).
pub fn normalise_name(name: &str) -> String {
    let parts: Vec<_> = name.split(['-', '_', '.']).filter(|part| !part.is_empty()).collect();
    parts.join("-").to_ascii_lowercase()
}
