//! The state of one abstract run of a script: frames, variables and branches.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use ruff_text_size::Ranged;

use super::alarm::{Alarm, Unit};
use super::heap::{Heap, Id, Shape};
use super::project::{File, Project};
use super::tensorflow::Tracing;
use super::value::{Function, Home, Site, Value};
use crate::model::facts::Os;

const MOST_NESTING: u32 = 400;

#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    Next,
    Continue,
    Break,
    Return,
    Raise,
}

pub struct Frame<'a> {
    pub file: &'a File,
    pub scope: Id,
    pub function: Option<Rc<Function<'a>>>,
    /// Whether a `def` here would make a local function.
    pub is_local: bool,
    /// The first argument, for `super()`.
    pub receiver: Value<'a>,
    /// What has been returned or yielded so far.
    pub result: Value<'a>,
    /// Names declared `global` or `nonlocal`, with the scope that holds each.
    pub outer_names: Vec<(&'a str, Id)>,
}

impl<'a> Frame<'a> {
    pub fn new(file: &'a File, scope: Id) -> Self {
        let (receiver, result) = (Value::Unknown, Value::Never);
        Self { file, scope, function: None, is_local: false, receiver, result, outer_names: Vec::new() }
    }
}

/// How the code that is running was reached.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// A worker that imports the script would not get here.
    pub guarded: bool,
    /// Nothing shows that the program gets here with these values.
    pub speculative: bool,
    /// The call or import in the script's top level that led here.
    pub outermost: Option<Site<'a>>,
    pub tracing: Tracing<'a>,
    /// Inside a branch whose condition is unknown.
    pub conditional: bool,
    /// Inside a `try` that would swallow a tensor's AttributeError or TypeError.
    pub shielded: bool,
    pub recovery: Recovery,
    pub loops: u8,
}

/// What the enclosing `try` statements do about an object that cannot be pickled.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Recovery {
    #[default]
    None,
    /// The program goes on, perhaps without its work done.
    Survives,
    /// It gets the same result in another way.
    FallsBack,
}

pub struct Machine<'a> {
    pub project: &'a Project<'a>,
    pub entry: &'a File,
    /// The modules that a notebook writes for itself.
    pub written: &'a [File],
    pub platform: Os,
    pub asked_platform: bool,
    /// Whether the top level loops, or calls a function for its effect, as a script does and a library does not.
    pub acts_as_script: bool,
    pub heap: Heap<'a>,
    /// Settings of the process, such as the start method. They are on the heap to be merged like variables.
    pub process: Id,
    pub frame: Frame<'a>,
    pub callers: Vec<Frame<'a>>,
    pub context: Context<'a>,
    pub search_path: Vec<PathBuf>,
    pub modules: BTreeMap<PathBuf, Id>,
    pub steps_left: u32,
    nesting: u32,
    pub alarms: Vec<Alarm>,
    /// The functions and imported modules that ran.
    pub reached: HashSet<Unit>,
}

impl<'a> Machine<'a> {
    pub fn new(project: &'a Project<'a>, entry: &'a File, written: &'a [File], platform: Os) -> Self {
        let mut heap = Heap::default();
        let process = heap.add(Shape::Dict);
        let scope = heap.add(Shape::Dict);
        heap.set(scope, "__name__", Value::MainName("__main__"));
        heap.set(scope, "__file__", Value::text(&entry.path.to_string_lossy()));
        Self {
            project,
            entry,
            written,
            platform,
            asked_platform: false,
            acts_as_script: false,
            heap,
            process,
            frame: Frame::new(entry, scope),
            callers: Vec::new(),
            context: Context::default(),
            search_path: Vec::new(),
            modules: BTreeMap::new(),
            steps_left: 0,
            nesting: 0,
            alarms: Vec::new(),
            reached: HashSet::new(),
        }
    }

    pub fn site(&self, node: impl Ranged) -> Site<'a> {
        Site {
            file: self.frame.file,
            range: node.range(),
            function: self.frame.function.as_ref().and_then(|it| it.name),
        }
    }

    /// Notes the place that is running, if it is in the script's top level.
    pub fn enter(&mut self, node: impl Ranged) -> Site<'a> {
        let site = self.site(node);
        if self.callers.is_empty() {
            self.context.outermost = Some(site);
        }
        site
    }

    /// Every recursive step goes through here, which bounds both time and stack.
    pub fn step<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.steps_left == 0 || self.nesting >= MOST_NESTING {
            return None;
        }
        self.steps_left -= 1;
        self.nesting += 1;
        let result = work(self);
        self.nesting -= 1;
        Some(result)
    }

    pub fn within<T>(&mut self, context: Context<'a>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = work(self);
        self.context = outer;
        result
    }

    pub fn in_frame(&mut self, frame: Frame<'a>, work: impl FnOnce(&mut Self)) -> Value<'a> {
        self.callers.push(std::mem::replace(&mut self.frame, frame));
        work(self);
        self.callers.pop().map(|caller| std::mem::replace(&mut self.frame, caller).result).unwrap_or_default()
    }

    /// Runs something that must leave no trace here, as what a worker does leaves none.
    pub fn aside<T>(&mut self, context: Context<'a>, work: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.heap.mark();
        let result = self.within(context, work);
        self.heap.undo(mark);
        result
    }

    /// Runs each arm from the same state, and merges what those that carry on leave behind.
    pub fn branch(&mut self, arms: usize, mut run: impl FnMut(&mut Self, usize) -> Flow) -> Flow {
        let mut ran = Vec::new();
        for arm in 0..arms {
            let mark = self.heap.mark();
            let flow = self.within(Context { conditional: true, ..self.context }, |machine| run(machine, arm));
            ran.push((flow, self.heap.undo(mark)));
        }
        let flows = [Flow::Next, Flow::Continue, Flow::Break, Flow::Return];
        let flow = flows.into_iter().find(|flow| ran.iter().any(|(it, _)| it == flow)).unwrap_or(Flow::Raise);
        ran.retain(|(it, _)| *it != Flow::Raise);
        let locals = self.frame.scope;
        let (leaving, staying): (Vec<_>, Vec<_>) = ran.into_iter().partition(|(it, _)| *it == Flow::Return);
        let (own, mut shared): (Vec<_>, Vec<_>) = (staying.into_iter().map(|(_, writes)| writes))
            .map(|writes| writes.into_iter().partition(|(slot, _)| slot.0 == locals))
            .unzip();
        // An arm that returns takes its variables with it, but not what it did to objects.
        for (_, mut writes) in leaving {
            writes.retain(|slot, _| slot.0 != locals);
            shared.push(writes);
        }
        self.heap.merge(&own);
        self.heap.merge(&shared);
        flow
    }

    /// Does something for each alternative of a value.
    pub fn each(
        &mut self,
        values: &[Value<'a>],
        mut work: impl FnMut(&mut Self, &Value<'a>) -> Value<'a>,
    ) -> Value<'a> {
        let mut results = Vec::new();
        self.branch(values.len(), |machine, arm| {
            results.push(work(machine, &values[arm]));
            Flow::Next
        });
        Value::join_all(results)
    }

    /// A scope and those that enclose it, innermost first. The last is a module's.
    pub fn scopes(&self, innermost: Id) -> impl Iterator<Item = Id> {
        let parent = |scope: &Id| if let Shape::Scope(parent) = self.heap[*scope].shape { Some(parent) } else { None };
        std::iter::successors(Some(innermost), parent)
    }

    /// The scope that a function defined here would see. A class's body is no part of it.
    pub fn closure(&self) -> Id {
        let frames = std::iter::once(&self.frame).chain(self.callers.iter().rev());
        let mut scopes = frames.map(|frame| frame.scope);
        scopes.find(|&scope| !matches!(self.heap[scope].shape, Shape::Class(_))).unwrap_or(self.frame.scope)
    }

    pub fn globals(&self) -> Id {
        self.scopes(self.closure()).last().unwrap_or(self.frame.scope)
    }

    pub fn variable(&mut self, name: &str) -> Value<'a> {
        let mut scopes = std::iter::once(self.frame.scope).chain(self.scopes(self.closure()));
        let found = scopes.find_map(|scope| self.heap.get(scope, name)).cloned();
        drop(scopes);
        match found.or_else(|| self.starred(self.globals(), name)) {
            Some(value) => self.settle(value),
            None => super::builtins::named(name),
        }
    }

    pub fn bind(&mut self, name: &str, value: Value<'a>) {
        let outer = self.frame.outer_names.iter().find(|(outer, _)| *outer == name);
        self.heap.set(outer.map_or(self.frame.scope, |&(_, scope)| scope), name, value);
    }

    /// Where a function or class that is defined now has its home.
    pub fn home(&self, name: &str) -> Home {
        if self.frame.is_local && !self.frame.outer_names.iter().any(|(outer, _)| *outer == name) {
            Home::Function
        } else if !std::ptr::eq(self.frame.file, self.entry) {
            Home::Module
        } else if self.entry.source.is_notebook {
            Home::Notebook
        } else if self.context.guarded {
            Home::Guard
        } else {
            Home::Module
        }
    }
}
