//! Python's built-in functions, and the methods of strings.

use super::heap::Shape;
use super::machine::Machine;
use super::operators::agreed;
use super::value::{Args, Site, Value};

#[rustfmt::skip]
const BUILTINS: &[&str] = &[
    "bool", "bytes", "callable", "classmethod", "dict", "enumerate", "exit", "filter", "float", "getattr", "hasattr",
    "int", "isinstance", "iter", "len", "list", "map", "max", "min", "next", "object", "open", "print", "property",
    "quit", "range", "reversed", "set", "setattr", "sorted", "staticmethod", "str", "sum", "super", "tuple", "type",
    "vars", "zip", "any", "all", "delattr", "abs", "dir", "display", "format", "frozenset", "hash", "help", "id",
    "repr", "round",
];

pub fn named(name: &str) -> Value<'static> {
    if BUILTINS.contains(&name) { Value::Name(name.into()) } else { Value::Unknown }
}

impl<'a> Machine<'a> {
    pub fn call_builtin(&mut self, name: &str, args: &Args<'a>, site: Site<'a>) -> Option<Value<'a>> {
        let (first, second) = (args.first(), args.value(1, ""));
        Some(match name {
            "exit" | "quit" => Value::Never,
            "print" => Value::None,
            "bool" => Value::known(self.truth(&first)),
            "float" => Value::Float,
            "int" => match first {
                Value::Int(_) | Value::Positive => first,
                _ => first.as_str().and_then(|text| text.trim().parse().ok()).map_or(Value::Unknown, Value::Int),
            },
            "str" if args.positional.len() > 1 => Value::Str(None),
            "str" => self.concatenate(&[first]),
            "len" => self.length(&first, site),
            "min" | "max" => self.extreme(name == "max", args, site),
            "list" | "tuple" | "set" | "sorted" | "reversed" if args.positional.is_empty() => {
                self.heap.list(vec![], false)
            }
            "list" | "tuple" | "set" | "sorted" | "reversed" => {
                let (items, is_exact) = self.unroll(&first, usize::MAX, site);
                self.sampled_list(items, !is_exact || !matches!(name, "list" | "tuple"))
            }
            "dict" => self.make_dict(args, site),
            "range" => self.heap.list(vec![Value::Unknown], true),
            "iter" => {
                let item = self.iterate(&first, site);
                self.heap.list(vec![item], true)
            }
            "next" => self.iterate(&first, site),
            "sum" | "any" | "all" | "filter" => {
                args.positional.iter().for_each(|iterable| _ = self.iterate(iterable, site));
                Value::Unknown
            }
            "enumerate" => {
                let item = self.iterate(&first, site);
                let pair = self.heap.list(vec![Value::Unknown, item], false);
                self.heap.list(vec![pair], true)
            }
            "zip" | "map" => {
                let mut items: Vec<_> = args.positional.iter().map(|iterable| self.iterate(iterable, site)).collect();
                let item = if name == "zip" {
                    self.heap.list(items, false)
                } else {
                    self.call(&first, Args::of(items.drain(..).skip(1)), site)
                };
                self.heap.list(vec![item], true)
            }
            "super" => {
                let class = first.id().or_else(|| self.frame.function.as_ref()?.class);
                class.zip(self.frame.receiver.id()).map_or(Value::Unknown, |(past, it)| Value::Super(past, it))
            }
            "vars" => self.heap.foreign("vars", Args::of([first]), site),
            "type" if matches!(first, Value::Tensor(_)) => Value::Name("tensorflow.EagerTensor".into()),
            "type" => self.class_of(&first).map_or(Value::Unknown, Value::Object),
            "isinstance" => Value::known(agreed(first.alternatives().iter().map(|it| self.is_instance(it, &second)))),
            "callable" => Value::known(matches!(first, Value::Function(_) | Value::Method(..)).then_some(true)),
            "hasattr" => Value::known(second.as_str().and_then(|name| self.has_attribute(&first, name))),
            "getattr" => match (second.as_str(), args.positional.get(2)) {
                (Some(name), Some(default)) if self.has_attribute(&first, name) == Some(false) => default.clone(),
                (Some(name), _) => self.attribute(&first, name, site),
                (None, _) => Value::Unknown,
            },
            "setattr" | "delattr" => {
                first.id().into_iter().for_each(|id| self.put_entry(id, &second, args.value(2, "")));
                Value::None
            }
            _ => return None,
        })
    }

    pub fn length(&mut self, value: &Value<'a>, site: Site<'a>) -> Value<'a> {
        if let Some(items) = self.heap.exact_items(value) {
            return Value::Int(items.len() as i64);
        }
        // Asking for a length can open a lazy handle in the main process.
        let measured = if self.is_loader(value) { self.argument(value, 0, "dataset") } else { value.clone() };
        self.call_special(&measured, "__len__", Args::default(), site);
        Value::Unknown
    }

    fn extreme(&mut self, is_max: bool, args: &Args<'a>, site: Site<'a>) -> Value<'a> {
        let values = match args.positional.as_slice() {
            [iterable] => self.unroll(iterable, 8, site).0,
            several => several.to_vec(),
        };
        let ints = values.iter().map(|it| if let Value::Int(int) = it { Some(*int) } else { None });
        match ints.collect::<Option<Vec<_>>>() {
            Some(ints) => {
                let ints = ints.into_iter();
                if is_max { ints.max() } else { ints.min() }.map_or(Value::Unknown, Value::Int)
            }
            None if is_max && values.iter().any(Value::is_positive) => Value::Positive,
            None if values.iter().all(Value::is_positive) => Value::Positive,
            None if !is_max && values.contains(&Value::Int(0)) => Value::Int(0),
            None => Value::Unknown,
        }
    }

    fn make_dict(&mut self, args: &Args<'a>, site: Site<'a>) -> Value<'a> {
        let dict = self.heap.add(Shape::Dict);
        for source in &args.positional {
            if self.mapping(source).is_some() {
                self.update(dict, self.entries(source));
                continue;
            }
            let (pairs, is_exact) = self.unroll(source, usize::MAX, site);
            self.heap[dict].open |= !is_exact;
            for pair in pairs.iter().filter(|_| is_exact) {
                match self.heap.exact_items(pair).map(<[_]>::to_vec).as_deref() {
                    Some([key, value]) => self.put_entry(dict, key, value.clone()),
                    _ => self.blur(dict),
                }
            }
        }
        self.update(dict, args.clone());
        Value::Object(dict)
    }

    fn is_instance(&self, value: &Value<'a>, class: &Value<'a>) -> Option<bool> {
        if let Some(classes) = self.heap.exact_items(class) {
            let answers: Vec<_> = classes.iter().map(|class| self.is_instance(value, class)).collect();
            return if answers.contains(&Some(true)) { Some(true) } else { agreed(answers.into_iter()) };
        }
        if let (Some(own), Some(class)) = (self.class_of(value), class.id()) {
            return Some(self.ancestors(own).iter().any(|(ancestor, _)| *ancestor == class));
        }
        let class = class.as_name()?;
        let is_builtin = !class.contains('.');
        match (value, self.heap.shape(value)) {
            (Value::Tensor(tensor), _) => tensor.is_instance(class),
            (Value::None, _) => Some(false),
            (Value::Str(Some(_)), _) => Some(class == "str"),
            (Value::Int(_) | Value::Positive, _) if is_builtin => Some(class == "int"),
            (_, Some((_, Shape::Dict))) if is_builtin => Some(class == "dict"),
            (_, Some((_, Shape::List))) if is_builtin => (!matches!(class, "list" | "tuple" | "set")).then_some(false),
            (_, Some((_, Shape::Instance(_)))) if is_builtin => (class != "dict").then_some(false),
            _ if self.is_loader(value) => Some(class.ends_with("DataLoader")),
            _ => None,
        }
    }

    pub fn str_method(&mut self, text: Option<&str>, name: &str, args: &Args<'a>, site: Site<'a>) -> Value<'a> {
        let first = args.first();
        let affixes = self.heap.exact_items(&first).unwrap_or(std::slice::from_ref(&first));
        let affixes: Option<Vec<_>> = affixes.iter().map(Value::as_str).collect();
        match (name, text, affixes) {
            ("startswith", Some(text), Some(affixes)) => Value::Bool(affixes.iter().any(|it| text.starts_with(it))),
            ("endswith", Some(text), Some(affixes)) => Value::Bool(affixes.iter().any(|it| text.ends_with(it))),
            ("lower", Some(text), _) => Value::text(&text.to_lowercase()),
            ("format", ..) => self.concatenate(&args.values().cloned().chain([Value::Unknown]).collect::<Vec<_>>()),
            ("join", ..) => {
                let item = self.iterate(&first, site);
                self.check_text_argument("str.join()", &item, false, site);
                Value::Str(None)
            }
            ("split" | "rsplit" | "splitlines", ..) => self.heap.list(vec![Value::Str(None)], true),
            ("lower" | "upper" | "strip" | "lstrip" | "rstrip" | "replace" | "title", ..) => Value::Str(None),
            _ => Value::Unknown,
        }
    }
}
