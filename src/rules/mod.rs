//! Loads, validates and indexes rules. `docs/writing-rules.md` describes their syntax.

mod catalogue;
mod cells;
pub mod expression;
mod files;
mod ignored;
mod links;
mod literals;
mod parse;
mod rule;
mod scope;
pub mod spelling;
mod validate;

pub use crate::system::table::{Row, Table, Tables};
pub use catalogue::Catalogue;
pub use ignored::holds_one;
pub use rule::{Example, ExampleInput, FixTemplate, Pattern, Role, Rule, RuleError, Trigger};
pub use validate::SHORTEST_LINE_LITERAL;
