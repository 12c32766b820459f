//! One line of output, ready for the parsers.

use std::collections::VecDeque;

use super::phrase_finder::Marks;
use super::text::prefix::Prefixed;
use super::text::time::clock;
use super::text::{contains_any, cut, number, starts_with_any};
use crate::secrets;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub number: u64,
    pub marks: Marks,
    pub prefixed: Prefixed<'a>,
}

impl<'a> std::ops::Deref for Line<'a> {
    type Target = Prefixed<'a>;

    fn deref(&self) -> &Self::Target {
        &self.prefixed
    }
}

impl<'a> Line<'a> {
    pub fn has(&self, marks: Marks) -> bool {
        self.marks & marks != 0
    }

    pub fn is_blank(&self) -> bool {
        self.body.trim().is_empty()
    }

    pub fn is_prose(&self) -> bool {
        !self.is_logged
            && (starts_with_any(self.text, &["### ", "I'm ", "I've ", "I am ", "I have ", "I tried "])
                || contains_any(self.text, &["hen I ", "but I ", "and I "]))
    }

    /// Whether it is what `date` prints, as job scripts have it do both first and last.
    pub fn is_date(&self) -> bool {
        self.text.len() <= 40
            && self.text.split(|c: char| !c.is_alphabetic()).all(|word| word.len() <= 4)
            && self.text.split(' ').any(|word| word.len() == 8 && clock(word).is_some())
    }

    /// The command, if the line is a shell's prompt.
    pub fn command(&self) -> Option<&'a str> {
        let text = self.text;
        let text = text.strip_prefix('(').and_then(|rest| rest.split_once(") ")).map_or(text, |(_, rest)| rest);
        if let Some(command) = text.strip_prefix("$ ") {
            return Some(command);
        }
        let end = cut(text, 200).bytes().position(|byte| matches!(byte, b'$' | b'#' | b'%' | b'>'))?;
        let (prompt, command) = (&text[..end], &text[end + 1..]);
        let is_prompt = if text[end..].starts_with('>') {
            prompt.strip_prefix("PS ").unwrap_or(prompt).get(1..3) == Some(":\\")
                && !prompt.contains(['<', '('])
                && prompt.matches(':').count() == 1
                && !prompt.ends_with([' ', '-'])
        } else {
            prompt.split(' ').next().is_some_and(|user| user.contains('@')) && prompt.matches(' ').count() <= 2
        };
        is_prompt.then(|| command.trim())
    }

    /// Whether it is little but names and their figures, whatever the names: `mAP 0.41 recall 0.52`.
    pub fn is_scores(&self) -> bool {
        let is_gap = |c: char| c.is_whitespace() || ",:=|{}()[]'\"%".contains(c);
        let words = || cut(self.body, 240).split(is_gap).filter(|word| !word.is_empty());
        let is_figure = |word: &str| word.contains('.') && word.parse::<f64>().is_ok();
        if !words().next_back().is_some_and(is_figure) {
            return false;
        }
        let names = words().filter(|word| word.starts_with(char::is_alphabetic)).count();
        (1..=2 * words().filter(|word| is_figure(word)).count() + 1).contains(&names)
    }

    /// Whether the line shows work being done: a metric, a counter, a rate or a request served.
    pub fn is_progress(&self) -> bool {
        const MEASURES: &[&str] =
            &["loss", "epoch", "step", "iter", "iteration", "acc", "accuracy", "reward", "batch", "episode", "ppl"];
        let text = cut(self.body, 240);
        if contains_any(text, &["it/s", "s/it", "s/step", "%|", "\" 200", "tokens/s"]) {
            return true;
        }
        if starts_with_any(text, &["wandb:", "  ", "\t", "--"]) && !text.contains('/') || text.starts_with("wandb:") {
            return false;
        }
        let bytes = text.as_bytes();
        let mut starts = (1..bytes.len()).filter(|&at| bytes[at].is_ascii_digit() && b" :=[(".contains(&bytes[at - 1]));
        starts.any(|at| {
            let head = text[..at].trim_end_matches([' ', ':', '=', '\'', '"', '[', '(']);
            let word = &head[head.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len()..];
            // `loss = 0` is more likely to be pasted code.
            let is_code = text[head.len()..at].starts_with(" =")
                && !number(&text[at..]).is_some_and(|(_, rest)| rest.starts_with('.'));
            !is_code && MEASURES.iter().any(|measure| word.eq_ignore_ascii_case(measure))
        })
    }
}

/// The last few lines that were not part of a traceback.
#[derive(Clone, Default)]
pub struct Recent(VecDeque<String>);

impl Recent {
    pub const LINES: usize = 6;
    const LONGEST: usize = 600;

    pub fn push(&mut self, text: &str) {
        let mut slot = if self.0.len() == Self::LINES { self.0.pop_front().unwrap_or_default() } else { String::new() };
        slot.clear();
        slot.push_str(secrets::cut(text, Self::LONGEST));
        self.0.push_back(slot);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}
