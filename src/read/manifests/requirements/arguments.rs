//! The words after `pip install` or `uv pip install`, and lists such as pyproject.toml's.

use std::path::Path;

use super::installer::Flag;
use super::{PipInstall, Place};
use crate::python::requirement::Request;
use crate::system::table::Tables;

impl PipInstall<'_> {
    /// Included files are looked for in `folder`.
    pub fn add_arguments(&mut self, words: &[String], locate: &dyn Fn(&str) -> Place, folder: &Path) {
        let mut words = words.iter().map(String::as_str).peekable();
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                self.add_requirement(word, &locate(word));
                continue;
            }
            match option(word, self.knowledge.tables) {
                Some((flag, attached)) if flag.takes_value() => {
                    let value = attached.or_else(|| words.next()).unwrap_or_default();
                    match flag.means() {
                        "editable" => self.installed.sources.push((value.to_owned(), locate(word))),
                        _ => self.add_option(flag, value, &locate(word), folder),
                    }
                }
                Some((flag, _)) => self.add_option(flag, "", &locate(word), folder),
                // An option that is newer than the table may take a value, which is then no slip.
                None => _ = words.next_if(|next| !next.starts_with('-') && next.parse::<Request>().is_err()),
            }
        }
    }

    pub fn add_requirement(&mut self, text: &str, place: &Place) {
        let is_file = [".whl", ".gz", ".zip"].iter().any(|ending| text.ends_with(ending));
        // It may stand for anything, an index too.
        let is_substituted = text.starts_with(['$', '`']) && !is_file;
        if !is_substituted && (is_file || text.starts_with('.') || text.contains(['/', '\\', '@'])) {
            return self.installed.sources.push((text.to_owned(), place.clone()));
        }
        if text.contains(['$', '`', '{']) || text.starts_with('*') {
            self.origin.is_unknown |= is_substituted;
            return self.pass_over("its value is set elsewhere", place);
        }
        self.add_target(text, false, false, place, Path::new("")).unwrap_or_else(|refusal| self.report(refusal, place));
    }
}

/// With the value that is attached to it. Short switches may lead, as in `-qr`.
fn option<'a>(word: &'a str, tables: &'a Tables) -> Option<(Flag<'a>, Option<&'a str>)> {
    if word.starts_with("--") {
        let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        return Some((Flag::abbreviated(name, tables, |_| true)?, value));
    }
    let mut last = None;
    for (at, letter) in word.char_indices().skip(1) {
        let flag = Flag::named(&format!("-{letter}"), tables)?;
        last = Some((flag, Some(word[at + 1..].trim_start_matches('=')).filter(|rest| !rest.is_empty())));
        if flag.takes_value() {
            break;
        }
    }
    last
}
