//! The calls that start worker processes, and what each sends to them.

use super::alarm::Group;
use super::heap::Shape;
use super::library::last_part;
use super::machine::{Context, Machine, Recovery};
use super::value::{Args, Site, Value};
use crate::model::kinds::files::{ForkRequested, WorkersOnImport};
use crate::model::words::{Outlook, Pickler, Starter};

const LOADER_ARGUMENTS: &[(usize, &str)] = &[
    (0, "dataset"),
    (2, "shuffle"),
    (5, "num_workers"),
    (6, "collate_fn"),
    (10, "worker_init_fn"),
    (11, "multiprocessing_context"),
];
const LOADER_HOOKS: &[&str] = &["train_dataloader", "val_dataloader", "test_dataloader", "predict_dataloader"];
/// A library's function with one of these in its name is taken to iterate a loader that it is given.
const ITERATING_WORDS: &[&str] =
    &["fit", "train", "eval", "valid", "test", "predict", "infer", "run", "epoch", "find", "update_bn"];

/// One starting of workers.
#[derive(Clone)]
pub struct Start<'a> {
    pub starter: Starter,
    /// Where the loader or pool was made, and where its workers start.
    pub sites: Vec<Site<'a>>,
    /// The start method, if the code chose one.
    pub chosen: Option<String>,
    /// Whether there surely are workers.
    pub is_sure: bool,
    /// The objects go through a queue, and so are pickled even under fork.
    pub is_queued: bool,
    pub pickler: Pickler,
}

impl<'a> Machine<'a> {
    fn start(&self, starter: Starter, made: &Value<'a>, context: &Value<'a>, site: Site<'a>) -> Start<'a> {
        let made_at = if let Some((_, Shape::Foreign(_, site))) = self.heap.shape(made) { Some(site) } else { None };
        let named = self.argument(context, 0, "method");
        let chosen = context.as_str().or(named.as_str()).or_else(|| self.heap.get(self.process, "method")?.as_str());
        let sites = made_at.into_iter().chain([site]).collect();
        let (is_sure, chosen) = (!self.context.speculative, chosen.map(str::to_owned));
        Start { starter, sites, chosen, is_sure, is_queued: false, pickler: Pickler::Pickle }
    }

    pub fn start_method(&self, start: &Start) -> String {
        start.chosen.clone().unwrap_or_else(|| self.project.settings.start_method(self.platform).to_owned())
    }

    /// What will come of a fault that only `spawn` and `forkserver` show. None if the code asks for `fork`.
    pub fn outlook(&self, start: &Start, is_sure: bool, even_under_fork: bool) -> Option<Outlook> {
        match self.start_method(start).as_str() {
            "fork" if !even_under_fork => start.chosen.is_none().then_some(Outlook::NotPortable),
            _ if start.is_sure && is_sure => Some(Outlook::Fails),
            _ => Some(Outlook::MayFail),
        }
    }

    /// The same for a failure to pickle, which is raised in the process that sends and so can be caught there.
    pub fn sending_outlook(&self, start: &Start, is_sure: bool, even_under_fork: bool) -> Option<Outlook> {
        let recovery = self.context.recovery;
        self.outlook(start, is_sure && recovery == Recovery::None, even_under_fork)
            .filter(|_| recovery != Recovery::FallsBack)
    }

    /// Each worker imports the script again, and must not get here when it does.
    fn need_guard(&mut self, start: &Start<'a>) {
        let is_rerun = !self.entry.source.is_notebook && !self.entry.path.ends_with("__main__.py");
        let outermost = self.context.outermost.filter(|_| is_rerun && !self.context.guarded);
        if let Some((outermost, outlook)) = outermost.zip(self.outlook(start, true, false)) {
            let seen = WorkersOnImport { starter: start.starter, start_method: self.start_method(start), outlook };
            let sites: Vec<_> = [outermost].into_iter().chain(start.sites.iter().rev().copied()).collect();
            self.raise(seen, &sites, Group::Entry).outlook = Some(outlook);
        }
    }

    /// Follows a function into its worker, where it may start workers of its own.
    fn work(&mut self, start: &Start<'a>, function: &Value<'a>, args: Args<'a>, site: Site<'a>) {
        self.aside(Context { guarded: true, ..self.context }, |machine| {
            if let Some(method) = &start.chosen {
                machine.heap.set(machine.process, "method", Value::text(method));
            }
            machine.call(function, args, site);
        });
    }

    pub fn is_loader(&self, value: &Value<'a>) -> bool {
        self.heap.path(value) == Some("torch.utils.data.DataLoader")
    }

    pub fn is_torch_dataset(&self, value: &Value<'a>) -> bool {
        let bases = self.class_of(value).map(|class| self.foreign_bases(class)).unwrap_or_default();
        let mut paths = bases.iter().map(|base| &**base).chain(self.heap.path(value));
        paths.any(|path| path.starts_with("torch.utils.data.") || path.starts_with("torchvision.datasets."))
    }

    pub fn call_multiprocessing(&mut self, path: &str, args: &Args<'a>, site: Site<'a>) -> Option<Value<'a>> {
        let context = args.keyword("context").or(args.keyword("mp_context")).cloned().unwrap_or_default();
        match path {
            _ if is_loader_class(path) => return Some(self.make_loader(args, site)),
            "torch.utils.data.random_split" => {
                let part = self.heap.foreign("torch.utils.data.Subset", Args::of([args.value(0, "dataset")]), site);
                return Some(self.heap.list(vec![part], true));
            }
            "multiprocessing.parent_process" => return Some(Value::Guard(false)),
            "multiprocessing.get_start_method" => {
                self.asked_platform = true;
                return Some(Value::text(&self.start_method(&self.start(Starter::Process, &context, &context, site))));
            }
            "multiprocessing.get_all_start_methods" => {
                self.asked_platform = true;
                let count = if self.platform == crate::model::facts::Os::Windows { 1 } else { 3 };
                let methods = ["spawn", "fork", "forkserver"].into_iter().take(count).map(Value::text).collect();
                return Some(self.heap.list(methods, false));
            }
            "multiprocessing.get_context" => self.note_method(&args.first(), site),
            "multiprocessing.set_start_method" => {
                self.note_method(&args.first(), site);
                self.heap.set(self.process, "method", args.first());
            }
            "joblib.parallel_backend" | "joblib.parallel_config" => {
                let chosen = args.get(0, "backend").or(args.keyword("prefer")).or(args.keyword("require"));
                self.heap.set(self.process, "joblib", chosen?.clone());
            }
            "copyreg.pickle" => self.heap.set(self.process, "copyreg", Value::Bool(true)),
            "multiprocessing.Manager" => self.need_guard(&self.start(Starter::Manager, &Value::None, &context, site)),
            "multiprocessing.Pool" => self.start_pool(Starter::Pool, &Value::None, args, &context, 1, site),
            "multiprocessing.spawn" | "multiprocessing.start_processes" => {
                let method = args.get(5, "start_method").cloned().unwrap_or(Value::text("spawn"));
                let start = self.start(Starter::TorchSpawn, &Value::None, &method, site);
                let arguments = self.spread_out(args.get(1, "args")).after(Value::Unknown);
                self.run_task(&start, ("fn", &args.value(0, "fn")), arguments, site);
            }
            "tqdm.contrib.concurrent.process_map" => {
                let start = Start { is_queued: true, ..self.start(Starter::ProcessMap, &Value::None, &context, site) };
                let items: Vec<_> = args.skip(1).positional.iter().map(|it| self.iterate(it, site)).collect();
                self.run_task(&start, ("the function", &args.first()), Args::of(items), site);
            }
            _ => {}
        }
        None
    }

    fn note_method(&mut self, method: &Value<'a>, site: Site<'a>) {
        let is_tried = self.context.shielded || self.context.conditional || self.context.speculative;
        let is_missing = self.platform == crate::model::facts::Os::Windows && self.project.settings.os == self.platform;
        if let Some(method @ ("fork" | "forkserver")) = method.as_str().filter(|_| is_missing && !is_tried) {
            self.raise(ForkRequested { start_method: method.to_owned() }, &[site], Group::Entry);
        }
    }

    fn make_loader(&mut self, args: &Args<'a>, site: Site<'a>) -> Value<'a> {
        let given =
            |&(position, name): &(usize, &str)| (name.into(), args.get(position, name).cloned().unwrap_or(Value::None));
        let kept = Args { named: LOADER_ARGUMENTS.iter().map(given).collect(), ..Args::default() };
        self.note_method(&args.value(11, "multiprocessing_context"), site);
        if self.truth(&args.value(2, "shuffle")) == Some(true) {
            self.length(&args.value(0, "dataset"), site);
        }
        self.heap.foreign("torch.utils.data.DataLoader", kept, site)
    }

    pub fn iterate_loader(&mut self, loader: &Value<'a>, site: Site<'a>) -> Value<'a> {
        let [dataset, _, workers, collate, init, context] =
            std::array::from_fn(|index| self.argument(loader, usize::MAX, LOADER_ARGUMENTS[index].1));
        match self.truth(&workers) {
            // The main process reads the samples itself, and so opens what was to be opened lazily.
            Some(false) => _ = self.item(&dataset, &Value::Unknown, site),
            has_workers => {
                let mut start = self.start(Starter::DataLoader, loader, &context, site);
                start.is_sure &= has_workers.is_some();
                self.need_guard(&start);
                for (name, value) in [("dataset", dataset), ("collate_fn", collate), ("worker_init_fn", init)] {
                    self.send(&start, name, &value);
                }
            }
        }
        Value::Unknown
    }

    /// Code that cannot be followed was given these arguments.
    pub fn hand_over(&mut self, args: &Args<'a>, site: Site<'a>) {
        args.values().for_each(|value| self.consume(value, site));
    }

    pub fn hand_over_by_name(&mut self, name: &str, args: &Args<'a>, site: Site<'a>) {
        if name.starts_with(char::is_lowercase) && ITERATING_WORDS.iter().any(|word| name.contains(word)) {
            self.hand_over(args, site);
        }
    }

    /// Iterates a loader, those in a list, or those that a Lightning module would make.
    pub fn consume(&mut self, value: &Value<'a>, site: Site<'a>) {
        let listed = value.id().filter(|&id| matches!(self.heap[id].shape, Shape::List | Shape::Dict));
        let listed: Vec<_> =
            listed.map_or(vec![value.clone()], |id| self.heap.contents(id).values().cloned().collect());
        for value in listed.iter().flat_map(Value::alternatives) {
            let part = self.foreign_part(value);
            if self.is_loader(&part) {
                self.iterate_loader(&part, site);
            }
            let defines = |hook: &&str| self.class_of(value).and_then(|it| self.class_attribute(it, hook)).is_some();
            let hooks: Vec<_> = LOADER_HOOKS.iter().copied().filter(defines).collect();
            if !hooks.is_empty() {
                self.call_special(value, "setup", Args::of([Value::Unknown]), site);
            }
            for hook in hooks {
                let loaders = self.call_special(value, hook, Args::default(), site).unwrap_or_default();
                self.step(|it| it.consume(&loaders, site));
            }
        }
    }

    /// The arguments that `args=(...)` stands for.
    fn spread_out(&self, arguments: Option<&Value<'a>>) -> Args<'a> {
        match arguments.map(|list| list.id().filter(|_| self.heap.items(list).is_some())) {
            Some(Some(list)) => self.heap.contents(list),
            Some(None) => Args { rest: Some(Value::Unknown), ..Args::default() },
            None => Args::default(),
        }
    }

    fn run_task(&mut self, start: &Start<'a>, (role, function): (&str, &Value<'a>), args: Args<'a>, site: Site<'a>) {
        if start.pickler != Pickler::Cloudpickle && start.starter != Starter::Pool {
            self.need_guard(start);
        }
        self.send_callable(start, role, function);
        args.values().for_each(|value| self.send(start, "an argument", value));
        self.work(start, function, args, site);
    }

    /// `position` is that of `initializer`, which `initargs` follows.
    fn start_pool(
        &mut self,
        starter: Starter,
        pool: &Value<'a>,
        args: &Args<'a>,
        context: &Value<'a>,
        position: usize,
        site: Site<'a>,
    ) {
        let start = self.start(starter, pool, context, site);
        self.need_guard(&start);
        self.send_callable(&start, "initializer", &args.value(position, "initializer"));
        self.send(&start, "initargs", &args.value(position + 1, "initargs"));
    }

    pub fn worker_method(
        &mut self,
        receiver: &Value<'a>,
        name: &str,
        args: &Args<'a>,
        site: Site<'a>,
    ) -> Option<Value<'a>> {
        let part = self.foreign_part(receiver);
        let made_with = part.id().map(|id| self.heap.contents(id)).unwrap_or_default();
        let path = self.heap.path(&part).unwrap_or_default().to_owned();
        match (path.as_str(), name) {
            ("multiprocessing.get_context", _) => {
                let mut args = args.clone();
                args.named.push(("context".into(), part));
                return Some(self.call_library(&format!("multiprocessing.{name}"), args, site));
            }
            ("multiprocessing.Process", "start") => {
                let start = self.start(Starter::Process, &part, &made_with.value(usize::MAX, "context"), site);
                let mut arguments = self.spread_out(made_with.get(3, "args"));
                arguments.named = self.entries(&made_with.value(4, "kwargs")).named;
                self.run_task(&start, ("target", &made_with.value(1, "target")), arguments, site);
                if *receiver != part {
                    self.send(&start, "the process", receiver);
                }
            }
            ("multiprocessing.Pool", _) if name.contains("map") || name.starts_with("apply") => {
                let context = made_with.value(4, "context");
                let start = Start { is_queued: true, ..self.start(Starter::Pool, &part, &context, site) };
                let arguments = if name.starts_with("apply") {
                    Args { named: self.entries(&args.value(2, "kwds")).named, ..self.spread_out(args.get(1, "args")) }
                } else {
                    let item = self.iterate(&args.value(1, "iterable"), site);
                    if name.starts_with("star") { self.spread_out(Some(&item)) } else { Args::of([item]) }
                };
                self.run_task(&start, ("the function", &args.value(0, "func")), arguments, site);
            }
            ("concurrent.futures.ProcessPoolExecutor", "map" | "submit") => {
                let (starter, context) = (Starter::ProcessPoolExecutor, made_with.value(1, "mp_context"));
                self.start_pool(starter, &part, &made_with, &context, 2, site);
                let start = Start { is_queued: true, ..self.start(starter, &part, &context, site) };
                let mut arguments = args.skip(1);
                if name == "map" {
                    arguments =
                        Args::of(arguments.positional.iter().map(|it| self.iterate(it, site)).collect::<Vec<_>>());
                }
                self.run_task(&start, ("the function", &args.first()), arguments, site);
            }
            _ => return self.framework_method(&part, &path, name, args, site),
        }
        Some(Value::Unknown)
    }

    /// Methods of libraries that make loaders and pools of their own.
    fn framework_method(
        &mut self,
        object: &Value<'a>,
        path: &str,
        name: &str,
        args: &Args<'a>,
        site: Site<'a>,
    ) -> Option<Value<'a>> {
        let is_trainer =
            last_part(path).ends_with("Trainer") && (path.starts_with("transformers.") || path.starts_with("trl."));
        match name {
            "prepare" | "setup_dataloaders" if path.starts_with("accelerate.") || path.ends_with("Fabric") => {
                let is_single = args.positional.len() == 1;
                return Some(if is_single { args.first() } else { self.heap.list(args.positional.clone(), false) });
            }
            "train" | "evaluate" if is_trainer => {
                let options = self.argument(object, 1, "args");
                let workers = options.id().and_then(|id| self.heap.get(id, "dataloader_num_workers")).cloned()?;
                let dataset =
                    self.argument(object, usize::MAX, if name == "train" { "train_dataset" } else { "eval_dataset" });
                let collate = self.argument(object, 2, "data_collator");
                let named = vec![("num_workers".into(), workers), ("collate_fn".into(), collate)];
                let loader = self.make_loader(&Args { named, ..Args::of([dataset]) }, site);
                self.iterate_loader(&loader, site);
            }
            // Ultralytics uses eight workers by default, but none when it trains on the CPU.
            "train" if path.starts_with("ultralytics.") => {
                let is_on_cpu = matches!(args.keyword("device").and_then(Value::as_str), Some("cpu" | "mps"));
                if !is_on_cpu && args.keyword("workers").is_none_or(|workers| self.truth(workers) != Some(false)) {
                    let start =
                        Start { is_sure: false, ..self.start(Starter::Ultralytics, &Value::None, &Value::None, site) };
                    self.need_guard(&start);
                }
            }
            "map" | "filter" => {
                let processes =
                    args.keyword("num_proc").filter(|count| !matches!(count, Value::None | Value::Int(..=1)))?;
                let mut start = self.start(Starter::DatasetsMap, &Value::None, &Value::None, site);
                (start.pickler, start.is_queued) = (Pickler::Dill, true);
                start.is_sure &= processes.is_positive();
                let arguments =
                    Args { rest: Some(Value::Unknown), ..self.entries(&args.value(usize::MAX, "fn_kwargs")) };
                self.run_task(&start, ("the function", &args.value(0, "function")), arguments, site);
            }
            _ => return None,
        }
        Some(Value::Unknown)
    }

    /// `Parallel(n_jobs=...)(delayed(f)(x) for x in ...)`
    pub fn run_parallel(&mut self, options: &Args<'a>, tasks: &Value<'a>, site: Site<'a>) -> Value<'a> {
        let task = self.iterate(tasks, site);
        let backend = options.keyword("backend").or(options.keyword("prefer")).or(options.keyword("require"));
        let backend = backend.or(self.heap.get(self.process, "joblib"));
        let uses_processes = backend.is_none_or(|it| matches!(it.as_str(), Some("loky" | "processes")));
        if let Some(jobs) =
            options.get(0, "n_jobs").filter(|it| uses_processes && !matches!(it, Value::None | Value::Int(1)))
        {
            let mut start = self.start(Starter::Joblib, &Value::None, &Value::None, site);
            (start.pickler, start.is_queued) = (Pickler::Cloudpickle, true);
            start.is_sure &= matches!(jobs, Value::Int(_) | Value::Positive);
            self.run_task(&start, ("the task", &task), Args::default(), site);
        }
        Value::Unknown
    }
}

fn is_loader_class(path: &str) -> bool {
    matches!(
        path,
        "torch.utils.data.DataLoader"
            | "torch_geometric.loader.DataLoader"
            | "monai.data.DataLoader"
            | "torchdata.stateful_dataloader.StatefulDataLoader"
    )
}
