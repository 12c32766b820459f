//! Mutable objects, with a journal so that both arms of a branch can run from the same state.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};
use std::path::PathBuf;
use std::rc::Rc;

use super::value::{Args, Home, Site, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(usize);

#[derive(Clone)]
pub enum Shape<'a> {
    /// A function's variables, with the scope that encloses it.
    Scope(Id),
    Module(Rc<Module<'a>>),
    Class(Rc<Class<'a>>),
    Instance(Id),
    /// Any sequence or set.
    List,
    Dict,
    /// An object of a library: the call that made it, and where.
    Foreign(Rc<str>, Site<'a>),
}

pub struct Module<'a> {
    pub name: Rc<str>,
    pub file: Option<PathBuf>,
    /// Where its submodules are, if it is a package.
    pub folder: Option<PathBuf>,
    /// The entry's own statement that first imported it, unless a main guard covers that.
    pub imported_unguarded: Option<Site<'a>>,
}

pub struct Class<'a> {
    pub name: &'a str,
    pub site: Site<'a>,
    pub home: Home,
    pub bases: Vec<Value<'a>>,
    /// The annotated names, which a dataclass takes as arguments.
    pub fields: Vec<&'a str>,
}

pub struct Object<'a> {
    pub shape: Shape<'a>,
    /// Variables, attributes, a dict's entries, or the keyword arguments of a foreign object.
    pub slots: BTreeMap<Rc<str>, Value<'a>>,
    /// A list's items, a dict's values under unknown keys, the modules that a module took `*` from,
    /// the foreign part of an instance, or the positional arguments of a foreign object.
    pub items: Vec<Value<'a>>,
    /// It may hold more than is listed. A module is open until its code has begun to run.
    pub open: bool,
    pub is_tuple: bool,
}

type Slot = (Id, Rc<str>);
/// The values that one arm of a branch left in slots; none where it deleted one.
pub type Writes<'a> = BTreeMap<Slot, Option<Value<'a>>>;

#[derive(Default)]
pub struct Heap<'a> {
    objects: Vec<Object<'a>>,
    journal: Vec<(Slot, Option<Value<'a>>)>,
    /// Objects from here on were made in the current arm, so that their writes need no undoing.
    floor: usize,
}

pub struct Mark {
    journal: usize,
    floor: usize,
}

impl<'a> Heap<'a> {
    pub fn add(&mut self, shape: Shape<'a>) -> Id {
        self.objects.push(Object { shape, slots: BTreeMap::new(), items: Vec::new(), open: false, is_tuple: false });
        Id(self.objects.len() - 1)
    }

    pub fn list(&mut self, items: Vec<Value<'a>>, open: bool) -> Value<'a> {
        self.filled(Shape::List, Args { positional: items, rest: open.then_some(Value::Unknown), ..Args::default() })
    }

    pub fn foreign(&mut self, path: &str, args: Args<'a>, site: Site<'a>) -> Value<'a> {
        self.filled(Shape::Foreign(path.into(), site), args)
    }

    pub fn filled(&mut self, shape: Shape<'a>, args: Args<'a>) -> Value<'a> {
        let (slots, items, open) = (args.named.into_iter().collect(), args.positional, args.rest.is_some());
        self.objects.push(Object { shape, slots, items, open, is_tuple: false });
        Value::Object(Id(self.objects.len() - 1))
    }

    /// The reverse of `filled`.
    pub fn contents(&self, id: Id) -> Args<'a> {
        let object = &self[id];
        Args {
            positional: object.items.clone(),
            named: object.slots.iter().map(|(key, value)| (key.clone(), value.clone())).collect(),
            rest: object.open.then_some(Value::Unknown),
        }
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + use<> {
        (0..self.objects.len()).map(Id)
    }

    pub fn shape(&self, value: &Value<'a>) -> Option<(Id, Shape<'a>)> {
        value.id().map(|id| (id, self[id].shape.clone()))
    }

    /// The call that made a foreign object.
    pub fn path(&self, value: &Value<'a>) -> Option<&str> {
        if let Shape::Foreign(path, _) = &self[value.id()?].shape { Some(path) } else { None }
    }

    /// A list's items, which are only samples if it is open.
    pub fn items(&self, value: &Value<'a>) -> Option<&[Value<'a>]> {
        let object = &self[value.id()?];
        matches!(object.shape, Shape::List).then_some(&object.items)
    }

    pub fn exact_items(&self, value: &Value<'a>) -> Option<&[Value<'a>]> {
        self.items(value).filter(|_| value.id().is_some_and(|id| !self[id].open))
    }

    pub fn get(&self, id: Id, key: &str) -> Option<&Value<'a>> {
        self[id].slots.get(key)
    }

    pub fn set(&mut self, id: Id, key: &str, value: Value<'a>) {
        self.write((id, key.into()), Some(value));
    }

    pub fn remove(&mut self, id: Id, key: &str) {
        self.write((id, key.into()), None);
    }

    fn write(&mut self, slot: Slot, value: Option<Value<'a>>) {
        let before = self.replace(&slot, value);
        if slot.0.0 < self.floor {
            self.journal.push((slot, before));
        }
    }

    fn replace(&mut self, (id, key): &Slot, value: Option<Value<'a>>) -> Option<Value<'a>> {
        match value {
            Some(value) => self[*id].slots.insert(key.clone(), value),
            None => self[*id].slots.remove(key),
        }
    }

    pub fn mark(&mut self) -> Mark {
        Mark { journal: self.journal.len(), floor: std::mem::replace(&mut self.floor, self.objects.len()) }
    }

    /// Stops the journal until `resume`.
    pub fn suspend(&mut self) -> usize {
        std::mem::take(&mut self.floor)
    }

    pub fn resume(&mut self, floor: usize) {
        self.floor = floor;
    }

    pub fn undo(&mut self, mark: Mark) -> Writes<'a> {
        let mut writes = Writes::new();
        for (slot, before) in self.journal.split_off(mark.journal).into_iter().rev() {
            let written = self.replace(&slot, before);
            writes.entry(slot).or_insert(written);
        }
        self.floor = mark.floor;
        writes
    }

    /// Leaves in each slot a value that stands for what any of the arms left there.
    pub fn merge(&mut self, arms: &[Writes<'a>]) {
        let mut merged = Writes::new();
        for slot in arms.iter().flat_map(Writes::keys) {
            let before = self.get(slot.0, &slot.1).cloned();
            let left: Vec<_> = arms.iter().map(|arm| arm.get(slot).cloned().unwrap_or(before.clone())).collect();
            let value = match left.iter().flatten().count() {
                0 => None,
                count if count < left.len() && before.is_some() => Some(Value::Unknown),
                _ => Some(Value::join_all(left.into_iter().flatten())),
            };
            merged.insert(slot.clone(), value);
        }
        for (slot, value) in merged {
            self.write(slot, value);
        }
    }
}

impl<'a> Index<Id> for Heap<'a> {
    type Output = Object<'a>;

    fn index(&self, id: Id) -> &Object<'a> {
        &self.objects[id.0]
    }
}

impl IndexMut<Id> for Heap<'_> {
    fn index_mut(&mut self, id: Id) -> &mut Self::Output {
        &mut self.objects[id.0]
    }
}
