//! What `--undo` needs: the very files that a repair replaces, kept by links inside the environment.
//!
//! An entry is whole before anything is changed, and is removed only when all is restored. So whatever is cut short,
//! `undo` can be run, and run again.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::model::repair::Change;
use crate::python::installed::Installed;
use crate::repair::environment::Environment;
use crate::repair::files;
use crate::system::search::{self, file_name};

const FOLDER: &str = ".mldoctor-undo";
const SCHEMA: u32 = 1;

/// It locks the environment against another `fix --apply` or `--undo`.
pub struct Journal<'a> {
    environment: &'a Environment,
    folder: PathBuf,
    _lock: File,
}

/// One repair. Its folder has each kept file under its place in `files`.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    schema: u32,
    is_finished: bool,
    /// The version before, of each distribution that may have changed. Null for one that was not installed.
    versions: BTreeMap<String, Option<String>>,
    /// Each with the distribution that it is of.
    files: Vec<(PathBuf, String)>,
    manifests: Vec<Manifest>,
}

/// A file of the project's that its installer rewrites.
#[derive(Serialize, Deserialize)]
struct Manifest {
    path: PathBuf,
    before: Option<String>,
    after: Option<String>,
}

pub struct Undone {
    pub changes: Vec<Change>,
    /// The project's files that were edited since, and so were left.
    pub left: Vec<PathBuf>,
}

impl<'a> Journal<'a> {
    pub fn open(environment: &'a Environment) -> Result<Self> {
        let folder = environment.prefix.join(FOLDER);
        let lock = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join("lock")));
        let lock = lock.with_context(|| format!("cannot write in {}", environment.prefix.display()))?;
        ensure!(
            !matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)),
            "another `mldoctor fix` is changing this environment"
        );
        Ok(Self { environment, folder, _lock: lock })
    }

    /// Whether there is a repair to undo, and if so whether it was finished. It writes nothing.
    pub fn state(environment: &Environment) -> Result<Option<bool>> {
        Ok(latest(&environment.prefix.join(FOLDER))?.map(|(_, entry)| entry.is_finished))
    }

    /// Keeps the distributions that `changes` name. An installer that has `manifests` may change any, so then all.
    pub fn begin(&self, changes: &[Change], manifests: &[PathBuf]) -> Result<()> {
        let number = latest(&self.folder)?.map_or(1, |(number, _)| number + 1);
        let folder = self.folder.join(number.to_string());
        let installed = self.installed();
        let all = installed.active().map(|it| &it.name).filter(|_| !manifests.is_empty());
        let (mut versions, mut kept) = (BTreeMap::new(), Vec::new());
        for name in changes.iter().map(|it| &it.package).chain(all).collect::<BTreeSet<_>>() {
            versions.insert(name.clone(), installed.get(name).map(|it| it.version.clone()));
            let copies = installed.distributions.iter().filter(|it| it.name == *name);
            kept.extend(copies.flat_map(files::of).map(|file| (file, name.clone())));
        }
        let read = |path: &PathBuf| Manifest { path: path.clone(), before: fs::read_to_string(path).ok(), after: None };
        let entry = Entry {
            schema: SCHEMA,
            is_finished: false,
            versions,
            files: kept,
            manifests: manifests.iter().map(read).collect(),
        };
        let keep = || {
            let _ = fs::remove_dir_all(&folder);
            fs::create_dir(&folder)?;
            entry
                .files
                .par_iter()
                .enumerate()
                .try_for_each(|(at, (file, _))| files::link(file, &folder.join(at.to_string())))?;
            entry.save(&folder)
        };
        keep()
            .inspect_err(|_| _ = fs::remove_dir_all(&folder))
            .context("cannot keep what --undo would need, so nothing was changed")
    }

    /// Lets go of what has not changed after all. `is_whole` tells whether the installer came to its end.
    pub fn finish(&self, changes: &[Change], is_whole: bool) -> Result<()> {
        let (number, mut entry) = latest(&self.folder)?.context("the record for --undo is gone")?;
        let (folder, installed) = (self.folder.join(number.to_string()), self.installed());
        let is_new = |name: &&String| !self.environment.inventory.packages.contains_key(*name);
        entry.versions.extend(installed.active().map(|it| &it.name).filter(is_new).map(|name| (name.clone(), None)));
        entry.versions.retain(|name, before| {
            installed.get(name).map(|it| &it.version) != before.as_ref() || changes.iter().any(|it| it.package == *name)
        });
        entry.manifests.iter_mut().for_each(|it| it.after = fs::read_to_string(&it.path).ok());
        entry.is_finished = is_whole;
        entry.save(&folder)?;
        let needless = entry.files.iter().enumerate().filter(|(_, (_, name))| !entry.versions.contains_key(name));
        Ok(needless.into_iter().try_for_each(|(at, _)| files::remove(&folder.join(at.to_string())))?)
    }

    /// Takes back the latest repair.
    pub fn undo(&self) -> Result<Undone> {
        let (number, mut entry) = latest(&self.folder)?.context("there is no repair to undo")?;
        let (folder, installed) = (self.folder.join(number.to_string()), self.installed());
        let now = |name: &String| installed.get(name).map(|it| it.version.clone());
        let changes = entry.versions.iter().map(|(name, before)| Change {
            package: name.clone(),
            from: now(name),
            to: before.clone(),
        });
        let changes = changes.filter(|it| it.from != it.to).collect();
        let was_finished = std::mem::replace(&mut entry.is_finished, false);
        entry.save(&folder)?;
        self.restore(&entry, &folder, &installed, was_finished)
            .context("cannot restore the environment; run `mldoctor fix --undo` again")?;
        let mut left = Vec::new();
        for Manifest { path, before, after } in &entry.manifests {
            let now = fs::read_to_string(path).ok();
            match before {
                _ if now == *before => {}
                _ if (was_finished || after.is_some()) && now != *after => left.push(path.clone()),
                Some(text) => fs::write(path, text).with_context(|| format!("cannot restore {}", path.display()))?,
                None => files::remove(path)?,
            }
        }
        fs::remove_file(folder.join("entry.json")).and_then(|()| fs::remove_dir_all(&folder))?;
        Ok(Undone { changes, left })
    }

    /// What a venv inherits is not its installer's to change, nor ours.
    fn installed(&self) -> Installed {
        let Environment { sites, prefix, .. } = self.environment;
        Installed::on_path(&Vec::from_iter(
            sites.iter().filter(|site| !self.environment.is_venv() || site.starts_with(prefix)),
        ))
    }

    fn restore(&self, entry: &Entry, folder: &Path, installed: &Installed, was_finished: bool) -> std::io::Result<()> {
        let sites = &self.environment.sites;
        let kept: Vec<_> =
            entry.files.iter().enumerate().filter(|(_, (_, name))| entry.versions.contains_key(name)).collect();
        let (ours, others): (Vec<_>, Vec<_>) =
            installed.distributions.iter().partition(|it| entry.versions.contains_key(&it.name));
        let spared: BTreeSet<_> =
            others.into_iter().flat_map(files::of).chain(kept.iter().map(|(_, (file, _))| file.clone())).collect();
        // An install that was cut short has files that no record lists, in the same folders.
        let recorded: Vec<_> = ours.iter().flat_map(|it| files::of(it)).collect();
        let top = |file: &PathBuf| {
            file.ancestors().find(|it| sites.iter().any(|site| it.parent() == Some(site))).map(Path::to_owned)
        };
        let mut tops: BTreeSet<_> =
            recorded.iter().chain(kept.iter().map(|(_, (file, _))| file)).filter_map(top).collect();
        tops.extend(ours.iter().map(|it| it.info.clone()));
        tops.retain(|top| file_name(top) != "__pycache__");
        recorded.iter().filter(|file| !spared.contains(*file)).try_for_each(|file| files::remove(file))?;
        tops.iter().try_for_each(|top| clear(top, &|file| !was_finished && !spared.contains(file)))?;
        let pairs = kept.par_iter().map(|(at, (file, _))| (folder.join(at.to_string()), file));
        let lost = pairs.filter(|(old, file)| !same_file::is_same_file(old, file).unwrap_or(false));
        lost.try_for_each(|(old, file)| files::replace(&old, file, files::link))
    }
}

impl Drop for Journal<'_> {
    fn drop(&mut self) {
        if latest(&self.folder).is_ok_and(|entry| entry.is_none()) {
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}

impl Entry {
    fn save(&self, folder: &Path) -> Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        std::io::Write::write_all(&mut file, &serde_json::to_vec(self)?)?;
        file.as_file().sync_all()?;
        file.persist(folder.join("entry.json"))?;
        Ok(())
    }
}

/// Removes the code under `path` that is a stray, and the folders that this empties. Downloaded data stays.
fn clear(path: &Path, is_stray: &dyn Fn(&Path) -> bool) -> std::io::Result<()> {
    if path.is_dir() && !path.is_symlink() {
        search::entries(path, |_| true).iter().try_for_each(|entry| clear(entry, is_stray))?;
        let _ = fs::remove_dir(path);
        return Ok(());
    }
    let is_code = path.extension().is_some_and(|it| ["py", "pyc", "pyi", "so", "pyd"].iter().any(|code| it == *code));
    if is_code && is_stray(path) { files::remove(path) } else { Ok(()) }
}

fn latest(journal: &Path) -> Result<Option<(u32, Entry)>> {
    let whole = search::entries(journal, |_| true).into_iter().filter(|it| it.join("entry.json").is_file());
    let Some(number) = whole.filter_map(|it| file_name(&it).parse::<u32>().ok()).max() else { return Ok(None) };
    let file = journal.join(number.to_string()).join("entry.json");
    let read = || anyhow::Ok(serde_json::from_slice::<Entry>(&fs::read(&file)?)?);
    match read().with_context(|| format!("cannot read {}", file.display()))? {
        entry if entry.schema > SCHEMA => bail!("{} is from a newer mldoctor; upgrade it", file.display()),
        entry => Ok(Some((number, entry))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::inventory::Inventory;

    fn install(site: &Path, version: &str) {
        let info = site.join(format!("a-{version}.dist-info"));
        for folder in [&info, &site.join("a")] {
            fs::create_dir_all(folder).unwrap();
        }
        fs::write(info.join("METADATA"), format!("Version: {version}\n")).unwrap();
        fs::write(info.join("RECORD"), "a/__init__.py,,\n").unwrap();
        fs::write(site.join("a/__init__.py"), version).unwrap();
    }

    #[test]
    fn undo_spares_a_hidden_copy_and_a_file_that_no_record_lists() {
        for is_venv in [true, false] {
            let folder = tempfile::tempdir().unwrap();
            let [prefix, own, base] = ["env", "env/site", "base"].map(|name| folder.path().join(name));
            install(&own, "2");
            install(&base, "3");
            fs::write(prefix.join(if is_venv { "pyvenv.cfg" } else { "other" }), "").unwrap();
            let sites = vec![own.clone(), base.clone()];
            let environment = Environment { python: PathBuf::new(), prefix, inventory: Inventory::of(&sites), sites };
            let changes = [Change { package: "a".into(), from: Some("2".into()), to: Some("1".into()) }];

            let journal = Journal::open(&environment).unwrap();
            journal.begin(&changes, &[]).unwrap();
            for name in ["a", "a-2.dist-info"] {
                fs::remove_dir_all(own.join(name)).unwrap();
            }
            install(&own, "1");
            journal.finish(&changes, true).unwrap();
            fs::write(own.join("a/mine.py"), "mine").unwrap();
            journal.undo().unwrap();
            let files = [own.join("a/__init__.py"), own.join("a/mine.py"), base.join("a/__init__.py")];
            assert_eq!(files.map(|file| fs::read_to_string(file).unwrap()), ["2", "mine", "3"]);
            assert!(!own.join("a-1.dist-info").exists());
        }
    }
}
