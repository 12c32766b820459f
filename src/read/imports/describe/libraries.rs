//! What the dynamic loader would complain of.

use std::path::Path;

use super::{Case, is_same_place, shown, without};
use crate::model::kinds::imports::{
    DamagedLibrary, ForeignLibrary, MissingLibrary, MissingSymbol, OldVisualCpp, SecondOpenmp,
};
use crate::model::words::Foreignness;
use crate::model::{Aftermath, Evidence, Observation, size};
use crate::read::imports::environment::Environment;
use crate::read::imports::integrity;
use crate::read::imports::linker::{Fault, Trouble, Via, Winner, file_name};
use crate::read::imports::pins::base_pins;
use crate::system::ld_search::LdSearch;

impl Case<'_> {
    pub(super) fn native(&self, entry: &Path, fault: &Fault) -> Option<Observation> {
        let environment = self.environment();
        let (import, file, package) =
            (self.import(), shown(environment, &fault.file), environment.installed_package(&fault.file));
        let about = |text: String| Evidence::new(file_name(&fault.file), text);
        Some(match fault.trouble.clone() {
            Trouble::Truncated { .. } | Trouble::Unreadable(_) => {
                let seen = damaged_library(environment, Some(import), &fault.file, &fault.trouble);
                let evidence = about(seen.damage.clone());
                Observation::new(seen).with_evidence(evidence)
            }
            Trouble::Architecture { built_for, wanted } => {
                let evidence = about(format!("is for {built_for}, and Python is for {wanted}"));
                let seen = ForeignLibrary {
                    import,
                    file,
                    difference: Foreignness::Processor,
                    built_for,
                    found: wanted,
                    package,
                };
                Observation::new(seen).with_evidence(evidence)
            }
            Trouble::NewerOs { needs } => {
                let found = environment.facts.system.os_version.as_str().unwrap_or_default().to_owned();
                let evidence = about(format!("asks for macOS {needs} or later"));
                Observation::new(ForeignLibrary {
                    import,
                    file,
                    difference: Foreignness::Os,
                    built_for: needs,
                    found,
                    package,
                })
                .with_evidence(evidence)
            }
            Trouble::OldRuntime { runtime, version } => {
                let runtime = shown(environment, &runtime);
                let evidence =
                    about(format!("was built with Visual C++ 14.40 or later, and gets {runtime}, which is {version}"));
                Observation::new(OldVisualCpp { file, package, runtime, version }).with_evidence(evidence)
            }
            Trouble::SecondOpenMp { other } => {
                let (provider, other) = (environment.installed_package(&other), shown(environment, &other));
                let evidence = about(format!("is an OpenMP runtime, and so is {other}"));
                Observation::new(SecondOpenmp { file, package, other, provider }).with_evidence(evidence)
            }
            Trouble::Missing { library } => self.missing_library(entry, &fault.file, library)?,
            Trouble::Undefined { symbol, version, count, winner } => {
                let seen = MissingSymbol {
                    import,
                    symbol,
                    version,
                    count,
                    file,
                    package: environment.installed_package(entry),
                    ..Default::default()
                };
                self.missing_symbol(seen, &fault.file, winner.map(|winner| *winner))
            }
        })
    }

    fn missing_library(&self, entry: &Path, requester: &Path, library: String) -> Option<Observation> {
        let environment = self.environment();
        let name = file_name(library.as_ref());
        let pins = environment.owner(entry).into_iter().flat_map(base_pins);
        let unmet = pins.filter(|pin| {
            environment.violates(pin) || environment.installed.get(&pin.name).is_none() && environment.applies(pin)
        });
        let other = name.split_once(".so.").and_then(|(stem, _)| {
            let versioned = format!("/{stem}.so.");
            let mut records = environment.installed.active().filter_map(|distribution| distribution.record());
            records.find_map(|record| Some(record.containing(&versioned).next()?.path.to_owned()))
        });
        let file = shown(environment, requester);
        let evidence = Evidence::new(
            file_name(requester),
            format!("needs {library}, which is in none of the folders that the loader searches"),
        );
        if let Some(lost) = environment.listed(name).into_iter().find(|path| !path.exists()) {
            return Some(self.lost(&lost)?.with_evidence(evidence));
        }
        let seen = MissingLibrary {
            import: self.import(),
            asked: self.program.script.is_some(),
            file,
            package: environment.installed_package(entry),
            unmet: unmet.map(|pin| pin.text()).collect(),
            other,
            library,
        };
        Some(Observation::new(seen).with_evidence(evidence))
    }

    fn missing_symbol(&self, mut seen: MissingSymbol, requester: &Path, winner: Option<Winner>) -> Observation {
        let environment = self.environment();
        let lack = match (&seen.symbol, &seen.version) {
            (Some(symbol), Some(version)) => format!("undefined symbol: {symbol}, version {version}"),
            (Some(symbol), None) => format!("undefined symbol: {symbol}"),
            (None, version) => format!("version `{}' not found", version.as_deref().unwrap_or_default()),
        };
        let mut evidence = vec![Evidence::new(file_name(requester), lack)];
        let mut aftermath = Aftermath::Current;
        if let Some(Winner { path, via, loser, by_order }) = winner {
            let (caller, list) = (environment.caller, environment.caller.text(via.name()).unwrap_or_default());
            // What a relative entry leads to is named as the user knows it.
            let relative = list.split(':').find(|it| !it.starts_with('/') && path.starts_with(caller.path(it)));
            let near = relative.filter(|_| !list.is_empty()).and_then(|_| path.strip_prefix(&caller.folder).ok());
            let library = shown(environment, near.unwrap_or(&path));
            evidence.push(Evidence::new("loader", format!("takes {library}, {}", reason(via, by_order))));
            evidence.extend(
                loser
                    .iter()
                    .map(|it| Evidence::new("loader", format!("passes over {}, which has it", shown(environment, it)))),
            );
            if let Some(observation) = self.overwritten(&path).or_else(|| self.overwritten(requester)) {
                return Observation { evidence: [evidence, observation.evidence].concat(), ..observation };
            }
            seen.provider = environment.installed_package(&path);
            seen.agreement = seen.provider.as_ref().and_then(|provider| {
                let (_, pin) =
                    environment.dependants(&provider.name).into_iter().find(|(_, pin)| environment.violates(pin))?;
                Some(environment.agree(&provider.name, &[pin.range], None))
            });
            let python = Path::new(environment.facts.python.executable.as_str().unwrap_or_default()).canonicalize();
            let search = LdSearch::new(environment.caller);
            let leads_here = |entry: &Path| {
                let entry = search.expand(&entry.to_string_lossy(), python.as_deref().unwrap_or(entry));
                let entry = environment.caller.path(entry);
                search.within(&entry, file_name(&path)).chain([entry]).any(|it| is_same_place(&it, &path))
            };
            seen.rest = without(environment.caller.text(via.name()), leads_here);
            (seen.library, seen.via, seen.by_order) = (Some(library), Some(via), by_order);
            seen.loser = loser.map(|loser| loser.display().to_string());
            // Imports under conditions that could not be followed may change the order.
            aftermath = if by_order { Aftermath::Handled } else { aftermath };
        }
        Observation { evidence, aftermath, ..Observation::new(seen) }
    }

    fn overwritten(&self, path: &Path) -> Option<Observation> {
        let environment = self.environment();
        let (claims, size) = (environment.claims(path), path.metadata().ok()?.len());
        let winner = claims.iter().find(|claim| claim.1 == Some(size))?.0;
        let loser = claims.iter().find(|claim| claim.1 != Some(size) && claim.0.name != winner.name)?.0;
        Some(integrity::overwritten(environment, Some(self.import()), &shown(environment, path), loser, winner))
    }
}

fn reason(via: Via, by_order: bool) -> String {
    match via {
        _ if by_order => "which an earlier import has loaded".into(),
        Via::Path | Via::Package => "which a package loads by its path".into(),
        Via::System => "from the system's folders".into(),
        Via::Beside => "from a folder that is searched first".into(),
        _ => format!("found through {}", via.name()),
    }
}

pub fn damaged_library(
    environment: &Environment,
    import: Option<String>,
    path: &Path,
    trouble: &Trouble,
) -> DamagedLibrary {
    let damage = match trouble {
        Trouble::Truncated { size, needs } => {
            format!("ends after {}, and its headers describe {}", size::show(*size), size::show(*needs))
        }
        Trouble::Unreadable(why) => format!("cannot be loaded: {why}"),
        _ => String::new(),
    };
    let truncated = matches!(trouble, Trouble::Truncated { .. });
    DamagedLibrary {
        import,
        file: shown(environment, path),
        damage,
        truncated,
        package: environment.installed_package(path),
    }
}
