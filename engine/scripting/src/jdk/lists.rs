//! Lists, iterators, `Collections` and `StringTokenizer`.

use std::{cell::Cell, cmp::Ordering};

use super::{
    Array, Call, Class, Env, Java, Method, Object, Try,
    heap::Counted,
    nesting::{deeper, joined},
    ok, throw,
};

pub(crate) struct List(Counted<Vec<Java>>);

impl List {
    pub fn of(items: impl IntoIterator<Item = impl Into<Java>>) -> Java {
        Java::object(Self(Vec::from_iter(items.into_iter().map(Into::into)).into()))
    }
}

impl Object for List {
    fn class(&self) -> &'static Class {
        &LIST
    }

    fn text(&self, env: &Env) -> String {
        let text = |item: &Java| text_inside(self, item, "(this Collection)", env);
        format!("[{}]", joined(self.0.borrow().iter().map(text), ", "))
    }

    fn compare(&self, other: &Java) -> Option<Ordering> {
        let own = self.0.borrow();
        let other = other.get::<Self>()?.0.borrow();
        let has_equal_items = || own.iter().zip(other.iter()).all(|(one, two)| one.equals(two));
        (own.len() == other.len() && deeper(has_equal_items)).then_some(Ordering::Equal)
    }

    fn hash_code(&self) -> i32 {
        deeper(|| {
            self.0.borrow().iter().fold(1, |hash: i32, item| hash.wrapping_mul(31).wrapping_add(item.hash_code()))
        })
    }

    fn items(&self) -> Option<Vec<Java>> {
        Some(self.0.borrow().clone())
    }
}

pub(super) fn listed(items: &[Java], env: &Env) -> String {
    format!("[{}]", joined(items.iter().map(|item| item.text(env)), ", "))
}

/// An item's text. As in Java, a collection that holds itself shows `itself` in that place.
pub(super) fn text_inside<T: Object>(collection: &T, item: &Java, itself: &str, env: &Env) -> String {
    if item.get::<T>().is_some_and(|item| std::ptr::eq(item, collection)) { itself.to_owned() } else { item.text(env) }
}

pub(super) fn sort(items: &mut [Java]) -> Try<()> {
    if let Some(odd) = items.iter().find(|item| item.is_null() || item.compare(&items[0]).is_none()) {
        return odd.is_no("value to sort among the others");
    }
    items.sort_by(|one, two| one.compare(two).unwrap_or(Ordering::Equal));
    Ok(())
}

pub(super) static CLASSES: &[&Class] = &[&LIST, &ITERATOR, &COLLECTIONS];

/// What lists and sets do by their other methods.
pub(super) const COLLECTION_METHODS: &[(&str, Method)] = &[
    ("toArray", to_array),
    ("iterator elements", |call| {
        Ok(Java::object(Cursor { items: call.this.items()?.into(), next: Cell::default(), owner: call.this.clone() }))
    }),
    ("addAll", |call| match call.args {
        [items] => each(call, "add", items.items()?).map(|added| added.contains(&true).into()),
        _ => call.unsupported(),
    }),
    ("containsAll", |call| each(call, "contains", call.arg(0)?.items()?).map(|found| (!found.contains(&false)).into())),
];

/// An array that is given and long enough is filled, with a null after the last item.
fn to_array(call: &Call) -> Try<Java> {
    let items = call.this.items()?;
    let Some(given) = call.args.first() else { return Ok(Array::of(items)) };
    let length = Array::length(given)?;
    if length < items.len() {
        return Ok(Array::of(items));
    }
    for (index, item) in items.into_iter().chain([Java::Null]).take(length).enumerate() {
        Array::write(given, index as i64, item)?;
    }
    Ok(given.clone())
}

fn each(call: &Call, name: &str, items: Vec<Java>) -> Try<Vec<bool>> {
    let apply = |item: Java| {
        let answer = call.env.checked(|| Call { name, args: &[item], ..*call }.dispatch())?;
        Ok(matches!(answer, Java::Bool(true)))
    };
    items.into_iter().map(apply).collect()
}

static LIST: Class = Class {
    name: "java.util.ArrayList",
    aliases: &["java.util.LinkedList", "java.util.Vector", "java.util.ArrayDeque"],
    supertypes: &["List", "Collection", "Iterable", "Queue", "Deque"],
    new: Some(|call| Ok(List::of(call.args.first().and_then(|first| first.items().ok()).unwrap_or_default()))),
    methods: &[
        ("size", |call| size(call).and_then(ok)),
        ("isEmpty", |call| ok(size(call)? == 0)),
        ("clear", |call| ok(items(call)?.clear())),
        ("get elementAt", |call| ok(items(call)?.borrow()[call.position(0, size(call)?)?].clone())),
        ("set", set),
        ("add addLast addElement offer", |call| {
            insert(call, if call.count() == 2 { call.position(0, size(call)? + 1)? } else { size(call)? })
        }),
        ("addFirst push", |call| insert(call, 0)),
        ("getFirst element firstElement peek peekFirst", |call| end(call, items(call)?.borrow().first().cloned())),
        ("getLast lastElement peekLast", |call| end(call, items(call)?.borrow().last().cloned())),
        ("removeFirst pop poll pollFirst", remove_first),
        ("removeLast pollLast", |call| end(call, items(call)?.borrow_mut().pop())),
        ("remove", remove),
        ("contains", |call| ok(index_of(call)?.is_some())),
        ("indexOf", |call| ok(index_of(call)?.map_or(-1, |index| index as i32))),
        ("subList", |call| {
            call.position(1, size(call)? + 1)
                .and_then(|end| Ok(List::of(items(call)?.borrow()[call.position(0, end + 1)?..end].to_vec())))
        }),
    ],
    inherited: COLLECTION_METHODS,
    ..Class::EMPTY
};

fn items<'a>(call: &Call<'a>) -> Try<&'a Counted<Vec<Java>>> {
    Ok(&call.own::<List>()?.0)
}

fn size(call: &Call) -> Try<usize> {
    Ok(items(call)?.borrow().len())
}

fn index_of(call: &Call) -> Try<Option<usize>> {
    let sought = call.arg(0)?;
    Ok(items(call)?.borrow().iter().position(|item| item.equals(sought)))
}

fn set(call: &Call) -> Try<Java> {
    let index = call.position(0, size(call)?)?;
    let item = call.arg(1)?;
    let replaced = std::mem::replace(&mut items(call)?.borrow_mut()[index], item.clone());
    items(call)?.grew(item.bytes());
    Ok(replaced)
}

fn insert(call: &Call, index: usize) -> Try<Java> {
    let item = call.arg(call.count().saturating_sub(1))?;
    items(call)?.borrow_mut().insert(index, item.clone());
    items(call)?.grew(item.bytes());
    ok(true)
}

/// Of an empty list, `peek` and `poll` give null, and the others throw.
fn end(call: &Call, item: Option<Java>) -> Try<Java> {
    let is_gentle = call.name.starts_with("peek") || call.name.starts_with("poll");
    item.or(is_gentle.then_some(Java::Null)).map_or_else(|| throw("NoSuchElementException", "the list is empty"), Ok)
}

fn remove_first(call: &Call) -> Try<Java> {
    let mut items = items(call)?.borrow_mut();
    end(call, (!items.is_empty()).then(|| items.remove(0)))
}

/// The name under which `remove` takes a number for an item, and not for a position.
pub(crate) const REMOVE_ITEM: &str = "removeFirstOccurrence";

fn remove(call: &Call) -> Try<Java> {
    match call.args.first() {
        None => remove_first(call),
        Some(Java::Int(_) | Java::Double(_)) if call.name != REMOVE_ITEM => {
            call.position(0, size(call)?).and_then(|index| Ok(items(call)?.borrow_mut().remove(index)))
        }
        Some(_) => ok(index_of(call)?.map(|index| items(call).map(|items| items.borrow_mut().remove(index))).is_some()),
    }
}

/// An iterator over the items that a collection had when it was made.
struct Cursor {
    items: Counted<Vec<Java>>,
    next: Cell<usize>,
    owner: Java,
}

impl Object for Cursor {
    fn class(&self) -> &'static Class {
        &ITERATOR
    }
}

static ITERATOR: Class = Class {
    name: "java.util.StringTokenizer",
    supertypes: &["Iterator", "Enumeration"],
    new: Some(|call| {
        let text = call.text(0)?;
        let separators = if call.count() > 1 { call.text(1)? } else { " \t\n\r\u{c}".into() };
        let tokens = text.split(|letter| separators.contains(letter)).filter(|token| !token.is_empty());
        if call.flag(2) {
            call.unsupported()
        } else {
            Ok(Java::object(Cursor {
                items: Vec::from_iter(tokens.map(Java::from)).into(),
                next: Cell::default(),
                owner: Java::Null,
            }))
        }
    }),
    methods: &[
        ("hasNext hasMoreTokens hasMoreElements", |call| {
            call.own().and_then(|own: &Cursor| ok(own.next.get() < own.items.borrow().len()))
        }),
        ("countTokens", |call| {
            call.own().and_then(|own: &Cursor| ok(own.items.borrow().len().saturating_sub(own.next.get())))
        }),
        ("next nextToken nextElement", |call| {
            if call.count() > 0 {
                return call.unsupported();
            }
            call.own().and_then(|own: &Cursor| {
                end(call, own.items.borrow().get(own.next.replace(own.next.get() + 1)).cloned())
            })
        }),
        ("remove", |call| {
            let Cursor { items, next, owner } = call.own()?;
            let items = items.borrow();
            let last = end(call, items.get(next.get().wrapping_sub(1)).cloned())?;
            // A list's items shift as they are removed, so this one is counted from the end.
            let index =
                owner.get::<List>().map(|list| (list.0.borrow().len() + next.get()).wrapping_sub(items.len() + 1));
            Call { this: owner, args: &[index.map_or(last, Java::from)], ..*call }.dispatch()
        }),
    ],
    ..Class::EMPTY
};

static COLLECTIONS: Class = Class {
    name: "java.util.Collections",
    statics: &[
        ("sort", |call| {
            if call.count() == 1 {
                sort(&mut call.object::<List>(0)?.0.borrow_mut()).and_then(ok)
            } else {
                call.unsupported()
            }
        }),
        ("reverse", |call| ok(call.object::<List>(0)?.0.borrow_mut().reverse())),
        ("emptyList singletonList", |call| Ok(List::of(call.args.to_vec()))),
        ("max min", |call| {
            let mut items = call.arg(0)?.items()?;
            sort(&mut items)?;
            end(call, if call.name == "max" { items.last() } else { items.first() }.cloned())
        }),
    ],
    ..Class::EMPTY
};
