//! The tables of `rules/tables/` that say which versions go together.

use std::sync::LazyLock;

#[derive(Debug)]
pub struct Row {
    header: &'static str,
    line: &'static str,
}

impl Row {
    /// Empty if the row has nothing in that column.
    pub fn get(&self, column: &str) -> &'static str {
        let mut cells = self.header.split('\t').zip(self.line.split('\t'));
        cells.find(|(name, _)| *name == column).map_or("", |(_, cell)| cell)
    }

    pub fn optional(&self, column: &str) -> Option<&'static str> {
        Some(self.get(column)).filter(|cell| !cell.is_empty())
    }

    pub fn list(&self, column: &str) -> Vec<String> {
        self.get(column).split_whitespace().map(str::to_owned).collect()
    }

    pub fn has(&self, column: &str, word: &str) -> bool {
        self.get(column).split(' ').any(|it| it == word)
    }
}

fn rows(text: &'static str) -> Vec<Row> {
    let mut lines = text.lines().filter(|line| !line.starts_with('#'));
    let header = lines.next().unwrap_or_default();
    lines.map(|line| Row { header, line }).collect()
}

macro_rules! tables {
    ($($name:ident = $file:literal,)*) => {
        $(pub static $name: LazyLock<Vec<Row>> =
            LazyLock::new(|| rows(include_str!(concat!("../../rules/tables/", $file))));)*
    };
}

tables! {
    BUILDS = "builds.tsv",
    COMPANIONS = "companions.tsv",
    CUDA = "cuda.tsv",
    CUDNN = "cudnn.tsv",
    EXTENSIONS = "cuda-extensions.tsv",
    INSTALLER_OPTIONS = "installer-options.tsv",
    SHARED_MEMORY_GPUS = "shared-memory-gpus.tsv",
    TENSORFLOW_SOURCE = "tensorflow-source.tsv",
    WHEELS = "wheels.tsv",
}
