//! Scripts and notebooks as syntax trees, with the way back from a node to its cell and line.

mod coding;
mod depth;
mod guards;
mod notebook;
mod parse;
mod scopes;
mod semantics;
mod shared;
pub mod uses;
pub mod walk;

use std::io;
use std::path::Path;

use ruff_python_ast::{Stmt, Suite};
use ruff_python_parser::Mode;
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::model::Location;
use crate::model::kinds::files;
use crate::model::words::SyntaxProblem;
use crate::system::text;
use parse::parse;
pub use shared::Sources;

/// The most bytes of Python that one file may hold.
pub const CODE_LIMIT: u64 = 32 << 20;
/// Notebooks are mostly images and other output.
pub const NOTEBOOK_LIMIT: u64 = 512 << 20;

const NOT_UTF_8: &str = "the file is not valid UTF-8";

/// Python's major and minor version. Without one, the syntax of any Python 3 passes.
pub type Release = (u8, u8);

pub fn release_of(version: &str) -> Option<Release> {
    let mut numbers = version.split('.').map(|number| number.parse().ok());
    numbers.next()?.zip(numbers.next()?)
}

/// One parsed file. A notebook's code cells are joined in order.
#[derive(Debug, Default)]
pub struct Source {
    /// What the tree's ranges index.
    pub text: String,
    /// Nothing of a script or a cell that has a syntax error, as none of it would run.
    pub body: Suite,
    /// The first error of the script, or of each cell.
    pub errors: Vec<SyntaxError>,
    /// What Python refuses when it runs the file, though not when it imports it.
    pub error_if_run: Option<SyntaxError>,
    pub is_notebook: bool,
    /// The language of a notebook that is not in Python, and so has no code here.
    pub other_language: Option<String>,
    /// The name and text of each file that a notebook creates with `%%writefile`.
    pub written: Vec<(String, String)>,
    cells: Vec<(u32, TextRange)>,
}

#[derive(Debug)]
pub struct SyntaxError {
    pub message: String,
    pub at: TextSize,
    pub problem: Problem,
}

#[derive(Debug, PartialEq)]
pub enum Problem {
    Invalid,
    Encoding,
    Tabs,
    /// A line for IPython in a script.
    Magic,
    /// It needs this version of Python.
    TooNew(String),
    /// The file is larger or more deeply nested than mldoctor reads, and may well be valid Python.
    BeyondLimits,
}

impl Source {
    /// Reads a script, or a notebook if the file's name or content says that it is one.
    pub fn read(path: &Path, release: Option<Release>) -> io::Result<Self> {
        let named_notebook = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ipynb"));
        let limit = if path.extension() == Some("py".as_ref()) { CODE_LIMIT } else { NOTEBOOK_LIMIT };
        let decoded = coding::decode(&text::read_bytes(path, limit)?);
        if named_notebook || decoded.text.trim_start().starts_with('{') {
            match Self::notebook(&decoded.text, release) {
                Err(_) if !named_notebook => {}
                notebook => return notebook.map_err(|why| io::Error::new(io::ErrorKind::InvalidData, why)),
            }
        }
        let unreadable = |message: String, at: usize| SyntaxError {
            message,
            at: TextSize::try_from(at).unwrap_or_default(),
            problem: Problem::Encoding,
        };
        // Before 3.14, Python overlooks such bytes in a comment, unless it runs a file that declares no encoding.
        let undecoded = decoded.replaced.first().filter(|_| release >= Some((3, 14))).map(|at| (NOT_UTF_8.into(), *at));
        if let Some((message, at)) = decoded.refusal.or(undecoded) {
            return Ok(Self { text: decoded.text, errors: vec![unreadable(message, at)], ..Self::default() });
        }
        let mut source = Self::parsed(decoded.text, release, &decoded.replaced);
        let in_comment = decoded.replaced.first().filter(|_| source.errors.is_empty() && !decoded.is_declared);
        source.error_if_run = in_comment.map(|at| unreadable(NOT_UTF_8.into(), *at));
        Ok(source)
    }

    pub fn script(text: String) -> Self {
        Self::parsed(text, None, &[])
    }

    fn parsed(text: String, release: Option<Release>, replaced: &[usize]) -> Self {
        let mut source = Self { text, ..Self::default() };
        if source.fits() {
            let whole = TextRange::up_to(TextSize::of(source.text.as_str()));
            source.keep(parse(&source.text, whole, Mode::Module, release, replaced));
        }
        source
    }

    fn notebook(json: &str, release: Option<Release>) -> Result<Self, String> {
        let notebook::Notebook { cells, written, other_language } = notebook::read(json)?;
        let mut source = Self { is_notebook: true, written, other_language, ..Self::default() };
        for (number, code) in cells {
            let start = TextSize::of(source.text.as_str());
            source.text.push_str(&code);
            if !source.fits() {
                break;
            }
            let range = TextRange::at(start, TextSize::of(code.as_str()));
            source.cells.push((number, range));
            source.keep(parse(&source.text, range, Mode::Ipython, release, &[]));
            source.text.push('\n');
        }
        Ok(source)
    }

    fn fits(&mut self) -> bool {
        let fits = self.text.len() as u64 <= CODE_LIMIT;
        if !fits {
            let message = format!("it holds over {} MiB of code", CODE_LIMIT >> 20);
            self.errors.push(SyntaxError { message, at: TextSize::default(), problem: Problem::BeyondLimits });
        }
        fits
    }

    fn keep(&mut self, parsed: Result<Suite, SyntaxError>) {
        match parsed {
            Ok(body) if self.body.is_empty() => self.body = body,
            Ok(body) => self.body.extend(body),
            Err(error) => self.errors.push(error),
        }
    }

    /// An error as the rules see it. None if it is mldoctor's limit, and not Python's.
    pub fn refusal(&self, error: &SyntaxError) -> Option<files::SyntaxError> {
        let (problem, needs_python) = match &error.problem {
            Problem::Invalid => (SyntaxProblem::Invalid, None),
            Problem::Encoding => (SyntaxProblem::Encoding, None),
            Problem::Tabs => (SyntaxProblem::Tabs, None),
            Problem::Magic => (SyntaxProblem::Magic, None),
            Problem::TooNew(version) => (SyntaxProblem::TooNew, Some(version.clone())),
            Problem::BeyondLimits => return None,
        };
        let (message, in_notebook) = (error.message.clone(), self.is_notebook);
        Some(files::SyntaxError { message, in_notebook, problem, needs_python, only_if_run: false })
    }

    pub fn statements(&self) -> &[Stmt] {
        &self.body
    }

    /// The text of a node.
    pub fn code(&self, node: impl Ranged) -> &str {
        self.text.get(std::ops::Range::<usize>::from(node.range())).unwrap_or_default()
    }

    /// The whole lines that a range touches.
    pub fn lines(&self, range: TextRange) -> &str {
        let bytes = self.text.as_bytes();
        let (start, end) = (range.start().to_usize().min(bytes.len()), range.end().to_usize().min(bytes.len()));
        let start = memchr::memrchr(b'\n', &bytes[..start]).map_or(0, |newline| newline + 1);
        let end = memchr::memchr(b'\n', &bytes[end..]).map_or(bytes.len(), |length| end + length);
        &self.text[start..end]
    }

    /// Cells count from 1, Markdown included, and lines from 1 within their cell.
    pub fn locate(&self, file: &str, at: TextSize) -> Location {
        let cell = self.cells.iter().rfind(|(_, range)| range.start() <= at);
        let start = cell.map_or(0, |(_, range)| range.start().to_usize());
        let before = self.text.as_bytes().get(start..at.to_usize()).unwrap_or_default();
        Location {
            file: Some(file.to_owned()),
            cell: cell.map(|&(number, _)| number),
            line: Some(memchr::memchr_iter(b'\n', before).count() as u64 + 1),
            function: None,
            code: Some(crate::secrets::head(self.lines(TextRange::empty(at)).trim(), 200).to_owned()),
        }
    }
}

/// Reads `# mldoctor: ignore[ID, ...]`. An empty id stands for all.
pub fn silenced_ids(lines: &str) -> Vec<String> {
    let comments = lines.lines().filter_map(|line| line.split_once('#')?.1.split_once("mldoctor:"));
    let lists = comments.filter_map(|(_, order)| order.trim_start().strip_prefix("ignore"));
    let lists =
        lists.map(|rest| rest.trim_start().strip_prefix('[').and_then(|it| it.split(']').next()).unwrap_or_default());
    lists.flat_map(|ids| ids.split(',')).map(|id| id.trim().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn notebook(cells: &[&str]) -> Source {
        let cells: Vec<_> = cells.iter().map(|code| serde_json::json!({"cell_type": "code", "source": code})).collect();
        Source::notebook(&serde_json::json!({ "cells": cells }).to_string(), None).unwrap()
    }

    #[test]
    fn magics_are_tolerated_and_timed_code_is_kept() {
        let source = notebook(&[
            "!pip install torch\nfiles = !ls\nlen?\npip install -q x\ncd ..\nls ./data\nls *.txt\n",
            "%%bash\nfor x in *; do echo; done",
            "%%writefile data.py\nA = 1",
            "%%time\n  x = 1\n  %time train(x)",
        ]);
        assert!(source.errors.is_empty(), "{:?}", source.errors);
        assert_eq!(source.written, [("data.py".to_owned(), "A = 1\n".to_owned())]);
        let last = source.locate("a.ipynb", source.body.last().unwrap().start());
        assert_eq!((last.cell, last.line, last.code.as_deref()), (Some(4), Some(3), Some("train(x)")));
    }

    #[test]
    fn a_broken_cell_spares_the_others() {
        let source = notebook(&["a = 1", "b = 2\nc = (", "d = 4"]);
        assert_eq!(source.body.len(), 2);
        let error = source.locate("a.ipynb", source.errors[0].at);
        assert_eq!((error.cell, error.line), (Some(2), Some(2)));
    }

    #[test]
    fn deep_nesting_is_refused_without_overflowing_the_stack() {
        let many = |text: &str| text.repeat(50_000);
        let scripts = [
            format!("{}{} = 1", many("["), many("]")),
            format!("x = 1{}", many("+1")),
            format!("x = {}1", many("-")),
            format!("x = a{}", many(".b()")),
            format!("x = {}1", many("lambda: ")),
        ];
        for script in scripts {
            assert_eq!(Source::script(script).errors[0].problem, Problem::BeyondLimits);
        }
        assert!(Source::script(format!("x = '{}'", many("("))).errors.is_empty());
    }
}
