//! Tab-separated lookup tables. A large one costs nothing until it is used.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use memchr::{memchr, memchr_iter, memmem, memrchr};

/// Each table's name, its text, and whether its rows are in the order of their keys.
const BUILT_IN: &[(&str, &str, bool)] = include!(concat!(env!("OUT_DIR"), "/tables.rs"));

/// Tables by name. One that is not there has no rows.
#[derive(Clone, Debug, Default)]
pub struct Tables(Arc<BTreeMap<String, Table>>);

/// `#` comments, a header line, then rows whose first cell is the key.
#[derive(Clone, Debug)]
pub struct Table {
    text: Cow<'static, str>,
    /// Where the header starts.
    start: usize,
    is_sorted: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    header: &'a str,
    line: &'a str,
}

impl Tables {
    /// Those of `rules/tables/`.
    pub fn built_in() -> Self {
        let table = |&(name, text, is_sorted): &(&str, &'static str, bool)| {
            (name.to_owned(), Table { is_sorted, ..Table::new(text) })
        };
        Self(Arc::new(BUILT_IN.iter().map(table).collect()))
    }

    /// It takes the place of one of the same name.
    pub fn insert(&mut self, name: String, table: Table) {
        Arc::make_mut(&mut self.0).insert(name, table);
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn get(&self, name: &str) -> Option<&Table> {
        self.0.get(name)
    }

    pub fn rows<'a>(&'a self, name: &str) -> impl Iterator<Item = Row<'a>> + use<'a> {
        self.get(name).into_iter().flat_map(Table::rows)
    }

    pub fn find(&self, name: &str, key: &str) -> std::vec::IntoIter<Row<'_>> {
        self.get(name).map(|table| table.find(key)).unwrap_or_default().into_iter()
    }
}

impl Table {
    pub fn new(text: impl Into<Cow<'static, str>>) -> Self {
        let text: Cow<str> = text.into();
        let start = text.split_inclusive('\n').take_while(|line| !is_row(line)).map(str::len).sum();
        Self { text, start, is_sorted: false }
    }

    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.header_and_body().0.split('\t')
    }

    /// In the file's order.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let (header, body) = self.header_and_body();
        body.lines().filter(|line| is_row(line)).map(move |line| Row { header, line })
    }

    pub fn find(&self, key: &str) -> Vec<Row<'_>> {
        let (header, body) = self.header_and_body();
        let bytes = body.as_bytes();
        let row = |at: usize| {
            let line = &body[at..memchr(b'\n', &bytes[at..]).map_or(body.len(), |end| at + end)];
            let line = line.strip_suffix('\r').unwrap_or(line);
            (&line[..memchr(b'\t', line.as_bytes()).unwrap_or(line.len())] == key).then_some(Row { header, line })
        };
        let mut rows: Vec<_> = if self.is_sorted {
            let first = first_not_below(body, key);
            let later = memchr_iter(b'\n', &bytes[first..]).map(|end| first + end + 1);
            [first].into_iter().chain(later).map_while(row).collect()
        } else {
            memmem::find_iter(bytes, key).filter(|&at| at == 0 || bytes[at - 1] == b'\n').filter_map(row).collect()
        };
        rows.retain(|row| is_row(row.line));
        rows
    }

    fn header_and_body(&self) -> (&str, &str) {
        let rest = &self.text[self.start..];
        let (header, body) = rest.split_once('\n').unwrap_or((rest, ""));
        (header.trim_end_matches('\r'), body)
    }
}

fn is_row(line: &str) -> bool {
    !line.trim_start().is_empty() && !line.starts_with('#')
}

fn key_of(text: &str) -> &str {
    text.split(['\t', '\r', '\n']).next().unwrap_or_default()
}

/// Bisects the text itself, so that only a few of its pages are ever read.
fn first_not_below(body: &str, key: &str) -> usize {
    let (mut low, mut high) = (0, body.len());
    while low < high {
        let start = memrchr(b'\n', &body.as_bytes()[..low.midpoint(high)]).map_or(0, |at| at + 1);
        if key_of(&body[start..]) < key {
            low = body[start..].find('\n').map_or(body.len(), |at| start + at + 1);
        } else {
            high = start;
        }
    }
    low
}

impl<'a> Row<'a> {
    /// Each column's name with its cell, which is none if empty.
    pub fn cells(self) -> impl Iterator<Item = (&'a str, Option<&'a str>)> {
        let mut cells = self.line.split('\t');
        self.header.split('\t').map(move |column| (column, cells.next().filter(|cell| !cell.is_empty())))
    }

    pub fn get(self, column: &str) -> Option<&'a str> {
        // Cells are so short that `split` spends longer on starting each search than on the search.
        let is_tab = |byte: &u8| *byte == b'\t';
        let index = self.header.as_bytes().split(is_tab).position(|name| name == column.as_bytes())?;
        let mut cells = self.line.as_bytes().split(is_tab);
        let start: usize = cells.by_ref().take(index).map(|cell| cell.len() + 1).sum();
        Some(&self.line[start..start + cells.next().filter(|cell| !cell.is_empty())?.len()])
    }

    /// Empty if the row has nothing in that column.
    pub fn text(self, column: &str) -> &'a str {
        self.get(column).unwrap_or_default()
    }

    /// The words of a cell.
    pub fn list(self, column: &str) -> Vec<String> {
        self.text(column).split_whitespace().map(str::to_owned).collect()
    }

    pub fn has(self, column: &str, word: &str) -> bool {
        self.text(column).split(' ').any(|it| it == word)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_whole_keys_only() {
        let table = Table::new("# source: test\r\nmodule\tdist\tnote\r\ncv2\topencv-python\r\ncv\tother\t\r\n");
        let rows = table.find("cv2");
        assert_eq!(rows.len(), 1);
        assert_eq!((rows[0].get("dist"), rows[0].get("note")), (Some("opencv-python"), None));
        assert!(table.find("v2").is_empty());
        assert!(table.find("module").is_empty());
        assert_eq!(table.rows().count(), 2);
    }

    #[test]
    fn bisection_finds_every_row_of_a_key() {
        let table = Table { is_sorted: true, ..Table::new("# date\nkey\tvalue\na\t1\nb\t2\nb\t3\nbb\t4\né\t5") };
        let values = |key| table.find(key).iter().filter_map(|row| row.get("value")).collect::<String>();
        assert_eq!(["", "a", "ab", "b", "bb", "é", "ü"].map(values), ["", "1", "", "23", "4", "5", ""]);
    }
}
