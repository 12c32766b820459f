//! Failures whose real cause is which copy of a module comes first on the path.

use std::path::Path;

use super::{Case, is_same_place, shown, without};
use crate::model::kinds::imports::{ForeignExtension, ShadowedModule};
use crate::model::words::PathEntry;
use crate::model::{Evidence, Observation, Seen};
use crate::read::imports::dynamic::around;
use crate::read::imports::environment::{Zone, top_modules};
use crate::read::imports::failure::Problem;
use crate::read::imports::linker::file_name;
use crate::read::imports::modules::{Module, entry_of, top_of};
use crate::read::imports::names::Presence;

impl Case<'_> {
    /// A compiled file for another Python, or a stray file in a real module's place.
    pub(super) fn blame_file(&self) -> Option<Observation> {
        let (target, expected) = match &self.failure.problem {
            Problem::Module(name) => match self.modules.for_another_python(name) {
                Some(file) => return Some(self.foreign_extension(name, &file)),
                None => (Some(name), format!("ModuleNotFoundError: No module named '{name}'")),
            },
            Problem::Name { module, name, .. } => (Some(module), format!("'{module}' has no '{name}'")),
            Problem::Shadow(name) => (Some(name), self.use_at_import(name).unwrap_or_default()),
            _ => (None, String::new()),
        };
        let trail = &self.raised.trail;
        let by_library = trail
            .windows(2)
            .filter(|pair| pair[0].module.zone == Zone::Project && pair[1].module.zone != Zone::Project);
        let stray = by_library
            .map(|pair| pair[0].module.top())
            .filter(|top| self.modules.get(top).is_some_and(|it| it.folders().is_empty()));
        let (module, hidden) = target.map(|name| top_of(name)).into_iter().chain(stray).find_map(|name| {
            let module = self.modules.get(name)?;
            self.modules.hidden_by(&module).map(|hidden| (module, hidden))
        })?;
        let found = module.found.as_ref()?;
        let observation = self.shadow(
            &module.name,
            place(&module),
            place(&hidden),
            entry_of(&module.name, found),
            !expected.is_empty() || target.is_none(),
        );
        let evidence =
            Evidence::new(self.local(place(&module)), format!("is found before {}", place(&hidden).display()));
        let expected = (!expected.is_empty()).then(|| Evidence::new("expected", expected));
        Some(expected.into_iter().fold(observation.with_evidence(evidence), Observation::with_evidence))
    }

    /// The error from a library's function that needs the real module, and is called as a module is imported.
    fn use_at_import(&self, name: &str) -> Option<String> {
        let stray = self.modules.get(name)?;
        let libraries = self.imported.iter().filter(|module| module.zone != Zone::Project);
        let sources: Vec<_> = libraries.filter_map(|module| Some((module, module.text()?))).collect();
        let statement = format!("import {name}\n");
        let mut users = sources.iter().filter(|(_, text)| text.contains(&statement));
        users.find_map(|(module, text)| {
            let home = module.name.rsplit('.').next()?;
            let attribute = outline(text).find_map(|(head, line)| {
                let function = head.strip_prefix("def ")?.split('(').next().filter(|it| it.contains('_'))?;
                let (_, after) = around(line, name).find(|(before, _)| !before.ends_with('.'))?;
                let attribute = after.strip_prefix('.')?.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
                let mut callers =
                    sources.iter().filter(|(other, text)| other.name == module.name || text.contains(home));
                let is_missing = !attribute.is_empty() && self.modules.presence(&stray, attribute) == Presence::Missing;
                (is_missing && callers.any(|(_, text)| calls_at_top(text, function))).then_some(attribute)
            })?;
            Some(format!("AttributeError: module '{name}' has no attribute '{attribute}'"))
        })
    }

    /// Installing cannot mend a package that lies outside the environment and hides the environment's own copy.
    pub(super) fn blame_copy(&self, observation: &Observation) -> Option<Observation> {
        let environment = self.environment();
        if matches!(observation.seen, Seen::ForeignExtension(_)) {
            return None;
        }
        observation.seen.installed_packages().into_iter().rev().flatten().find_map(|package| {
            let mut copies = environment.installed.distributions.iter().filter(|it| it.name == package.name);
            let winner = copies.next().filter(|it| self.via(&it.site) != PathEntry::Site)?;
            let loser = copies.find(|it| self.via(&it.site) == PathEntry::Site && it.version != winner.version)?;
            Some(self.shadow(top_modules(winner).first()?, &winner.info, &loser.info, &winner.site, true))
        })
    }

    fn shadow(&self, module: &str, file: &Path, hidden: &Path, entry: &Path, fails: bool) -> Observation {
        Observation::new(ShadowedModule {
            import: self.import(),
            module: module.to_owned(),
            file: self.local(file),
            hidden: hidden.display().to_string(),
            standard: !self.environment().sites.iter().any(|site| hidden.starts_with(site)),
            via: self.via(entry),
            entry: entry.display().to_string(),
            rest: self.pythonpath_without(entry),
            fails,
        })
    }

    fn foreign_extension(&self, name: &str, path: &Path) -> Observation {
        let entry = path.ancestors().nth(name.split('.').count()).unwrap_or(path);
        let tag = file_name(path).split('.').nth(1).unwrap_or_default();
        let digits = tag.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty()).unwrap_or_default();
        let [major, minor, _] = self.environment().version;
        let built_for = match digits.split_at_checked(1) {
            Some((first, rest)) if !rest.is_empty() && digits != format!("{major}{minor}") => format!("{first}.{rest}"),
            _ => tag.to_owned(),
        };
        let file = shown(self.environment(), path);
        let evidence = Evidence::new(&file, format!("is not a file that Python {major}.{minor} on this machine loads"));
        let seen = ForeignExtension {
            import: self.import(),
            file,
            built_for,
            package: self.environment().installed_package(path),
            via: self.via(entry),
            entry: entry.display().to_string(),
            rest: self.pythonpath_without(entry),
        };
        Observation::new(seen).with_evidence(evidence)
    }

    /// Why an entry is on the module path.
    fn via(&self, entry: &Path) -> PathEntry {
        let environment = self.environment();
        match environment.zone(entry) {
            Zone::Project => PathEntry::Script,
            Zone::Added if environment.is_on_pythonpath(entry) => PathEntry::Pythonpath,
            Zone::Added => PathEntry::Pth,
            _ if environment.facts.python.user_site.as_str().is_some_and(|user| entry == Path::new(user)) => {
                PathEntry::UserSite
            }
            _ => PathEntry::Site,
        }
    }

    fn pythonpath_without(&self, entry: &Path) -> String {
        let caller = self.environment().caller;
        without(caller.text("PYTHONPATH"), |other| is_same_place(&caller.path(other), entry))
    }
}

fn place(module: &Module) -> &Path {
    module.folders().first().map_or(module.file(), |folder| folder)
}

/// Each line, with the latest one that starts a statement at the margin.
fn outline(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().scan("", |head, line| {
        if line.starts_with(|first: char| first.is_alphabetic() || first == '_') {
            *head = line;
        }
        Some((*head, line))
    })
}

fn calls_at_top(text: &str, function: &str) -> bool {
    let runs = |head: &str| {
        !["def ", "async ", "class ", "if ", "elif ", "else", "except"].iter().any(|it| head.starts_with(it))
    };
    let calls = |line| {
        around(line, function).any(|(before, after)| after.starts_with('(') && !before.contains(['#', '"', '\'', '`']))
    };
    text.contains(function) && outline(text).any(|(head, line)| runs(head) && calls(line))
}
