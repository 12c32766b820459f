//! The interpreter and what is installed for it, as the analysis asks about them.

use std::path::{Path, PathBuf};

use pep440_rs::Version;

use super::knowledge::{Break, Change, Knowledge};
use super::linker::{Process, file_name, tidy};
use crate::model::Facts;
use crate::model::facts::{Os, normalise_name};
use crate::model::kinds::imports::InstalledPackage;
use crate::python::finder::Resolver;
use crate::python::installed::{CondaPackage, Distribution, Installed, RecordedFile};
use crate::python::range::Range;
use crate::system::Caller;

pub struct Environment<'a> {
    pub facts: &'a Facts,
    pub knowledge: &'a Knowledge<'a>,
    pub caller: &'a Caller,
    pub os: Os,
    pub version: [u64; 3],
    pub path: Vec<PathBuf>,
    pub sites: Vec<PathBuf>,
    pub installed: Installed,
    pub resolver: Resolver,
    /// The user's own code, which may set variables before it imports.
    pub scripts: Vec<&'a str>,
}

/// The part of the module path that a file is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    Standard,
    Site,
    /// Put on the path by `PYTHONPATH`, a `.pth` file or an editable install.
    Added,
    Project,
}

impl<'a> Environment<'a> {
    /// None if the interpreter could not be asked about itself.
    pub fn new(facts: &'a Facts, knowledge: &'a Knowledge<'a>, caller: &'a Caller) -> Option<Self> {
        let paths = |list: &Vec<String>| list.iter().map(PathBuf::from).collect::<Vec<_>>();
        let path = paths(facts.python.path.value()?);
        let version: Version = facts.python.version.as_str()?.parse().ok()?;
        Some(Self {
            facts,
            knowledge,
            caller,
            os: *facts.system.os.value()?,
            version: [0, 1, 2].map(|part| version.release().get(part).copied().unwrap_or(0)),
            sites: facts.python.site_packages.value().map(paths).unwrap_or_default(),
            installed: Installed::on_path(&path),
            resolver: Resolver::new(facts.python.extension_suffixes.value()?),
            path,
            scripts: Vec::new(),
        })
    }

    pub fn prefix(&self) -> &'a Path {
        Path::new(self.facts.python.prefix.as_str().unwrap_or_default())
    }

    pub fn standard_library(&self) -> Option<&'a Path> {
        self.facts.python.stdlib.as_str().map(Path::new)
    }

    pub fn process<'p>(&'p self, shipped: &'p dyn Fn(&str) -> Vec<PathBuf>) -> Process<'p> {
        let python = &self.facts.python;
        Process {
            executable: Path::new(python.executable.as_str().unwrap_or_default()),
            prefix: self.prefix(),
            base_prefix: python.base_prefix.as_str().map_or(self.prefix(), Path::new),
            os_version: self.facts.system.os_version.as_str(),
            caller: self.caller,
            shipped,
        }
    }

    /// The zone of an entry of the module path.
    pub fn zone(&self, entry: &Path) -> Zone {
        let is_standard = |library: &Path| entry == library || matches!(file_name(entry), "lib-dynload" | "DLLs");
        if self.sites.iter().any(|site| site == entry) {
            Zone::Site
        } else if self.standard_library().is_some_and(is_standard) {
            Zone::Standard
        } else if self.path.iter().any(|other| other == entry) {
            Zone::Added
        } else {
            Zone::Project
        }
    }

    pub fn is_on_pythonpath(&self, entry: &Path) -> bool {
        let real = |path: &Path| path.canonicalize().ok();
        let listed = self.caller.folders("PYTHONPATH").into_iter();
        real(entry).is_some_and(|entry| listed.filter_map(|it| real(&it)).any(|it| it == entry))
    }

    /// Whether a variable is set, or may be by the time that it is read.
    pub fn may_have(&self, variable: &str) -> bool {
        self.caller.variable(variable).is_some() || self.scripts.iter().any(|script| script.contains(variable))
    }

    pub fn version_of(&self, distribution: &str) -> Option<Version> {
        self.installed.get(distribution)?.version.parse().ok()
    }

    /// The break of this kind, if the installed release has it.
    pub fn installed_break(&self, kind: &str) -> Option<&'a Break<'a>> {
        let is_installed = |it: &Break| {
            self.version_of(it.distribution).is_some_and(|own| Range::lenient(it.refuses).contains(&own.only_release()))
        };
        self.knowledge.breaks.iter().find(|it| it.kind == kind && is_installed(it))
    }

    /// The distribution that is known to provide a module, or else the one of its name.
    pub fn provider_of(&self, module: &str) -> String {
        self.listed_provider(module).map_or_else(|| normalise_name(module), str::to_owned)
    }

    pub fn is_listed_module(&self, module: &str) -> bool {
        self.listed_provider(module).is_some()
    }

    fn listed_provider(&self, module: &str) -> Option<&'a str> {
        std::iter::successors(Some(module), |name| Some(name.rsplit_once('.')?.0))
            .find_map(|name| self.knowledge.index.provider(name))
    }

    /// Every distribution that lists a file, with the size that it lists.
    pub fn claims(&self, file: &Path) -> Vec<(&Distribution, Option<u64>)> {
        let file = tidy(file);
        let claim = |distribution: &Distribution| {
            let relative = slashed(file.strip_prefix(&distribution.site).ok()?);
            Some(distribution.record()?.get(&relative)?.size)
        };
        self.installed.distributions.iter().filter_map(|it| Some((it, claim(it)?))).collect()
    }

    /// The distribution whose copy of a file is on disk.
    pub fn owner(&self, file: &Path) -> Option<&Distribution> {
        let size = file.metadata().ok().map(|metadata| metadata.len());
        let claims = self.claims(file);
        let listed = claims.iter().find(|claim| claim.1 == size).or(claims.first()).map(|claim| claim.0);
        listed.or_else(|| {
            self.installed.distributions.iter().filter(|it| it.record().is_none()).find(|distribution| {
                let top = file.strip_prefix(&distribution.site).ok().and_then(|it| it.iter().next()?.to_str());
                top.is_some_and(|top| top_modules(distribution).iter().any(|it| top.split('.').next() == Some(it)))
            })
        })
    }

    /// Who installed a file: a distribution, or else a conda package.
    pub fn installed_package(&self, file: &Path) -> Option<InstalledPackage> {
        self.owner(file).map(installed_package).or_else(|| {
            let relative = slashed(tidy(file).strip_prefix(self.prefix()).ok()?);
            let package = CondaPackage::all_in(self.prefix()).into_iter().find(|it| it.owns(&relative))?;
            Some(InstalledPackage::new(&package.name, &package.version, true))
        })
    }

    /// The listed files of this name, whether or not they are still there.
    pub fn listed(&self, name: &str) -> Vec<PathBuf> {
        let ending = format!("/{name}");
        let mut paths = Vec::new();
        for distribution in &self.installed.distributions {
            let files = distribution.record().into_iter().flat_map(|record| record.containing(&ending));
            let named = files.filter(|file| file.path.ends_with(&ending));
            paths.extend(named.map(|file| tidy(&distribution.site.join(file.path))));
        }
        paths
    }

    pub fn shipped(&self, name: &str) -> Vec<PathBuf> {
        self.listed(name).into_iter().filter(|path| path.is_file()).collect()
    }

    /// A file that should hold this module, and is gone.
    pub fn lost(&self, module: &str) -> Option<PathBuf> {
        let stem = module.replace('.', "/");
        let suffixes = self.facts.python.extension_suffixes.value()?;
        let holds_it = |file: &RecordedFile| match file.path.strip_prefix(&stem) {
            Some("/__init__.py") => file.size > Some(SHARED_INIT) || !self.is_folder_on_path(&stem),
            Some(ending) => ending == ".py" || suffixes.iter().any(|suffix| suffix == ending),
            None => false,
        };
        self.installed.active().find_map(|distribution| {
            let files = distribution.record()?.containing(&stem).filter(holds_it);
            files.map(|file| distribution.site.join(file.path)).find(|path| !path.exists())
        })
    }

    fn is_folder_on_path(&self, relative: &str) -> bool {
        self.path.iter().any(|entry| entry.join(relative).is_dir())
    }

    /// The change that leaves the installed release without this name.
    pub fn absence(&self, dotted: &str) -> Option<Change<'a>> {
        let changes = self.knowledge.index.changes(dotted);
        let installed = self.version_of(changes.first()?.distribution)?;
        let installed = (!installed.any_prerelease()).then(|| installed.only_release())?;
        let mut dated: Vec<_> =
            changes.into_iter().filter_map(|it| Some((it.version.parse::<Version>().ok()?, it))).collect();
        dated.sort_by(|a, b| a.0.cmp(&b.0));
        match dated.iter().rfind(|(version, _)| *version <= installed) {
            Some((_, change)) => change.removed.then_some(*change),
            None => dated
                .first()
                .map(|it| it.1)
                .filter(|it| !it.removed && it.last.parse().is_ok_and(|last| installed <= last)),
        }
    }
}

/// Distributions that share a namespace each install an `__init__.py` this small, and work without it.
pub const SHARED_INIT: u64 = 1024;

pub fn installed_package(distribution: &Distribution) -> InstalledPackage {
    InstalledPackage::new(
        &distribution.name,
        &distribution.version,
        distribution.installer().is_some_and(|it| it == "conda"),
    )
}

/// The modules that a distribution says it provides, or else its own name.
pub fn top_modules(distribution: &Distribution) -> Vec<String> {
    let declared = distribution.read("top_level.txt").unwrap_or_default();
    declared.split_whitespace().map(str::to_owned).chain([distribution.name.replace('-', "_")]).collect()
}

pub fn slashed(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}
