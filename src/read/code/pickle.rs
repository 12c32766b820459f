//! Walks an object as pickle would, in search of what cannot make the journey to a worker.

use std::collections::HashSet;

use ruff_python_ast::Expr;
use ruff_python_ast::visitor::{self, Visitor};

use super::alarm::Group;
use super::heap::{Id, Shape};
use super::machine::Machine;
use super::value::{Args, Body, Function, Home, Site, Value};
use super::workers::Start;
use crate::model::kinds::files::{SentToWorker, UnpicklableSent};
use crate::model::words::{DefinedIn, Definition, Pickler};

/// Libraries' objects that keep the functions and objects that they are made with.
const KEEPERS: &[&str] = &[
    "functools.partial",
    "collections.defaultdict",
    "collections.deque",
    "argparse.Namespace",
    "types.SimpleNamespace",
    "torch.utils.data.",
    "torch.nn.Sequential",
    "torchvision.transforms.",
    "torchvision.datasets.",
    "torch_geometric.",
    "albumentations.",
    "monai.",
];
/// An attribute of a handle with one of these names is a bound method, which holds the handle.
const METHODS: &[&str] =
    &["parse", "tokenize", "encode", "decode", "analyze", "execute", "read", "write", "apply", "run"];

struct Search<'s, 'a> {
    start: &'s Start<'a>,
    seen: HashSet<Id>,
    /// The way from what was sent to the value at hand.
    trail: Vec<String>,
    /// The class whose attribute leads to it.
    holder: Option<(&'a str, String)>,
    is_sure: bool,
}

impl<'a> Machine<'a> {
    pub fn send(&mut self, start: &Start<'a>, role: &str, value: &Value<'a>) {
        let mut search =
            Search { start, seen: HashSet::new(), trail: vec![role.to_owned()], holder: None, is_sure: true };
        self.aside(self.context, |it| it.pickle(value, &mut search));
    }

    /// An attribute that is called is a bound method, whatever its name.
    pub fn send_callable(&mut self, start: &Start<'a>, role: &str, value: &Value<'a>) {
        self.send(start, role, if let Value::Member(holder, _) = value { holder } else { value });
    }

    fn pickle(&mut self, value: &Value<'a>, search: &mut Search<'_, 'a>) {
        self.step(|machine| match value {
            Value::Either(all) => {
                let was_sure = std::mem::replace(&mut search.is_sure, false);
                all.iter().for_each(|it| machine.pickle(it, search));
                search.is_sure = was_sure;
            }
            Value::Function(function) => machine.pickle_function(function, search),
            Value::Method(_, receiver) => machine.pickle(receiver, search),
            Value::Member(holder, name) if METHODS.contains(&&**name) && machine.heap.path(holder).is_some() => {
                machine.pickle(holder, search);
            }
            Value::Name(name) if machine.is_module(name) => {
                machine.unpicklable("types.ModuleType", search.start.sites[0], search);
            }
            Value::Object(id) if search.seen.insert(*id) => machine.pickle_object(*id, search),
            _ => {}
        });
    }

    /// A dotted name may be anything, but one without a dot was imported as a module.
    fn is_module(&self, name: &str) -> bool {
        !name.contains('.') && name != "slice" && super::builtins::named(name) == Value::Unknown
    }

    fn pickle_object(&mut self, id: Id, search: &mut Search<'_, 'a>) {
        match self.heap[id].shape.clone() {
            Shape::Class(class) => self.find_by_name(Definition::Class, class.name, class.home, class.site, search),
            Shape::Instance(class) => self.pickle_instance(id, class, search),
            Shape::Module(_) => _ = self.unpicklable("types.ModuleType", search.start.sites[0], search),
            Shape::Foreign(path, _) if &*path == "vars" => {
                self.mapping(&Value::Object(id)).into_iter().for_each(|id| self.pickle_slots(id, search));
            }
            Shape::Foreign(path, site) if self.unpicklable(&path, site, search) => {}
            Shape::Foreign(path, _) if !KEEPERS.iter().any(|keeper| path.starts_with(keeper)) => {}
            _ => {
                self.heap[id].items.clone().iter().for_each(|item| self.pickle(item, search));
                self.pickle_slots(id, search);
            }
        }
    }

    fn pickle_instance(&mut self, id: Id, class: Id, search: &mut Search<'_, 'a>) {
        let (instance, site) = (Value::Object(id), search.start.sites[0]);
        let reduced = (self.call_special(&instance, "__reduce_ex__", Args::of([Value::Int(4)]), site))
            .or_else(|| self.call_special(&instance, "__reduce__", Args::default(), site));
        if let Some(reduced) = reduced {
            return self.pickle(&reduced, search);
        }
        self.pickle(&Value::Object(class), search);
        let name = self.ancestors(class).first().map_or("", |(_, class)| class.name);
        let outer = search.holder.replace((name, String::new()));
        // A base that is out of sight may have a `__getstate__`.
        let is_plain = |base: &std::rc::Rc<str>| &**base != "?";
        let was_sure = search.is_sure;
        match self.call_special(&instance, "__getstate__", Args::default(), site) {
            Some(state) => self.pickle(&state, search),
            None => {
                search.is_sure &= self.foreign_bases(class).iter().all(is_plain);
                if let Some((_, Shape::Foreign(path, site))) = self.heap.shape(&self.foreign_part(&instance)) {
                    self.unpicklable(&path, site, search);
                }
                self.pickle_slots(id, search);
            }
        }
        (search.holder, search.is_sure) = (outer, was_sure);
    }

    fn pickle_slots(&mut self, id: Id, search: &mut Search<'_, 'a>) {
        // ImageFolder uses `is_valid_file` while it lists the folder, and does not keep it.
        for (name, value) in self.heap.contents(id).named.iter().filter(|(name, _)| &**name != "is_valid_file") {
            let outer = search.holder.clone();
            if let Some((_, attribute)) = search.holder.as_mut().filter(|(_, attribute)| attribute.is_empty()) {
                attribute.push_str(name);
            }
            search.trail.push(name.to_string());
            self.pickle(value, search);
            search.trail.pop();
            search.holder = outer;
        }
    }

    fn pickle_function(&mut self, function: &Function<'a>, search: &mut Search<'_, 'a>) {
        let pickler = search.start.pickler;
        if pickler == Pickler::Pickle {
            let what = if function.name.is_some() { Definition::Function } else { Definition::Lambda };
            return self.find_by_name(what, function.name.unwrap_or("<lambda>"), function.home, function.site, search);
        }
        // These picklers send the code itself, with the variables that it uses.
        let is_importable = function.home == Home::Module && !std::ptr::eq(function.site.file, self.entry);
        if is_importable && function.name.is_some() {
            return;
        }
        let mut scopes: Vec<_> = self.scopes(function.closure).collect();
        if pickler == Pickler::Dill {
            scopes.pop();
        }
        for name in free_names(function) {
            let value = scopes.iter().find_map(|&scope| self.heap.get(scope, name)).cloned();
            let is_new = !search.trail.iter().any(|step| step == name);
            if let Some(value) = value.filter(|_| is_new) {
                search.trail.push(name.to_owned());
                self.pickle(&value, search);
                search.trail.pop();
            }
        }
    }

    fn find_by_name(&mut self, what: Definition, name: &str, home: Home, site: Site<'a>, search: &Search<'_, 'a>) {
        let defined_in = match home {
            _ if search.start.pickler != Pickler::Pickle => return,
            Home::Module if what != Definition::Lambda => return,
            Home::Module => DefinedIn::Module,
            Home::Function => DefinedIn::Function,
            Home::Notebook => DefinedIn::Notebook,
            Home::Guard => DefinedIn::Guard,
        };
        let (start, has_no_name) = (search.start, what == Definition::Lambda || home == Home::Function);
        let Some(outlook) = self.sending_outlook(start, search.is_sure, start.is_queued && has_no_name) else { return };
        let seen = SentToWorker {
            what,
            name: name.to_owned(),
            defined_in,
            via: search.trail.join("."),
            starter: start.starter,
            start_method: self.start_method(start),
            outlook,
        };
        let group = if has_no_name { Group::Site } else { Group::Entry };
        self.raise(seen, &[&[site], start.sites.as_slice()].concat(), group).outlook = Some(outlook);
    }

    /// Whether the table lists the constructor.
    fn unpicklable(&mut self, constructor: &str, site: Site<'a>, search: &Search<'_, 'a>) -> bool {
        let Some(row) = self.project.settings.unpicklable.get(constructor) else { return false };
        let start = search.start;
        let is_managed = row.pickled_by.iter().any(|pickler| pickler == start.pickler.name()) || self.is_set("copyreg");
        if let Some(outlook) = self.sending_outlook(start, search.is_sure, start.is_queued).filter(|_| !is_managed) {
            let holder = search.holder.clone().filter(|(_, attribute)| !attribute.is_empty());
            let seen = UnpicklableSent {
                r#type: row.type_name.clone(),
                what: row.what.clone(),
                kind: row.kind.clone(),
                constructor: constructor.to_owned(),
                distribution: row.distribution.clone(),
                fixed_in: row.fixed_in.clone(),
                class: holder.as_ref().map(|(class, _)| (*class).to_owned()),
                attribute: holder.map(|(_, attribute)| attribute),
                via: search.trail.join("."),
                starter: start.starter,
                pickler: start.pickler,
                start_method: self.start_method(start),
                outlook,
            };
            self.raise(seen, &[&[site], start.sites.as_slice()].concat(), Group::Site).outlook = Some(outlook);
        }
        true
    }
}

/// The names that a function reads and never binds.
fn free_names<'a>(function: &Function<'a>) -> Vec<&'a str> {
    #[derive(Default)]
    struct Names<'a> {
        read: Vec<&'a str>,
        bound: Vec<&'a str>,
    }

    impl<'a> Visitor<'a> for Names<'a> {
        fn visit_expr(&mut self, expression: &'a Expr) {
            match expression {
                Expr::Name(name) if name.ctx.is_load() => self.read.push(&name.id),
                Expr::Name(name) => self.bound.push(&name.id),
                _ => visitor::walk_expr(self, expression),
            }
        }
    }

    let mut names = Names::default();
    names.bound.extend(function.parameters().into_iter().flatten().map(|parameter| parameter.name().as_str()));
    match function.body {
        Body::Def(def) => names.visit_body(&def.body),
        Body::Lambda(lambda) => names.visit_expr(&lambda.body),
    }
    names.read.sort_unstable();
    names.read.dedup();
    names.read.retain(|name| !names.bound.contains(name));
    names.read
}
