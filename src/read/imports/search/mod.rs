//! The module path of one program, and what the user's code does to it.

mod project;

use std::path::PathBuf;

use crate::python::path_edits::{Change, End};
pub use project::ProjectNames;

/// The folders that a program has on its path besides the environment's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Folders {
    /// Searched first, as a script's own folder is.
    pub front: Vec<PathBuf>,
    /// Appended by the program.
    pub back: Vec<PathBuf>,
    /// Searched last: places that are on the path only if the program is started in another way.
    pub guessed: Vec<PathBuf>,
    /// Those of `guessed` that the code tried to add, each with the call as it should be.
    pub in_vain: Vec<(PathBuf, Option<String>)>,
    /// Those of `guessed` that the code took off the path.
    pub removed: Vec<PathBuf>,
    /// IPython puts the working folder after the standard library.
    pub is_notebook: bool,
}

/// Folders that were added though they were on the path already, each with whether it was in front.
/// It is apart from `Folders`, because a repeat changes no import.
#[derive(Default)]
pub struct Repeats(Vec<(PathBuf, bool)>);

impl Folders {
    pub fn all(&self) -> impl Iterator<Item = &PathBuf> {
        self.front.iter().chain(&self.back).chain(&self.guessed)
    }

    pub fn guess(&mut self, folder: PathBuf) {
        if self.all().all(|known| *known != folder) {
            self.guessed.push(folder);
        }
    }

    pub fn apply(&mut self, change: &Change, repeats: &mut Repeats) {
        if let Change::Insert(_, folder) | Change::Append(folder) = change
            && (self.front.contains(folder) || self.back.contains(folder))
        {
            repeats.0.push((folder.clone(), self.front.contains(folder)));
        }
        match change {
            Change::Insert(index, folder) => {
                if !self.front.iter().take(*index).any(|it| it == folder) {
                    [&mut self.front, &mut self.back, &mut self.guessed]
                        .into_iter()
                        .for_each(|list| list.retain(|it| it != folder));
                    self.front.insert(self.front.len().min(*index), folder.clone());
                }
            }
            Change::Append(folder) => {
                if !self.front.contains(folder) && !self.back.contains(folder) {
                    self.guessed.retain(|it| it != folder);
                    self.back.push(folder.clone());
                }
            }
            Change::Remove { folder, end, is_sure } => {
                let is_there = match end {
                    Some(End::First) => self.front.first() == Some(folder),
                    Some(End::Last) => self.back.last() == Some(folder),
                    None => self.front.contains(folder) || self.back.contains(folder),
                };
                match repeats.0.iter().rposition(|(it, _)| it == folder).map(|at| repeats.0.remove(at).1) {
                    Some(true) => {}
                    None if *is_sure && is_there => {
                        [&mut self.front, &mut self.back].into_iter().for_each(|list| list.retain(|it| it != folder));
                        self.guess(folder.clone());
                        self.removed.push(folder.clone());
                    }
                    // It may still be there, so it merely stops coming first.
                    _ => self.back.extend(self.front.extract_if(.., |it| it == folder)),
                }
            }
            Change::Guess(folder) => self.guess(folder.clone()),
            Change::InVain(folder, mended) => {
                self.guess(folder.clone());
                self.in_vain.push((folder.clone(), mended.clone()));
            }
            Change::Unknown => {}
        }
    }
}
