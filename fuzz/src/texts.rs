//! The parsers that take a text and need no run.

use std::sync::Arc;

use samovar_databases::Syntax;
use samovar_engine::{
    Variables,
    document::Document,
    values::{Conventions, Field, Formatter, Layout, Parser, Type, Value},
};
use samovar_scripting::{Env, formula::Formula, java, javascript};

use crate::{ENGINE, HOME, lines_and_rest, request};

const TYPES: [Type; 7] =
    [Type::Number, Type::Integer, Type::BigNumber, Type::Date, Type::Timestamp, Type::Boolean, Type::String];

fn row() -> [(&'static str, Value<'static>); 6] {
    [
        ("n", Value::Number(-1234.5)),
        ("i", Value::Integer(i64::MIN)),
        ("b", Value::BigNumber("12345678901234567890.125".parse().expect("a number"))),
        ("d", Value::Date(1_767_225_599_999)),
        ("t", Value::Timestamp(-62_135_596_799_999_999_999)),
        ("s", Value::String("茶 Tea 😀".into())),
    ]
}

fn layout() -> Layout {
    row().iter().map(|(name, value)| Field::new(*name, value.kind())).collect()
}

/// What loads can be checked, and is saved as the same tree.
pub fn documents(input: &[u8]) {
    let Ok(document) = Document::parse(input) else { return };
    ENGINE.check(&document);
    ENGINE.audit(&document);
    let saved = document.to_xml();
    assert_eq!(Document::parse(saved.as_bytes()).expect("what was saved loads").to_xml(), saved);
}

/// A mask, the decimal and grouping symbols, a locale, and a text to read.
pub fn masks(input: &[u8]) {
    let ([mask, decimal, grouping, locale], text) = lines_and_rest(input);
    let conventions = Conventions::default();
    let text = String::from_utf8_lossy(text);
    for (kind, is_lenient) in TYPES.into_iter().flat_map(|kind| [(kind, false), (kind, true)]) {
        let field = Field {
            decimal: decimal.to_string(),
            grouping: grouping.to_string(),
            locale: locale.to_string(),
            lenient_dates: is_lenient,
            lenient_numbers: is_lenient,
            ..Field::new("v", kind).with_mask(&*mask)
        };
        let (Ok(parser), Ok(formatter)) = (Parser::new(&field, &conventions), Formatter::new(&field, &conventions))
        else {
            continue;
        };
        let own = row().into_iter().map(|(_, value)| value).filter(|value| value.kind() == kind);
        for written in own.chain(parser.parse(&text).ok()).filter_map(|value| formatter.text(&value)) {
            _ = parser.parse(&written);
        }
    }
}

/// The values of `a`, `b` and `c`, and a text that uses them.
pub fn variables(input: &[u8]) {
    let (values, text) = lines_and_rest::<3>(input);
    Variables::from_iter(["a", "b", "c"].into_iter().zip(values)).resolve(&String::from_utf8_lossy(text));
    _ = samovar_engine::parse_properties(input);
}

/// In every dialect, the statements of a script are no longer than it.
pub fn sql(input: &[u8]) {
    let script = String::from_utf8_lossy(input);
    let plain = Syntax::default();
    for syntax in [
        plain,
        Syntax { postgresql: true, ..plain },
        Syntax { mysql: true, backslash_escapes: true, ..plain },
        Syntax { oracle: true, ..plain },
        Syntax { sql_server: true, ..plain },
    ] {
        assert!(syntax.statements(&script).concat().len() <= script.len());
        syntax.without_comments(&script);
        _ = syntax.around_parameters(&script, 1);
    }
}

pub fn formulas(input: &[u8]) {
    let source = String::from_utf8_lossy(input);
    let row = row();
    Formula::unsupported(&source);
    let Ok(formula) = Formula::new(&source, &layout()) else { return };
    let empty = Document::parse(b"<transformation/>").expect("a document");
    let env = Env::new(Arc::new(ENGINE.scope(request(empty, HOME.path()))));
    for kind in [Type::String, Type::Integer] {
        _ = formula.evaluate(&env, &Field::new("result", kind), |index| row[index].1.borrowed());
    }
}

/// Java is compiled, and JavaScript is read for what it uses and keeps. Neither is run.
pub fn scripts(input: &[u8]) {
    let source = String::from_utf8_lossy(input);
    _ = java::Expression::new(&source, &layout());
    _ = java::Processor::new(&source);
    javascript::unsupported(&source);
    let scripts = javascript::Scripts { each_row: source.into(), ..Default::default() };
    scripts.treats_rows_apart(&layout());
    scripts.may_have_effects();
}
