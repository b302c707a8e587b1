//! Values as Java gives them, and the fast paths against the general ones.

mod departures;

use std::cmp::Ordering;

use proptest::{prelude::*, test_runner::RngSeed};

use crate::{date::DateMask, number::NumberMask, *};

fn field(kind: Type, mask: &str) -> Field {
    Field::new("v", kind).with_mask(mask)
}

fn in_zone(zone: &str, field: Field) -> Field {
    Field { zone: find_zone(zone), ..field }
}

fn written(field: &Field, value: impl Into<Value<'static>>) -> String {
    Formatter::new(field, &Conventions::default()).unwrap().text(&value.into()).unwrap()
}

fn read<'a>(field: &Field, text: &'a str) -> Result<Value<'a>, ValueError> {
    Parser::new(field, &Conventions::default())?.parse(text)
}

fn read_as_kettle<'a>(field: &Field, text: &'a str) -> Result<Value<'a>, ValueError> {
    let policy = Policy::default().requesting(Departure::all());
    Parser::new(field, &Conventions { policy, ..Conventions::default() })?.parse(text)
}

fn instant(field: &Field, text: &str) -> Option<String> {
    let Some(Value::Timestamp(nanos)) = cast(&read(field, text).ok()?, Type::Timestamp) else { return None };
    Some(utc_text(nanos).replace(".000000000Z", ""))
}

#[test]
fn numbers_are_written_as_java_does() {
    for (mask, value, text) in [
        ("", 1.0, "1.0"),
        ("0.00", 2.675, "2.67"),
        ("0.00", 0.125, "0.12"),
        ("0.00", -0.001, "-0.00"),
        ("#.##", 0.5, "0.5"),
        ("#.00", 0.5, ".50"),
        (" #", -5.0, "- 5"),
        ("#,##0.00;(#)", -1234.5, "(1,234.50)"),
        ("0.0%", 0.256, "25.6%"),
        ("##0.#####E0", 12345.0, "12.345E3"),
        ("00.00E00", 0.00123, "12.30E-04"),
        ("#", 1e20, "100000000000000000000"),
    ] {
        assert_eq!(written(&field(Type::Number, mask), value), text, "{mask}");
    }
    assert_eq!(written(&field(Type::BigNumber, "0.00"), "2.675".parse::<BigDecimal>().unwrap()), "2.68");
    assert_eq!([100.0, 1e7, 1e-4, 0.001, -0.0].map(java_double_text), ["100.0", "1.0E7", "1.0E-4", "0.001", "-0.0"]);
}

#[test]
fn only_a_field_whose_format_was_left_empty_is_filled_with_zeros() {
    assert_eq!(written(&field(Type::Integer, "").with_size(5, 0), 7), " 00007");
    assert_eq!(written(&Field::new("v", Type::Integer).with_size(5, 0), 7), "7");
}

#[test]
fn numbers_are_read_as_java_does() {
    let number = field(Type::Number, "");
    for (text, value) in [("1,5", 15.0), ("1E3", 1000.0), (".5", 0.5), ("5.", 5.0), ("１２", 12.0)] {
        assert_eq!(read_as_kettle(&number, text), Ok(value.into()), "{text}");
    }
    for text in ["+1", " 1", "1 ", "1e3", "1.5E+3", "-", "1,"] {
        assert!(read_as_kettle(&number, text).is_err(), "{text}");
    }
    assert_eq!(read_as_kettle(&field(Type::Integer, "#"), "42.9"), Ok(42.into()));
    assert_eq!(read_as_kettle(&field(Type::Integer, "#"), "99999999999999999999"), Ok(i64::MAX.into()));
    assert_eq!(
        read(&Field { currency: "€".into(), ..field(Type::Number, "¤#,##0.00") }, "€1,000.50"),
        Ok(1000.5.into())
    );
    assert!(read(&field(Type::BigNumber, ""), "1E999999999").is_err());
}

#[test]
fn an_error_names_field_value_type_and_mask() {
    let error = read(&field(Type::Timestamp, "dd.MM.yyyy"), "soon").unwrap_err().to_string();
    assert!(error.starts_with("field [v]: cannot convert [soon] to Timestamp with the format [dd.MM.yyyy]"), "{error}");
}

#[test]
fn dates_follow_javas_calendar_and_zone_history() {
    let shanghai = in_zone("Asia/Shanghai", field(Type::Date, "yyyy-MM-dd HH:mm"));
    for (text, expected) in [
        ("1988-07-01 00:00", Some("1988-06-30T15:00:00")),
        ("1986-05-04 02:30", None),
        ("1991-09-15 01:30", Some("1991-09-14T17:30:00")),
        ("1900-06-01 00:00", Some("1900-05-31T15:54:17")),
        ("1500-02-29 08:00", Some("1500-02-29T00:00:00")),
        ("1582-10-10 00:00", None),
        ("2023-02-29 00:00", None),
        ("2024-3-5 8:00 and more", Some("2024-03-05T00:00:00")),
    ] {
        assert_eq!(instant(&shanghai, text).as_deref(), expected, "{text}");
    }
    assert_eq!(instant(&field(Type::Date, "ss.S"), "01.5").unwrap(), "1970-01-01T00:00:01.005000000Z");
    assert_eq!(instant(&field(Type::Timestamp, "ss.S"), "01.5").unwrap(), "1970-01-01T00:00:01.500000000Z");
    assert_eq!(written(&field(Type::Date, "YYYY-ww EEE"), Value::Date(1_735_516_800_000)), "2025-01 Mon");
}

#[test]
fn a_day_whose_midnight_was_skipped_is_still_a_day() {
    let day = in_zone("America/Sao_Paulo", field(Type::Date, "yyyy-MM-dd"));
    assert_eq!(instant(&day, "2017-10-15").unwrap(), "2017-10-15T03:00:00");
}

#[test]
fn comparison_puts_nulls_first_and_strings_in_utf16_order() {
    let compare = |left: &Field, right: &Field, one: Value, other: Value| {
        Comparator::new(left, right, &Conventions::default()).unwrap().compare(&one, &other).unwrap()
    };
    let text = field(Type::String, "");
    assert_eq!(compare(&text, &text, "".into(), Value::Null), Ordering::Equal);
    assert_eq!(compare(&text, &text, Value::Null, " ".into()), Ordering::Less);
    assert_eq!(compare(&text, &text, "😀".into(), "Ａ".into()), Ordering::Less);
    assert_eq!(compare(&field(Type::Integer, ""), &field(Type::Number, ""), 1.into(), 1.2.into()), Ordering::Less);
    let collated = |strength| Field { collator: Some(strength), ..text.clone() };
    assert_eq!(compare_strings(&collated(0), "École", "ecole"), Ordering::Equal);
    assert_eq!(compare_strings(&collated(2), "a", "A"), Ordering::Less);
}

#[test]
fn hashes_are_javas() {
    let hash = |value: Value| java_hash(&field(value.kind(), ""), &value, &Conventions::default());
    assert_eq!(
        [hash("hello".into()), hash((-1).into()), hash(1.0.into()), hash("".into())],
        [99_162_322, 0, 1_072_693_248, 8]
    );
}

#[test]
fn character_sets_are_javas() {
    let named = |name| Charset::named(name).unwrap();
    assert_eq!(named("ISO-8859-1").decode(&[0x80, 0xe9]), "\u{80}é");
    assert_eq!(*named("ISO-8859-1").encode_all("é€"), [0xe9, b'?']);
    assert_eq!(*named("UTF-16").encode_all("中"), [0xfe, 0xff, 0x4e, 0x2d]);
    assert_eq!(*named("GBK").encode_all("中😀"), [0xd6, 0xd0, b'?']);
    let mut decoder = named("GB18030").decoder();
    let mut text = String::new();
    assert!(!named("GB18030").encode_all("中😀").chunks(1).any(|byte| decoder.decode(byte, false, &mut text)));
    assert_eq!(text, "中😀");
}

fn number_masks(mask: &str) -> [NumberMask; 2] {
    let fast = NumberMask::new(mask, &field(Type::Number, mask), &Conventions::default()).unwrap();
    [fast.clone(), fast.without_fast_path()]
}

fn text_of(write: impl FnOnce(&mut String)) -> String {
    let mut text = String::new();
    write(&mut text);
    text
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn fast_number_paths_equal_the_general_ones(
        mask in "#?0{0,3}\\.0{0,2}#{1,9}|#|0\\.00", units in -99_999_999i64..99_999_999, scale in 0..6, text in "-?[0-9.,]{0,19}",
    ) {
        let value = units as f64 / 10f64.powi(scale);
        let [fast, general] = number_masks(&mask).map(|mask| (
            text_of(|out| mask.write_double(value, out)),
            text_of(|out| mask.write_integer(units, out)),
            (mask.read_double(&text, false), mask.read_integer(&text, false), mask.read_big_number(&text, false)),
        ));
        prop_assert_eq!(fast, general);
    }

    #[test]
    fn fast_date_paths_equal_the_general_ones(
        millis in -62_000_000_000_000i64..253_000_000_000_000, text in "(19|20|15)[0-9]{2}-[01][0-9]-[0-3][0-9] [0-2][0-9]:[0-6]0",
    ) {
        let field = in_zone("America/New_York", field(Type::Date, "yyyy-MM-dd HH:mm"));
        let fast = DateMask::for_reading(&field.mask, &field, &Conventions::default()).unwrap();
        let [fast, general] = [fast.clone(), fast.without_fast_path()]
            .map(|mask| (text_of(|out| mask.write_date(millis, out)), mask.read(&text)));
        prop_assert_eq!(fast, general);
        prop_assert_eq!(Civil::from_millis(millis).millis(), millis);
    }

    #[test]
    fn sort_keys_are_in_utf16_order(left in "[a中Ａ😀]{0,3}", right in "[a中Ａ😀]{0,3}") {
        let field = field(Type::String, "");
        let [left_key, right_key] = [&left, &right].map(|text| {
            let mut key = Vec::new();
            string_sort_key(&field, text, &mut key);
            key
        });
        let expected = left.encode_utf16().cmp(right.encode_utf16());
        prop_assert_eq!((left_key.cmp(&right_key), compare_strings(&field, &left, &right)), (expected, expected));
    }
}
