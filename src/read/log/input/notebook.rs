//! The outputs saved in a Jupyter notebook.

use std::io::{self, BufReader, Read};

use serde::Deserialize;

use crate::model::{Aftermath, Fact, Force};
use crate::read::log::reader::{Log, Reader};
use crate::system::text::Encoding;

/// Images and other rich outputs are passed over, so this bounds only the file.
const LARGEST: u64 = 1 << 30;

#[derive(Deserialize)]
struct Notebook {
    cells: Vec<Cell>,
    #[serde(default)]
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
struct Metadata {
    language_info: Option<Language>,
    colab: Option<serde::de::IgnoredAny>,
    kaggle: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct Language {
    version: Option<String>,
}

#[derive(Deserialize)]
struct Cell {
    #[serde(default)]
    outputs: Vec<Output>,
}

#[derive(Deserialize)]
struct Output {
    text: Option<Text>,
    ename: Option<String>,
    evalue: Option<String>,
    traceback: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Text {
    Whole(String),
    Lines(Vec<String>),
}

/// Python writes `NaN` and `Infinity` into outputs, which JSON lacks. This reads them as 0.
struct Finite<R> {
    input: R,
    within: Within,
}

#[derive(Clone, Copy)]
enum Within {
    Json,
    String,
    Escape,
    Constant,
}

impl<R: Read> Read for Finite<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        for byte in &mut buffer[..count] {
            (self.within, *byte) = match (self.within, *byte) {
                (Within::String, b'\\') => (Within::Escape, *byte),
                (Within::String, b'"') => (Within::Json, *byte),
                (Within::String | Within::Escape, _) | (_, b'"') => (Within::String, *byte),
                (Within::Json, b'N' | b'I') => (Within::Constant, b'0'),
                (Within::Constant, letter) if letter.is_ascii_alphabetic() => (Within::Constant, b' '),
                _ => (Within::Json, *byte),
            };
        }
        Ok(count)
    }
}

pub fn is_notebook(source: &str, head: &[u8]) -> bool {
    let start: Vec<_> = head.iter().copied().filter(|byte| byte.is_ascii_graphic()).take(16).collect();
    let is_named = source.trim_end_matches(".gz").ends_with(".ipynb") && start.starts_with(b"{");
    is_named || start.starts_with(b"{\"cells\":") || start.starts_with(b"{\"nbformat\":")
}

/// Each cell's output is a log of its own. The lowest cell that failed decides.
pub fn read(reader: &mut Reader, source: &str, input: impl Read) -> Result<Log, String> {
    let input = BufReader::new(Finite { input: Encoding::default().reader(input.take(LARGEST)), within: Within::Json });
    let notebook: Notebook = serde_json::from_reader(input).map_err(|error| {
        format!(
            "{source} is not a whole notebook of at most 1 GiB ({error}); save it again, or paste the cell's output"
        )
    })?;

    let failures: Vec<_> = notebook.cells.iter().map(failure).collect();
    let failed = failures.iter().enumerate().filter_map(|(index, failure)| Some((failure.as_ref()?, index)));
    let deciding = failed.max().map(|(_, index)| index);

    let mut whole = Log { source: source.to_owned(), ..Log::default() };
    let last_with_output = notebook.cells.iter().rposition(|cell| !cell.outputs.is_empty());
    for (index, cell) in notebook.cells.iter().enumerate().filter(|(_, cell)| !cell.outputs.is_empty()) {
        let log = reader.read(&format!("{source} cell {}", index + 1), printed(cell).as_bytes());
        let least = match deciding {
            Some(deciding) if deciding == index => Aftermath::Current,
            Some(_) if failures[index].is_some() => Aftermath::Superseded,
            None if last_with_output == Some(index) => Aftermath::Current,
            _ => Aftermath::Handled,
        };
        for mut observation in log.observations {
            observation.aftermath = observation.aftermath.max(least);
            // A cell that failed says so, which leaves no need to guess.
            observation.headline.take_if(|_| observation.moment.is_some_and(|moment| moment.force == Force::Mention));
            if let Some(moment) = &mut observation.moment {
                let start = whole.lines + 100 * index as u64;
                (moment.first_line, moment.last_line) = (moment.first_line + start, moment.last_line + start);
                (moment.incident, moment.episode) = (moment.incident + start as u32, moment.episode + start as u32);
            }
            whole.observations.push(observation);
        }
        whole.lines += log.lines;
        whole.facts.fill_from(log.facts);
        whole.witnesses.extend(log.witnesses);
    }

    let Metadata { language_info, colab, kaggle } = notebook.metadata;
    whole.facts.run.notebook = Fact::known(true, source);
    let service = colab.map(|_| "colab").or(kaggle.map(|_| "kaggle"));
    whole.facts.run.service.fill_from(service.map(|service| Fact::known(service, source)).unwrap_or_default());
    let version = language_info.and_then(|language| language.version);
    whole.facts.python.version.fill_from(version.map(|version| Fact::known(version, source)).unwrap_or_default());
    Ok(whole)
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Failure {
    /// Mostly shows cells run out of order or stopped by hand, so any other error comes first.
    Incidental,
    Real,
}

fn failure(cell: &Cell) -> Option<Failure> {
    match cell.outputs.iter().find_map(|output| output.ename.as_deref()) {
        Some("NameError" | "KeyboardInterrupt") => Some(Failure::Incidental),
        // VS Code's notices have no name.
        Some("") if !printed(cell).contains("crashed") => Some(Failure::Incidental),
        Some(_) => Some(Failure::Real),
        // IPython prints an error that it cannot format as plain text.
        None => printed(cell).contains("Unexpected exception formatting exception").then_some(Failure::Real),
    }
}

/// The cell's text, with its error last, where it happened.
fn printed(cell: &Cell) -> String {
    let mut printed = String::new();
    for text in cell.outputs.iter().filter_map(|output| output.text.as_ref()) {
        match text {
            Text::Whole(text) => printed.push_str(text),
            Text::Lines(lines) => printed.extend(lines.iter().map(String::as_str)),
        }
    }
    for output in &cell.outputs {
        let Some(name) = &output.ename else { continue };
        let lines = output.traceback.as_deref().unwrap_or_default();
        printed.extend(lines.iter().flat_map(|line| ["\n", line]));
        if !lines.iter().any(|line| line.contains(name)) {
            printed += &format!("\n{name}: {}", output.evalue.as_deref().unwrap_or_default());
        }
    }
    printed
}
