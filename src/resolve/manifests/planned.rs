//! The build that a requirement would bring, against this machine's driver and GPUs.

use super::pins::{self, Asked, shares_marker};
use crate::model::facts::Package;
use crate::model::{Facts, Observation};
use crate::python::frameworks;
use crate::python::version::{self, Version};
use crate::read::manifests::{Environment, Pin};
use crate::resolve::judge::Subject;
use crate::resolve::machine::Machine;
use crate::resolve::release::{self, Build};
use crate::system::table::Tables;

pub fn judge(environment: &Environment, facts: &Facts, tables: &Tables) -> Vec<Observation> {
    let mut seen = Vec::new();
    for pin in environment.pins.iter().map(|pin| Asked { pin, tables }).filter(|pin| pin.applies(environment, facts)) {
        let Some((version, build)) = resolve(pin, environment, facts) else { continue };
        // What is installed stays, and has been judged already.
        let installed = facts.package(&pin.request.name).and_then(|package| version::release(&package.version));
        if installed.is_some_and(|it| pin.request.allows(&it)) && !environment.is_image && pin.tag().is_none() {
            continue;
        }
        let package = Package {
            version: version.to_string(),
            build: Some(build.kind().to_owned()),
            cuda: build.runtime().filter(|_| build.kind() == "cuda").map(str::to_owned),
            architectures: build.0.list("architectures"),
            ..Package::default()
        };
        let framework = build.0.text("framework");
        let subject = Subject { framework, name: &pin.request.name, package: &package, facts, tables, planned: true };
        let mut found = subject.against_gpus();
        if brings_newest_cudnn(&pin, build, environment, facts) {
            found.extend(subject.new_cudnn(None));
        }
        // A build for the CPU that is asked for by name is no mistake.
        if pin.tag().is_none() && matches!(pin.request.name.as_str(), "torch" | "tensorflow") && !environment.is_image {
            found.extend(subject.unused_gpu());
        }
        for mut observation in found {
            observation.evidence.insert(0, pin.place.evidence());
            seen.push(observation.at(pin.place.location()));
        }
    }
    seen
}

/// Anything else that names cuDNN's wheel may hold it back: a line of its own, torch, or a copy that is installed.
fn brings_newest_cudnn(pin: &Pin, build: Build, environment: &Environment, facts: &Facts) -> bool {
    let Some(wheel) = build.0.get("newest_cudnn") else { return false };
    let has_extra = pin.request.extras.iter().any(|it| build.requirement().contains(it.as_str()) && it != "cuda");
    let holds_back =
        |other: &Pin| other.request.name == wheel || frameworks::framework_of(&other.request.name) == Some("torch");
    let is_installed = !environment.is_image && facts.package(wheel).is_some();
    has_extra && !environment.is_partial && !is_installed && !environment.pins.iter().any(holds_back)
}

/// The release and build that an installer would pick today, if the tables tell.
pub fn resolve<'a>(pin: Asked<'a>, environment: &Environment, facts: &Facts) -> Option<(Version, Build<'a>)> {
    let (name, origin) = (pin.request.name.as_str(), &pin.origin);
    let framework = frameworks::framework_of(name).filter(|_| !frameworks::is_companion(name))?;
    let is_unsure =
        (origin.is_unknown && pin.request.tag.is_none()) || (origin.is_prebuilt && origin.torch_index.is_none());
    if is_unsure || pin.request.is_early || (origin.is_prebuilt && framework != "torch") {
        return None;
    }
    let machine = Machine::of(facts, pin.tables);
    let platform = if environment.is_image {
        machine.platform.replace("windows", "linux").replace("macos", "linux")
    } else {
        machine.platform
    };
    let own = machine.python.filter(|_| !environment.is_image);
    let pythons = match environment.python.as_ref().map(|it| pins::pythons(&it.request)) {
        Some(declared) if !own.as_ref().is_some_and(|own| declared.contains(own)) => declared,
        _ => Vec::from_iter(own),
    };
    let suits_companions = |version: &Version| {
        release::companions(framework, version, pin.tables).all(|it| {
            let asked =
                environment.pins.iter().filter(|other| other.request.name == it.name && shares_marker(&pin, other));
            it.is_limit || asked.into_iter().all(|other| it.works.meets(&other.request))
        })
    };
    let mut releases = pin.releases();
    releases.sort_by_cached_key(|version| !suits_companions(version));
    let for_any_of = |pythons: &[String]| {
        releases.iter().find_map(|version| {
            let build = build_of(pin, Build::of(framework, version, &platform, pin.tables).collect())?;
            let wheels = build.wheels(version, &platform, pin.tables)?;
            (pythons.is_empty() || pythons.iter().any(|python| wheels.serve(python))).then(|| (version.clone(), build))
        })
    };
    let Some(oldest) = environment.oldest_python.filter(|_| pythons.is_empty()) else { return for_any_of(&pythons) };
    // An older Python gets an older release, so where it is unknown, all must get builds that run alike.
    let needs = |build: Build<'a>| (build.runtime().and_then(version::major), build.0.text("architectures"));
    let mut possible = (oldest..=20).filter_map(|minor| for_any_of(&[format!("3.{minor}")]));
    let (version, build) = possible.next()?;
    possible.all(|(_, other)| needs(other) == needs(build)).then_some((version, build))
}

fn build_of<'a>(pin: Asked, builds: Vec<Build<'a>>) -> Option<Build<'a>> {
    let first = |test: &dyn Fn(&Build) -> bool| builds.iter().copied().find(test);
    let tagged = |tag: &String| first(&|build| build.tag() == *tag);
    match pin.request.name.as_str() {
        "torch" => match pin.tag() {
            Some(tag) => tagged(tag),
            // Of one version on two indexes, the one with a tag counts as the newer.
            None => {
                pin.origin.torch_index.as_ref().and_then(tagged).or_else(|| first(&|build| build.index().is_none()))
            }
        },
        "tensorflow-gpu" | "onnxruntime-gpu" => first(&|build| build.kind() == "cuda"),
        "tensorflow" => first(&|build| build.distribution() == "tensorflow" && build.kind() != "mps"),
        "jax" => {
            let extra = pin.request.extras.iter().find(|extra| extra.starts_with("cuda"))?.split('-').next()?;
            let extra = if extra == "cuda" { "cuda12" } else { extra };
            first(&|build| build.requirement().contains(extra))
        }
        _ => None,
    }
}
