//! The CUDA of a base image or of conda, against the driver and against what is put on top of it.

use super::pins::Asked;
use super::planned;
use crate::model::facts::Vendor;
use crate::model::kinds::versions::BadBase;
use crate::model::words::BaseProblem;
use crate::model::{Evidence, Facts, Observation};
use crate::python::version::{self, major};
use crate::read::manifests::{Base, Environment, Pin, Place};
use crate::resolve::cuda::{self, Driver};
use crate::resolve::release::Build;
use crate::system::table::Tables;

pub fn judge(environment: &Environment, facts: &Facts, tables: &Tables) -> Vec<Observation> {
    let inside = |(what, place): &(String, Place)| {
        place.observe(BadBase {
            problem: BaseProblem::DriverInside,
            is_image: true,
            subject: Some(what.clone()),
            ..BadBase::default()
        })
    };
    let mut seen: Vec<_> = environment.drivers.first().map(inside).into_iter().collect();
    let Some(base) = &environment.base else { return seen };
    let judge = Judge { base, environment, facts, tables };
    seen.extend(judge.driver());
    seen.extend(judge.compiler());
    seen.extend(environment.pins.iter().filter_map(|pin| judge.libraries(pin)));
    seen
}

struct Judge<'a> {
    base: &'a Base,
    environment: &'a Environment,
    facts: &'a Facts,
    tables: &'a Tables,
}

impl<'a> Judge<'a> {
    /// What an installer would pick for it.
    fn build(&self, pin: &'a Pin) -> Option<Build<'a>> {
        planned::resolve(Asked { pin, tables: self.tables }, self.environment, self.facts).map(|(_, build)| build)
    }

    fn fault(&self, problem: BaseProblem, subject: Option<&str>, needed: Option<&str>) -> BadBase {
        BadBase {
            problem,
            base: self.base.name.clone(),
            is_image: self.environment.is_image,
            found: self.base.cuda.clone(),
            subject: subject.map(str::to_owned),
            needed: needed.map(str::to_owned),
            data_centre: cuda::all_data_centre(self.facts),
        }
    }

    fn beside(&self, place: &Place, seen: BadBase) -> Observation {
        place.observe(seen).with_evidence(self.base.place.evidence())
    }

    fn driver(&self) -> Option<Observation> {
        let (cuda, driver) = (self.base.cuda.as_ref()?, Driver::of(self.facts, self.tables));
        cuda::visible(self.facts, Vendor::Nvidia).next()?;
        let problem = match () {
            () if driver.is_too_old_for(cuda) => BaseProblem::Driver,
            () if self.environment.is_image && driver.predates(cuda) => BaseProblem::DriverMinor,
            () => return None,
        };
        let seen = self.fault(problem, driver.cuda.as_deref(), driver.needed_for(cuda));
        Some(self.base.place.observe(seen).with_evidence(Evidence::new("driver", driver.version.unwrap_or_default())))
    }

    fn compiler(&self) -> Option<Observation> {
        let (what, place) = self.environment.compiles.first()?;
        if !self.base.has_nvcc {
            return Some(self.beside(place, self.fault(BaseProblem::NoCompiler, Some(what), None)));
        }
        let torch = self.environment.pins.iter().find(|pin| pin.request.name == "torch")?;
        let build = self.build(torch).filter(|build| build.kind() == "cuda")?;
        let differs = major(self.base.cuda.as_ref()?) != major(build.runtime()?);
        differs.then(|| {
            self.beside(&torch.place, self.fault(BaseProblem::Extension, Some(what), build.runtime()))
                .with_evidence(place.evidence())
        })
    }

    /// ONNX Runtime uses the CUDA and cuDNN that torch has loaded.
    fn torch_may_bring(&self, cuda: &str) -> bool {
        let may_serve =
            |torch| self.build(torch).is_none_or(|build| build.runtime().is_some_and(|own| major(own) == major(cuda)));
        self.environment.is_partial
            || self.environment.pins.iter().filter(|pin| pin.request.name == "torch").any(may_serve)
    }

    /// For packages that take CUDA from the system, as torch's wheels do not.
    fn libraries(&self, pin: &'a Pin) -> Option<Observation> {
        let (cuda, request) = (self.base.cuda.as_ref()?, &pin.request);
        let brings_own = |extra: &String| extra.contains("cuda") && !extra.ends_with("local");
        let has_wheels = self.environment.pins.iter().any(|it| it.request.name.starts_with("nvidia-cu"));
        if request.name == "torch" || request.extras.iter().any(brings_own) || has_wheels {
            return None;
        }
        let (needed, cudnn) = match request.name.strip_prefix("cupy-cuda").and_then(|it| it.strip_suffix('x')) {
            Some(major) => (major, None),
            None => {
                let build = self.build(pin).filter(|it| it.kind() == "cuda")?;
                (build.runtime()?, build.0.get("cudnn"))
            }
        };
        if request.name == "onnxruntime-gpu" && self.torch_may_bring(needed) {
            return None;
        }
        if !cuda::serves(cuda, needed) {
            return Some(
                self.beside(&pin.place, self.fault(BaseProblem::Framework, Some(&request.text), Some(needed))),
            );
        }
        let (found, cudnn) = (self.base.cudnn?, version::major(cudnn?)?);
        let seen = self.fault(BaseProblem::Cudnn, Some(&request.text), Some(&cudnn.to_string()));
        (found != cudnn)
            .then(|| self.beside(&pin.place, BadBase { found: (found > 0).then(|| found.to_string()), ..seen }))
    }
}
