//! Loads, validates and indexes rules. `docs/writing-rules.md` describes their syntax.

mod catalogue;
pub mod expression;
mod files;
mod links;
mod literals;
mod parse;
mod rule;
mod table;
mod validate;

pub use catalogue::{Catalogue, Tables};
pub use rule::{Example, ExampleInput, FixTemplate, Pattern, Role, Rule, RuleError, Trigger};
pub use table::{Row, Table};
pub use validate::SHORTEST_LINE_LITERAL;
