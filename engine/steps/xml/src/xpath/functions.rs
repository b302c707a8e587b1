//! XPath's functions, and those that Kettle's library adds for letter case and endings.

use super::{
    Focus, Item,
    Outcome::{self, Items, Number, Text, Truth},
    evaluate::in_order,
};

/// A call without arguments gets the current item as its one.
pub type Function = for<'a> fn(Focus<'a, '_>, &[Outcome<'a>]) -> Outcome<'a>;

pub fn find(name: &str, arguments: usize) -> Result<Function, String> {
    Ok(match (name, arguments) {
        ("last", 0) => |focus, _| Number(focus.size as f64),
        ("position", 0) => |focus, _| Number(focus.position as f64),
        ("count", 1) => |_, given| Number(items(&given[0]).len() as f64),
        ("sum", 1) => |_, given| Number(items(&given[0]).iter().map(|item| Text(item.text()).number()).sum()),
        ("name", 0 | 1) => |_, given| about(&given[0], Item::name),
        ("local-name", 0 | 1) => |_, given| about(&given[0], Item::local_name),
        ("namespace-uri", 0 | 1) => |_, given| about(&given[0], |item| item.namespace().unwrap_or_default()),
        ("string", 0 | 1) => |_, given| Text(given[0].text()),
        ("concat", 2..) => |_, given| Text(given.iter().map(Outcome::text).collect()),
        ("starts-with", 2) => |_, given| Truth(given[0].text().starts_with(&given[1].text())),
        ("ends-with", 2) => |_, given| Truth(given[0].text().ends_with(&given[1].text())),
        ("contains", 2) => |_, given| Truth(given[0].text().contains(&given[1].text())),
        ("substring-before", 2) => {
            |_, given| Text(given[0].text().split_once(&given[1].text()).unwrap_or_default().0.into())
        }
        ("substring-after", 2) => {
            |_, given| Text(given[0].text().split_once(&given[1].text()).unwrap_or_default().1.into())
        }
        ("substring", 2 | 3) => substring,
        ("string-length", 0 | 1) => |_, given| Number(given[0].text().chars().count() as f64),
        ("normalize-space", 0 | 1) => {
            |_, given| Text(given[0].text().split_ascii_whitespace().collect::<Vec<_>>().join(" "))
        }
        ("translate", 3) => translate,
        ("upper-case", 1) => |_, given| Text(given[0].text().to_uppercase()),
        ("lower-case", 1) => |_, given| Text(given[0].text().to_lowercase()),
        ("boolean", 1) => |_, given| Truth(given[0].truth()),
        ("not", 1) => |_, given| Truth(!given[0].truth()),
        ("true", 0) => |_, _| Truth(true),
        ("false", 0) => |_, _| Truth(false),
        ("number", 0 | 1) => |_, given| Number(given[0].number()),
        ("floor", 1) => |_, given| Number(given[0].number().floor()),
        ("ceiling", 1) => |_, given| Number(given[0].number().ceil()),
        ("round", 1) => |_, given| Number(round(&given[0])),
        _ => return Err(format!("Samovar does not support the function {name}() with {arguments} arguments")),
    })
}

/// XSLT's own functions, and then XPath's.
pub fn find_in_stylesheet(name: &str, arguments: usize) -> Result<Function, String> {
    Ok(match (name, arguments) {
        ("current", 0) => |focus, _| focus.ask(|around| Items(vec![around.current()])),
        ("key", 2) => |focus, given| {
            focus.ask(|around| {
                in_order(given[1].texts().into_iter().flat_map(|value| around.key(&given[0].text(), value)).collect())
            })
        },
        ("format-number", 2) => |focus, given| focus.ask(|around| around.format(given[0].number(), &given[1].text())),
        ("generate-id", 0 | 1) => |_, given| {
            let rank = items(&given[0]).first().map(Item::rank);
            Text(
                rank.map(|(node, attribute)| format!("N{node}A{}", attribute.map_or(0, |place| place + 1)))
                    .unwrap_or_default(),
            )
        },
        _ => return find(name, arguments),
    })
}

fn items<'a, 'b>(outcome: &'b Outcome<'a>) -> &'b [Item<'a>] {
    if let Items(items) = outcome { items } else { &[] }
}

fn about<'a>(outcome: &Outcome<'a>, fact: fn(Item<'a>) -> &'a str) -> Outcome<'a> {
    Text(items(outcome).first().map_or("", |item| fact(*item)).into())
}

fn round(outcome: &Outcome) -> f64 {
    (outcome.number() + 0.5).floor()
}

fn substring<'a>(_: Focus<'a, '_>, given: &[Outcome<'a>]) -> Outcome<'a> {
    let places = round(&given[1])..given.get(2).map_or(f64::INFINITY, |length| round(&given[1]) + round(length));
    Text(
        given[0]
            .text()
            .chars()
            .zip(1..)
            .filter(|(_, place)| places.contains(&f64::from(*place)))
            .map(|(letter, _)| letter)
            .collect(),
    )
}

fn translate<'a>(_: Focus<'a, '_>, given: &[Outcome<'a>]) -> Outcome<'a> {
    let old = given[1].text();
    let new = given[2].text();
    let translated =
        |letter| old.chars().position(|other| other == letter).map_or(Some(letter), |place| new.chars().nth(place));
    Text(given[0].text().chars().filter_map(translated).collect())
}
