//! The module path of one program, and what the user's code does to it.

mod edits;
mod project;
mod values;

use std::path::PathBuf;

pub use edits::{Change, Edit, Start, edits_in, may_edit};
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
    /// Those of `guessed` that the code tried to add.
    pub in_vain: Vec<PathBuf>,
    /// IPython puts the working folder after the standard library.
    pub is_notebook: bool,
}

impl Folders {
    pub fn all(&self) -> impl Iterator<Item = &PathBuf> {
        self.front.iter().chain(&self.back).chain(&self.guessed)
    }

    pub fn guess(&mut self, folder: PathBuf) {
        if self.all().all(|known| *known != folder) {
            self.guessed.push(folder);
        }
    }

    pub fn apply(&mut self, change: &Change) {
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
            // The folder may have been there twice, or be removed only at times, so it merely stops coming first.
            Change::Remove(folder) => {
                let at = self.front.iter().position(|it| folder.as_ref().is_none_or(|folder| it == folder));
                self.back.extend(at.map(|at| self.front.remove(at)));
            }
            Change::Guess(folder) => self.guess(folder.clone()),
            Change::InVain(folder) => {
                self.guess(folder.clone());
                self.in_vain.push(folder.clone());
            }
            Change::Unknown => {}
        }
    }
}
