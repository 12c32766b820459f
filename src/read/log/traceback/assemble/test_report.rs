//! pytest's order, in which a frame's source and its exception come before its place.

use super::{MOST_MESSAGE_LINES, Open, State, Step, TAKEN, lone_raise};
use crate::read::log::line::Line;
use crate::read::log::text::indent;
use crate::read::log::text::raised::{self, Raise};
use crate::read::log::traceback::frame::Texts;
use crate::read::log::traceback::parts::Link;
use crate::read::log::traceback::{cpython, pytest};
use crate::secrets;

impl Open {
    pub(super) fn take_pytest(&mut self, line: &Line, text: &str, texts: &mut Texts) -> Step {
        self.strays += 1;
        if pytest::is_rule(text) || self.strays > 10 * MOST_MESSAGE_LINES {
            return Step::Over;
        }
        if let Some(marked) = pytest::marked(text) {
            let raise = raised::named(marked).filter(|raise| raise.is_conventional || self.state == State::Frames);
            match (self.state, raise) {
                (State::Frames, Some(raise)) => self.raise(raise, line),
                (State::Frames, None) if marked.starts_with("assert ") => {
                    self.raise(Raise { name: "AssertionError", message: marked, ..Raise::default() }, line)
                }
                (State::Frames, None) => TAKEN,
                (_, Some(raise)) => {
                    self.begin(Link::Inner);
                    self.raise(raise, line)
                }
                (_, None) => self.extend_message(marked),
            };
        } else if let Some(place) = pytest::frame(text) {
            let named_at = self.current.line;
            self.push_frame(place, line, texts);
            if self.current.is_whole {
                self.current.line = named_at;
            }
            if place.function.is_empty() {
                let source = std::mem::take(&mut self.held);
                self.set_source(&source, None, texts);
            }
        } else if line.is_quoted && !self.wants_source {
            self.held = secrets::cut(text, 400).to_owned();
        } else if let Some(piece) = cpython::piece(text) {
            self.take_piece(piece, line, texts);
        } else if let Some(raise) = lone_raise(text).filter(|_| indent(text) == 0 && self.state == State::Frames) {
            self.raise(raise, line);
        } else if self.wants_source {
            self.set_source(text, None, texts);
        }
        TAKEN
    }
}
