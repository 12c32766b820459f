//! `plan build tensorflow`

use anyhow::{Context, Result, bail};

use super::survey::{Span, Survey, mismatch, problem};
use super::toolchain;
use crate::model::facts::{Compiler, Nvcc, Os};
use crate::model::kinds::versions::{BuildObstacle, TensorflowBuild};
use crate::model::words::BuildProblem;
use crate::model::{Facts, Observation};
use crate::python::requirement::Request;
use crate::python::version::{self, Version, is_older};
use crate::resolve::{cuda, release};
use crate::system::table::{Row, Tables};

/// What the compiler can be told to use, of what `system.cpu_features` lists, with its name for each.
const INSTRUCTIONS: [(&str, &str); 6] = [
    ("sse4_1", "sse4.1"),
    ("sse4_2", "sse4.2"),
    ("avx", "avx"),
    ("avx2", "avx2"),
    ("fma", "fma"),
    ("avx512f", "avx512f"),
];

#[derive(Clone, Copy)]
pub struct Options {
    pub cuda: bool,
    pub mkl: bool,
    pub portable: bool,
}

pub struct Release<'a> {
    version: Version,
    row: Row<'a>,
}

impl<'a> Release<'a> {
    /// The newest that `request` allows.
    pub fn of(request: &Request, tables: &'a Tables) -> Result<Self> {
        let known: Vec<_> = release::releases("tensorflow", tables).collect();
        let Some(version) = known.iter().find(|version| request.allows(version)) else {
            let series = |version: &Version| version::minor(&version.to_string());
            let asked = request.pinned().map(series);
            let near: Vec<_> = known.iter().filter(|it| Some(series(it)) == asked).map(Version::to_string).collect();
            let span = known.last().zip(known.first()).map(|(oldest, newest)| format!("{oldest} to {newest}"));
            bail!(
                "`{}` is unknown: mldoctor's tables have TensorFlow {}. For a newer release, upgrade mldoctor",
                request.text,
                if near.is_empty() { span.unwrap_or_default() } else { near.join(", ") }
            );
        };
        let row = tables.find("tensorflow-source", &version::minor(&version.to_string())).next();
        let row = row.with_context(|| format!("what TensorFlow {version} is built with is unknown"))?;
        // Tags have three numbers.
        Ok(Self { version: Version::new(version.release().iter().chain(&[0, 0]).take(3)), row })
    }
}

/// The survey, and the settings from which the steps are written.
pub fn plan(release: &Release, options: Options, facts: &Facts, tables: &Tables) -> (Survey, Observation) {
    let row = release.row;
    let build = TensorflowBuild {
        version: release.version.to_string(),
        bazel: row.text("bazel").to_owned(),
        requirements: row.list("requirements"),
        cuda: options.cuda,
        mkl: options.mkl,
        hermetic: row.has("quirks", "hermetic"),
        cuda_version: row.text("cuda").to_owned(),
        cudnn_version: row.text("cudnn").to_owned(),
        ..TensorflowBuild::default()
    };
    let mut planner =
        Planner { survey: Survey::new(format!("TensorFlow {}", release.version), tables), build, row, facts };
    planner.python();
    planner.bazel();
    let nvcc = options.cuda.then(|| planner.cuda()).flatten();
    planner.compiler(nvcc);
    planner.glibc();
    planner.build.jobs = toolchain::jobs(&mut planner.survey, if options.cuda { 4 } else { 2 }, facts);
    planner.instructions(options.portable);
    if options.cuda && options.mkl {
        planner.survey.need("MKL", "off with CUDA", "on");
        planner.survey.obstacle(problem(BuildProblem::MklWithCuda));
    }
    (planner.survey, Observation::new(planner.build))
}

struct Planner<'a> {
    survey: Survey,
    build: TensorflowBuild,
    row: Row<'a>,
    facts: &'a Facts,
}

impl<'a> Planner<'a> {
    fn python(&mut self) {
        let (facts, span) = (self.facts, Span::new(self.row.text("pythons")));
        let wrong = |found: Option<&String>| BuildObstacle {
            found: found.cloned(),
            ..mismatch(BuildProblem::PythonVersion, "", span, span.last)
        };
        let found = self.survey.look_for("Python", span, &facts.python.version, String::clone, wrong(None));
        if found.is_some_and(|found| !span.holds(found)) {
            self.survey.obstacle(wrong(found));
        }
        if self.row.has("quirks", "python") {
            let fact = &facts.compilers.python_command;
            self.survey.look_for("`python`", "on PATH", fact, String::clone, problem(BuildProblem::NoPythonCommand));
        }
        // Later releases download a Python of their own.
        if is_older(&self.build.version, "2.14") {
            toolchain::python_headers(&mut self.survey, facts);
        }
    }

    fn bazel(&mut self) {
        let (span, best) = (Span::new(self.row.text("bazels")), self.row.text("bazel"));
        let missing = mismatch(BuildProblem::BazelMissing, "", span, best);
        let found = self.survey.look_for("Bazel", span, &self.facts.compilers.bazel, String::clone, missing);
        if let Some(found) = found.filter(|found| *found != "bazelisk" && !span.holds(found)) {
            self.survey.obstacle(mismatch(BuildProblem::BazelVersion, found, span, best));
        }
    }

    fn cuda(&mut self) -> Option<&'a Nvcc> {
        let os = self.facts.system.os.value().copied().unwrap_or(Os::Linux);
        if os == Os::Macos || (os == Os::Windows && !is_older(&self.build.version, "2.11")) {
            let name = if os == Os::Macos { "macOS" } else { "Windows" };
            self.survey.need("CUDA", "Linux", name);
            self.survey.obstacle(mismatch(BuildProblem::NoCudaOnPlatform, name, "Linux", "Linux"));
            self.build.cuda = false;
            return None;
        }
        let capabilities = toolchain::capabilities(self.facts);
        if self.build.hermetic {
            self.survey.need("CUDA", &self.build.cuda_version, "Bazel downloads it");
            self.survey.need("cuDNN", &self.build.cudnn_version, "Bazel downloads it");
            // A GPU that is newer than that CUDA gets the PTX of the newest that it knows.
            let newest = cuda::toolkit(&self.build.cuda_version, &self.survey.tables)?.text("newest_gpu").to_owned();
            let found = if capabilities.is_empty() { "none".to_owned() } else { capabilities.join(", ") };
            self.survey.need("GPUs", format!("up to {newest}; later by PTX"), found);
            let clamped = capabilities.into_iter().map(|it| if is_older(&newest, &it) { newest.clone() } else { it });
            self.build.capabilities = clamped.collect();
            self.build.capabilities.dedup();
            return None;
        }
        let (span, best) = (Span::new(self.row.text("cudas")), self.row.text("cuda"));
        let fits = |version: &str| span.holds(version);
        let nvcc =
            toolchain::nvcc(&mut self.survey, &span.to_string(), best, &fits, BuildProblem::CudaVersion, self.facts);
        let usable = nvcc.filter(|nvcc| fits(&nvcc.version));
        if let Some(nvcc) = usable {
            if self.row.has("quirks", "bin2c") && !is_older(&nvcc.version, "10.2") {
                self.patch(BuildProblem::Bin2cPath);
            }
            if !nvcc.missing_headers.is_empty() {
                self.survey.obstacle(mismatch(
                    BuildProblem::CudaHeaders,
                    nvcc.missing_headers.join(", "),
                    "",
                    &nvcc.version,
                ));
            }
            self.build.cuda_version.clone_from(&nvcc.version);
            self.build.cuda_paths.push(nvcc.home.clone());
        }
        self.cudnn();
        self.build.capabilities = toolchain::targets(&mut self.survey, usable, &capabilities);
        nvcc
    }

    fn cudnn(&mut self) {
        let (span, best) = (Span::new(self.row.text("cudnns")), self.row.text("cudnn"));
        let (fact, missing) =
            (&self.facts.compilers.cudnn_headers, mismatch(BuildProblem::CudnnMissing, "", span, best));
        let Some(found) = self.survey.look_for("cuDNN", span, fact, |it| it.version.clone(), missing) else { return };
        if !span.holds(&found.version) {
            return self.survey.obstacle(mismatch(BuildProblem::CudnnVersion, &found.version, span, best));
        }
        self.build.cudnn_version.clone_from(&found.version);
        self.build.cuda_paths.push(found.home.clone());
        self.build.cuda_paths.dedup();
    }

    fn compiler(&mut self, nvcc: Option<&Nvcc>) {
        let (facts, tested) = (self.facts, self.row.text("compiler"));
        let needed = match facts.system.os.value() {
            Some(Os::Windows) => "MSVC",
            Some(Os::Macos) => "Xcode's Clang",
            _ => tested,
        };
        let wanted_clang = needed.strip_prefix("Clang ").and_then(version::major);
        let gap = |clang: &&Compiler| {
            version::major(&clang.version).zip(wanted_clang).map(|(it, wanted)| it.abs_diff(wanted))
        };
        // A Clang that is as old as the release knows few CUDA versions, so a local toolkit's nvcc does that work.
        if let Some(clang) =
            toolchain::installed(facts, "clang").min_by_key(gap).filter(|_| wanted_clang.is_some() && nvcc.is_none())
        {
            self.survey.need("compiler", needed, toolchain::title(clang));
            self.build.clang = Some(clang.path.clone());
            return;
        }
        let Some(host) = toolchain::host(
            &mut self.survey,
            if wanted_clang.is_some() && nvcc.is_some() { "GCC" } else { needed },
            nvcc,
            facts,
        ) else {
            return;
        };
        let limit = nvcc.and_then(|nvcc| toolchain::newest_for(nvcc, &host.kind, &self.survey.tables));
        let is_refused = limit.as_ref().is_some_and(|limit| toolchain::exceeds(host, limit));
        self.build.gcc = match limit.filter(|_| is_refused) {
            Some(limit) => Some(format!("/usr/bin/gcc-{limit}")),
            None => Some(host.path.clone()),
        }
        .filter(|_| host.kind == "gcc");
        if host.kind != "gcc" || is_refused {
            return;
        }
        if let Some(newest) = self.row.get("newest_gcc").filter(|newest| toolchain::exceeds(host, newest)) {
            self.survey.obstacle(mismatch(BuildProblem::CompilerUntested, &host.version, tested, newest));
        } else if let Some(major) = wanted_clang.filter(|_| nvcc.is_none()) {
            self.survey.obstacle(mismatch(BuildProblem::ClangExpected, &host.version, tested, major));
        }
    }

    fn glibc(&mut self) {
        let Some(glibc) = self.facts.system.glibc.as_str().filter(|_| self.row.has("quirks", "gettid")) else { return };
        self.survey.need("glibc", "before 2.30", glibc);
        if !is_older(glibc, "2.30") {
            self.patch(BuildProblem::GrpcGettid);
        }
    }

    fn patch(&mut self, name: BuildProblem) {
        self.survey.obstacle(problem(name));
        self.build.patches.push(name);
    }

    /// The official wheels stop at AVX, so only what goes past that makes a build less portable than they are.
    fn instructions(&mut self, portable: bool) {
        let Some(features) = self.facts.system.cpu_features.value() else { return };
        let has = |name: &str| features.iter().any(|feature| feature.replace('.', "_") == name);
        let (usual, further) = INSTRUCTIONS.split_at(3);
        let named = |sets: &[(&str, &str)]| {
            sets.iter().filter(|(name, _)| has(name)).map(|(_, flag)| flag.to_string()).collect::<Vec<_>>()
        };
        let further = if portable { Vec::new() } else { named(further) };
        self.build.instructions = [named(usual), further.clone()].concat();
        if !further.is_empty() {
            let found = further.join(", ").to_uppercase();
            self.survey.need("CPU", "the same where it runs", &found);
            self.survey.obstacle(BuildObstacle { found: Some(found), ..problem(BuildProblem::Tuned) });
        }
    }
}
