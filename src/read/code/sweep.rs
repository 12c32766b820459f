//! Runs the functions that the file itself never calls: a library's, or a framework's hooks.

use std::rc::Rc;

use super::alarm::Unit;
use super::heap::{Id, Shape};
use super::machine::{Context, Machine};
use super::project::is_telling;
use super::tensorflow::is_wrapper;
use super::value::{Args, Body, Function, Value};

const STEPS_EACH: u32 = 5_000;

impl<'a> Machine<'a> {
    /// In a script, a plain function that is never called is dead, or lies on a path that is not taken.
    pub fn sweep(&mut self, is_script: bool) {
        for (_, value) in self.heap.contents(self.frame.scope).named {
            if let Some((class, Shape::Class(_))) = self.heap.shape(&value) {
                self.sweep_class(class, is_script);
            } else if let Some(function) = self.unreached(&value).filter(|it| !is_script || is_called_from_outside(it))
            {
                self.try_out(&function, |it| it.call(&value, Args::default(), function.site));
            }
        }
    }

    fn sweep_class(&mut self, class: Id, is_script: bool) {
        let instance = self.heap.ids().map(Value::Object).rfind(|it| self.class_of(it) == Some(class));
        let has_hooks = self.foreign_bases(class).iter().any(|base| !base.starts_with("torch."));
        if is_script && (instance.is_none() || !has_hooks) {
            return;
        }
        for (name, value) in self.heap.contents(class).named {
            let Some(function) = self.unreached(&value) else { continue };
            self.try_out(&function, |machine| {
                let site = function.site;
                let instance = instance.clone().unwrap_or_else(|| machine.instantiate(class, Args::default(), site));
                if &*name == "__init__" {
                    return Value::Unknown;
                }
                if name.ends_with("_dataloader") {
                    machine.call_special(&instance, "setup", Args::default(), site);
                }
                let method = machine.attribute(&instance, &name, site);
                machine.call(&method, Args::default(), site)
            });
        }
    }

    /// The function behind a value, if it is this file's, has not run, and could raise an alarm.
    fn unreached(&self, value: &Value<'a>) -> Option<Rc<Function<'a>>> {
        let is_wrapped = self.heap.path(value).is_some_and(is_wrapper);
        let Value::Function(function) = (if is_wrapped { self.argument(value, 0, "func") } else { value.clone() })
        else {
            return None;
        };
        let Body::Def(def) = function.body else { return None };
        let is_own = std::ptr::eq(function.site.file, self.entry);
        let is_worth_it = is_own && is_telling(function.file.source.code(def));
        (is_worth_it && !self.reached.contains(&Unit::of(&function))).then_some(function)
    }

    fn try_out(&mut self, function: &Function<'a>, call: impl FnOnce(&mut Self) -> Value<'a>) {
        let before = self.alarms.len();
        self.steps_left = STEPS_EACH;
        self.aside(Context { guarded: true, speculative: true, ..Context::default() }, |machine| {
            let result = call(machine);
            machine.consume(&result, function.site);
        });
        self.alarms[before..].iter_mut().for_each(|alarm| alarm.assumes = Some(Unit::of(function)));
    }
}

/// Whether it is a test, is registered by a decorator, or is named somewhere without being called.
fn is_called_from_outside(function: &Function) -> bool {
    let (Body::Def(def), Some(name)) = (function.body, function.name) else { return false };
    let text = &function.site.file.source.text;
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let is_passed = text
        .match_indices(name)
        .any(|(at, _)| !text[..at].ends_with(is_word) && text[at + name.len()..].starts_with([',', ')', '}', ']']));
    is_passed || name.starts_with("test_") || !def.decorator_list.is_empty()
}
