//! Maps and sets, which are visited in Java's order.

use std::{
    cmp::Ordering,
    hash::{Hash, Hasher},
};

use indexmap::IndexMap;

use super::{
    Call, Class, Env, Java, List, Object, Thrown, Try,
    heap::{Content, Counted},
    lists::{self, text_inside},
    nesting::{abandon, deeper, joined, with_stack},
    ok, throw,
};

/// What a map takes for an entry beyond its key and value: the hash, and a place in the index.
const ENTRY_BYTES: usize = 24;

#[derive(Clone)]
struct Key(Java);

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.0.equals(&other.0)
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_i32(self.0.hash_code());
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Hashed,
    Inserted,
    Sorted,
}

type Entries = IndexMap<Key, Java, foldhash::fast::RandomState>;

impl Content for Entries {
    fn bytes(&self) -> usize {
        self.iter().map(|(key, value)| entry_bytes(&key.0, value)).sum()
    }
}

fn entry_bytes(key: &Java, value: &Java) -> usize {
    ENTRY_BYTES + key.bytes() + value.bytes()
}

pub(crate) struct Map {
    entries: Counted<Entries>,
    order: Order,
    is_set: bool,
    /// How many entries it was made from. Java sizes its table by that, duplicates and all.
    first_count: usize,
}

impl Map {
    pub fn of(entries: impl IntoIterator<Item = (Java, Java)>) -> Java {
        Self::collect(entries, Order::Inserted, false)
    }

    fn collect(entries: impl IntoIterator<Item = (Java, Java)>, order: Order, is_set: bool) -> Java {
        let entries: Vec<_> = entries.into_iter().map(|(key, value)| (Key(key), value)).collect();
        let first_count = entries.len();
        Java::object(Self { entries: Entries::from_iter(entries).into(), order, is_set, first_count })
    }

    pub(super) fn pairs(&self) -> Vec<(Java, Java)> {
        let mut pairs: Vec<_> =
            self.entries.borrow().iter().map(|(key, value)| (key.0.clone(), value.clone())).collect();
        let buckets =
            (pairs.len() * 4).div_ceil(3).max(self.first_count * 4 / 3 + 1).next_power_of_two().max(16) as u32;
        let bucket = |hash: u32| (hash ^ hash >> 16) % buckets;
        match self.order {
            Order::Hashed => pairs.sort_by_cached_key(|(key, _)| bucket(key.hash_code() as u32)),
            Order::Sorted => pairs.sort_by(|one, two| one.0.compare(&two.0).unwrap_or(Ordering::Equal)),
            Order::Inserted => {}
        }
        pairs
    }

    fn keys(&self) -> Vec<Java> {
        self.pairs().into_iter().map(|(key, _)| key).collect()
    }

    fn put(&self, key: &Java, value: Java) -> Try<Option<Java>> {
        let mut entries = self.entries.borrow_mut();
        if self.order == Order::Sorted
            && (key.is_null() || entries.first().is_some_and(|(first, _)| first.0.compare(key).is_none()))
        {
            return key.is_no("key to sort among the others");
        }
        let bytes = entry_bytes(key, &value);
        let replaced = entries.insert(Key(key.clone()), value);
        drop(entries);
        self.entries.grew(bytes.saturating_sub(replaced.as_ref().map_or(0, |old| entry_bytes(key, old))));
        Ok(replaced)
    }

    fn equal_to(&self, other: &Self, by_keys: bool) -> Option<Ordering> {
        let own = self.entries.try_borrow().ok()?;
        let other = other.entries.try_borrow().ok()?;
        let has_equal_entries =
            || own.iter().all(|(key, value)| other.get(key).is_some_and(|found| by_keys || found.equals(value)));
        (own.len() == other.len() && deeper(has_equal_entries)).then_some(Ordering::Equal)
    }

    /// As the set of its keys or else its entries.
    fn equal_as_set(&self, of_keys: bool, other: &Java) -> Option<Ordering> {
        let other = match other.get::<View>() {
            Some(View(map, has_keys)) => map.get::<Self>().filter(|_| *has_keys == of_keys),
            None => other.get::<Self>().filter(|other| other.is_set && of_keys),
        };
        self.equal_to(other?, of_keys)
    }

    fn hash_of(&self, only_keys: bool) -> i32 {
        // A map that is being changed is asked only when its new key holds the map itself.
        let Ok(entries) = self.entries.try_borrow() else {
            return abandon(Thrown::new("StackOverflowError", "a map or a set is its own key"));
        };
        let of_entry = |(key, value): (&Key, &Java)| key.0.hash_code() ^ if only_keys { 0 } else { value.hash_code() };
        deeper(|| entries.iter().map(of_entry).fold(0, i32::wrapping_add))
    }
}

impl Object for Map {
    fn class(&self) -> &'static Class {
        if self.is_set { &SET } else { &MAP }
    }

    fn text(&self, env: &Env) -> String {
        if self.is_set {
            let text = |item: &Java| text_inside(self, item, "(this Collection)", env);
            return format!("[{}]", joined(self.keys().iter().map(text), ", "));
        }
        let text = |item: &Java| text_inside(self, item, "(this Map)", env);
        let entries = self.pairs().into_iter().map(|(key, value)| format!("{}={}", text(&key), text(&value)));
        format!("{{{}}}", joined(entries, ", "))
    }

    fn compare(&self, other: &Java) -> Option<Ordering> {
        if self.is_set {
            return self.equal_as_set(true, other);
        }
        self.equal_to(other.get::<Self>().filter(|other| !other.is_set)?, false)
    }

    fn hash_code(&self) -> i32 {
        self.hash_of(self.is_set)
    }

    fn items(&self) -> Option<Vec<Java>> {
        self.is_set.then(|| self.keys())
    }
}

struct Entry(Java, Java);

impl Object for Entry {
    fn class(&self) -> &'static Class {
        &ENTRY
    }

    fn text(&self, env: &Env) -> String {
        joined([&self.0, &self.1].into_iter().map(|part| part.text(env)), "=")
    }
}

impl Drop for Entry {
    /// A chain of entries can be of any length.
    fn drop(&mut self) {
        with_stack(|| drop((std::mem::take(&mut self.0), std::mem::take(&mut self.1))));
    }
}

pub(super) static CLASSES: &[&Class] = &[&MAP, &SET, &ENTRY];

static MAP: Class = Class {
    name: "java.util.HashMap",
    aliases: &[
        "java.util.LinkedHashMap",
        "java.util.TreeMap",
        "java.util.Hashtable",
        "java.util.concurrent.ConcurrentHashMap",
    ],
    supertypes: &["Map", "SortedMap"],
    new: Some(|call| {
        Ok(Map::collect(call.args.first().and_then(Java::get).map(Map::pairs).unwrap_or_default(), order(call), false))
    }),
    methods: &[
        ("size", size),
        ("isEmpty", |call| ok(own(call)?.entries.borrow().is_empty())),
        ("clear", |call| ok(own(call)?.entries.clear())),
        ("get getOrDefault", |call| ok(find(call)?.or_else(|| call.args.get(1).cloned()))),
        ("containsKey", |call| ok(find(call)?.is_some())),
        ("containsValue", |call| {
            call.arg(0).and_then(|sought| ok(own(call)?.entries.borrow().values().any(|value| value.equals(sought))))
        }),
        ("put", |call| ok(own(call)?.put(call.arg(0)?, call.arg(1)?.clone())?)),
        ("putIfAbsent", |call| find(call)?.map_or_else(|| ok(own(call)?.put(call.arg(0)?, call.arg(1)?.clone())?), Ok)),
        ("putAll", |call| {
            call.object::<Map>(0)?
                .pairs()
                .into_iter()
                .try_for_each(|(key, value)| own(call)?.put(&key, value).map(drop))
                .and_then(ok)
        }),
        ("remove", |call| if call.count() == 1 { ok(remove(call)?) } else { call.unsupported() }),
        ("keySet", |call| Ok(Java::object(View(call.this.clone(), true)))),
        ("values", |call| Ok(List::of(own(call)?.pairs().into_iter().map(|(_, value)| value)))),
        ("entrySet", |call| Ok(Java::object(View(call.this.clone(), false)))),
        ("firstKey lastKey", end),
    ],
    ..Class::EMPTY
};

static SET: Class = Class {
    name: "java.util.HashSet",
    aliases: &["java.util.LinkedHashSet", "java.util.TreeSet"],
    supertypes: &["Set", "SortedSet", "Collection", "Iterable"],
    new: Some(|call| {
        let items = call.args.first().and_then(|first| first.items().ok()).unwrap_or_default();
        Ok(Map::collect(items.into_iter().map(|item| (item, Java::Null)), order(call), true))
    }),
    methods: &[
        ("size", size),
        ("isEmpty", |call| ok(own(call)?.entries.borrow().is_empty())),
        ("clear", |call| ok(own(call)?.entries.clear())),
        ("contains", |call| ok(find(call)?.is_some())),
        ("add", |call| ok(own(call)?.put(call.arg(0)?, Java::Null)?.is_none())),
        ("remove", |call| ok(remove(call)?.is_some())),
        ("first last", end),
    ],
    inherited: lists::COLLECTION_METHODS,
    ..Class::EMPTY
};

static ENTRY: Class = Class {
    name: "java.util.Map.Entry",
    methods: &[
        ("getKey", |call| ok(call.own::<Entry>()?.0.clone())),
        ("getValue", |call| ok(call.own::<Entry>()?.1.clone())),
    ],
    ..Class::EMPTY
};

/// A map as a set of its keys or else its entries; what is removed from it leaves the map.
struct View(Java, bool);

impl Object for View {
    fn class(&self) -> &'static Class {
        &SET
    }

    fn text(&self, env: &Env) -> String {
        lists::listed(&self.items().unwrap_or_default(), env)
    }

    fn compare(&self, other: &Java) -> Option<Ordering> {
        self.0.get::<Map>()?.equal_as_set(self.1, other)
    }

    fn hash_code(&self) -> i32 {
        self.0.get::<Map>().map_or(0, |map| map.hash_of(self.1))
    }

    fn items(&self) -> Option<Vec<Java>> {
        let item = |(key, value)| if self.1 { key } else { Java::object(Entry(key, value)) };
        Some(self.0.get::<Map>()?.pairs().into_iter().map(item).collect())
    }
}

fn own<'a>(call: &Call<'a>) -> Try<&'a Map> {
    call.this.get::<View>().and_then(|view| view.0.get()).map_or_else(|| call.own(), Ok)
}

fn order(call: &Call) -> Order {
    match call.name {
        name if name.contains("Linked") => Order::Inserted,
        name if name.contains("Tree") => Order::Sorted,
        _ => Order::Hashed,
    }
}

fn size(call: &Call) -> Try<Java> {
    ok(own(call)?.entries.borrow().len())
}

fn key(call: &Call) -> Try<Key> {
    let given = call.arg(0)?;
    Ok(Key(given.get::<Entry>().map_or(given, |entry| &entry.0).clone()))
}

fn find(call: &Call) -> Try<Option<Java>> {
    Ok(own(call)?.entries.borrow().get(&key(call)?).cloned())
}

fn remove(call: &Call) -> Try<Option<Java>> {
    let own = own(call)?;
    let key = key(call)?;
    let mut entries = own.entries.borrow_mut();
    Ok(if own.order == Order::Inserted { entries.shift_remove(&key) } else { entries.swap_remove(&key) })
}

fn end(call: &Call) -> Try<Java> {
    let keys = own(call)?.keys();
    if call.name.starts_with("first") { keys.first() } else { keys.last() }
        .cloned()
        .map_or_else(|| throw("NoSuchElementException", "it is empty"), Ok)
}
