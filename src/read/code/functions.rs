//! Defines and calls the project's own functions.

use std::rc::Rc;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Decorator, Expr, Stmt, StmtFunctionDef};
use ruff_text_size::Ranged;

use super::alarm::Unit;
use super::heap::{Id, Shape};
use super::machine::{Flow, Frame, Machine};
use super::value::{Args, Binding, Body, Function, Site, Value};

const MOST_CALLERS: usize = 32;
/// How many calls deep to go into modules that have nothing to do with workers or tensors.
const MOST_ASIDES: usize = 3;

impl<'a> Machine<'a> {
    pub fn function(&mut self, body: Body<'a>) -> Value<'a> {
        let (name, range) = match body {
            Body::Def(def) => (Some(def.name.as_str()), def.name.range()),
            Body::Lambda(lambda) => (None, lambda.range()),
        };
        let mut function = Function {
            body,
            file: self.frame.file,
            name,
            site: self.site(range),
            home: self.home(name.unwrap_or_default()),
            closure: self.closure(),
            class: Some(self.frame.scope).filter(|&scope| matches!(self.heap[scope].shape, Shape::Class(_))),
            binding: Binding::Instance,
            defaults: Vec::new(),
        };
        for parameter in function.parameters().into_iter().flat_map(|it| it.iter_non_variadic_params()) {
            let default = parameter.default().map(|default| self.eval(default));
            function.defaults.extend(default.map(|value| (parameter.name().as_str().into(), value)));
        }
        Value::Function(Rc::new(function))
    }

    pub fn define_function(&mut self, def: &'a StmtFunctionDef) {
        let is_accessor = |it: &Decorator| matches!(&it.expression, Expr::Attribute(name) if name.attr == *"setter");
        if !def.decorator_list.iter().any(is_accessor) {
            let function = self.function(Body::Def(def));
            let decorated = def.decorator_list.iter().rfold(function, |function, it| self.decorate(function, it));
            self.bind(&def.name, decorated);
        }
    }

    fn decorate(&mut self, decorated: Value<'a>, decorator: &'a Decorator) -> Value<'a> {
        let (site, decorator) = (self.site(decorator), self.eval(&decorator.expression));
        let result = match (&decorator, &decorated) {
            (Value::Name(name), Value::Function(function)) if binding(name).is_some() => {
                let binding = binding(name).unwrap_or(function.binding);
                return Value::Function(Rc::new(Function { binding, ..Function::clone(function) }));
            }
            _ => self.call(&decorator, Args::of([decorated.clone()]), site),
        };
        // A library's decorator is taken to leave the function as it is, unless its effect is known.
        let is_known = self.heap.path(&result).is_some_and(super::tensorflow::is_wrapper);
        if is_known || matches!(result, Value::Function(_)) { result } else { decorated }
    }

    pub fn call(&mut self, callee: &Value<'a>, args: Args<'a>, site: Site<'a>) -> Value<'a> {
        let result = self.step(|machine| match callee {
            Value::Function(function) => machine.call_function(function, args, site),
            Value::Method(function, receiver) => {
                machine.call_function(function, args.after((**receiver).clone()), site)
            }
            Value::Name(path) => machine.call_library(path, args, site),
            Value::Member(receiver, name) => machine.call_method(receiver, name, args, site),
            Value::Either(all) => machine.each(all, |it, callee| it.call(callee, args.clone(), site)),
            Value::Object(id) => match machine.heap[*id].shape.clone() {
                Shape::Class(_) => machine.instantiate(*id, args, site),
                Shape::Foreign(path, _) => machine.call_foreign(*id, &path, args, site),
                _ => machine.call_special(callee, "__call__", args, site).unwrap_or_default(),
            },
            _ => {
                machine.hand_over(&args, site);
                Value::Unknown
            }
        });
        result.unwrap_or_default()
    }

    fn call_function(&mut self, function: &Rc<Function<'a>>, args: Args<'a>, site: Site<'a>) -> Value<'a> {
        if !is_generator(function) {
            return self.run_function(function, args);
        }
        let arguments = self.heap.filled(Shape::Dict, args);
        self.heap.foreign("types.GeneratorType", Args::of([Value::Function(function.clone()), arguments]), site)
    }

    /// Runs the body, and gives what it returns or yields.
    pub fn run_function(&mut self, function: &Rc<Function<'a>>, args: Args<'a>) -> Value<'a> {
        let running =
            self.callers.iter().chain(std::iter::once(&self.frame)).filter_map(|frame| frame.function.as_ref());
        if self.callers.len() >= MOST_CALLERS || running.clone().any(|it| Rc::ptr_eq(it, function)) {
            return Value::Unknown;
        }
        let is_aside = |it: &Function| !it.file.is_telling && !std::ptr::eq(it.file, self.entry);
        if is_aside(function) && running.rev().take_while(|it| is_aside(it)).count() >= MOST_ASIDES {
            return Value::Unknown;
        }
        self.reached.insert(Unit::of(function));
        let scope = self.heap.add(Shape::Scope(function.closure));
        let receiver = args.positional.first().cloned().unwrap_or_default();
        self.bind_parameters(function, scope, args);
        let frame = Frame::new(function.file, scope);
        let frame = Frame { function: Some(function.clone()), is_local: true, receiver, ..frame };
        let result = self.within(self.context, |machine| {
            machine.in_frame(frame, |machine| match function.body {
                Body::Lambda(lambda) => machine.frame.result = machine.eval(&lambda.body),
                Body::Def(def) => {
                    if machine.run(&def.body) == Flow::Next && !is_generator(function) {
                        machine.give(Value::None);
                    }
                }
            })
        });
        if result == Value::Never { Value::Unknown } else { result }
    }

    fn bind_parameters(&mut self, function: &Function<'a>, scope: Id, mut args: Args<'a>) {
        let Some(parameters) = function.parameters() else { return };
        let by_position = parameters.posonlyargs.len() + parameters.args.len();
        for (position, parameter) in parameters.iter_non_variadic_params().enumerate() {
            let name = parameter.name().as_str();
            let given = args.positional.get(position).filter(|_| position < by_position).or(args.keyword(name));
            let default = function.defaults.iter().rfind(|(key, _)| **key == *name).map(|(_, value)| value);
            let value = match (given, &args.rest, default) {
                (Some(value), ..) | (None, None, Some(value)) | (None, Some(value), None) => value.clone(),
                // The unknown parts of a dataset's element are for parameters that need them.
                (None, Some(Value::Tensor(_)), Some(default)) => default.clone(),
                _ => Value::Unknown,
            };
            self.heap.set(scope, name, value);
            args.named.retain(|(key, _)| **key != *name);
        }
        if let Some(parameter) = &parameters.vararg {
            let extra = self.heap.filled(Shape::List, Args { named: Vec::new(), ..args.skip(by_position) });
            self.heap.set(scope, &parameter.name, extra);
        }
        if let Some(parameter) = &parameters.kwarg {
            let extra = self.heap.filled(Shape::Dict, Args { positional: Vec::new(), ..args });
            self.heap.set(scope, &parameter.name, extra);
        }
    }
}

fn binding(decorator: &str) -> Option<Binding> {
    match decorator {
        "staticmethod" => Some(Binding::Static),
        "classmethod" => Some(Binding::Class),
        "property" | "functools.cached_property" => Some(Binding::Property),
        _ => None,
    }
}

fn is_generator(function: &Function) -> bool {
    struct Search(bool);

    impl<'a> Visitor<'a> for Search {
        fn visit_stmt(&mut self, statement: &'a Stmt) {
            if !matches!(statement, Stmt::FunctionDef(_) | Stmt::ClassDef(_)) {
                visitor::walk_stmt(self, statement);
            }
        }

        fn visit_expr(&mut self, expression: &'a Expr) {
            self.0 |= matches!(expression, Expr::Yield(_) | Expr::YieldFrom(_));
        }
    }

    let Body::Def(def) = function.body else { return false };
    let mut search = Search(false);
    if function.file.source.code(def).contains("yield") {
        search.visit_body(&def.body);
    }
    search.0
}
