//! One stage of an image, and what each command does to it.

use std::collections::HashMap;

use super::call::{Call, python_minor};
use super::image::{self, OLDEST_USUAL_PYTHON};
use super::shell::{self, Command};
use crate::model::Reading;
use crate::model::facts::normalise_name;
use crate::read::manifests::requirements::{Installer, PipInstall};
use crate::read::manifests::{Environment, Knowledge, Origin, Pin, Place, Source, conda};

/// Settings that ask a build to compile for CUDA.
const CUDA_SWITCHES: [&str; 4] = ["FORCE_CUDA=1", "_CUDA=ON", "_CUBLAS=ON", "TORCH_CUDA_ARCH_LIST="];
const CONDAS: [&str; 3] = ["conda", "mamba", "micromamba"];
/// Of shells within shells.
const DEEPEST: usize = 4;

type Locate<'a> = &'a dyn Fn(&str) -> Place;

/// One `RUN`.
pub struct Run<'a> {
    pub locate: Locate<'a>,
    pub source: &'a Source,
    pub knowledge: Knowledge<'a>,
    pub reading: &'a mut Reading,
    /// The stage's, and those that it has exported since.
    pub variables: HashMap<String, String>,
}

#[derive(Clone, Default)]
pub struct Stage {
    pub name: String,
    pub variables: HashMap<String, String>,
    environment: Environment,
    /// What sets the present environment apart, as `Call::destination` gives it.
    destination: String,
    /// The environments that earlier commands installed into.
    left: Vec<Environment>,
}

impl Stage {
    pub fn from(words: &[String], place: Place, earlier: &[Self], reading: &mut Reading) -> Self {
        let mut words = words.iter().filter(|word| !word.starts_with("--"));
        let (image, name) = (words.next().map_or("", String::as_str), words.nth(1).cloned().unwrap_or_default());
        if let Some(parent) = earlier.iter().rfind(|stage| stage.name.eq_ignore_ascii_case(image)) {
            return Self { name, left: Vec::new(), ..parent.clone() };
        }
        let environment = image::read(image, place.clone());
        if environment.base.is_none() && image != "scratch" {
            reading.skipped.push(place.skipped(format!("what {image} holds is unknown")));
        }
        Self { name, environment, ..Self::default() }
    }

    pub fn into_environments(mut self) -> Vec<Environment> {
        self.left.iter_mut().for_each(|earlier| earlier.base = self.environment.base.clone());
        self.left.push(self.environment);
        self.left
    }

    /// CUDA has come from elsewhere, so the image's name no longer tells what is there.
    pub fn lose_track(&mut self) {
        if let Some(base) = &mut self.environment.base {
            (base.has_nvcc, base.cudnn) = (true, None);
        }
    }

    /// What follows may go elsewhere, or to the same place by another name, so neither list is known to be whole.
    pub fn leave_environment(&mut self) {
        if !self.environment.pins.is_empty() {
            self.environment.is_partial = true;
            self.left.push(self.environment.clone());
            self.environment.pins.clear();
            self.environment.compiles.clear();
        }
    }

    fn doubt_python(&mut self, minor: Option<u64>) {
        self.environment.python = None;
        self.environment.oldest_python = self.environment.oldest_python.min(minor.or(Some(OLDEST_USUAL_PYTHON)));
    }

    pub fn run(&mut self, commands: &[Command], run: &mut Run, depth: usize) {
        for command in commands {
            let call = Call::of(&command.words);
            match call.script().filter(|_| depth < DEEPEST) {
                _ if ["echo", "printf"].contains(&call.program()) => {}
                Some(script) => {
                    let mut inner = shell::commands(script);
                    inner.iter_mut().for_each(|it| it.is_optional |= command.is_optional);
                    self.run(&inner, run, depth + 1);
                }
                None if command.is_optional => self.call_perhaps(&call, run),
                None => self.call(&call, run),
            }
        }
    }

    /// Such a command proves no fault, but what it would change is no longer known.
    fn call_perhaps(&mut self, call: &Call, run: &mut Run) {
        let before = self.environment.clone();
        self.call(call, run);
        let is_old =
            |pin: &Pin| before.pins.iter().any(|old| old.place == pin.place && old.request.text == pin.request.text);
        let now = &mut self.environment;
        if let Some(new) = now.pins.iter().find(|pin| !is_old(pin)) {
            run.reading.skipped.push(new.place.skipped("it is installed only under a condition, or may fail"));
            now.is_partial = true;
        }
        now.pins.retain(is_old);
        now.python = now.python.take().filter(|new| before.python.is_some_and(|old| old.place == new.place));
        now.compiles.truncate(before.compiles.len());
        now.drivers.truncate(before.drivers.len());
    }

    fn call(&mut self, call: &Call, run: &mut Run) {
        let (program, locate) = (call.program(), run.locate);
        let builds = ["install", "develop", "build", "build_ext", "bdist_wheel"];
        if call.words.is_empty() {
            run.variables.extend(call.settings.iter().map(|(name, value)| (name.to_string(), value.to_string())));
        } else if let Some(arguments) = call.after(&["pip"], &["install"]) {
            self.pip_install(call, arguments, run);
        } else if let Some(names) =
            call.after(&["pip"], &["uninstall"]).or(call.after(&CONDAS, &["remove", "uninstall"]))
        {
            for environment in self.left.iter_mut().chain([&mut self.environment]) {
                environment.pins.retain(|pin| !names.iter().any(|name| normalise_name(name) == pin.request.name));
            }
        } else if let Some([key, value, ..]) = call.after(&["pip"], &["set"]) {
            let name = format!("PIP_{}", key.rsplit('.').next().unwrap_or(key).replace('-', "_").to_uppercase());
            run.variables.insert(name.clone(), value.clone());
            self.variables.insert(name, value.clone());
        } else if let Some(packages) = call.after(&["apt", "apt-get", "yum", "dnf", "microdnf"], &["install"]) {
            packages.iter().for_each(|package| self.system_package(package, locate));
        } else if let Some(specs) = call.after(&CONDAS, &["install", "create"]) {
            self.conda_install(call, specs, run);
        } else if ["venv", "virtualenv", "activate", "pyenv"].iter().any(|name| call.has(name)) && program != "rm" {
            self.leave_environment();
            let named = call.value_of(&["-p", "--python"]);
            if named.is_some() || call.python().is_some() || call.has("pyenv") || call.has("uv") {
                self.doubt_python(named.and_then(python_minor).or(call.python()));
            }
        } else if program.starts_with("NVIDIA-Linux") && program.ends_with(".run") {
            self.environment.drivers.push((program.to_owned(), locate(program)));
        } else if program.starts_with("cuda_") && program.ends_with(".run") {
            self.lose_track();
        } else if program == "nvcc"
            || ((program == "cmake" || call.after(&["setup.py"], &builds).is_some()) && is_for_cuda(call, run))
        {
            self.environment.compiles.push((call.words.join(" "), locate(program)));
        }
    }

    fn install_into(&mut self, call: &Call) {
        let destination = call.destination();
        if destination == self.destination {
            return;
        }
        self.leave_environment();
        // Only a `python` image's own is sure to be behind other names too.
        let is_image_s = self.environment.python.as_ref().is_some_and(|it| it.place.text.starts_with("FROM"));
        if !is_image_s || call.python().is_some() || call.value_of(&["-n", "--name", "-p", "--python"]).is_some() {
            self.doubt_python(call.python());
        }
        self.destination = destination;
    }

    fn conda_install(&mut self, call: &Call, specs: &[String], run: &Run) {
        self.install_into(call);
        if call.has("create") {
            self.leave_environment();
            self.doubt_python(None);
        }
        let with_value = ["-c", "-n", "-p", "-f", "--name", "--prefix", "--channel", "--file"];
        let is_value = |at: usize| at > 0 && with_value.contains(&specs[at - 1].as_str());
        let specs = specs.iter().enumerate().filter(|(at, spec)| !spec.starts_with('-') && !is_value(*at));
        let packages = specs.filter_map(|(_, spec)| Some((conda::request(spec)?, (run.locate)(spec)))).collect();
        conda::add_packages(&mut self.environment, packages, run.knowledge);
        self.environment.is_partial |= call.value_of(&["-f", "--file"]).is_some();
    }

    fn pip_install(&mut self, call: &Call, arguments: &[String], run: &mut Run) {
        self.install_into(call);
        if let Some(minor) = call.python() {
            let pin = |request| Pin { request, place: (run.locate)(call.program()), origin: Origin::default() };
            self.environment.python = format!("python==3.{minor}.*").parse().ok().map(pin);
        }
        let (is_for_cuda, origin) = (is_for_cuda(call, run), origin(call, run));
        let installer = if call.has("uv") { Installer::Uv } else { Installer::Pip(None) };
        let mut install = PipInstall::new(installer, origin, run.knowledge, run.reading);
        install.add_arguments(arguments, run.locate, &run.source.folder);
        let mut installed = install.finish();
        // uv takes a package from the first index that has it, and pip from the one with the newest.
        for origin in installed.pins.iter_mut().map(|pin| &mut pin.origin).filter(|_| call.has("uv")) {
            origin.is_unknown |= origin.torch_index.is_some() && !origin.is_only;
        }
        let is_listed = |name: &str| run.knowledge.tables.find("cuda-extensions", name).next().is_some();
        for pin in installed.pins.iter().filter(|pin| !pin.origin.is_unknown) {
            if is_listed(&pin.request.name) || (is_for_cuda && pin.request.name == "llama-cpp-python") {
                self.environment.compiles.push((pin.request.name.clone(), pin.place.clone()));
            }
        }
        for (address, place) in installed.sources.iter().filter(|(address, _)| !address.contains(".whl")) {
            let names_one = address
                .split(['/', '@', '#'])
                .any(|part| is_listed(&normalise_name(part.trim_end_matches(".git")).replace("attention", "attn")));
            if names_one || is_for_cuda {
                self.environment.compiles.push((address.clone(), place.clone()));
            }
        }
        self.environment.is_partial |= installed.is_partial;
        self.environment.replace_pins(installed.pins, run.knowledge);
    }

    fn system_package(&mut self, package: &str, locate: Locate) {
        let name = package.split('=').next().unwrap_or(package);
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        // The plain `cuda` package takes in the driver.
        let is_whole_cuda =
            name == "cuda" || name.strip_prefix("cuda-").is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        if is_whole_cuda
            || starts(&[
                "nvidia-driver",
                "cuda-drivers",
                "nvidia-dkms",
                "nvidia-headless",
                "nvidia-open",
                "nvidia-utils-",
                "libnvidia-compute-",
            ])
        {
            self.environment.drivers.push((name.to_owned(), locate(package)));
        }
        if is_whole_cuda
            || starts(&["cuda-nvcc", "cuda-toolkit", "cuda-compiler", "cuda-minimal-build", "nvidia-cuda-toolkit"])
        {
            self.lose_track();
        }
        if let Some(base) = self.environment.base.as_mut().filter(|_| name.contains("cudnn")) {
            base.cudnn = None;
        }
        // Another Python than the image's may be the one that is used.
        if let Some(minor) = name.strip_prefix("python").and_then(|it| python_minor(it.split('-').next()?)) {
            self.doubt_python(Some(minor));
        }
    }
}

fn settings<'a>(call: &'a Call, run: &'a Run) -> impl Iterator<Item = (&'a str, &'a str)> {
    let inherited = run.variables.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    inherited.chain(call.settings.iter().copied())
}

fn is_for_cuda(call: &Call, run: &Run) -> bool {
    let all = settings(call, run).map(|(name, value)| format!("{name}={value}")).chain(call.words.iter().cloned());
    all.map(|setting| setting.to_uppercase()).any(|it| CUDA_SWITCHES.iter().any(|switch| it.contains(switch)))
}

/// The indexes that variables name.
fn origin(call: &Call, run: &Run) -> Origin {
    let mut origin = Origin::default();
    for (name, value) in settings(call, run) {
        match name.strip_prefix("PIP_").or(name.strip_prefix("UV_")).unwrap_or_default() {
            "INDEX_URL" | "DEFAULT_INDEX" => origin.add_index(value, true),
            "EXTRA_INDEX_URL" | "INDEX" | "FIND_LINKS" => {
                value.split_whitespace().for_each(|it| origin.add_index(it, false))
            }
            "CONFIG_FILE" | "TORCH_BACKEND" | "CONSTRAINT" => origin.is_unknown = true,
            _ => {}
        }
    }
    origin
}
