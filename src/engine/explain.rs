//! The cause of a failure in a log.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Context, host};
use crate::diagnose;
use crate::model::{Facts, Finding, Observation, Report, Skipped, Verdict, size};
use crate::read::host::python;
use crate::read::log::{self, Failure, Job, Log, Reader, Witness};
use crate::report::Masked;
use crate::rules::Catalogue;
use crate::system::Caller;
use crate::system::progress::Progress;
use crate::system::text::Encoding;

#[derive(Default)]
pub struct Request<'a> {
    /// They are judged as one job.
    pub inputs: Vec<Input<'a>>,
    /// Whether to tell which rules matched, and why one led.
    pub why: bool,
}

pub enum Input<'a> {
    /// A log, a `.gz` file, a notebook, or a folder of them.
    Path(PathBuf),
    /// The bytes of such a file, and what evidence calls them.
    Stream(&'a str, Box<dyn Read + 'a>),
}

pub fn explain(context: &Context, request: Request) -> Result<Masked> {
    let reader = Reader::new(&context.catalogue.line_literals(), &context.catalogue.tables());
    let (caller, encoding) = (&context.caller, context.options.encoding);
    let mut inputs = Inputs { caller, reader, encoding, job: Job::default(), empty: Vec::new() };
    for input in request.inputs {
        match input {
            Input::Path(path) => inputs.read_path(&path),
            // A pipe's writer may be drawing on the terminal itself, so no progress is shown.
            Input::Stream(name, mut bytes) => inputs.read(name, &mut bytes, false),
        }
    }
    judge(context, inputs.finish(), request.why)
}

/// The report on one log as a reader gives it, such as the state of one that is still being read.
pub fn explain_log(context: &Context, log: Log) -> Result<Masked> {
    let mut job = Job::default();
    job.add(log);
    job.settle();
    judge(context, job, false)
}

fn judge(context: &Context, job: Job, why: bool) -> Result<Masked> {
    let Job { mut reading, mut facts, witnesses, is_garbled, .. } = job;
    // Facts read from the log win. A probe takes time, which only a finding can repay.
    let may_find = reading.observations.iter().any(|observation| observation.headline.is_some());
    if context.options.host.is_some() || (host::is_local(context) && may_find && context.options.python.is_some()) {
        facts.fill_from(host::examine(context)?.0);
    } else if host::is_local(context) && may_find && ran_here(&witnesses, &context.caller) {
        let mut here = host::examine(context)?.0;
        if is_other_python(&facts, &here) {
            (here.python, here.packages) = Default::default();
            python::name_logged(&mut facts.python, Some(&context.caller));
        }
        facts.fill_from(here);
    } else {
        python::name_logged(&mut facts.python, None);
    }
    context.investigate(&mut reading.observations, &facts)?;
    let diagnose = if why { diagnose::with_reasons } else { diagnose::diagnose };
    let diagnosis = diagnose(&context.catalogue, &facts, &reading.observations);
    let mut report = context.conclude("explain", diagnosis, facts, &reading, Verdict::Unknown);
    if is_garbled {
        offer_encoding(&mut report);
    }
    super::forward::offer(&mut report, context)?;
    Masked::new(&report)
}

/// Whether the log's packages are in an environment that the shell's Python does not see.
fn is_other_python(logged: &Facts, here: &Facts) -> bool {
    let real = |path: &str| Path::new(path).canonicalize().ok();
    let sees = |prefix: PathBuf| {
        here.python.path.value().into_iter().flatten().filter_map(|it| real(it)).any(|it| it.starts_with(&prefix))
    };
    logged.python.prefix.as_str().and_then(real).is_some_and(|prefix| !sees(prefix))
}

/// For a log that is not UTF-8: tells of `--encoding`, unless the findings are whole without it.
pub fn offer_encoding(report: &mut Report) {
    let is_garbled = |finding: &Finding| {
        let place = finding.location.iter().flat_map(|at| at.file.iter().chain(&at.code));
        finding.evidence.iter().map(|it| &it.text).chain(place).any(|text| text.contains(char::REPLACEMENT_CHARACTER))
    };
    if report.findings.is_empty() || report.findings.iter().any(is_garbled) {
        let why = "they are not UTF-8; name their code page, as in --encoding gbk or --encoding cp1251";
        report.skipped.push(Skipped::new("some characters", why));
    }
}

/// Reads logs that are already in memory, such as rules' examples.
pub fn text_reader(catalogue: &Catalogue) -> impl Fn(&str) -> (Vec<Observation>, Facts) {
    let reader = std::cell::RefCell::new(Reader::new(&catalogue.line_literals(), &catalogue.tables()));
    move |text| {
        let log = reader.borrow_mut().read("example", text.as_bytes());
        (log.observations, log.facts)
    }
}

struct Inputs<'a> {
    caller: &'a Caller,
    reader: Reader,
    encoding: Encoding,
    job: Job,
    empty: Vec<String>,
}

impl Inputs<'_> {
    fn read_path(&mut self, path: &Path) {
        let progress = self.caller.progress(&format!("reading {}", path.display()));
        if !self.caller.path(path).is_dir() {
            return self.read_file(path, false, &progress);
        }
        let files = log::files_in(&self.caller.path(path));
        if files.is_empty() {
            let why = format!(
                "{} holds no log (.log, .out, .err, .txt and the like); name the files themselves",
                path.display()
            );
            self.job.reading.unreadable.push(why);
        }
        for file in files {
            match file {
                Ok(file) => self.read_file(&self.caller.as_given(path, &file), true, &progress),
                Err(why) => self.job.reading.unreadable.push(why),
            }
        }
    }

    fn read_file(&mut self, path: &Path, is_in_folder: bool, progress: &Progress) {
        let source = path.display().to_string();
        match File::open(self.caller.path(path)) {
            Ok(file) => {
                let total = file.metadata().map_or(0, |metadata| metadata.len());
                self.read(&source, &mut Watched { file, source: &source, done: 0, total, progress }, is_in_folder);
            }
            Err(error) => self.job.reading.unreadable.push(match error.kind() {
                io::ErrorKind::NotFound => format!("there is no file {source}; check the path, or pipe the log in"),
                _ => format!("cannot read {source}: {error}"),
            }),
        }
    }

    fn read(&mut self, source: &str, input: &mut dyn Read, is_in_folder: bool) {
        match self.reader.read_from(source, input, self.encoding) {
            Ok(log) if log.lines == 0 && !is_in_folder && !source.ends_with(".ipynb") => {
                self.empty.push(source.to_owned())
            }
            Ok(log) => self.job.add(log),
            Err(Failure { why, partial: None }) if is_in_folder => {
                self.job.reading.skipped.push(Skipped::new("not a log", why))
            }
            Err(Failure { why, partial }) => {
                self.job.reading.unreadable.push(why);
                partial.into_iter().for_each(|log| self.job.add(*log));
            }
        }
    }

    /// An empty file beside others is normal, as for a job's standard output.
    fn finish(mut self) -> Job {
        let reading = &mut self.job.reading;
        for source in self.empty {
            if reading.checked.is_empty() {
                reading.unreadable.push(format!("{source} is empty; errors go to standard error, so capture it too, as in `python train.py 2>&1 | mldoctor explain`"));
            } else {
                reading.skipped.push(Skipped::new(source, "it is empty"));
            }
        }
        self.job.settle();
        self.job
    }
}

/// Whether a file that a traceback quotes is on this machine, with that very line, and no other is missing.
fn ran_here(witnesses: &[Witness], caller: &Caller) -> bool {
    const LARGEST_SOURCE: u64 = 4 << 20;
    let is_quoted = |witness: &Witness| {
        let is_file = fs::metadata(&witness.path).is_ok_and(|metadata| metadata.is_file());
        let Some(file) = is_file.then(|| File::open(&witness.path).ok()).flatten() else { return false };
        let line = BufReader::new(file.take(LARGEST_SOURCE)).split(b'\n').nth(witness.line.saturating_sub(1) as usize);
        line.and_then(Result::ok).is_some_and(|line| String::from_utf8_lossy(&line).contains(&witness.source))
    };
    // Opening a share would reach out to the machine that the log names.
    let is_share = |witness: &Witness| witness.path.chars().take(2).all(|c| matches!(c, '/' | '\\'));
    let is_missing = |witness: &Witness| witness.path.contains("site-packages") && !caller.path(&witness.path).exists();
    let is_absolute = |witness: &&Witness| Path::new(&witness.path).is_absolute();
    !witnesses.iter().any(is_share)
        && !witnesses.iter().any(is_missing)
        && witnesses.iter().filter(is_absolute).any(is_quoted)
}

/// Tells a terminal how far a long read has come.
struct Watched<'a> {
    file: File,
    source: &'a str,
    done: u64,
    total: u64,
    progress: &'a Progress<'a>,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        const STEP: u64 = 8 << 20;
        let count = self.file.read(buffer)?;
        if self.done == 0 || (self.done + count as u64) / STEP > self.done / STEP {
            let (done, total) = (size::show(self.done), size::show(self.total.max(self.done)));
            self.progress.set(&format!("read {done} of {total} of {}", self.source));
        }
        self.done += count as u64;
        Ok(count)
    }
}
