//! A notebook's code in its JSON, as Jupyter writes it: each line of a cell is a string on a line of its own.

/// For each cell, the index of the line before its first line of code. Empty if the layout is another.
pub fn cell_starts(lines: &[&str]) -> Vec<usize> {
    let key_at = |line: &str, key: &str| line.trim_start().starts_with(key).then(|| line.find('"')).flatten();
    let depth = lines.iter().find_map(|line| key_at(line, "\"cell_type\":"));
    let all = |key| Vec::from_iter((0..lines.len()).filter(|at| depth.is_some() && key_at(lines[*at], key) == depth));
    Some(all("\"source\":")).filter(|starts| starts.len() == all("\"cell_type\":").len()).unwrap_or_default()
}

/// One line of the JSON, without its ending.
pub struct Line<'a> {
    indentation: &'a str,
    text: String,
    has_comma: bool,
}

impl<'a> Line<'a> {
    pub fn read(json: &'a str) -> Option<Self> {
        let (indentation, string) = json.split_at(json.find('"')?);
        let text = serde_json::from_str(string.trim_end_matches(',')).ok()?;
        Some(Self { indentation, text, has_comma: string.ends_with(',') })
    }

    pub fn code(&self) -> &str {
        self.text.trim_end_matches(['\r', '\n'])
    }

    /// The lines of JSON for `code`, of which the last ends as this one does.
    pub fn replaced_by(&self, code: &str) -> Vec<String> {
        let text = format!("{code}{}", &self.text[self.code().len()..]);
        let write = |line| format!("{}{},", self.indentation, serde_json::Value::from(line));
        let mut lines: Vec<_> = text.split_inclusive('\n').map(write).collect();
        if let Some(last) = lines.last_mut().filter(|_| !self.has_comma) {
            last.pop();
        }
        lines
    }
}
