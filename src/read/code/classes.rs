//! The project's own classes, their instances, and attributes in general.

use std::rc::Rc;

use ruff_python_ast::{Stmt, StmtClassDef};

use super::heap::{Class, Id, Shape};
use super::machine::{Frame, Machine};
use super::value::{Args, Binding, Site, Value};

const MOST_ANCESTORS: usize = 32;
/// What a library's base class is taken to keep of the arguments that it is given.
const KEPT_BY_BASES: &[&str] = &["transform", "transforms", "target_transform", "pre_transform", "loader"];

impl<'a> Machine<'a> {
    pub fn define_class(&mut self, def: &'a StmtClassDef) {
        let field = |statement: &'a Stmt| {
            let field = statement.as_ann_assign_stmt()?;
            let is_shared = self.site(&*field.annotation).code().contains("ClassVar");
            Some(field.target.as_name_expr()?.id.as_str()).filter(|_| !is_shared)
        };
        let fields = def.body.iter().filter_map(field).collect();
        // `Dataset[int]` is `Dataset` for this purpose.
        let bases = def.bases().iter().map(|base| self.eval(base.as_subscript_expr().map_or(base, |it| &it.value)));
        let bases = bases.collect();
        let class = Class { name: &def.name, site: self.site(&def.name), home: self.home(&def.name), bases, fields };
        let class = self.heap.add(Shape::Class(Rc::new(class)));
        let frame = Frame { is_local: self.frame.is_local, ..Frame::new(self.frame.file, class) };
        self.in_frame(frame, |machine| _ = machine.run(&def.body));
        self.bind(&def.name, Value::Object(class));
    }

    /// A class and those of its ancestors that are the project's own, nearest first.
    pub fn ancestors(&self, class: Id) -> Vec<(Id, Rc<Class<'a>>)> {
        let (mut found, mut pending) = (Vec::new(), vec![class]);
        // A shared base is met once for each path to it, and paths can multiply.
        for _ in 0..4 * MOST_ANCESTORS {
            let Some(id) = pending.pop().filter(|_| found.len() < MOST_ANCESTORS) else { break };
            if let Shape::Class(class) = &self.heap[id].shape {
                pending.extend(class.bases.iter().rev().filter_map(Value::id));
                // A base that several share comes after them all.
                found.retain(|(other, _)| *other != id);
                found.push((id, class.clone()));
            }
        }
        found
    }

    /// The full names of the libraries' classes that it derives from; "?" for one that is unknown.
    pub fn foreign_bases(&self, class: Id) -> Vec<Rc<str>> {
        let ancestors = self.ancestors(class);
        let foreign = ancestors.iter().flat_map(|(_, class)| &class.bases).filter_map(|base| match base {
            Value::Name(name) => Some(name.clone()),
            Value::Object(id) if matches!(self.heap[*id].shape, Shape::Class(_)) => None,
            _ => Some("?".into()),
        });
        foreign.filter(|name| !matches!(&**name, "object" | "abc.ABC" | "typing.Generic")).collect()
    }

    pub fn class_of(&self, value: &Value<'a>) -> Option<Id> {
        if let Shape::Instance(class) = self.heap[value.id()?].shape { Some(class) } else { None }
    }

    pub fn class_attribute(&self, class: Id, name: &str) -> Option<Value<'a>> {
        self.ancestors(class).iter().find_map(|(id, _)| self.heap.get(*id, name)).cloned()
    }

    pub fn instantiate(&mut self, class: Id, args: Args<'a>, site: Site<'a>) -> Value<'a> {
        let id = self.heap.add(Shape::Instance(class));
        let instance = Value::Object(id);
        if self.call_special(&instance, "__init__", args.clone(), site).is_some() {
            return instance;
        }
        let ancestors = self.ancestors(class);
        let fields: Vec<_> = ancestors.iter().rev().flat_map(|(_, class)| class.fields.iter().copied()).collect();
        for (position, name) in fields.iter().enumerate() {
            let default = self.class_attribute(class, name).unwrap_or_default();
            let value = match args.get(position, name) {
                Some(given) => given.clone(),
                None if self.heap.path(&default) == Some("dataclasses.field") => self.field_default(&default, site),
                None => default,
            };
            self.heap.set(id, name, value);
        }
        if fields.is_empty() {
            self.initialise_base(id, args, site);
        }
        self.call_special(&instance, "__post_init__", Args::default(), site);
        instance
    }

    fn field_default(&mut self, field: &Value<'a>, site: Site<'a>) -> Value<'a> {
        match self.argument(field, usize::MAX, "default_factory") {
            Value::Unknown => self.argument(field, usize::MAX, "default"),
            factory => self.call(&factory, Args::default(), site),
        }
    }

    /// What `__init__` of a library's base class does: the instance gains a foreign part.
    pub fn initialise_base(&mut self, instance: Id, args: Args<'a>, site: Site<'a>) {
        let Shape::Instance(class) = self.heap[instance].shape else { return };
        for (name, value) in args.named.iter().filter(|(name, _)| KEPT_BY_BASES.contains(&&**name)) {
            self.heap.set(instance, name, value.clone());
        }
        if let Some(base) = self.foreign_bases(class).first() {
            let part = self.call_library(base, args, site);
            self.heap[instance].items = vec![part];
        }
    }

    /// The object itself, or the part that an instance has from a library's class.
    pub fn foreign_part(&self, value: &Value<'a>) -> Value<'a> {
        let part = self.class_of(value).and(value.id()).and_then(|id| self.heap[id].items.first());
        part.unwrap_or(value).clone()
    }

    /// An argument that a foreign object was made with.
    pub fn argument(&self, object: &Value<'a>, position: usize, name: &str) -> Value<'a> {
        let given = object.id().and_then(|id| self.heap.get(id, name).or(self.heap[id].items.get(position)));
        given.cloned().unwrap_or_default()
    }

    /// Calls a method, if the value is an instance whose class defines it in the project.
    pub fn call_special(&mut self, value: &Value<'a>, name: &str, args: Args<'a>, site: Site<'a>) -> Option<Value<'a>> {
        let method = self.class_attribute(self.class_of(value)?, name)?;
        let method = self.bound(method, value, name, site);
        Some(self.call(&method, args, site))
    }

    fn bound(&mut self, attribute: Value<'a>, receiver: &Value<'a>, name: &str, site: Site<'a>) -> Value<'a> {
        let class = self.class_of(receiver).map(Value::Object);
        if class.is_some() && self.heap.path(&attribute).is_some_and(super::tensorflow::is_wrapper) {
            return self.heap.foreign("functools.partial", Args::of([attribute, receiver.clone()]), site);
        }
        let Value::Function(function) = &attribute else { return self.settle(attribute) };
        match (function.binding, class) {
            (Binding::Class, class) => Value::Method(function.clone(), class.unwrap_or(receiver.clone()).into()),
            (Binding::Static, _) | (_, None) => attribute,
            (Binding::Instance, _) => Value::Method(function.clone(), receiver.clone().into()),
            (Binding::Property, _) => {
                let value = self.run_function(function, Args::of([receiver.clone()]));
                let is_cached = matches!(function.body, super::value::Body::Def(def)
                    if def.decorator_list.iter().any(|it| function.file.source.code(it).contains("cached")));
                if is_cached {
                    self.set_attribute(receiver, name, value.clone());
                }
                value
            }
        }
    }

    pub fn attribute(&mut self, holder: &Value<'a>, name: &str, site: Site<'a>) -> Value<'a> {
        let member = || Value::Member(holder.clone().into(), name.into());
        match holder {
            Value::Name(path) => self.library_attribute(path, name, site),
            Value::Tensor(tensor) => self.tensor_attribute(*tensor, name, site).unwrap_or_else(member),
            Value::Either(all) => {
                // An attribute is read where it exists, so `None` is no real alternative here.
                let present = all.iter().filter(|it| **it != Value::None).cloned().collect::<Vec<_>>();
                let context = super::machine::Context { shielded: true, ..self.context };
                let values: Vec<_> =
                    self.within(context, |it| present.iter().map(|one| it.attribute(one, name, site)).collect());
                Value::join_all(values)
            }
            Value::Super(past, instance) => {
                let receiver = Value::Object(*instance);
                let ancestors = self.ancestors(self.class_of(&receiver).unwrap_or(*instance));
                let mut later = ancestors.iter().skip_while(|(id, _)| id != past).skip(1);
                let found = later.find_map(|(id, _)| self.heap.get(*id, name)).cloned();
                found.map_or_else(member, |found| self.bound(found, &receiver, name, site))
            }
            Value::Object(id) => self.object_attribute(*id, name, site).unwrap_or_else(member),
            Value::Str(_) => member(),
            _ => Value::Unknown,
        }
    }

    fn object_attribute(&mut self, id: Id, name: &str, site: Site<'a>) -> Option<Value<'a>> {
        let holder = Value::Object(id);
        match self.heap[id].shape.clone() {
            Shape::Module(_) => Some(self.module_attribute(id, name)),
            Shape::Class(_) => self.class_attribute(id, name).map(|found| self.bound(found, &holder, name, site)),
            Shape::Instance(_) | Shape::Foreign(..) if name == "__dict__" => {
                Some(self.heap.foreign("vars", Args::of([holder]), site))
            }
            Shape::Instance(class) if name == "__class__" => Some(Value::Object(class)),
            Shape::Instance(class) => self.heap.get(id, name).cloned().or_else(|| {
                let found = self.class_attribute(class, name).map(|found| self.bound(found, &holder, name, site));
                found.or_else(|| self.heap.get(self.foreign_part(&holder).id()?, name).cloned())
            }),
            Shape::Foreign(path, _) => self.foreign_attribute(id, &path, name, site),
            // Configuration objects give their entries as attributes.
            Shape::Dict => self.heap.get(id, name).filter(|_| !super::collections::is_dict_method(name)).cloned(),
            Shape::List | Shape::Scope(_) => None,
        }
    }

    pub fn has_attribute(&self, holder: &Value<'a>, name: &str) -> Option<bool> {
        if let Value::Tensor(tensor) = holder {
            return tensor.has_attribute(name);
        }
        if matches!(holder, Value::Str(_) | Value::Int(_) | Value::Float | Value::Bool(_)) && name == "numpy" {
            return Some(false);
        }
        let class = self.class_of(holder)?;
        let is_there = self.heap.get(holder.id()?, name).is_some() || self.class_attribute(class, name).is_some();
        let is_plain = self.foreign_bases(class).iter().all(|base| base.starts_with("torch.utils.data."));
        (is_there || (is_plain && !self.heap[holder.id()?].open)).then_some(is_there)
    }

    pub fn set_attribute(&mut self, holder: &Value<'a>, name: &str, value: Value<'a>) {
        for id in holder.alternatives().iter().filter_map(Value::id) {
            self.load(id);
            self.heap.set(id, name, value.clone());
        }
    }
}
