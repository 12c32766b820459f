//! The lines after an exception's name: more of its message, a traceback that it quotes, or neither.

use super::{LONGEST_MESSAGE, MOST_MESSAGE_LINES, Open, Step, TAKEN, lone_raise};
use crate::model::Force;
use crate::read::log::line::Line;
use crate::read::log::line_form;
use crate::read::log::text::{contains_any, indent, starts_with_any};
use crate::read::log::traceback::frame::Texts;
use crate::read::log::traceback::parts::{Link, Piece, Taken};
use crate::read::log::traceback::{cpython, pytest, tensorflow};
use crate::read::log::vocabulary::{BANNER, ENDING, ERROR, FATAL, SUMMARY};
use crate::secrets;

/// Exceptions whose message is one line, unless a terminal wrapped it.
const TERSE: &[&str] = &[
    "KeyError",
    "NameError",
    "IndexError",
    "ModuleNotFoundError",
    "FileNotFoundError",
    "ZeroDivisionError",
    "EOFError",
    "BrokenPipeError",
    "KeyboardInterrupt",
    "UnboundLocalError",
];

impl Open {
    /// Whether the message so far leads up to a traceback of its own.
    pub(super) fn quotes_traceback(&self, line: &Line) -> bool {
        let message = self.current.message.trim_end();
        let first = message.lines().next().unwrap_or_default();
        let passes_one_on =
            (self.current.link == Link::Inner && self.current.stack.0.is_empty()) || first.contains("{{function_node");
        line.number == self.current.line
            || (passes_one_on && self.strays < 2)
            || (message.ends_with(':') && self.strays < 6)
            || (self.strays < 4
                && contains_any(
                    first,
                    &["ray::", "Graph execution error", "in user code", "An exception was thrown from"],
                ))
            || self.current.name.as_ref().is_some_and(|name| name.ends_with("RemoteTraceback"))
    }

    pub(super) fn take_message_line(&mut self, line: &Line, text: &str, texts: &mut Texts) -> Step {
        let is_tangled = self.traceback.is_mixed && self.strays < 3 && text.trim_start().starts_with(": ");
        if text.trim_start().is_empty() || is_tangled {
            return self.extend_message(text);
        }
        match cpython::piece(text) {
            Some(Piece::Frame(_))
                if !self.quotes_traceback(line) && !self.current.message.contains("Detected at node") =>
            {
                return Step::Over;
            }
            Some(Piece::Filler) if text.trim_start().starts_with("```") => return Step::Over,
            Some(piece @ Piece::Frame(_)) => {
                self.begin(Link::Inner);
                return self.take_piece(piece, line, texts);
            }
            Some(piece) => return self.take_piece(piece, line, texts),
            None => {}
        }
        if tensorflow::starts_node_stack(text) && !self.is_node_stack {
            self.begin(Link::Inner);
            (self.is_node_stack, self.margin) = (true, indent(text));
            return TAKEN;
        }
        if self.current.message.trim_end().ends_with(" code:")
            && let Some(place) = tensorflow::frame(text)
        {
            self.begin(Link::Inner);
            return self.push_frame(place, line, texts);
        }
        if line.has(ERROR)
            && let Some(raise) = lone_raise(text)
        {
            if !self.quotes_traceback(line) && indent(text) <= self.margin {
                return Step::Over;
            }
            self.begin(Link::Inner);
            return self.raise(raise, line);
        }
        if self.ends_message(line, text) { Step::Over } else { self.extend_message(text) }
    }

    fn ends_message(&self, line: &Line, text: &str) -> bool {
        let is_led_up_to = self.current.message.trim_end().ends_with(':') || self.current.message.trim().is_empty();
        // Words in another script than the message's are the reporter's, as are code and the first person.
        let is_foreign = |text: &str| text.chars().filter(|c| c.is_alphabetic() && !c.is_ascii()).count() > 3;
        let is_persons =
            || line.is_prose() || line_form::is_echo(line) || (is_foreign(text) && !is_foreign(&self.current.message));
        let is_own_failure = || {
            let force = line_form::sign(line).map(|sign| sign.force);
            text.contains("block: [")
                || (matches!(force, Some(Force::Fatal | Force::Ending)) && !self.current.message.contains("uilding"))
        };
        let class = self.current.name.as_deref().unwrap_or_default();
        let room = if TERSE.contains(&class) && !self.current.message.contains(":\n") { 3 } else { 50 };
        (self.strays >= room && indent(text) <= self.margin && !is_led_up_to && !class.ends_with("ChildFailedError"))
            || (line.stamp != self.stamp && (line.is_logged || !is_led_up_to))
            || line.has(BANNER)
            || (!is_led_up_to && indent(text) <= self.margin && (line.has(SUMMARY) || line.is_date()))
            || (pytest::is_rule(text) && text.contains(" summary "))
            || starts_with_any(
                text.trim_start(),
                &["[end of output]", "wandb: ", "Exception in thread", "Exception ignored", "Process Process"],
            )
            || (text.contains("Warning: ") && text.contains(".py:"))
            || line.command().is_some()
            || (indent(text) <= self.margin
                && !is_led_up_to
                && (is_persons() || line.is_progress() || (line.has(FATAL | ENDING) && is_own_failure())))
            || indent(text) < self.margin.saturating_sub(1) && self.traceback.chain.is_empty() && !is_led_up_to
    }

    pub(super) fn extend_message(&mut self, text: &str) -> Step {
        self.strays += 1;
        if self.strays > MOST_MESSAGE_LINES {
            return Step::Over;
        }
        let message = &mut self.current.message;
        if message.len() < LONGEST_MESSAGE {
            if !message.is_empty() {
                message.push('\n');
            }
            // The colon that another process parted from the exception's name.
            let text = if message.is_empty() {
                text.trim_start_matches([':', ' '])
            } else {
                &text[text.floor_char_boundary(indent(text).min(self.margin))..]
            };
            message.push_str(secrets::cut(text, LONGEST_MESSAGE / 2));
        }
        Step::Taken(Taken::Perhaps)
    }
}
