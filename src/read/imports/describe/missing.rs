//! What is known of a module, a name or a keyword that is not there, whether a traceback showed that or the files foretell it.

use std::path::Path;

use pep440_rs::Version;

use crate::model::Facts;
use crate::model::facts::Os;
use crate::model::kinds::imports::{
    Agreement, BadKeyword, InstalledPackage, MissingAttribute, MissingModule, MissingName,
};
use crate::model::words::{NameChange, NameForm, Owner};
use crate::python::finder::Resolver;
use crate::python::installed::{Distribution, Installed};
use crate::read::imports::environment::{Environment, Zone, installed_package, top_modules};
use crate::read::imports::knowledge::{Change, Knowledge};
use crate::read::imports::modules::top_of;
use crate::system::Caller;

/// The code that asks for what is missing. For the user's own and Python's, only `import` is set.
pub struct Asker<'a> {
    /// The module that the program asks for.
    pub import: String,
    /// Its top-level module, which must do for a name where no distribution is known.
    pub module: Option<String>,
    pub distribution: Option<&'a Distribution>,
    pub package: Option<InstalledPackage>,
}

/// Whose module lacks it.
#[derive(Default)]
pub struct Holder {
    pub owner: Option<Owner>,
    pub provider: Option<InstalledPackage>,
}

impl Asker<'_> {
    fn label(&self) -> Option<String> {
        self.package.as_ref().map(|package| package.label.clone()).or(self.module.clone())
    }

    fn is(&self, provider: Option<&InstalledPackage>) -> Option<bool> {
        Some(self.package.as_ref()?.name == provider?.name)
    }
}

/// What the API table says of a name, as the fields that several kinds share.
#[derive(Default)]
struct History {
    provider: Option<InstalledPackage>,
    change: Option<NameChange>,
    changed_in: Option<String>,
    replacement: Option<String>,
    agreement: Option<Agreement>,
}

impl<'a> Environment<'a> {
    /// An environment whose files are out of reach: all that is known of it is the facts.
    pub fn reported(facts: &'a Facts, knowledge: &'a Knowledge<'a>, caller: &'a Caller) -> Self {
        let version = facts.python.version.as_str().and_then(|it| it.parse::<Version>().ok());
        let named =
            facts.packages.iter().filter_map(|(name, it)| Some(Distribution::named(name, &it.value()?.version)));
        Self {
            facts,
            knowledge,
            caller,
            os: facts.system.os.value().copied().unwrap_or(Os::Linux),
            version: [0, 1, 2].map(|part| version.as_ref().and_then(|it| it.release().get(part).copied()).unwrap_or(0)),
            path: Vec::new(),
            sites: Vec::new(),
            installed: Installed { distributions: named.collect() },
            resolver: Resolver::default(),
            scripts: Vec::new(),
        }
    }

    /// Whether each version among the facts is the installed one.
    pub fn fits_facts(&self) -> bool {
        let public = |version: &str| version.split('+').next().map(str::to_owned);
        let mut versions = self.facts.packages.iter().filter_map(|(name, it)| Some((name, &it.value()?.version)));
        versions
            .all(|(name, version)| self.installed.get(name).is_some_and(|it| public(&it.version) == public(version)))
    }

    /// With its version, if that is known.
    pub fn package_named(&self, name: &str) -> InstalledPackage {
        self.installed.get(name).map_or_else(|| InstalledPackage::named(name), installed_package)
    }

    pub fn holder(&self, file: &Path, zone: Zone) -> Holder {
        let provider = matches!(zone, Zone::Site | Zone::Added).then(|| self.owner(file)).flatten();
        let owner = match zone {
            Zone::Standard => Owner::Python,
            _ if provider.is_some() => Owner::Package,
            _ => Owner::User,
        };
        Holder { owner: Some(owner), provider: provider.map(installed_package) }
    }

    /// Whether a missing module is a name that a package lacks, as opposed to something to install.
    pub fn is_part_of_another(&self, module: &str, has_parent: bool) -> bool {
        self.absence(module).is_some() || has_parent && self.knowledge.index.kind(module).is_none()
    }

    /// `from google import genai` asks for a distribution, and not for a name.
    pub fn module_of_its_own(&self, module: &str, name: &str, form: NameForm) -> Option<String> {
        Some(dotted(module, name)).filter(|it| form == NameForm::Name && self.knowledge.index.kind(it).is_some())
    }

    /// `google` alone says nothing, and `google.protobuf` names a distribution.
    pub fn telling_name<'n>(&self, missing: &'n str, asked: &'n str) -> &'n str {
        let names = std::iter::successors(Some(asked), |name| Some(name.rsplit_once('.')?.0));
        let is_within = |name: &&str| name.strip_prefix(missing).is_some_and(|it| it.is_empty() || it.starts_with('.'));
        names.filter(is_within).filter(|name| self.knowledge.index.kind(name).is_some()).last().unwrap_or(missing)
    }

    pub fn missing_module(&self, asker: &Asker, module: &str) -> MissingModule {
        let name = self.provider_of(module);
        let provides = |it: &&Distribution| it.name == name || top_modules(it).iter().any(|top| top == module);
        let provider = self.installed.active().find(provides);
        MissingModule {
            import: asker.import.clone(),
            module: module.to_owned(),
            dotted: module.to_owned(),
            modules: vec![module.to_owned()],
            caller: asker.label(),
            package: asker.package.clone(),
            requirements: self.requirement(asker.distribution, module).into_iter().collect(),
            declared: asker.distribution.is_some_and(|it| self.pin(it, &name).is_some()),
            provider: provider.map(installed_package),
            found: false,
            source: provider.and_then(editable_source),
        }
    }

    /// What to install for a module. A name is never guessed: it comes from the table or from the importer's metadata.
    pub fn requirement(&self, importer: Option<&Distribution>, module: &str) -> Option<String> {
        let name = self.provider_of(module);
        let declared = importer.and_then(|importer| self.pin(importer, &name));
        let index = &self.knowledge.index;
        if declared.is_none() && !(self.is_listed_module(module) && index.kind(module) != Some("platform")) {
            return None;
        }
        let removal = index.changes(module).first().filter(|it| it.removed && it.distribution == name).map(range);
        let ranges: Vec<_> = removal.as_deref().into_iter().chain(declared.map(|pin| pin.range)).collect();
        self.agree(&name, &ranges, None).requirements.into_iter().next()
    }

    /// `later` are the changes behind what would fail next, so that one version can mend them all.
    pub fn missing_name(
        &self,
        asker: &Asker,
        holder: &Holder,
        module: &str,
        name: &str,
        form: NameForm,
        later: &[Change],
    ) -> MissingName {
        let dotted = dotted(module, name);
        let is_a_packages = matches!(holder.owner, None | Some(Owner::Package));
        let history = is_a_packages.then(|| self.history(&dotted, holder.provider.as_ref(), later)).flatten();
        let History { provider, change, changed_in, replacement, agreement } = history.unwrap_or_else(|| {
            let pin = asker.distribution.zip(holder.provider.as_ref()).and_then(|(it, on)| self.pin(it, &on.name));
            let agreement = pin.filter(|pin| self.violates(pin)).map(|pin| self.agree(&pin.name, &[pin.range], None));
            History { provider: holder.provider.clone(), agreement, ..History::default() }
        });
        let earlier = asker.distribution.zip(provider.as_ref()).filter(|_| change.is_none());
        MissingName {
            earlier: earlier.and_then(|(it, on)| self.earlier(it, &on.name)),
            import: asker.import.clone(),
            module: module.to_owned(),
            name: name.to_owned(),
            form,
            caller: asker.label(),
            package: asker.package.clone(),
            owner: if provider.is_some() { Some(Owner::Package) } else { holder.owner },
            standard: holder.owner == Some(Owner::Python),
            internal: asker.is(provider.as_ref()).unwrap_or(asker.module.as_deref() == Some(top_of(&dotted))),
            dotted,
            provider,
            change,
            changed_in,
            replacement,
            agreement,
        }
    }

    pub fn missing_attribute(&self, asker: &Asker, class: &str, name: &str, of_object: bool) -> MissingAttribute {
        let History { provider, change, changed_in, replacement, agreement } =
            self.history(&dotted(class, name), None, &[]).unwrap_or_default();
        MissingAttribute {
            class: class.to_owned(),
            of_object,
            name: name.to_owned(),
            caller: asker.label(),
            package: asker.package.clone(),
            internal: asker.is(provider.as_ref()) == Some(true),
            provider,
            change,
            changed_in,
            replacement,
            agreement,
        }
    }

    /// `callees` are the names that the function may have in the API table, likeliest first.
    pub fn bad_keyword(&self, asker: &Asker, function: Option<&str>, callees: &[String], keyword: &str) -> BadKeyword {
        let known = callees.iter().find_map(|it| Some((it, self.history(&format!("{it}({keyword})"), None, &[])?)));
        let function = known.as_ref().map(|(callee, _)| callee.as_str()).or(function).map(str::to_owned);
        let History { provider, change, changed_in, replacement, agreement } = known.unzip().1.unwrap_or_default();
        BadKeyword {
            earlier: None,
            function,
            keyword: keyword.to_owned(),
            caller: asker.label(),
            package: asker.package.clone(),
            internal: asker.is(provider.as_ref()) == Some(true),
            provider,
            change,
            changed_in,
            replacement,
            agreement,
        }
    }

    /// For a name that is known to be missing. None if the table lacks it, or says that this release has it.
    fn history(&self, name: &str, holder: Option<&InstalledPackage>, later: &[Change]) -> Option<History> {
        let mut changes = self.knowledge.index.changes(name);
        // Two distributions may have a class of one name.
        let installed = changes.iter().find(|it| self.installed.get(it.distribution).is_some());
        let distribution = installed.or(changes.first())?.distribution;
        changes.retain(|change| change.distribution == distribution);
        // A variant such as tensorflow-cpu has the same releases, and another provider has not.
        let is_variant =
            |it: &str| it.strip_prefix(distribution).is_some_and(|it| it.is_empty() || it.starts_with('-'));
        let provider = holder.cloned().unwrap_or_else(|| self.package_named(distribution));
        let change = match provider.version.parse::<Version>() {
            _ if !is_variant(&provider.name) => return None,
            Ok(version) => without_it(&changes, &version.only_release())?,
            // The table has the last removal first.
            Err(_) => changes[0],
        };
        let alike = later.iter().filter(|it| it.distribution == distribution && it.removed == change.removed);
        let ranges: Vec<_> = alike.chain([&change]).map(range).collect();
        // The next major release is the likeliest to remove something else.
        let major = change.version.split('.').next().and_then(|major| major.parse::<u64>().ok());
        let ceiling = major.filter(|_| !change.removed).map(|major| format!("<{}", major + 1));
        let ranges: Vec<_> = ranges.iter().map(String::as_str).collect();
        Some(History {
            change: Some(if change.removed { NameChange::Removed } else { NameChange::Added }),
            changed_in: Some(change.version.to_owned()),
            replacement: change.replacement.map(str::to_owned),
            agreement: Some(self.agree(&provider.name, &ranges, ceiling.as_deref())),
            provider: Some(provider),
        })
    }
}

/// The change that leaves a release without a name: the latest before it, or else the first after it.
fn without_it<'c>(changes: &[Change<'c>], release: &Version) -> Option<Change<'c>> {
    let mut dated: Vec<_> = changes.iter().filter_map(|it| Some((it.version.parse::<Version>().ok()?, *it))).collect();
    dated.sort_by(|a, b| a.0.cmp(&b.0));
    match dated.iter().rfind(|(version, _)| version <= release) {
        Some((_, change)) => change.removed.then_some(*change),
        None => dated.first().map(|it| it.1).filter(|change| !change.removed),
    }
}

pub fn dotted(module: &str, name: &str) -> String {
    if module.is_empty() { name.to_owned() } else { format!("{module}.{name}") }
}

/// The releases on the side of a change that has the name.
fn range(change: &Change) -> String {
    let version = change.version.strip_suffix(".0").unwrap_or(change.version);
    format!("{}{version}", if change.removed { "<" } else { ">=" })
}

fn editable_source(distribution: &Distribution) -> Option<String> {
    let origin: serde_json::Value = serde_json::from_str(&distribution.read("direct_url.json")?).ok()?;
    let folder = origin["url"].as_str()?.strip_prefix("file://").filter(|_| origin["dir_info"]["editable"] == true)?;
    Some(folder.replace("%20", " "))
}
