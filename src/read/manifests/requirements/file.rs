//! A requirement file, and those that it includes.

use std::path::{Path, PathBuf};

use super::installer::Installer;
use super::line::{Entry, Refusal, refuse, without_comment};
use super::{PipInstall, Place, Source, pip, target, uv};
use crate::model::words::PinProblem;
use crate::read::manifests::LIMIT;
use crate::system::text::{self, Encoding};

const DEEPEST_INCLUDE: usize = 64;

impl PipInstall<'_> {
    pub(super) fn add_file(&mut self, path: &Path, source: &Source) {
        let real = self.real(path);
        self.included.push((real.clone(), self.is_in_constraints));
        self.open.push(real);
        if let Some((line, refusal)) = self.undecodable(path, source) {
            self.report(refusal, &source.place(line, source.text.lines().nth(line).unwrap_or_default()));
        }
        let written: Vec<_> = source.text.lines().collect();
        let lines = if self.installer == Installer::Uv { uv::lines(&source.text) } else { pip::lines(&source.text) };
        for (number, line) in lines {
            let place = source.place(number, written[number].trim_end_matches('\\'));
            let indent = written[number].chars().take_while(|c| c.is_whitespace()).count() as u64;
            // Another release has other hashes; and in an image, the file may be another of the same name.
            let column = (self.is_here && !line.contains("--h")).then_some(indent + 1);
            self.add_line(&line, &Place { column, ..place }, &source.folder);
        }
        self.open.pop();
    }

    fn real(&self, path: &Path) -> PathBuf {
        let path = self.knowledge.caller.path(path);
        path.canonicalize().unwrap_or(path)
    }

    /// The first line that the installer cannot decode. Only comments hold such letters, so the rest can be judged.
    fn undecodable(&self, path: &Path, source: &Source) -> Option<(usize, Refusal)> {
        let first_bad = |text: &str| text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER));
        let coding = pip::coding(&source.text).filter(|_| self.installer != Installer::Uv);
        if coding.is_none() && (first_bad(&source.text).is_none() || self.installer.falls_back(self.facts)) {
            return None;
        }
        let bytes = text::read_bytes(&self.knowledge.caller.path(path), LIMIT).ok()?;
        // A file may hold the replacement character itself.
        if encoding_rs::Encoding::for_bom(&bytes).is_some() || (coding.is_none() && str::from_utf8(&bytes).is_ok()) {
            return None;
        }
        let label = coding.unwrap_or("UTF-8");
        match label.parse::<Encoding>() {
            Ok(encoding) => Some((
                first_bad(&encoding.decode(&bytes))?,
                Refusal { problem: PinProblem::Encoding, text: label.into() },
            )),
            // Python has code pages that we lack, and nearly all of their names hold a number.
            Err(_) if label.contains(|c: char| c.is_ascii_digit()) || label.starts_with("mac") => None,
            Err(_) => Some((
                source.text.lines().position(|it| it.contains(label))?,
                Refusal { problem: PinProblem::Coding, text: label.into() },
            )),
        }
    }

    /// One line of a requirement file in `folder`.
    pub fn add_line(&mut self, line: &str, place: &Place, folder: &Path) {
        self.try_line(line, place, folder).unwrap_or_else(|refusal| self.report(refusal, place));
    }

    fn try_line(&mut self, line: &str, place: &Place, folder: &Path) -> Result<(), Refusal> {
        let entries = if self.installer == Installer::Uv {
            uv::parse(line, self.knowledge.tables)
        } else {
            pip::parse(line, &self.installer, self.knowledge.tables)
        }?;
        if entries.is_empty() && !without_comment(line).trim().is_empty() {
            self.pass_over("the installer passes over this line", place);
        }
        entries.into_iter().try_for_each(|entry| match entry {
            Entry::Requirement { text, has_hash } => self.add_target(&text, false, has_hash, place, folder),
            Entry::Option(flag, value) if flag.means() == "editable" => {
                self.add_target(&value, true, false, place, folder)
            }
            Entry::Option(flag, value) => {
                self.add_option(flag, &value, place, folder);
                let is_index = matches!(flag.means(), "index" | "extra-index" | "links");
                if is_index && self.installer == Installer::Uv {
                    self.check_index(flag.means(), &value, folder)
                } else {
                    Ok(())
                }
            }
        })
    }

    /// Where pip warns or lets the last one win, uv stops.
    fn check_index(&mut self, means: &str, address: &str, folder: &Path) -> Result<(), Refusal> {
        let is_folder = !self.is_here
            || [folder, Path::new("")].iter().any(|it| self.knowledge.caller.path(it.join(address)).exists());
        if target::scheme(address).is_none() && !target::holds_variable(address) && !is_folder {
            return refuse(PinProblem::PathMissing, address);
        }
        let file = self.open.last().cloned().unwrap_or_default();
        match (means == "index").then(|| self.index.replace((file.clone(), address.to_owned()))).flatten() {
            Some((other_file, other)) if other_file == file || other != address => {
                refuse(PinProblem::SecondIndex, address)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn include(&mut self, name: &str, as_constraints: bool, place: &Place, folder: &Path) {
        let is_remote = target::scheme(name).is_some_and(|scheme| scheme != "file");
        let Some(path) = self.locate(name, folder).filter(|_| !is_remote) else {
            (self.installed.is_partial, self.origin.is_unknown) = (true, true);
            return match () {
                () if is_remote => self.pass_over("it is not fetched", place),
                () if !self.is_here || target::holds_variable(name) => {
                    self.pass_over(&format!("{name} was not found"), place)
                }
                () => self.report(Refusal { problem: PinProblem::IncludeMissing, text: name.into() }, place),
            };
        };
        // For uv, all that a constraints file includes is constraints too.
        let as_constraints = as_constraints || (self.is_in_constraints && self.installer == Installer::Uv);
        let real = self.real(&path);
        // In an image, a file of the same name may be another.
        if self.open.contains(&real) && self.is_here && self.installer != Installer::Uv {
            return self.report(Refusal { problem: PinProblem::IncludeLoop, text: name.into() }, place);
        }
        if self.included.contains(&(real, as_constraints)) {
            return;
        }
        if self.open.len() >= DEEPEST_INCLUDE {
            return self.pass_over("it is included too deeply", place);
        }
        match Source::read(&path, self.knowledge.caller) {
            Ok(source) => {
                let outer = std::mem::replace(&mut self.is_in_constraints, as_constraints);
                self.add_file(&path, &source);
                self.is_in_constraints = outer;
            }
            Err(error) => self.reading.unreadable.push(format!("{error:#}")),
        }
    }

    /// In an image the path is the copy's, so the same name beside the Dockerfile or above it is tried too.
    fn locate(&self, name: &str, folder: &Path) -> Option<PathBuf> {
        let name = &if target::scheme(name).is_some() { target::file_path(name) } else { name.to_owned() };
        let last = name.rsplit(['/', '\\']).next().unwrap_or(name);
        let copies = [folder.join(name.trim_start_matches('/')), folder.join(last), folder.join("..").join(last)];
        let candidates = if self.is_here { &[folder.join(name)][..] } else { &copies };
        candidates.iter().find(|path| self.knowledge.caller.path(path).is_file()).cloned()
    }
}
