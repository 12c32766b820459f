//! What a log gives away about the machine and the run that wrote it.

use super::line::Line;
use super::text::{after, contains_any, cut, number, starts_with_any};
use super::traceback::frame::Frame;
use super::traceback::{Dialect, Traceback};
use crate::model::facts::{Gpu, Installer, Os, Package, normalise_name};
use crate::model::{Fact, Facts};

/// The distributions whose versions are believed when a line merely names them.
const WELL_KNOWN: &[&str] = &[
    "torch",
    "torchvision",
    "torchaudio",
    "tensorflow",
    "keras",
    "jax",
    "jaxlib",
    "numpy",
    "transformers",
    "tokenizers",
    "datasets",
    "accelerate",
    "diffusers",
    "peft",
    "trl",
    "deepspeed",
    "vllm",
    "triton",
    "protobuf",
    "bitsandbytes",
    "xformers",
    "huggingface-hub",
];
const MOST_PACKAGES: usize = 500;
const MOST_WITNESSES: usize = 16;

/// A source line that a traceback showed, by which a machine can tell whether the log is its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Witness {
    pub path: String,
    pub line: u32,
    pub source: String,
}

#[derive(Clone)]
pub struct Gatherer {
    source: String,
    line: u64,
    facts: Facts,
    /// What earlier runs in the same log showed.
    earlier: Facts,
    witnesses: Vec<Witness>,
    listed_gpus: Vec<(u64, Gpu)>,
}

fn settle<T>(fact: &mut Fact<T>, value: Option<impl Into<T>>, from: &str) {
    if let Some(value) = value.filter(|_| fact.is_unexamined()) {
        *fact = Fact::known(value, from);
    }
}

/// The version that `text` starts with, after any punctuation.
fn version(text: &str) -> Option<&str> {
    let text = text.trim_start_matches([' ', ':', '=', '\t', 'v', '`', '\'', '"']);
    let end = text.find(|c: char| !(c.is_ascii_alphanumeric() || ".+".contains(c))).unwrap_or(text.len());
    let version = text[..end].trim_end_matches('.');
    number(version).filter(|(_, rest)| rest.starts_with('.') && version.len() < 40).map(|_| version)
}

fn version_after<'a>(text: &'a str, markers: &[&str]) -> Option<&'a str> {
    markers.iter().find_map(|marker| version(after(text, marker)?))
}

/// cuDNN's own numbering: 8902 is 8.9.2, and 90100 is 9.1.0.
fn cudnn_version(code: u64) -> Option<String> {
    let unit = if code >= 90_000 { 10_000 } else { 1000 };
    (code >= 5000).then(|| format!("{}.{}.{}", code / unit, code % unit / 100, code % 100))
}

impl Gatherer {
    pub fn new(source: &str) -> Self {
        let (facts, earlier) = Default::default();
        Self { source: source.to_owned(), line: 0, facts, earlier, witnesses: Vec::new(), listed_gpus: Vec::new() }
    }

    fn origin(&self) -> String {
        format!("{}:{}", self.source, self.line)
    }

    pub fn start_run(&mut self) {
        self.list_gpus();
        self.facts.fill_from(std::mem::take(&mut self.earlier));
        self.earlier = std::mem::take(&mut self.facts);
    }

    fn list_gpus(&mut self) {
        let gpus: Vec<_> = self.listed_gpus.drain(..).map(|(_, gpu)| gpu).collect();
        settle(&mut self.facts.gpus.devices, Some(gpus).filter(|gpus| !gpus.is_empty()), &self.source);
    }

    pub fn finish(mut self) -> (Facts, Vec<Witness>) {
        self.start_run();
        let mut facts = self.earlier;
        let minor = facts
            .python
            .version
            .as_str()
            .and_then(|version| number(version.strip_prefix("3.")?))
            .map(|(minor, _)| minor);
        let method = match (facts.system.os.value(), minor) {
            (Some(Os::Windows), _) | (Some(Os::Macos), Some(8..)) => Some("spawn"),
            (Some(Os::Linux), Some(14..)) => Some("forkserver"),
            (Some(Os::Linux), Some(_)) => Some("fork"),
            _ => None,
        };
        settle(&mut facts.python.start_method, method, "the default for that system and Python");
        (facts, self.witnesses)
    }

    pub fn read_traceback(&mut self, traceback: &Traceback) {
        self.line = traceback.first_line;
        let from = self.origin();
        if traceback.dialect == Dialect::IPython || traceback.frames().any(Frame::is_cell) {
            self.facts.run.notebook = Fact::known(true, &from);
        }
        // A spawned worker's traceback does not tell what started it.
        let is_script =
            |top: &Frame| matches!(&*top.function, "<module>" | "_run_module_as_main") && &*top.path != "<string>";
        settle(&mut self.facts.run.notebook, traceback.top_frame().is_some_and(is_script).then_some(false), &from);
        for frame in traceback.frames().rev() {
            self.read_path(&frame.path, &from);
            let is_distinctive = frame.is_users() || frame.path.contains("site-packages");
            if let (Some(line), Some(source), true) =
                (frame.line, &frame.source, is_distinctive && self.witnesses.len() < MOST_WITNESSES)
            {
                self.witnesses.push(Witness { path: frame.path.to_string(), line, source: source.to_string() });
            }
        }
    }

    fn read_path(&mut self, printed: &str, from: &str) {
        let path = printed.replace('\\', "/");
        let lower = path.to_ascii_lowercase();
        let Facts { system, python, run, .. } = &mut self.facts;
        let os = if printed.contains('\\') || path.get(1..3) == Some(":/") {
            Some(Os::Windows)
        } else if starts_with_any(
            &path,
            &[
                "/Users/",
                "/opt/homebrew",
                "/Library/",
                "/Applications/",
                "/private/",
                "/var/folders",
                "/usr/local/Cellar",
            ],
        ) {
            Some(Os::Macos)
        } else {
            let is_either = starts_with_any(
                &path,
                &["/opt/anaconda", "/opt/miniconda", "/anaconda", "/tmp/", "/usr/local/lib", "/Volumes"],
            );
            (path.starts_with('/') && (!is_either || path.contains("dist-packages"))).then_some(Os::Linux)
        };
        settle(&mut system.os, os, from);
        let version = lower.match_indices("python").find_map(|(at, word)| {
            let (digits, rest) = number(&lower[at + word.len()..])?;
            match rest.strip_prefix('.').and_then(number) {
                Some((minor, _)) => matches!(digits, 2 | 3).then(|| format!("{digits}.{minor}")),
                None => digits
                    .to_string()
                    .strip_prefix('3')
                    .filter(|minor| matches!(minor.len(), 1 | 2) && *minor != "2")
                    .map(|minor| format!("3.{minor}")),
            }
        });
        settle(&mut python.version, version.filter(|_| lower.contains("/lib")), from);

        let methods = [
            ("popen_spawn", "spawn"),
            ("multiprocessing/forkserver", "forkserver"),
            ("popen_forkserver", "forkserver"),
        ];
        let named =
            |table: &[(&str, &'static str)]| table.iter().find(|(part, _)| lower.contains(part)).map(|(_, name)| *name);
        settle(&mut python.start_method, named(&methods), from);
        if lower.contains("/lib") {
            let kinds = [
                ("venv/", "venv"),
                ("virtualenvs/", "venv"),
                ("conda", "conda"),
                ("miniforge", "conda"),
                ("mamba", "conda"),
                (".pyenv/", "pyenv"),
            ];
            settle(&mut python.environment, named(&kinds), from);
            let installers =
                [("pypoetry", Installer::Poetry), ("/uv/python/", Installer::Uv), ("/.cache/uv/", Installer::Uv)];
            settle(
                &mut python.installer,
                installers.iter().find(|(part, _)| lower.contains(part)).map(|(_, it)| *it),
                from,
            );
        }
        if lower.contains("/site-packages/") {
            settle(
                &mut python.prefix,
                lower.rfind("/lib").filter(|_| !lower.contains("/.local/")).map(|at| &printed[..at]),
                from,
            );
        }
        let services = [
            ("/google/colab/", "colab"),
            ("/content/drive/", "colab"),
            ("/kaggle/", "kaggle"),
            ("/databricks/", "databricks"),
            ("/opt/ml/code", "sagemaker"),
        ];
        settle(&mut run.service, named(&services).or(path.starts_with("/content/").then_some("colab")), from);
        let launchers = [
            ("torch/distributed/run.py", "torchrun"),
            ("deepspeed/launcher", "deepspeed"),
            ("accelerate/commands/launch", "accelerate"),
            ("/ray/_private/", "ray"),
        ];
        settle(&mut run.launcher, named(&launchers), from);
    }

    pub fn read_line(&mut self, line: &Line) {
        self.line = line.number;
        let from = self.origin();
        let text = cut(line.body.trim(), 4000);
        let lower = text.to_ascii_lowercase();
        // A warning's place.
        if let Some((path, _)) =
            text.split_once(".py:").filter(|(path, _)| path.contains("-packages") && !path.contains(' '))
        {
            self.read_path(path, &from);
        }
        self.read_cuda(&lower, &from);
        self.read_gpu(text, &lower);
        self.read_packages(&lower, &from);

        let Facts { system, python, run, .. } = &mut self.facts;
        settle(
            &mut python.version,
            version_after(&lower, &["python version", "-- python ", " python-", "using cpython "]),
            &from,
        );
        let platform = after(&lower, "platform: ").map(|rest| rest.trim_start());
        let systems = [
            ("win", Os::Windows),
            ("linux", Os::Linux),
            ("osx", Os::Macos),
            ("macos", Os::Macos),
            ("darwin", Os::Macos),
        ];
        settle(
            &mut system.os,
            systems.iter().find(|(name, _)| platform.is_some_and(|it| it.starts_with(name))).map(|(_, os)| *os),
            &from,
        );
        let installers = [
            ("solving environment", Installer::Conda),
            ("using cpython", Installer::Uv),
            ("requirement already satisfied", Installer::Pip),
        ];
        settle(
            &mut python.installer,
            installers.iter().find(|(start, _)| lower.starts_with(start)).map(|(_, it)| *it),
            &from,
        );
        let launchers = [
            ("torch/distributed/run.py", "torchrun"),
            ("torch/distributed/elastic", "torchrun"),
            ("[launch.py:", "deepspeed"),
            ("ray instance", "ray"),
            ("mpirun ", "mpirun"),
            ("slurmstepd", "slurm"),
            ("srun: ", "slurm"),
        ];
        let whole = cut(line.text, 400).to_ascii_lowercase();
        settle(
            &mut run.launcher,
            launchers.iter().find(|(part, _)| whole.contains(part)).map(|(_, name)| *name),
            &from,
        );
    }

    fn read_cuda(&mut self, lower: &str, from: &str) {
        let cuda = &mut self.facts.cuda;
        let is_driver = |version: &&str| number(version).is_some_and(|(major, _)| major >= 100);
        settle(&mut cuda.driver, version_after(lower, &["driver version"]).filter(is_driver), from);
        if lower.contains("nvidia-smi") {
            settle(&mut cuda.driver_cuda, version_after(lower, &["cuda version"]), from);
        }
        let library = |names: &[&str]| {
            names.iter().find_map(|name| after(lower, name)).filter(|_| lower.contains("successfully opened"))
        };
        let windows_runtime = library(&["cudart64_"])
            .and_then(number)
            .filter(|(code, _)| *code > 80)
            .map(|(code, _)| format!("{}.{}", code / 10, code % 10));
        let runtime = library(&["libcudart.so."]).and_then(version).map(str::to_owned).or(windows_runtime);
        // From CUDA 11 on, the runtime's name no longer tells its minor version.
        let toolkit = version_after(lower, &["compilation tools, release", "cuda runtime version:"]).map(str::to_owned);
        settle(&mut cuda.toolkit, toolkit.or(runtime.filter(|version| !version.starts_with("11"))), from);
        let coded = after(lower, "loaded cudnn version ").and_then(number).and_then(|(code, _)| cudnn_version(code));
        let named = version_after(lower, &["loaded runtime cudnn library", "cudnn version"]).map(str::to_owned);
        let major = library(&["cudnn64_", "libcudnn.so."]).and_then(number).map(|(major, _)| major.to_string());
        if let Some(version) = coded.or(named) {
            cuda.cudnn = Fact::known(version, from);
        }
        settle(&mut cuda.cudnn, major, from);
    }

    fn read_gpu(&mut self, text: &str, lower: &str) {
        let capability = version_after(lower, &["compute capability"]).map(str::to_owned);
        let between = |start: &str, end: &str| after(text, start)?.split(end).next();
        let gpu = if lower.contains("physical gpu") || lower.contains("-> device: ") {
            after(lower, "device:gpu:")
                .and_then(number)
                .zip(between("name: ", ","))
                .map(|((index, _), name)| (index, name, capability))
        } else if let Some(row) = text.strip_prefix('|').filter(|_| lower.contains("00000000:")) {
            // A row of nvidia-smi's table.
            let cell = row
                .split('|')
                .next()
                .unwrap_or_default()
                .trim()
                .trim_end_matches("Off")
                .trim_end_matches("On")
                .trim_end_matches(' ');
            number(cell)
                .map(|(index, name)| (index, name.trim_end_matches("WDDM").trim_end_matches("TCC").trim(), None))
        } else if let Some((name, rest)) = text.split_once(" with CUDA capability sm_") {
            number(rest).map(|(code, _)| {
                (0, name.rsplit(": ").next().unwrap_or(name), Some(format!("{}.{}", code / 10, code % 10)))
            })
        } else {
            between("GPU 0: ", " (")
                .filter(|name| contains_any(name, &["NVIDIA", "Tesla", "GeForce"]))
                .map(|name| (0, name, None))
        };
        let Some((index, name, compute_capability)) =
            gpu.filter(|(index, name, _)| *index < 64 && !name.is_empty() && name.len() < 80)
        else {
            return;
        };
        let gpu = Gpu { name: name.to_owned(), compute_capability, ..Gpu::default() };
        match self.listed_gpus.iter_mut().find(|(listed, _)| *listed == index) {
            Some((_, listed)) if listed.compute_capability.is_none() && gpu.compute_capability.is_some() => {
                *listed = gpu
            }
            Some(_) => {}
            None => self.listed_gpus.push((index, gpu)),
        }
    }

    fn read_packages(&mut self, lower: &str, from: &str) {
        let mut found = Vec::new();
        if let Some(list) = lower.strip_prefix("successfully installed ") {
            found.extend(list.split(' ').filter_map(|item| item.rsplit_once('-')));
        } else if let Some(rest) = lower.strip_prefix("requirement already satisfied: ") {
            let name = rest.split(|c: char| !(c.is_ascii_alphanumeric() || "-_.".contains(c))).next();
            found.extend(name.zip(rest.rsplit_once('(').map(|(_, version)| version)));
        } else if let Some((name, version)) = lower.split_once(".__version__").or(lower.split_once(" version:")) {
            let name = name.rsplit(' ').next().unwrap_or(name).trim_matches('`');
            let name = if name == "pytorch" { "torch" } else { name };
            found.extend(WELL_KNOWN.contains(&normalise_name(name).as_str()).then_some((name, version)));
        }
        for (name, version) in found.into_iter().filter_map(|(name, text)| Some((name, version(text)?))) {
            let cuda = after(version, "+cu").and_then(number).map(|(code, _)| format!("{}.{}", code / 10, code % 10));
            let build =
                [("+cu", "cuda"), ("+cpu", "cpu"), ("+rocm", "rocm")].iter().find(|(tag, _)| version.contains(tag));
            let package = Package {
                version: version.to_owned(),
                build: build.map(|(_, build)| (*build).to_owned()),
                cuda,
                ..Package::default()
            };
            if self.facts.packages.len() < MOST_PACKAGES {
                self.facts.packages.insert(normalise_name(name), Fact::known(package, from));
            }
        }
    }
}
