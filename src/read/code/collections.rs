//! Lists, dicts and iteration.

use ruff_python_ast::ExprSlice;

use super::heap::{Id, Shape};
use super::machine::Machine;
use super::tensors::{Form, Tensor};
use super::value::{Args, Site, Value};

/// A list that grows past this keeps only samples.
const MOST_ITEMS: usize = 256;

pub fn is_dict_method(name: &str) -> bool {
    matches!(name, "get" | "pop" | "copy" | "keys" | "values" | "items" | "update" | "setdefault" | "clear")
}

impl<'a> Machine<'a> {
    pub fn sampled_list(&mut self, mut items: Vec<Value<'a>>, open: bool) -> Value<'a> {
        let open = open || items.len() > MOST_ITEMS;
        items.truncate(MOST_ITEMS);
        self.heap.list(items, open)
    }

    /// The object whose slots are the entries of a dict, or of a `__dict__`.
    pub fn mapping(&self, value: &Value<'a>) -> Option<Id> {
        match self.heap.shape(value)? {
            (id, Shape::Dict) => Some(id),
            (id, Shape::Foreign(path, _)) if &*path == "vars" => self.heap[id].items.first()?.id(),
            _ => None,
        }
    }

    /// What `**value` would pass.
    pub fn entries(&self, value: &Value<'a>) -> Args<'a> {
        let Value::Either(all) = value else {
            let unknown = || Args { rest: Some(Value::Unknown), ..Args::default() };
            return self
                .mapping(value)
                .map_or_else(unknown, |id| Args { positional: vec![], ..self.heap.contents(id) });
        };
        let each: Vec<_> = all.iter().map(|it| self.entries(it)).collect();
        let joined = |key: &str| Value::join_all(each.iter().map(|it| it.keyword(key).cloned().unwrap_or_default()));
        let named = each.iter().flat_map(|it| &it.named).map(|(key, _)| (key.clone(), joined(key))).collect();
        Args { positional: Vec::new(), named, rest: each.iter().find_map(|it| it.rest.clone()) }
    }

    pub fn update(&mut self, dict: Id, entries: Args<'a>) {
        if entries.rest.is_some() {
            self.blur(dict);
        }
        entries.named.into_iter().for_each(|(key, value)| self.heap.set(dict, &key, value));
    }

    /// After a write under an unknown key, any entry may have been replaced.
    pub fn blur(&mut self, dict: Id) {
        self.heap[dict].open = true;
        for (key, value) in self.heap.contents(dict).named {
            self.heap.set(dict, &key, value.join(Value::Unknown));
        }
    }

    pub fn put_entry(&mut self, dict: Id, key: &Value<'a>, value: Value<'a>) {
        if let Some(key) = key.as_str() {
            return self.heap.set(dict, key, value);
        }
        self.heap[dict].open = true;
        if matches!(self.heap[dict].shape, Shape::Dict) {
            self.push(dict, value);
        } else {
            self.blur(dict);
        }
    }

    pub fn take_entry(&mut self, holder: Id, key: &Value<'a>) -> Option<Value<'a>> {
        let dict = self.mapping(&Value::Object(holder))?;
        let Some(key) = key.as_str() else {
            self.heap.contents(dict).named.iter().for_each(|(key, _)| self.heap.set(dict, key, Value::Unknown));
            return Some(Value::Unknown);
        };
        let taken = self.heap.get(dict, key).cloned();
        self.heap.remove(dict, key);
        taken.or(self.heap[dict].open.then_some(Value::Unknown))
    }

    /// None if the key is known to be missing.
    fn entry(&self, dict: Id, key: &Value<'a>) -> Option<Value<'a>> {
        let object = &self.heap[dict];
        let unnamed = object.items.iter().filter(|_| matches!(object.shape, Shape::Dict));
        match key.as_str() {
            Some(key) if object.slots.contains_key(key) => object.slots.get(key).cloned(),
            Some(_) => object.open.then(|| Value::join_all(unnamed.cloned())),
            None if object.slots.is_empty() && !object.open => None,
            None => Some(Value::join_all(object.slots.values().chain(unnamed).cloned())),
        }
    }

    fn push(&mut self, list: Id, value: Value<'a>) {
        let object = &mut self.heap[list];
        object.open = true;
        if object.items.len() < MOST_ITEMS {
            object.items.push(value);
        }
    }

    pub fn forget_items(&mut self, list: Id) {
        self.heap[list].items.clear();
        self.heap[list].open = true;
    }

    pub fn item(&mut self, holder: &Value<'a>, key: &Value<'a>, site: Site<'a>) -> Value<'a> {
        self.check_key(holder, key, site);
        if let Some(dict) = self.mapping(holder) {
            return self.entry(dict, key).unwrap_or_default();
        }
        match (holder, self.heap.shape(holder)) {
            (Value::Either(all), _) => self.each(all, |it, holder| it.item(holder, key, site)),
            (Value::Tensor(tensor), _) => tensor.indexed(key),
            (Value::Str(_), _) => Value::Str(None),
            (_, Some((list, Shape::List))) => match (key, self.heap.exact_items(holder)) {
                (Value::Int(index), Some(items)) => {
                    let index = usize::try_from(if *index < 0 { items.len() as i64 + index } else { *index });
                    index.ok().and_then(|index| items.get(index)).cloned().unwrap_or_default()
                }
                (Value::Name(_), _) => self.sampled_list(self.heap[list].items.clone(), true),
                _ => Value::join_all(self.heap[list].items.clone()),
            },
            (_, Some((id, Shape::Foreign(path, _)))) => self.foreign_item(id, &path, key, site),
            _ => self.call_special(holder, "__getitem__", Args::of([key.clone()]), site).unwrap_or_default(),
        }
    }

    /// None unless `holder` is a list whose items are all known.
    pub fn slice(&mut self, holder: &Value<'a>, slice: &'a ExprSlice) -> Option<Value<'a>> {
        let items = self.heap.exact_items(holder)?.to_vec();
        let bounds =
            [&slice.lower, &slice.upper, &slice.step].map(|bound| match bound.as_ref().map(|it| self.eval(it)) {
                None | Some(Value::None) => Some(None),
                Some(Value::Int(number)) => Some(Some(number)),
                Some(_) => None,
            });
        let [Some(lower), Some(upper), Some(step)] = bounds else {
            return Some(self.sampled_list(items.into_iter().map(|item| item.join(Value::Unknown)).collect(), true));
        };
        let (length, step) = (items.len() as i64, step.filter(|step| *step != 0).unwrap_or(1));
        let place = |bound: Option<i64>| bound.map(|bound| if bound < 0 { bound + length } else { bound });
        let mut indices: Vec<_> = match step > 0 {
            true => (place(lower).unwrap_or(0).max(0)..place(upper).unwrap_or(length).min(length)).collect(),
            false => (place(upper).unwrap_or(-1).clamp(-1, length) + 1
                ..=place(lower).unwrap_or(length).min(length - 1))
                .collect(),
        };
        if step < 0 {
            indices.reverse();
        }
        let kept = indices.into_iter().step_by(step.unsigned_abs() as usize).map(|index| items[index as usize].clone());
        Some(self.heap.list(kept.collect(), false))
    }

    pub fn set_item(&mut self, holder: &Value<'a>, key: &Value<'a>, value: Value<'a>, site: Site<'a>) {
        if let Some(dict) = self.mapping(holder) {
            self.put_entry(dict, key, value);
        } else if let Some((list, Shape::List)) = self.heap.shape(holder) {
            self.forget_items(list);
            self.push(list, value);
        } else if let Value::Tensor(tensor) = holder {
            self.use_as_python(*tensor, "item assignment", site);
        }
    }

    pub fn dict_method(&mut self, dict: Id, holder: Id, name: &str, args: Args<'a>, site: Site<'a>) -> Value<'a> {
        let (key, default) = (args.first(), args.get(1, "default").cloned().unwrap_or(Value::None));
        match name {
            "get" => {
                self.check_key(&Value::Object(dict), &key, site);
                let may_miss = key.as_str().is_none_or(|key| self.heap.get(dict, key).is_none());
                self.entry(dict, &key).map_or(default.clone(), |it| if may_miss { it.join(default) } else { it })
            }
            "pop" => self.take_entry(holder, &key).unwrap_or(default),
            "setdefault" => self.entry(dict, &key).unwrap_or_else(|| {
                self.put_entry(dict, &key, default.clone());
                default
            }),
            "copy" => self.heap.filled(Shape::Dict, self.entries(&Value::Object(holder))),
            "update" => {
                args.positional.iter().for_each(|other| self.update(dict, self.entries(other)));
                self.update(dict, args);
                Value::None
            }
            "clear" => {
                self.heap[dict].items.clear();
                self.heap.contents(dict).named.iter().for_each(|(key, _)| self.heap.remove(dict, key));
                Value::None
            }
            "keys" | "values" | "items" => {
                let view = self.view(dict, name);
                self.heap.foreign(&format!("dict.{name}"), Args::of([view]), site)
            }
            _ => Value::Unknown,
        }
    }

    fn view(&mut self, dict: Id, part: &str) -> Value<'a> {
        let contents = self.heap.contents(dict);
        let unnamed = if matches!(self.heap[dict].shape, Shape::Dict) { contents.positional } else { Vec::new() };
        let entries = contents.named.into_iter().map(|(key, value)| (Value::Str(Some(key)), value));
        let items = entries.chain(unnamed.into_iter().map(|value| (Value::Unknown, value))).map(|entry| match part {
            "keys" => entry.0,
            "values" => entry.1,
            _ => self.heap.list(vec![entry.0, entry.1], false),
        });
        let items = items.collect();
        self.sampled_list(items, contents.rest.is_some())
    }

    pub fn list_method(&mut self, list: Id, name: &str, args: Args<'a>, site: Site<'a>) -> Value<'a> {
        match name {
            "append" | "add" | "insert" => self.push(list, args.positional.last().cloned().unwrap_or_default()),
            "extend" => self.unroll(&args.first(), MOST_ITEMS, site).0.into_iter().for_each(|it| self.push(list, it)),
            "copy" => return self.heap.filled(Shape::List, self.heap.contents(list)),
            "index" => self.check_search(&Value::Object(list), &args.first(), site),
            "pop" | "remove" | "clear" => self.forget_items(list),
            "sort" | "reverse" => self.heap[list].open = true,
            _ => {}
        }
        Value::Unknown
    }

    /// The items of an iterable, and whether they are exactly those. If not, one value stands for all.
    pub fn unroll(&mut self, iterable: &Value<'a>, most: usize, site: Site<'a>) -> (Vec<Value<'a>>, bool) {
        let listed = match (self.mapping(iterable), self.heap.path(iterable)) {
            (Some(dict), _) => self.view(dict, "keys"),
            (_, Some("dict.keys" | "dict.values" | "dict.items" | "types.GeneratorType")) => {
                self.argument(iterable, 0, "")
            }
            _ => iterable.clone(),
        };
        match (self.heap.items(&listed), self.heap.exact_items(&listed)) {
            (_, Some(items)) if items.len() <= most => (items.to_vec(), true),
            (Some(items), _) => (vec![Value::join_all(items.iter().cloned())], false),
            _ => (vec![self.step(|it| it.next_item(iterable, site)).unwrap_or_default()], false),
        }
    }

    /// Begins to iterate, with all that this sets off, and gives a value that stands for any item.
    pub fn iterate(&mut self, iterable: &Value<'a>, site: Site<'a>) -> Value<'a> {
        Value::join_all(self.unroll(iterable, 1, site).0)
    }

    fn next_item(&mut self, iterable: &Value<'a>, site: Site<'a>) -> Value<'a> {
        match (iterable, self.heap.shape(iterable)) {
            (Value::Either(all), _) => self.each(all, |it, iterable| it.iterate(iterable, site)),
            // A dataset's element that nothing is known of may be a dict or a tuple.
            (Value::Tensor(tensor), _) if *tensor == Tensor::any(Form::Symbolic) => Value::Unknown,
            (Value::Tensor(tensor), _) => tensor.indexed(&Value::Int(0)),
            (Value::Str(_), _) => Value::Str(None),
            (_, Some((_, Shape::Instance(_)))) => {
                match self.call_special(iterable, "__iter__", Args::default(), site) {
                    Some(same) if same == *iterable => {
                        self.call_special(iterable, "__next__", Args::default(), site).unwrap_or_default()
                    }
                    Some(iterator) => self.iterate(&iterator, site),
                    None => match self.foreign_part(iterable) {
                        part if self.is_loader(&part) => self.iterate(&part, site),
                        _ => self.item(iterable, &Value::Unknown, site),
                    },
                }
            }
            (_, Some((id, Shape::Foreign(path, _)))) => self.foreign_next(id, &path, site),
            _ => Value::Unknown,
        }
    }
}
