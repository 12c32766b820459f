//! What a candidate asks for. uv works out the changes that follow from it.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::Action;
use crate::python::requirement::Request;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wish {
    /// A requirement for each package that is asked for.
    pub wanted: BTreeMap<String, String>,
    pub removed: BTreeSet<String>,
    pub reinstalled: BTreeSet<String>,
    /// Those of `wanted` whose limit is only a guess, so that a later release may do as well.
    pub guessed: BTreeSet<String>,
    pub liberty: Liberty,
}

/// What may move that is otherwise held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Liberty {
    pub pins: bool,
    pub framework: bool,
}

impl Liberty {
    pub const NONE: Self = Self { pins: false, framework: false };
    pub const PINS: Self = Self { pins: true, framework: false };
    pub const FRAMEWORK: Self = Self { pins: false, framework: true };
}

impl Wish {
    /// An earlier limit stays if the two can both be met.
    pub fn want(&mut self, mut request: Request) {
        let earlier = self.wanted.get(&request.name).and_then(|text| text.parse::<Request>().ok());
        if let Some(earlier) = earlier.filter(|it| it.is_limited() && it.meets(&request) && request.extras.is_empty()) {
            request.narrow(&earlier);
        }
        self.removed.remove(&request.name);
        self.guessed.remove(&request.name);
        self.wanted.insert(request.name, request.text);
    }

    pub fn guess(&mut self, requirement: &str) {
        if let Ok(request) = requirement.parse::<Request>() {
            let name = request.name.clone();
            self.want(request);
            self.guessed.insert(name);
        }
    }

    /// `installed` gives a package's present version. Paths, addresses and options in the advice are left out.
    pub fn follow(&mut self, actions: &[Action], installed: impl Fn(&str) -> Option<String>) {
        for action in actions {
            match action {
                Action::Uninstall { packages } => self.removed.extend(packages.iter().cloned()),
                Action::Install(install) => {
                    for request in install.requirements.iter().filter_map(|text| text.parse::<Request>().ok()) {
                        let (name, now) = (request.name.clone(), installed(&request.name));
                        if install.reinstall || self.removed.contains(&name) {
                            self.reinstalled.insert(name.clone());
                        }
                        let limit = now.filter(|_| !request.is_limited()).and_then(|now| match () {
                            () if install.upgrade => format!("{}>{now}", request.text).parse().ok(),
                            () if self.reinstalled.contains(&name) => format!("{}=={now}", request.text).parse().ok(),
                            () => None,
                        });
                        let request = limit.unwrap_or(request);
                        // Advice also names what is to stay, which the solver sees to by itself.
                        let is_met =
                            installed(&name).and_then(|it| it.parse().ok()).is_some_and(|it| request.allows(&it));
                        if !is_met || !request.extras.is_empty() || self.reinstalled.contains(&name) {
                            self.want(request);
                        }
                    }
                }
                _ => {}
            }
        }
    }

    pub fn with(&self, liberty: Liberty) -> Self {
        let (pins, framework) = (self.liberty.pins || liberty.pins, self.liberty.framework || liberty.framework);
        Self { liberty: Liberty { pins, framework }, ..self.clone() }
    }

    pub fn without(&self, names: &[String]) -> Self {
        let mut wish = self.clone();
        wish.wanted.retain(|name, _| !names.contains(name));
        for set in [&mut wish.removed, &mut wish.reinstalled, &mut wish.guessed] {
            set.retain(|name| !names.contains(name));
        }
        wish
    }
}
