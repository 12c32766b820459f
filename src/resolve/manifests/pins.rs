//! Requirements that cannot be installed, or cannot go together.

use std::ops::Deref;

use pep508_rs::MarkerTree;

use super::MOST_NAMESAKES;
use crate::model::facts::Os;
use crate::model::kinds::versions::BadPin;
use crate::model::words::PinProblem;
use crate::model::{Evidence, Facts, Observation, Skipped};
use crate::python::frameworks;
use crate::python::requirement::Request;
use crate::python::version::{self, Version};
use crate::read::manifests::{Environment, Pin};
use crate::resolve::machine::Machine;
use crate::resolve::release::{self, Build, Wheels};
use crate::system::table::Tables;

const IMAGE_PLATFORM: &str = "linux-x86_64";

/// A requirement in a file, with the tables that it is judged by.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    pub pin: &'a Pin,
    pub tables: &'a Tables,
}

impl Deref for Asked<'_> {
    type Target = Pin;

    fn deref(&self) -> &Pin {
        self.pin
    }
}

/// Each request that rules out an earlier one for the same distribution.
pub fn contradictions(environment: &Environment, tables: &Tables) -> Vec<Observation> {
    let mut seen = Vec::new();
    for namesakes in by_name(environment, tables).chunk_by(|one, other| one.request.name == other.request.name) {
        for (at, pin) in namesakes.iter().enumerate() {
            let mut earlier = namesakes[..at].iter().rev().take(MOST_NAMESAKES);
            let opposed = earlier.find(|it| shares_marker(it, pin) && !it.request.meets(&pin.request));
            seen.extend(opposed.map(|other| pin.clash(PinProblem::Contradiction, other, None)));
        }
    }
    seen
}

/// Without nightlies and release candidates, of which the tables say nothing.
fn by_name<'a>(environment: &'a Environment, tables: &'a Tables) -> Vec<Asked<'a>> {
    let mut sorted: Vec<_> = environment.pins.iter().filter(|pin| !pin.request.is_early).collect();
    sorted.sort_by_key(|pin| &pin.request.name);
    sorted.into_iter().map(|pin| Asked { pin, tables }).collect()
}

pub fn judge(
    environment: &Environment,
    facts: &Facts,
    tables: &Tables,
    skipped: &mut Vec<Skipped>,
) -> Vec<Observation> {
    let (sorted, mut seen) = (by_name(environment, tables), Vec::new());
    let mut frameworks: Vec<_> = sorted.iter().filter(|pin| pin.table().is_some()).collect();
    frameworks.dedup_by_key(|it| &it.pin.request.text);
    for pin in frameworks {
        let beside = || sorted.iter().copied().filter(|other| shares_marker(pin, other));
        seen.extend(beside().filter_map(|other| pin.against(other)));
        if pin.releases().is_empty() {
            match pin.table().is_some_and(|table| release::reaches_outside(table, &pin.request, tables)) {
                true => skipped.push(pin.place.skipped(format!("{} is unknown to the tables", pin.request.text))),
                false => seen.extend(pin.without_release()),
            }
            continue;
        }
        seen.extend(pin.without_build());
        if !pin.origin.is_prebuilt {
            seen.extend(pin.retired().or_else(|| pin.without_wheel(environment, facts)));
            seen.extend(pin.without_index());
            seen.extend(pin.unbounded_numpy(beside().find(|other| other.request.name == "numpy"), environment));
        }
    }
    seen
}

impl Asked<'_> {
    /// The name under which the tables list it.
    fn table(&self) -> Option<&str> {
        let name = self.request.name.as_str();
        match name {
            "torchvision" | "torchaudio" | "onnxruntime-gpu" => Some(name),
            "jaxlib" | "tf-nightly" | "tf-nightly-cpu" | "tensorflow-rocm" | "tensorflow-cpu-aws" => None,
            _ => frameworks::framework_of(name),
        }
    }

    /// The known releases that it allows, newest first.
    pub(super) fn releases(&self) -> Vec<Version> {
        self.table()
            .into_iter()
            .flat_map(|it| release::releases(it, self.tables))
            .filter(|it| self.request.allows(it))
            .collect()
    }

    /// Whether its marker is known to hold where it is installed.
    pub(super) fn applies(&self, environment: &Environment, facts: &Facts) -> bool {
        let os = if environment.is_image { Some(Os::Linux) } else { facts.system.os.value().copied() };
        let mut known = Vec::from_iter(os.map(|os| match os {
            Os::Linux => "sys_platform == 'linux' and platform_system == 'Linux'".to_owned(),
            Os::Windows => "sys_platform == 'win32' and platform_system == 'Windows'".to_owned(),
            Os::Macos => "sys_platform == 'darwin' and platform_system == 'Darwin'".to_owned(),
        }));
        let python = facts.python.version.as_str().filter(|_| !environment.is_image);
        known.extend(python.map(|python| format!("python_full_version == '{python}'")));
        known.join(" and ").parse().unwrap_or(MarkerTree::TRUE).is_disjoint(&self.request.marker.negate())
    }

    /// The build of torch that it must be, such as `cu121`.
    pub(super) fn tag(&self) -> Option<&String> {
        self.request.tag.as_ref().or(self
            .origin
            .torch_index
            .as_ref()
            .filter(|_| self.origin.is_only && !self.origin.is_unknown))
    }

    fn is_torch_s(&self) -> bool {
        frameworks::framework_of(&self.request.name) == Some("torch")
    }

    fn fault(&self, problem: PinProblem, other: Option<String>, needed: Option<String>) -> BadPin {
        let (package, pin) = (self.request.name.clone(), self.request.text.clone());
        BadPin { problem, package, pin, other, needed, ..BadPin::default() }
    }

    fn clash(&self, problem: PinProblem, other: &Pin, needed: Option<String>) -> Observation {
        let seen = self.fault(problem, Some(other.request.text.clone()), needed);
        self.place.observe(seen).with_evidence(other.place.evidence())
    }

    /// How `other` fails to go with this framework.
    pub(super) fn against(self, other: Self) -> Option<Observation> {
        let (name, other_name) = (self.request.name.as_str(), other.request.name.as_str());
        if (name, other_name) == ("onnxruntime-gpu", "onnxruntime") {
            return Some(other.clash(PinProblem::Twins, &self, None));
        }
        let framework = frameworks::framework_of(name).filter(|_| !frameworks::is_companion(name))?;
        // conda's builds and an image's have other limits, and a later install moves them along.
        if self.origin.is_prebuilt != other.origin.is_prebuilt || (self.origin.is_prebuilt && !other.is_torch_s()) {
            return None;
        }
        let needs =
            |version: &Version| release::companions(framework, version, self.tables).find(|it| it.name == other_name);
        let newest = needs(self.releases().first()?)?;
        let is_doubtful = release::reaches_outside(framework, &self.request, self.tables)
            && release::reaches_outside(other_name, &other.request, self.tables);
        if !is_doubtful && self.releases().iter().all(|it| needs(it).is_some_and(|it| !it.works.meets(&other.request)))
        {
            // What is needed would take the place of these too.
            let Request { extras, tag, marker, text, .. } = &other.request;
            let span = other.place.span(text).filter(|_| extras.is_empty() && tag.is_none() && marker.is_true());
            return Some(Observation { span, ..other.clash(PinProblem::Conflict, &self, Some(newest.best)) });
        }
        let (tag, other_tag) = (self.tag()?, other.tag()?);
        (other.is_torch_s() && tag != other_tag).then(|| other.clash(PinProblem::MixedBuilds, &self, Some(tag.clone())))
    }

    /// Withdrawn releases of the smaller packages still install when pinned.
    fn without_release(&self) -> Option<Observation> {
        let is_judged = matches!(self.request.name.as_str(), "torch" | "tensorflow")
            && !self.origin.is_unknown
            && !self.origin.is_prebuilt;
        let wanted = self.request.landmarks().next().filter(|wanted| !wanted.is_post())?;
        let nearest = release::releases(&self.request.name, self.tables).filter(|it| *it > wanted).last()?;
        is_judged.then(|| self.place.observe(self.fault(PinProblem::NoRelease, None, Some(nearest.to_string()))))
    }

    /// The tables lack some builds that were made, so only those out of the question count.
    fn without_build(&self) -> Option<Observation> {
        let tag = self.tag().filter(|_| {
            self.request.name == "torch" && !release::reaches_outside("torch", &self.request, self.tables)
        })?;
        let number = |tag: &str| tag.strip_prefix("cu")?.parse::<u32>().ok();
        let asked = number(tag)?;
        let made = |version: &Version| {
            let mut made: Vec<_> =
                Build::of("torch", version, IMAGE_PLATFORM, self.tables).filter_map(|it| number(&it.tag())).collect();
            made.sort_unstable();
            made.dedup();
            made
        };
        let is_ever_made = Build::all("torch", self.tables).any(|build| build.tag() == *tag);
        let lacks = |version: &Version| {
            let (made, is_settled) = (made(version), version::is_within(version, "<2.14"));
            let is_outside =
                made.first() > Some(&asked) || (is_settled && (made.last() < Some(&asked) || !is_ever_made));
            is_outside && version::is_within(version, ">=1.10")
        };
        let releases = self.releases();
        let offered: Vec<_> = made(releases.first()?).iter().map(|number| format!("cu{number}")).collect();
        releases.iter().all(lacks).then(|| {
            self.place.observe(self.fault(PinProblem::NoSuchBuild, Some(tag.clone()), Some(offered.join(", "))))
        })
    }

    fn without_index(&self) -> Option<Observation> {
        let tag = self.request.tag.as_ref().filter(|_| self.request.name == "torch" && !self.origin.is_unknown)?;
        let seen = self.fault(PinProblem::NoIndex, self.origin.torch_index.clone(), Some(release::torch_index(tag)));
        (self.origin.torch_index.as_ref() != Some(tag)).then(|| self.place.observe(seen))
    }

    fn retired(&self) -> Option<Observation> {
        let is_placeholder = self.request.name == "tensorflow-gpu" && self.request.allows(&Version::new([2, 12, 0]));
        is_placeholder.then(|| self.place.observe(self.fault(PinProblem::Retired, None, None)))
    }

    /// Against the Python that the file names, or else the machine's.
    fn without_wheel(&self, environment: &Environment, facts: &Facts) -> Option<Observation> {
        let (table, machine) = (self.table()?, Machine::of(facts, self.tables));
        let platform = if environment.is_image { IMAGE_PLATFORM } else { &machine.platform };
        let wheels: Vec<_> =
            self.releases().iter().filter_map(|it| Wheels::of(table, it, platform, self.tables)).collect();
        let is_open =
            release::reaches_outside(table, &self.request, self.tables) && self.request.allows(&Version::new([999]));
        let newest =
            wheels.first().filter(|_| !is_open && !self.origin.is_unknown && self.applies(environment, facts))?;
        let is_served = |python: &String| wheels.iter().any(|wheels| wheels.serve(python));
        let fault = |python: &str| self.fault(PinProblem::Python, Some(python.to_owned()), Some(newest.pythons()));

        let declared = environment.python.as_ref().map(|it| (it, pythons(&it.request)));
        if let Some((python, _)) = declared.as_ref().filter(|(_, all)| !all.is_empty() && !all.iter().any(is_served)) {
            let range =
                python.request.text.trim_start_matches("python").trim_start_matches("==").trim_end_matches(".*");
            return Some(self.place.observe(fault(range)).with_evidence(python.place.evidence()));
        }
        let brings_python = environment.is_image || environment.python.as_ref().is_some_and(|it| it.origin.is_prebuilt);
        let own = machine.python.as_ref().filter(|own| !brings_python && !is_served(own))?;
        let evidence = Evidence::new("Python", facts.python.executable.as_str().unwrap_or(own));
        declared
            .is_none_or(|(_, all)| all.contains(own))
            .then(|| self.place.observe(BadPin { on_host: true, ..fault(own) }).with_evidence(evidence))
    }

    fn unbounded_numpy(&self, numpy: Option<Self>, environment: &Environment) -> Option<Observation> {
        let framework =
            frameworks::framework_of(&self.request.name).filter(|_| !frameworks::is_companion(&self.request.name))?;
        let newest = self.releases().into_iter().next()?;
        let limit = release::companions(framework, &newest, self.tables).find(|it| it.name == "numpy")?;
        let is_unbounded =
            numpy.is_none_or(|it| it.request.allows(&Version::new([999])) && it.request.meets(&limit.works));
        // NumPy 2 starts at Python 3.9.
        let is_new = |python: &String| !version::is_older(python, "3.9");
        let can_get_it = match &environment.python {
            Some(python) => pythons(&python.request).iter().any(is_new),
            None => environment.oldest_python.is_none_or(|minor| minor >= 9),
        };
        (is_unbounded && can_get_it && !environment.is_partial)
            .then(|| self.place.observe(self.fault(PinProblem::Unbounded, None, Some(limit.best))))
    }
}

pub fn shares_marker(one: &Pin, other: &Pin) -> bool {
    !one.request.marker.is_disjoint(&other.request.marker)
}

/// The minor versions of Python 3 that a request allows.
pub fn pythons(request: &Request) -> Vec<String> {
    let allows = |minor: &u64| format!("python==3.{minor}.*").parse().is_ok_and(|series| request.meets(&series));
    (5..=20).filter(allows).map(|minor| format!("3.{minor}")).collect()
}
