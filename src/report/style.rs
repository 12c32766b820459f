//! Width and colour of text for a terminal.

use colored::{Color, Colorize};
use textwrap::{Options, WordSplitter};

use crate::model::Severity;

const USUAL_WIDTH: usize = 80;

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub width: usize,
    colour: bool,
}

impl Style {
    pub const PLAIN: Self = Self { width: USUAL_WIDTH, colour: false };

    pub fn new(columns: Option<usize>, colour: bool) -> Self {
        Self { width: columns.map_or(USUAL_WIDTH, |columns| columns.clamp(40, 100)), colour }
    }

    pub fn paint(self, text: &str, colour: Color) -> String {
        if self.colour { text.color(colour).bold().to_string() } else { text.to_owned() }
    }

    pub fn bold(self, text: &str) -> String {
        if self.colour { text.bold().to_string() } else { text.to_owned() }
    }

    pub fn dim(self, text: &str) -> String {
        if self.colour { text.dimmed().to_string() } else { text.to_owned() }
    }

    pub fn severity(self, text: &str, severity: Severity) -> String {
        let colour = match severity {
            Severity::Error => Color::Red,
            Severity::Warning => Color::Yellow,
            Severity::Info => Color::Blue,
        };
        self.paint(text, colour)
    }

    /// Wraps `text` after `first`, and indents further lines by `indent`. Words stay whole, so paths can be copied.
    pub fn wrap(self, first: &str, indent: usize, text: &str) -> String {
        let rest = " ".repeat(indent);
        let options = Options::new(self.width).break_words(false).word_splitter(WordSplitter::NoHyphenation);
        textwrap::fill(text, options.initial_indent(first).subsequent_indent(&rest)) + "\n"
    }

    /// A label, which may be painted, padded to `width`, with its text beside it.
    pub fn row(self, label: &str, width: usize, text: &str) -> String {
        let padding = " ".repeat(width.saturating_sub(textwrap::core::display_width(label)) + 2);
        self.wrap(&format!("  {label}{padding}"), width + 4, text)
    }
}
