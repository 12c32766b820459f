//! A Dockerfile's instructions and variables.

use std::collections::HashMap;

/// Variables that repeat each other could grow without end.
const LONGEST_VALUE: usize = 4096;

pub struct Instruction {
    /// In upper case.
    pub keyword: String,
    /// Continued lines are joined; those of a here-document stay apart.
    pub body: String,
    /// Its first line, counted from 0.
    pub line: usize,
}

pub fn instructions(text: &str) -> Vec<Instruction> {
    let escape = if text.lines().take(3).any(|line| line.replace(' ', "") == "#escape=`") { '`' } else { '\\' };
    let mut lines = text.lines().map(str::trim).enumerate().filter(|(_, it)| !it.is_empty() && !it.starts_with('#'));
    let mut instructions = Vec::new();
    while let Some((line, first)) = lines.next() {
        let mut whole = first.to_owned();
        while whole.ends_with(escape) {
            whole.pop();
            whole = whole + " " + lines.next().map_or("", |(_, next)| next);
        }
        let marker = whole
            .split_whitespace()
            .find_map(|word| word.strip_prefix("<<"))
            .map(|it| it.trim_matches(['-', '"', '\'']).to_owned());
        if let Some(marker) = marker.filter(|it| it.starts_with(char::is_alphabetic)) {
            let document: Vec<_> = lines.by_ref().map(|(_, it)| it).take_while(|it| *it != marker).collect();
            // A document that is written to a file holds no commands.
            if whole
                .split_whitespace()
                .all(|word| word.starts_with(['<', '-']) || ["RUN", "bash", "sh"].contains(&word))
            {
                whole = format!("RUN {}", document.join("\n").replace("\\\n", " "));
            }
        }
        let (keyword, body) = whole.split_once(char::is_whitespace).unwrap_or((&whole, ""));
        instructions.push(Instruction { keyword: keyword.to_uppercase(), body: body.trim().to_owned(), line });
    }
    instructions
}

/// Fills in `$NAME`, `${NAME}` and `${NAME:-default}`, and leaves what is not known as it is.
pub fn expand(text: &str, variables: &HashMap<String, String>) -> String {
    let mut parts = text.split('$');
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (inside, rest) = match part.strip_prefix('{').and_then(|it| it.split_once('}')) {
            Some(braced) => braced,
            None => part.split_at(part.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(part.len())),
        };
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
        match variables.get(name).map(String::as_str).filter(|value| value.len() <= LONGEST_VALUE).or(default) {
            Some(value) => expanded.extend([value, rest]),
            None => expanded.extend(["$", part]),
        }
    }
    expanded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fills_in_the_variables_that_are_known() {
        let variables = HashMap::from([("V".to_owned(), "2.4".to_owned())]);
        assert_eq!(expand("a>=${V} b==${W:-1} $X $(c)", &variables), "a>=2.4 b==1 $X $(c)");
    }

    #[test]
    fn joins_continued_lines_and_here_documents() {
        let found = instructions("from a\nRUN b \\\n# note\n  c\nRUN <<EOF\nd\ne\nEOF\nCOPY <<F /x\nRUN no\nF\n");
        let found: Vec<_> = found.iter().map(|it| (it.keyword.as_str(), it.body.as_str(), it.line)).collect();
        assert_eq!(found, [("FROM", "a", 0), ("RUN", "b  c", 1), ("RUN", "d\ne", 4), ("COPY", "<<F /x", 8)]);
    }
}
