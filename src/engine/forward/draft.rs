//! The rewritten files as one fix: a diff, its edits, and what is left to the user.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::forward::listed::installed;
use crate::forward::patch;
use crate::forward::rewrite::Rewrite;
use crate::model::{Action, Facts, Fix, FixKind};
use crate::python::source::{NOTEBOOK_LIMIT, Source};
use crate::report::{counted, would_be_masked};
use crate::system::{Caller, text};

const MOST_NAMED: usize = 3;

pub struct File {
    /// Canonical.
    pub path: PathBuf,
    pub source: Source,
    pub rewrite: Rewrite,
}

#[derive(Default)]
pub struct Draft {
    diff: String,
    actions: Vec<Action>,
    /// Where the diff applies, if not in the working folder.
    elsewhere: Option<PathBuf>,
    changed: Vec<PathBuf>,
    dists: BTreeSet<String>,
    places: usize,
    /// Each name with its place.
    left: Vec<String>,
}

impl Draft {
    pub fn of(files: Vec<File>, caller: &Caller) -> Self {
        let working = caller.folder.canonicalize().unwrap_or(caller.folder.clone());
        let holds_all = |folder: &&Path| files.iter().all(|file| file.path.starts_with(folder));
        let common = files.first().and_then(|file| file.path.ancestors().skip(1).find(holds_all));
        let elsewhere = common.filter(|it| !it.starts_with(&working)).map(Path::to_owned);
        let mut draft = Self { elsewhere, ..Self::default() };
        files.iter().for_each(|file| draft.add(file, &working));
        draft
    }

    pub fn changes(&self, file: &Path) -> bool {
        self.changed.iter().any(|it| it == file)
    }

    pub fn is_whole(&self) -> bool {
        self.left.is_empty()
    }

    fn add(&mut self, file: &File, working: &Path) {
        let shown = file.path.strip_prefix(working).unwrap_or(&file.path).display().to_string();
        let patch = self.patch(file, &shown, working);
        for site in &file.rewrite.sites {
            if site.new.is_some() && patch.is_some() {
                self.places += 1;
                self.dists.insert(site.dist.clone());
            } else {
                let at = file.source.locate(&shown, site.range.start());
                let cell = at.cell.map(|cell| format!(", cell {cell}")).unwrap_or_default();
                let name = site.old.trim_start_matches("object.");
                self.left.push(format!("`{name}` ({shown}{cell}:{})", at.line.unwrap_or(1)));
            }
        }
        if let Some((diff, actions)) = patch {
            self.diff += &diff;
            self.actions.extend(actions);
            self.changed.push(file.path.clone());
        }
    }

    /// None if the diff would not apply as it is printed.
    fn patch(&self, file: &File, shown: &str, working: &Path) -> Option<(String, Vec<Action>)> {
        let edits = Some(&file.rewrite.edits).filter(|edits| !edits.is_empty())?;
        let bytes = text::read_bytes(&file.path, NOTEBOOK_LIMIT).ok()?;
        let patch = patch::of(shown, &String::from_utf8_lossy(&bytes), &file.source, edits)?;
        let parts = file.path.strip_prefix(self.elsewhere.as_deref().unwrap_or(working)).ok()?.iter();
        let name = parts.map(|part| part.to_str()).collect::<Option<Vec<_>>>()?.join("/");
        // A tab tells `patch` where a name with spaces ends.
        let end = if name.contains(' ') { "\t" } else { "" };
        let diff = format!("--- a/{name}{end}\n+++ b/{name}{end}\n{}", patch.hunks);
        (!name.contains(char::is_control) && !would_be_masked(&diff)).then_some((diff, patch.actions))
    }

    pub fn into_fix(self, facts: &Facts) -> Fix {
        let label = |dist: &String| format!("{dist} {}", installed(facts, dist).unwrap_or_default());
        let releases = Vec::from_iter(self.dists.iter().map(label)).join(" and ");
        let (places, files) = (counted(self.places, "place"), counted(self.changed.len(), "file"));
        let mut text = format!("This diff updates {places} in {files} for {releases}.");
        if !self.left.is_empty() {
            let more = self.left.len().saturating_sub(MOST_NAMED);
            let more = if more > 0 { format!(" and {more} more") } else { String::new() };
            let named = self.left[..self.left.len().min(MOST_NAMED)].join(", ");
            text += &format!(" It leaves {named}{more} for you to change.");
        }
        let folder = self.elsewhere.map(|it| format!(" in {}", it.display())).unwrap_or_default();
        text += &format!(" Save it with `--format patch --output FILE`, then run `git apply FILE`{folder}:");
        Fix { kind: FixKind::Fix, text, command: None, code: Some(self.diff), actions: self.actions }
    }
}
