//! `--require`: what a machine must have.

mod measure;
mod parse;

use std::cmp::Ordering;
use std::str::FromStr;

use crate::model::kinds::host::Unmet;
use crate::model::{Evidence, Facts, Observation};
use crate::python::range::Range;
use crate::python::version::Version;
use crate::system::table::Tables;
use measure::{Key, Measure, Sample};

#[derive(Clone, Debug)]
pub struct Requirement {
    text: String,
    need: Need,
}

#[derive(Clone, Debug)]
enum Need {
    Machine(&'static Key, Vec<Bound>),
    Package(String, Range),
}

#[derive(Clone, Debug)]
struct Bound {
    /// How the machine's figure may compare with `figure`.
    accepts: &'static [Ordering],
    /// A version's numbers, or one count or size.
    figure: Vec<u64>,
}

enum Shortfall {
    Found(String),
    Unknown(String),
}

/// An observation for each requirement that is not met, or cannot be checked.
pub fn observe(requirements: &[Requirement], facts: &Facts, tables: &Tables) -> Vec<Observation> {
    let is_first = |at: usize| requirements[..at].iter().all(|earlier| earlier.text != requirements[at].text);
    (0..requirements.len())
        .filter(|at| is_first(*at))
        .filter_map(|at| requirements[at].observe(facts, tables))
        .collect()
}

impl Requirement {
    fn observe(&self, facts: &Facts, tables: &Tables) -> Option<Observation> {
        let (key, package, shortfall) = match &self.need {
            Need::Machine(key, bounds) => (key.name, None, compare((key.measure)(facts, tables), bounds)?),
            Need::Package(name, range) => {
                ("pkg", Some(format!("{name}{range}").replace(' ', "")), installed(name, range, facts)?)
            }
        };
        let (found, unknown) = match shortfall {
            Shortfall::Found(found) => (Some(found), None),
            Shortfall::Unknown(why) => (None, Some(why)),
        };
        let seen = Unmet { requirement: self.text.clone(), key: key.to_owned(), package, found, unknown };
        Some(Observation::new(seen).with_evidence(Evidence::new("required", &self.text)))
    }
}

fn compare(measure: Measure, bounds: &[Bound]) -> Option<Shortfall> {
    let (samples, only_some_count) = match measure {
        Measure::All(samples) => (samples, false),
        Measure::SomeOf(samples) => (samples, true),
        Measure::Nothing(found) => return Some(Shortfall::Found(found)),
        Measure::Unknown(why) => return Some(Shortfall::Unknown(why)),
    };
    let fails = |sample: &&Sample| bounds.iter().any(|bound| bound.admits(&sample.figure) == Some(false));
    let is_vague = |sample: &&Sample| bounds.iter().any(|bound| bound.admits(&sample.figure).is_none());
    let Some(failing) = samples.iter().find(fails) else {
        return samples
            .iter()
            .find(is_vague)
            .map(|it| Shortfall::Unknown(format!("all that is known is that {}", it.clause)));
    };
    Some(match only_some_count && !samples.iter().all(|sample| fails(&sample)) {
        true => Shortfall::Unknown(format!(
            "{}, and CUDA_VISIBLE_DEVICES does not tell whether it is among those picked, as CUDA has its own order",
            failing.clause
        )),
        false => Shortfall::Found(failing.clause.clone()),
    })
}

impl Bound {
    /// Compares as many numbers as were written, so 3.11.7 is `==3.11`. None if `figure` has too few to tell.
    fn admits(&self, figure: &[u64]) -> Option<bool> {
        let shared = figure.len().min(self.figure.len());
        let order = figure[..shared].cmp(&self.figure[..shared]);
        let is_decided = order.is_ne() || self.figure[shared..].iter().all(|number| *number == 0);
        is_decided.then(|| self.accepts.contains(&order))
    }
}

fn installed(name: &str, range: &Range, facts: &Facts) -> Option<Shortfall> {
    let Some(package) = facts.package(name) else {
        return Some(match () {
            () if facts.lists_all_packages() => Shortfall::Found(format!("{name} is not installed")),
            () if facts.python.executable.is_absent() => Shortfall::Found("there is no Python".to_owned()),
            () => Shortfall::Unknown(measure::why_not(&facts.python.site_packages)),
        });
    };
    match Version::from_str(&package.version) {
        Ok(version) => (!range.contains(&version)).then(|| Shortfall::Found(format!("{name} is {}", package.version))),
        Err(_) => Some(Shortfall::Unknown(format!("{name} calls itself `{}`, which is no version", package.version))),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::Fact;
    use crate::model::facts::{Gpu, Package};

    fn machine() -> Facts {
        let gpu = |name: &str, mebibytes: u64, capability: &str| Gpu {
            name: name.to_owned(),
            memory: Some(mebibytes << 20),
            compute_capability: Some(capability.to_owned()),
            ..Gpu::default()
        };
        let mut facts = Facts::default();
        facts.gpus.count = Fact::known(2_u64, "");
        facts.gpus.devices = Fact::known([gpu("RTX 4090", 24_564, "8.9"), gpu("RTX 5090", 32_607, "12.0")], "");
        facts.cuda.driver = Fact::known("535.104.05", "");
        facts.cuda.toolkit = Fact::Absent;
        facts.cuda.cudnn = Fact::known("9", "");
        facts.python.version = Fact::known("3.11.7", "");
        facts.python.site_packages = Fact::known(Vec::new(), "");
        facts.system.ram = Fact::known(16_u64 << 30, "");
        let torch = Package { version: "2.10.0+cu128".to_owned(), cuda: Some("12.8".to_owned()), ..Package::default() };
        facts.packages.insert("torch".to_owned(), Fact::known(torch, ""));
        facts
    }

    fn outcome(text: &str, facts: &Facts) -> String {
        let Some(seen) = text.parse::<Requirement>().unwrap().observe(facts, &Tables::built_in()) else {
            return "met".to_owned();
        };
        let crate::model::Seen::Unmet(unmet) = seen.seen else { panic!("{seen:?}") };
        unmet.found.unwrap_or("unknown".to_owned())
    }

    #[test]
    fn compares_as_people_mean_it() {
        for (text, expected) in [
            ("gpus >= 2", "met"),
            ("gpus>2", "CUDA sees 2 GPUs"),
            ("gpu-memory>=24", "met"),
            ("gpu-memory>=25GB", "RTX 4090 has 24 GiB"),
            ("compute-capability>=8.9", "met"),
            ("compute-capability<10", "RTX 5090 has compute capability 12.0"),
            ("driver==535", "met"),
            ("driver>=535.104.12", "the driver is 535.104.05"),
            ("python>=3.9,<=3.11", "met"),
            ("python==3.11.*", "met"),
            ("python~=3.10.2", "Python is 3.11.7"),
            ("ram>=16", "met"),
            ("ram>16GiB", "there is 16 GiB of RAM"),
            ("framework-cuda>=12.10", "torch is built for CUDA 12.8"),
            ("toolkit-cuda<99", "there is no CUDA toolkit"),
            ("cudnn>=9.0", "met"),
            ("cudnn>=9.1", "unknown"),
            ("shm>=1", "unknown"),
            ("pkg:Torch>=2.4,<3", "met"),
            ("pkg:torch==2.10.0", "met"),
            ("pkg:jax>=0", "jax is not installed"),
        ] {
            assert_eq!(outcome(text, &machine()), expected, "{text}");
        }
    }

    #[test]
    fn an_uncertain_order_matters_only_if_the_gpus_disagree() {
        let mut facts = machine();
        facts.gpus.ambiguous = Fact::known(true, "");
        let outcomes = ["gpu-memory>=24", "gpu-memory>=32", "gpu-memory>=40"].map(|text| outcome(text, &facts));
        assert_eq!(outcomes, ["met", "unknown", "RTX 4090 has 24 GiB"]);
    }

    proptest! {
        #[test]
        fn nothing_is_met_by_no_machine(text in "(gpus|ram|python|pkg:é?a?)(<|>|=|~|!|,| |\\.|\\*|GB|[019]|9{20}){0,9}") {
            if let Ok(requirement) = text.parse::<Requirement>() {
                requirement.observe(&machine(), &Tables::built_in());
                prop_assert!(requirement.observe(&Facts::default(), &Tables::built_in()).is_some());
            }
        }
    }
}
