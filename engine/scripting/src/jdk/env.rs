//! What the library knows of the run, and what it has compiled for it.

use std::{
    cell::{OnceCell, RefCell},
    rc::Rc,
    sync::Arc,
};

use samovar_operators::{Pattern, PatternFlags};
use samovar_runtime::{Scope, prelude::*};
use samovar_values::{Departure, Locale, Zone, find_zone, jiff::tz::TimeZone};

use super::{Java, Thrown, Try, allowance::Allowance, nesting, throw, whole::integer_result};

/// A script that builds a new pattern for each row must not fill the memory.
const CACHED: usize = 64;

/// The surroundings of a script, for one thread.
pub struct Env {
    pub(crate) scope: Arc<Scope>,
    pub(crate) zone: Zone,
    pub(crate) allowance: Allowance,
    java_conventions: OnceCell<Conventions>,
    patterns: Cache<(String, bool), Pattern>,
    formatters: Cache<(Type, Style<String>), Formatter>,
    parsers: Cache<(Type, Style<String>), Parser>,
}

/// How a number or date looks as text. An empty part is the run's own.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Style<T> {
    pub mask: T,
    pub locale: T,
    pub zone: T,
    pub is_strict: bool,
    /// For Kettle's own functions, which depart from Kettle as fields do. Java's classes do just what Java specifies.
    pub follows_policy: bool,
}

struct Cache<K, V>(RefCell<Vec<(K, Rc<V>)>>);

impl<K, V> Cache<K, V> {
    fn get(&self, is_wanted: impl Fn(&K) -> bool, make: impl FnOnce() -> Try<(K, V)>) -> Try<Rc<V>> {
        if let Some((_, found)) = self.0.borrow().iter().find(|(key, _)| is_wanted(key)) {
            return Ok(found.clone());
        }
        let (key, made) = make()?;
        let mut entries = self.0.borrow_mut();
        entries.truncate(CACHED - 1);
        entries.insert(0, (key, Rc::new(made)));
        Ok(entries[0].1.clone())
    }
}

impl Env {
    pub fn new(scope: Arc<Scope>) -> Self {
        nesting::reset();
        let patterns = Cache(RefCell::default());
        let formatters = Cache(RefCell::default());
        let parsers = Cache(RefCell::default());
        Self {
            zone: Zone::new(&scope.conventions().zone),
            allowance: Allowance::new(scope.clone()),
            scope,
            java_conventions: OnceCell::new(),
            patterns,
            formatters,
            parsers,
        }
    }

    /// Runs a script's call into the library, unless the run is stopped, and holds it to the script's limits.
    #[inline]
    pub(crate) fn checked(&self, call: impl FnOnce() -> Try<Java>) -> Try<Java> {
        self.scope.stop().check()?;
        let result = call();
        nesting::take_fault()?;
        let value = result?;
        self.allowance.admit(value.bytes()).map_err(Thrown::Fatal)?;
        Ok(value)
    }

    /// Call it before making a value that can be far larger than what it is made of, or that takes long to make.
    pub(crate) fn admit(&self, bytes: usize) -> Try<()> {
        self.scope.stop().check()?;
        self.allowance.admit(bytes).map_err(Thrown::Fatal)
    }

    pub(crate) fn conventions(&self) -> &Conventions {
        self.scope.conventions()
    }

    /// The field and the conventions that a parser or a formatter for `style` is made of.
    fn settings(&self, kind: Type, style: Style<&str>) -> Try<(Field, &Conventions)> {
        let own = self.conventions();
        if !style.follows_policy {
            let java = || Conventions { policy: own.policy.requesting(Departure::all()), ..own.clone() };
            return Ok((style.field(kind), self.java_conventions.get_or_init(java)));
        }
        if !style.zone.is_empty() && find_zone(style.zone).is_none() {
            self.scope.refuse(&departures::UNKNOWN_ZONE, Error::new(format_args!("the zone [{}]", style.zone)))?;
        }
        Ok((style.field(kind), own))
    }

    /// `whole`: it must match all of a text.
    pub(crate) fn pattern(&self, source: &str, whole: bool) -> Try<Rc<Pattern>> {
        let compile = if whole { Pattern::whole } else { Pattern::new };
        self.patterns.get(
            |(own, is_whole)| own == source && *is_whole == whole,
            || {
                compile(source, PatternFlags::default()).map_or_else(
                    |error| throw("PatternSyntaxException", error),
                    |pattern| Ok(((source.into(), whole), pattern)),
                )
            },
        )
    }

    pub(crate) fn format(&self, value: &Value, style: Style<&str>) -> Try<String> {
        let kind = value.kind();
        let make = || {
            let (field, conventions) = self.settings(kind, style)?;
            Ok(((kind, style.owned()), Formatter::new(&field, conventions)?))
        };
        Ok(self.formatters.get(|(own, key)| *own == kind && key.is(style), make)?.text(value).unwrap_or_default())
    }

    /// Like Java's formats, it reads as much of the text as fits.
    pub(crate) fn parse(&self, text: &str, kind: Type, style: Style<&str>) -> Try<Java> {
        let make = || {
            let (field, conventions) = self.settings(kind, style)?;
            Ok(((kind, style.owned()), Parser::new(&field, conventions)?))
        };
        match self.parsers.get(|(own, key)| *own == kind && key.is(style), make)?.parse(text) {
            Ok(value) if !value.is_null() => Ok(value.into()),
            Err(error) if let Some(departure) = error.departure() => throw(
                "ParseException",
                format_args!("[{text}] in the format [{}]: {}", style.mask, departure.refusal()),
            ),
            _ => throw("ParseException", format_args!("[{text}] is no {kind} in the format [{}]", style.mask)),
        }
    }

    /// A script's value for a field, converted if its type is another.
    pub fn fit(&self, value: &Java, field: &Field) -> Result<Value<'static>> {
        let misfit = || {
            Error::new(format_args!("a {} cannot fill the {} field [{}]", value.class().name, field.kind, field.name))
        };
        self.convert(value.to_value().ok_or_else(misfit)?, field)
    }

    pub(crate) fn convert(&self, value: Value, field: &Field) -> Result<Value<'static>> {
        if value.is_null() || value.kind() == field.kind.or(Type::String) {
            return Ok(value.into_owned());
        }
        if field.kind == Type::Integer
            && let Some(whole) = integer_result(&value, field, &self.scope)?
        {
            return Ok(Value::Integer(whole));
        }
        Ok(Converter::new(&Field::new(&field.name, value.kind()), field, self.conventions())?
            .value(&value)?
            .into_owned())
    }
}

impl<'a> Style<&'a str> {
    pub fn mask(mask: &'a str) -> Self {
        Self { mask, ..Self::default() }
    }

    /// For one of Kettle's own functions.
    pub fn of_kettle(mask: &'a str) -> Self {
        Self { mask, follows_policy: true, ..Self::default() }
    }

    fn owned(self) -> Style<String> {
        let Self { mask, locale, zone, is_strict, follows_policy } = self;
        Style { mask: mask.into(), locale: locale.into(), zone: zone.into(), is_strict, follows_policy }
    }

    fn field(self, kind: Type) -> Field {
        let symbols = (!self.locale.is_empty()).then(|| Locale::of(self.locale));
        Field {
            locale: self.locale.into(),
            zone: (!self.zone.is_empty()).then(|| find_zone(self.zone).unwrap_or(TimeZone::UTC)),
            decimal: symbols.map(|own| own.decimal.into()).unwrap_or_default(),
            grouping: symbols.map(|own| own.grouping.into()).unwrap_or_default(),
            lenient_dates: !self.is_strict,
            lenient_numbers: true,
            ..Field::new("", kind).with_mask(self.mask)
        }
    }
}

impl Style<String> {
    /// Most parts are empty, and some processors take far longer to compare no bytes than a few.
    fn is(&self, other: Style<&str>) -> bool {
        let same = |own: &str, other: &str| if own.is_empty() { other.is_empty() } else { own == other };
        same(&self.mask, other.mask)
            && same(&self.locale, other.locale)
            && same(&self.zone, other.zone)
            && self.is_strict == other.is_strict
            && self.follows_policy == other.follows_policy
    }

    pub fn borrowed(&self) -> Style<&str> {
        let Self { mask, locale, zone, is_strict, follows_policy } = self;
        Style { mask, locale, zone, is_strict: *is_strict, follows_policy: *follows_policy }
    }
}
