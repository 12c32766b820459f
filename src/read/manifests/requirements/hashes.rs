//! Once hashes are required, everything that is installed must have one. uv and older pips also want it pinned.

use std::collections::HashSet;

use super::Place;
use super::installer::Installer;
use crate::python::requirement::Request;

#[derive(Default)]
pub struct Hashes {
    pub are_required: bool,
    pub are_waived: bool,
    /// The distributions for which some line, be it a constraint, gives a hash, and one version.
    hashed: HashSet<String>,
    pinned: HashSet<String>,
    are_given: bool,
    /// What is sure to be installed: a distribution, or else a source without a hash.
    wanted: Vec<(Option<String>, Place)>,
}

impl Hashes {
    pub fn add_release(&mut self, request: &Request, has_hash: bool, is_constraint: bool, place: &Place) {
        self.are_given |= has_hash;
        self.hashed.extend(has_hash.then(|| request.name.clone()));
        self.pinned.extend(request.pinned().map(|_| request.name.clone()));
        if !is_constraint && request.marker.is_true() {
            self.wanted.push((Some(request.name.clone()), place.clone()));
        }
    }

    pub fn add_source(&mut self, has_hash: bool, is_in_order: bool, place: &Place) {
        self.are_given |= has_hash;
        self.wanted.extend((!is_in_order).then(|| (None, place.clone())));
    }

    /// pip requires them as soon as one is given, but not of what is installed already.
    pub fn first_lack(&self, installer: &Installer, is_installed: impl Fn(&str) -> bool) -> Option<&Place> {
        // What an image or conda installs beforehand is not known.
        if *installer == Installer::Pip(None) {
            return None;
        }
        let is_pip = *installer != Installer::Uv;
        let is_spared = |name: &String| {
            let is_pinned = installer.may_be_pip(">=26.1") || self.pinned.contains(name);
            (self.hashed.contains(name) && is_pinned) || (is_pip && is_installed(name))
        };
        let lacking = self.wanted.iter().find(|(name, _)| !name.as_ref().is_some_and(is_spared));
        lacking.filter(|_| self.are_required || (is_pip && self.are_given && !self.are_waived)).map(|(_, place)| place)
    }
}
