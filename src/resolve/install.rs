//! From a chosen build to the commands that put it in place of what is installed.

use super::choose::{Choice, Installed, Refusal, Wanted};
use super::machine::Machine;
use super::release::{self, Build, Wheels};
use crate::model::facts::Package;
use crate::model::{Action, Facts, Install};
use crate::python::frameworks;
use crate::python::requirement::Request;
use crate::python::version::{self, Version};
use crate::system::table::Tables;

/// A choice, for one environment.
pub struct Installation<'a> {
    pub choice: Choice<'a>,
    pub install: Install,
    /// Installed distributions that supply the same module.
    pub rivals: Vec<String>,
    /// Installed companions that were not asked for.
    pub carried: Vec<String>,
    /// Whether the installed release is kept.
    pub kept: bool,
}

impl<'a> Installation<'a> {
    /// `plan install` and the rules' fixes both come through here, so they agree.
    pub fn plan(
        framework: &'static str,
        asked: &[Request],
        machine: &Machine<'a>,
        facts: &Facts,
    ) -> Result<Self, Refusal> {
        let is_carried = |name: &&&str| {
            framework == "torch"
                && frameworks::is_companion(name)
                && facts.package(name).is_some()
                && asked.iter().all(|request| request.name != **name)
        };
        let carried: Vec<_> =
            frameworks::members(framework).iter().filter(is_carried).map(|it| it.to_string()).collect();
        let requests: Vec<_> = asked.iter().cloned().chain(carried.iter().map(|name| Request::any(name))).collect();
        let installed = installed(framework, facts).and_then(|(_, package)| {
            Some(Installed { version: version::release(&package.version)?, tag: installed_tag(package) })
        });
        let choice = Wanted { framework, requests: &requests }.choose(machine, installed.as_ref())?;

        let variant = variant(&choice, asked, machine, facts);
        let distribution = variant.unwrap_or(choice.build.distribution());
        let mut rivals = rivals(&choice, distribution, facts);
        // Removing one of two that share files breaks the other.
        if framework != "jax" && !rivals.is_empty() && facts.package(distribution).is_some() {
            rivals.push(distribution.to_owned());
        }
        let install = install(&choice, variant, asked, machine, facts);
        Ok(Self { kept: installed.is_some_and(|it| it.version == choice.version), choice, install, rivals, carried })
    }

    pub fn actions(&self) -> Vec<Action> {
        let removal = (!self.rivals.is_empty()).then(|| Action::Uninstall { packages: self.rivals.clone() });
        removal.into_iter().chain([Action::Install(self.install.clone())]).collect()
    }
}

/// The distribution that supplies a framework, one for a GPU first.
pub fn installed<'a>(framework: &str, facts: &'a Facts) -> Option<(&'static str, &'a Package)> {
    let leads = frameworks::members(framework).iter().filter(|name| !frameworks::is_companion(name));
    let present = leads.filter_map(|name| Some((*name, facts.package(name)?)));
    present.min_by_key(|(_, package)| package.build.as_deref().is_none_or(|build| build == "cpu"))
}

/// TensorFlow's distribution for one kind of device, if it has this release and is asked for or in use.
fn variant(choice: &Choice, asked: &[Request], machine: &Machine, facts: &Facts) -> Option<&'static str> {
    let (version, platform) = (&choice.version, &machine.platform);
    let name = match (choice.build.0.text("framework"), choice.build.kind()) {
        ("tensorflow", "cpu") if platform.ends_with("x86_64") && version::is_within(version, ">=2.1") => {
            "tensorflow-cpu"
        }
        ("tensorflow", "cuda") if Wheels::of("tensorflow-gpu", version, platform, machine.tables).is_some() => {
            "tensorflow-gpu"
        }
        _ => return None,
    };
    let is_in_use = facts.package(name).is_some() && facts.package("tensorflow").is_none();
    (is_in_use || asked.iter().any(|request| request.name == name)).then_some(name)
}

fn install(choice: &Choice, variant: Option<&str>, asked: &[Request], machine: &Machine, facts: &Facts) -> Install {
    let build = choice.build;
    let (framework, tag) = (build.0.text("framework"), build.tag());
    let leads = asked.iter().filter(|request| !frameworks::is_companion(&request.name));
    let repackaged = leads.filter_map(Request::pinned).find(|pinned| pinned.is_post());
    let lead = variant.unwrap_or(build.requirement()).to_owned();
    let mut pins = vec![(lead, repackaged.unwrap_or(&choice.version).clone())];
    pins.extend(choice.companions.iter().cloned());
    // An installer takes 2.4.1+cpu for the 2.4.1 that was asked for, and does nothing.
    let stands_in = |(name, version): &(String, Version)| {
        facts.package(name).is_some_and(|package| {
            framework == "torch"
                && version::release(&package.version).as_ref() == Some(version)
                && installed_tag(package).is_some_and(|found| found != tag)
        })
    };
    let index = build.index();
    let has_tags = index.is_some()
        && machine.platform.ends_with("x86_64")
        && version::major(&choice.version.to_string()) > Some(1);
    let written = |pin: &(String, Version)| match has_tags && stands_in(pin) {
        true => format!("{}=={}+{tag}", pin.0, pin.1),
        false => format!("{}=={}", pin.0, pin.1),
    };
    let mut requirements: Vec<_> = pins.iter().map(written).collect();
    requirements.extend(build.0.list("also"));
    let cudnn = build.0.get("newest_cudnn").zip(choice.cudnn_below);
    requirements.extend(cudnn.map(|(wheel, limit)| format!("{wheel}<{limit}")));
    requirements.extend(
        release::companions(framework, &choice.version, machine.tables).filter(|it| it.is_limit).map(|it| it.best),
    );
    Install { requirements, index, reinstall: !has_tags && pins.iter().any(stands_in), ..Install::default() }
}

fn rivals(choice: &Choice, distribution: &str, facts: &Facts) -> Vec<String> {
    let (build, version) = (choice.build, Some(&choice.version));
    let framework = build.0.text("framework");
    let others =
        frameworks::members(framework).iter().filter(|it| !frameworks::is_companion(it) && **it != distribution);
    // On Windows, macOS and ARM, tensorflow itself brings these.
    let is_part = |name: &str, package: &Package| {
        matches!(name, "tensorflow-intel" | "tensorflow-macos" | "tensorflow-cpu-aws")
            && version::release(&package.version).as_ref() == version
    };
    let mut rivals: Vec<_> = others
        .filter(|it| facts.package(it).is_some_and(|package| !is_part(it, package)))
        .map(|it| it.to_string())
        .collect();
    if let Some(plugin) = build.0.get("wheels").and_then(|name| name.strip_prefix("jax-")?.strip_suffix("-plugin")) {
        let is_other_plugin = |name: &&String| name.starts_with("jax-cuda") && !name.contains(plugin);
        rivals.extend(facts.packages.keys().filter(is_other_plugin).cloned());
    }
    rivals
}

/// Such as `cu121` or `cpu`.
fn installed_tag(package: &Package) -> Option<String> {
    let local = package.version.split_once('+').map(|(_, tag)| tag.to_owned());
    let runtime = package.cuda.as_deref().or(package.rocm.as_deref());
    local.or_else(|| Some(frameworks::tag(package.build.as_deref()?, runtime)))
}

/// The index that keeps an install of torch or its companions on the build that is there. Without it a CUDA build on
/// Windows would become the CPU's, and torchvision would come for another CUDA than torch's.
pub fn index_to_keep(install: &Install, facts: &Facts, tables: &Tables) -> Option<String> {
    let requests: Vec<Request> = install.requirements.iter().map(|it| it.parse().ok()).collect::<Option<_>>()?;
    let (family, others): (Vec<_>, Vec<_>) =
        requests.into_iter().partition(|it| frameworks::framework_of(&it.name) == Some("torch"));
    let is_family_alone = !family.is_empty() && others.iter().all(|it| it.name == "numpy");
    if let Some(tag) = family.iter().find_map(|it| it.tag.as_ref()).filter(|_| is_family_alone) {
        return Some(release::torch_index(tag));
    }
    let torch = facts.package("torch").filter(|_| is_family_alone)?;
    let (current, tag) = (version::release(&torch.version)?, installed_tag(torch)?);
    let (machine, wanted) =
        (Machine::of(facts, tables).keeping(Some(torch)), Wanted { framework: "torch", requests: &family });
    let moves =
        family.iter().any(|it| it.name == "torch" && (!it.allows(&current) || (install.upgrade && !it.is_limited())));
    if moves && let Ok(choice) = wanted.choose(&machine, None) {
        return choice.build.index();
    }
    let versions = if moves { wanted.releases(tables).collect() } else { vec![current] };
    let builds: Vec<_> = versions.iter().flat_map(|it| Build::of("torch", it, &machine.platform, tables)).collect();
    let same_kind = |build: &&Build| build.tag().get(..2) == tag.get(..2);
    builds.iter().find(|build| build.tag() == tag).or(builds.iter().find(same_kind).filter(|_| moves))?.index()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Fact;
    use crate::model::facts::Os;

    #[test]
    fn without_a_gpu_a_cuda_build_is_replaced_by_one_for_the_same_cuda() {
        let mut facts = Facts::default();
        (facts.system.os, facts.gpus.devices) = (Fact::known(Os::Linux, "test"), Fact::Absent);
        facts.python.version = Fact::known("3.11.7", "test");
        let (build, cuda) = (Some("cuda".to_owned()), Some("11.8".to_owned()));
        let torch = Package { version: "2.1.2+cu118".into(), build, cuda, ..Package::default() };
        facts.packages.insert("torch".into(), Fact::known(torch, "test"));
        let install = Install { requirements: vec!["torch>=2.3".into()], ..Install::default() };
        assert_eq!(index_to_keep(&install, &facts, &Tables::built_in()), Some(release::torch_index("cu118")));
    }
}
