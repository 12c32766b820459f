//! A notebook's code cells, as Python that the parser accepts. Line numbers are kept.

use serde::Deserialize;

/// Cell magics whose body runs as Python in the kernel.
const PYTHON_MAGICS: &[&str] = &["time", "timeit", "capture", "prun", "debug", "memit", "wandb"];
/// Line magics that IPython also accepts without their `%`.
const BARE_MAGICS: &[&str] = &[
    "pip",
    "conda",
    "mamba",
    "uv",
    "cd",
    "ls",
    "ll",
    "cat",
    "cp",
    "mv",
    "rm",
    "mkdir",
    "rmdir",
    "env",
    "run",
    "load",
    "load_ext",
    "autoreload",
    "matplotlib",
    "config",
    "history",
    "whos",
    "time",
    "timeit",
    "tensorboard",
    "reset",
];

#[derive(Deserialize)]
struct Document {
    cells: Option<Vec<RawCell>>,
    /// Where format 3 keeps its cells.
    worksheets: Option<Vec<Document>>,
    #[serde(default)]
    metadata: serde_json::Value,
}

#[derive(Deserialize)]
struct RawCell {
    cell_type: String,
    #[serde(alias = "input")]
    source: Option<Lines>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Lines {
    Joined(String),
    Split(Vec<String>),
}

#[derive(Default)]
pub struct Notebook {
    /// Each code cell's position among all cells, from 1, and its code.
    pub cells: Vec<(u32, String)>,
    /// The files that `%%writefile` cells create, by name.
    pub written: Vec<(String, String)>,
    pub other_language: Option<String>,
}

pub fn read(json: &str) -> Result<Notebook, String> {
    let document: Document =
        crate::python::json::parse(json).map_err(|error| format!("it is not a notebook: {error}"))?;
    let metadata = &document.metadata;
    let language = metadata["kernelspec"]["language"].as_str().or(metadata["language_info"]["name"].as_str());
    let is_python = language.is_none_or(|name| name.is_empty() || name.to_lowercase().contains("python"));
    let cells = document
        .cells
        .or_else(|| document.worksheets?.into_iter().next()?.cells)
        .ok_or("it is not a notebook: it has no list of cells")?;
    let other_language = language.filter(|_| !is_python).map(str::to_owned);
    let mut notebook = Notebook { other_language, ..Notebook::default() };
    for (number, cell) in (1..).zip(cells).filter(|(_, cell)| is_python && cell.cell_type == "code") {
        let code = match cell.source {
            Some(Lines::Joined(code)) => code,
            Some(Lines::Split(lines)) => lines.concat(),
            None => continue,
        };
        notebook.add(number, &code.replace("\r\n", "\n").replace('\r', "\n"));
    }
    Ok(notebook)
}

impl Notebook {
    fn add(&mut self, number: u32, code: &str) {
        let lines: Vec<&str> = code.lines().collect();
        let mut body = 0;
        for (index, line) in lines.iter().map(|line| line.trim()).enumerate() {
            if let Some(magic) = line.strip_prefix("%%") {
                let mut words = magic.split_whitespace();
                match words.next() {
                    Some("writefile" | "file") => return self.write_file(words.collect(), &lines[index + 1..]),
                    Some(name) if PYTHON_MAGICS.contains(&name) => body = index + 1,
                    _ => return,
                }
            } else if !line.is_empty() && !line.starts_with('#') {
                break;
            }
        }
        // IPython removes the first line's indentation from the whole cell.
        let first = lines[body..].iter().find(|line| !line.trim().is_empty()).copied().unwrap_or_default();
        let mut python = "\n".repeat(body);
        for line in &lines[body..] {
            push_line(&mut python, line.strip_prefix(indentation(first)).unwrap_or(line));
        }
        self.cells.push((number, python));
    }

    fn write_file(&mut self, arguments: Vec<&str>, lines: &[&str]) {
        let Some(name) = arguments.last().map(|name| name.trim_matches(['"', '\''])) else { return };
        let text = lines.join("\n") + "\n";
        let appends = arguments.iter().any(|argument| matches!(*argument, "-a" | "--append"));
        match self.written.iter_mut().find(|(written, _)| written == name) {
            Some((_, before)) if appends => before.push_str(&text),
            Some((_, before)) => *before = text,
            None => self.written.push((name.to_owned(), text)),
        }
    }
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

fn push_line(python: &mut String, line: &str) {
    python.push_str(indentation(line));
    let line = line.trim_start();
    let (word, rest) = line.split_once(' ').map_or((line, ""), |(word, rest)| (word, rest.trim_start()));
    let is_argument = |first: char| first.is_alphanumeric() || "/~$\"'".contains(first);
    let is_operator = rest.split(' ').next().is_some_and(|next| {
        matches!(next, "/" | "/=" | "if" | "else" | "for" | "in" | "is" | "not" | "and" | "or" | "as")
    });
    if word == "%time" && !rest.is_empty() && !rest.starts_with(['-', '!', '%']) {
        python.push_str(rest);
    } else {
        let has_arguments =
            rest.starts_with(is_argument) || ["..", "./", "*."].iter().any(|it| rest.starts_with(it)) || is_flag(rest);
        if BARE_MAGICS.contains(&word) && has_arguments && !is_operator {
            python.push('%');
        }
        python.push_str(line);
    }
    python.push('\n');
}

fn is_flag(text: &str) -> bool {
    text.strip_prefix('-').is_some_and(|flag| flag.starts_with(|first: char| first.is_alphabetic() || first == '-'))
}
