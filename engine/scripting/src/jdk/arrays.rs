//! Arrays, and `java.util.Arrays`.

use super::{Call, Class, Env, Java, List, Object, Try, heap::Counted, lists, ok, throw};

/// More would take gigabytes before the script could notice.
const MAX_ITEMS: i64 = 1 << 28;

/// A declared type, as far as it changes a value that is stored under it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Element {
    Reference,
    Boolean,
    Byte,
    Short,
    Char,
    Int,
    Long,
    Float,
    Double,
}

impl Element {
    pub fn zero(self) -> Java {
        match self {
            Self::Reference => Java::Null,
            Self::Boolean => Java::Bool(false),
            _ => self.coerce(Java::Int(0)).unwrap_or_default(),
        }
    }

    /// Unboxes, widens or narrows.
    pub fn coerce(self, value: Java) -> Try<Java> {
        let long = || value.long();
        let double = || value.double();
        let int = || {
            if let Java::Float(_) | Java::Double(_) = value {
                double().map(|number| number as i32)
            } else {
                long().map(|number| number as i32)
            }
        };
        let coerced = match self {
            Self::Reference => return Ok(value),
            Self::Boolean => matches!(value, Java::Bool(_)).then(|| value.clone()),
            Self::Byte => int().map(|number| Java::Int((number as i8).into())),
            Self::Short => int().map(|number| Java::Int((number as i16).into())),
            Self::Char => int().map(|number| Java::Char(number as u16)),
            Self::Int => int().map(Java::Int),
            Self::Long => long().map(Java::Long),
            Self::Float => double().map(|number| Java::Float(number as f32)),
            Self::Double => double().map(Java::Double),
        };
        coerced.map_or_else(|| value.is_no(&format!("{self:?}").to_lowercase()), Ok)
    }
}

pub(crate) struct Array {
    element: Element,
    pub items: Counted<Vec<Java>>,
}

pub(crate) struct Bytes(pub Counted<Vec<u8>>);

impl Array {
    pub fn of(items: impl IntoIterator<Item = impl Into<Java>>) -> Java {
        Java::object(Self {
            element: Element::Reference,
            items: Vec::from_iter(items.into_iter().map(Into::into)).into(),
        })
    }

    pub fn typed(element: Element, items: Vec<Java>) -> Try<Java> {
        let items = items.into_iter().map(|item| element.coerce(item)).collect::<Try<Vec<_>>>()?;
        if element == Element::Byte {
            return ok(items.iter().map(|item| item.long().unwrap_or_default() as u8).collect::<Vec<_>>());
        }
        Ok(Java::object(Self { element, items: items.into() }))
    }

    pub fn zeros(element: Element, length: i64, env: &Env) -> Try<Java> {
        if !(0..=MAX_ITEMS).contains(&length) {
            return throw("NegativeArraySizeException", format_args!("an array cannot have {length} items"));
        }
        let length = length as usize;
        if element == Element::Byte {
            env.admit(length)?;
            return ok(vec![0; length]);
        }
        env.admit(length * size_of::<Java>())?;
        Ok(Java::object(Self { element, items: vec![element.zero(); length].into() }))
    }

    pub fn length(array: &Java) -> Try<usize> {
        let length = array
            .get::<Self>()
            .map(|own| own.items.borrow().len())
            .or_else(|| Some(array.get::<Bytes>()?.0.borrow().len()));
        length.map_or_else(|| array.is_no("array"), Ok)
    }

    pub fn read(array: &Java, index: i64) -> Try<Java> {
        let index = position(index, Self::length(array)?)?;
        let byte = || array.get::<Bytes>().map(|bytes| Java::Int((bytes.0.borrow()[index] as i8).into()));
        Ok(array.get::<Self>().map(|own| own.items.borrow()[index].clone()).or_else(byte).unwrap_or_default())
    }

    /// Kettle's rows have spare room, which scripts rely on, so an array of objects grows a little when it is overrun.
    pub fn write(array: &Java, index: i64, value: Java) -> Try<Java> {
        const SPARE_ITEMS: usize = 10;
        let Some(Self { element, items: counted }) = array.get() else {
            let index = position(index, Self::length(array)?)?;
            let value = Element::Byte.coerce(value)?;
            array.get::<Bytes>().inspect(|bytes| bytes.0.borrow_mut()[index] = value.long().unwrap_or_default() as u8);
            return Ok(value);
        };
        let value = element.coerce(value)?;
        let mut items = counted.borrow_mut();
        let length = items.len();
        let spare = if *element == Element::Reference { SPARE_ITEMS } else { 0 };
        let index = position(index, length + spare)?;
        items.resize(length.max(index + 1), Java::Null);
        let replaced = std::mem::replace(&mut items[index], value.clone());
        drop(items);
        counted.grew(value.bytes().saturating_sub(replaced.bytes()));
        Ok(value)
    }

    pub fn resized(array: &Java, length: i64, env: &Env) -> Try<Java> {
        let element = array.get::<Self>().map_or(Element::Byte, |own| own.element);
        let length = position(length, MAX_ITEMS as usize)?;
        if let Some(bytes) = array.get::<Bytes>() {
            env.admit(length)?;
            let mut bytes = bytes.0.borrow().clone();
            bytes.resize(length, 0);
            return ok(bytes);
        }
        env.admit(length * size_of::<Java>())?;
        let mut items = array.items()?;
        items.resize(length, element.zero());
        Self::typed(element, items)
    }
}

pub(super) fn position(index: i64, end: usize) -> Try<usize> {
    let found = usize::try_from(index).ok().filter(|&index| index < end);
    found.map_or_else(|| throw("ArrayIndexOutOfBoundsException", format_args!("there is no position {index}")), Ok)
}

impl Object for Array {
    fn class(&self) -> &'static Class {
        &ARRAY
    }

    fn text(&self, env: &Env) -> String {
        let items = self.items.borrow();
        let units = || items.iter().map(|item| item.long().unwrap_or_default() as u16).collect::<Vec<_>>();
        if self.element == Element::Char { String::from_utf16_lossy(&units()) } else { lists::listed(&items, env) }
    }

    fn items(&self) -> Option<Vec<Java>> {
        Some(self.items.borrow().clone())
    }
}

impl Object for Bytes {
    fn class(&self) -> &'static Class {
        &ARRAY
    }

    fn items(&self) -> Option<Vec<Java>> {
        Some(self.0.borrow().iter().map(|&byte| Java::Int((byte as i8).into())).collect())
    }
}

pub(super) static CLASSES: &[&Class] = &[&ARRAY, &ARRAYS];

static ARRAY: Class = Class {
    name: "array",
    methods: &[("clone", |call| Array::resized(call.this, Array::length(call.this)? as i64, call.env))],
    ..Class::EMPTY
};

static ARRAYS: Class = Class {
    name: "java.util.Arrays",
    statics: &[
        ("asList", |call| Ok(List::of(call.rest(0)?))),
        ("toString deepToString", |call| match call.arg(0)? {
            Java::Null => ok("null"),
            array => ok(lists::listed(&array.items()?, call.env)),
        }),
        ("copyOf", |call| Array::resized(call.arg(0)?, call.long(1)?, call.env)),
        ("equals", |call| ok(List::of(call.arg(0)?.items()?).equals(&List::of(call.arg(1)?.items()?)))),
        ("fill", fill),
        ("sort", |call| {
            if call.count() == 1 {
                lists::sort(&mut call.object::<Array>(0)?.items.borrow_mut()).and_then(ok)
            } else {
                call.unsupported()
            }
        }),
    ],
    ..Class::EMPTY
};

/// The arguments are the array, perhaps a start and an end, and the value.
fn fill(call: &Call) -> Try<Java> {
    let array = call.arg(0)?;
    let length = Array::length(array)?;
    let end = if call.count() > 2 { call.position(2, length + 1)? } else { length };
    let start = if call.count() > 2 { call.position(1, end + 1)? } else { 0 };
    let value = call.arg(call.count().max(2) - 1)?;
    (start..end).try_for_each(|index| Array::write(array, index as i64, value.clone()).map(drop)).and_then(ok)
}
